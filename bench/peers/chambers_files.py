"""Chambers on a Word file. Like adeu, it is given only words to find."""

from laps import run_laps

from chambers_docedit.engine.document import Document
from chambers_docedit.engine.views.options import ReadOptions
from chambers_docedit.engine.views.pages import render_view


def redline(data: bytes, pairs: list[list[str]]) -> bytes:
    file = Document(data)
    commands = [{"type": "edit", "find": old, "replace": new, "explanation": "Why."} for old, new in pairs]
    file.edit({"commands": commands}, author="Lawrence")
    return file.save()


def markdown(data: bytes, _: object) -> bytes:
    file = Document(data)
    return render_view(file._tree, ReadOptions(), file.version).encode()


run_laps(redline=redline, markdown=markdown)
