"""Runs Chambers on Word files. Like adeu, it is given only the words to find."""

import json

from timed_rounds import serve

from chambers_docedit import Document, compare


def edit(data: bytes, pairs: bytes) -> bytes:
    document = Document(data)
    commands = [
        {"type": "edit", "find": old, "replace": new, "explanation": "Why."} for old, new in json.loads(pairs)
    ]
    document.edit({"commands": commands}, author="Lawrence")
    return document.save()


def accept(data: bytes) -> bytes:
    document = Document(data)
    document.accept()
    return document.save()


serve(
    markdown=lambda data: Document(data).read().encode(),
    accept=accept,
    compare=lambda old, new: compare(old, new).redline,
    edit=edit,
)
