"""Word files as text, with the clause numbers that Word would print."""

import io
import shutil
import textwrap
import zipfile
from collections.abc import Iterator
from pathlib import Path

from chambers_core.signposts import CHANGED_BY, COMMENT_BY
from chambers_readers.passages import PASSAGE_CHARACTERS, printable
from chambers_word.comments.model import INTERNAL_TAG, is_internal
from chambers_word.formatting.numbering import LabelCounter
from chambers_word.formatting.struck_text import STRIKE, marked_text
from chambers_word.tree import BODY, Node, find_suggestion
from chambers_word.word_file import WordFile

_TRACKED = (
    "[This file has tracked changes. They are shown as if accepted, and a line that has any says whose.]\n"
)
# Such a line is never cut between pages, which would part its words from what is said of them.
_LONGEST_MARKED_LINE = PASSAGE_CHARACTERS // 3


def lines_of_word(file: Path) -> Iterator[str]:
    word = WordFile(_without_pictures(file))
    if any(node.has_suggestions for story in word.stories.values() for node in story.walk()):
        yield _TRACKED
    for name, story in word.stories.items():
        if lines := list(_lines(story, word, word.definitions.numbering.counter())):
            yield "" if name == BODY else f"\n[{name}]\n"
            yield from (f"{each}\n" for node, line in lines for each in _attributed(node, line))
    for comment in word.comments.values():
        yield "\n"
        for line in _shortened(INTERNAL_TAG * is_internal(comment) + comment["text"]):
            yield f"{COMMENT_BY}{_on_one_line(comment['author'])}] {line}\n"


def _lines(parent: Node, word: WordFile, counter: LabelCounter) -> Iterator[tuple[Node, str]]:
    """One for each paragraph, and for each row of a table. It is empty if its words are all deleted."""
    for node in parent.flow():
        deleted = find_suggestion(node, "delete")
        if node.content is not None:
            text = marked_text(node, word.definitions.styles).strip()
            ends_section = "wordSection" in node.attrs and not text
            place = None if deleted or ends_section else word.definitions.list_position(node.attrs)
            label = counter.next(place.num_id, place.level).text if place else ""
            if text:
                yield node, f"{label} {text}".lstrip()
            elif any(find_suggestion(span, "delete") for span in node.spans):
                yield node, ""
        elif node.type != "tableRow":
            yield from _lines(node, word, counter)
        elif deleted:
            yield node, ""
        else:
            cells = (
                " ".join(line for _, line in _lines(cell, word, counter) if line) for cell in node.flow()
            )
            yield node, " | ".join(cells)


def _attributed(node: Node, line: str) -> list[str]:
    changes = [change for each in node.walk() for change in each.suggestions]
    changes += [change for block in node.blocks() for span in block.spans for change in span.suggestions]
    authors = (_on_one_line(change.author) for change in changes if change.kind != "format")
    if names := "; ".join(dict.fromkeys(authors)):
        return [f"{each}{CHANGED_BY}{names}]" for each in list(_shortened(line)) or [""]]
    return list(_shortened(line)) if STRIKE in line else [line]


def _shortened(text: str) -> Iterator[str]:
    """Lines that each close what they strike through."""
    is_open = False
    for line in printable(text).split("\n"):
        for piece in textwrap.wrap(line, _LONGEST_MARKED_LINE, expand_tabs=False, replace_whitespace=False):
            opened = STRIKE * is_open + piece
            is_open = opened.count(STRIKE) % 2 == 1
            yield opened + STRIKE * is_open


def _on_one_line(name: str) -> str:
    return " ".join(name.split())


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
