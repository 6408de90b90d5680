"""Word files as text, with the clause numbers that Word would print."""

import io
import shutil
import zipfile
from collections.abc import Iterator
from pathlib import Path

from chambers_word.comments import INTERNAL_TAG, is_internal
from chambers_word.numbering import LabelCounter
from chambers_word.tree import BODY, Node, accepted_text, pending
from chambers_word.word_file import WordFile


def lines_of_word(file: Path) -> Iterator[str]:
    word = WordFile(_without_pictures(file))
    nodes = [node for story in word.stories.values() for node in story.walk()]
    if any(node.has_suggestions for node in nodes):
        yield "[This file has tracked changes. They are shown as if accepted.]\n"
    for name, story in word.stories.items():
        if lines := list(_lines(story, word, word.definitions.numbering.counter())):
            yield "" if name == BODY else f"\n[{name}]\n"
            yield from (f"{line}\n" for line in lines)
    for comment in word.comments.values():
        yield f"\n[Comment by {comment['author']}] {INTERNAL_TAG * is_internal(comment)}{comment['text']}\n"


def _lines(parent: Node, word: WordFile, counter: LabelCounter) -> Iterator[str]:
    for node in parent.flow():
        deleted = pending(node, "delete")
        if node.content is not None:
            text = accepted_text(node.spans).strip()
            ends_section = "wordSection" in node.attrs and not text
            place = None if deleted or ends_section else word.definitions.place(node.attrs)
            label = counter.next(place.num_id, place.level).text if place else ""
            if text:
                yield f"{label} {text}".lstrip()
        elif node.type != "tableRow":
            yield from _lines(node, word, counter)
        elif not deleted:
            yield " | ".join(" ".join(_lines(cell, word, counter)) for cell in node.flow())


def _without_pictures(file: Path) -> bytes:
    """They are most of a large file, and a package is opened in memory."""
    slim = io.BytesIO()
    with (
        zipfile.ZipFile(file) as whole,
        zipfile.ZipFile(slim, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as copy,
    ):
        for entry in whole.infolist():
            with copy.open(entry.filename, "w") as target:
                if entry.filename.lower().endswith((".xml", ".rels")):
                    shutil.copyfileobj(whole.open(entry), target)
    return slim.getvalue()
