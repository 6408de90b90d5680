"""Runs Chambers on a Word file. Like adeu, it is given only the words to find."""

from timed_rounds import run_rounds

from chambers_docedit import Document


def redline(data: bytes, pairs: list[list[str]]) -> bytes:
    document = Document(data)
    commands = [{"type": "edit", "find": old, "replace": new, "explanation": "Why."} for old, new in pairs]
    document.edit({"commands": commands}, author="Lawrence")
    return document.save()


def markdown(data: bytes, _: object) -> bytes:
    return Document(data).read().encode()


run_rounds(redline=redline, markdown=markdown)
