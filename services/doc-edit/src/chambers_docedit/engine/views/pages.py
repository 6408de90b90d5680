"""A view as text, whole or a page at a time."""

from collections.abc import Iterator
from typing import NamedTuple

from chambers_core.errors import Invalid
from chambers_core.signposts import MADE_BY_AGENT, MAP_LEGEND
from chambers_docedit.engine.model.document import EditableDocument
from chambers_docedit.engine.views.block_map import map_entries
from chambers_docedit.engine.views.margin import suggestion_lines
from chambers_docedit.engine.views.markdown import markdown_entries
from chambers_docedit.engine.views.narrowing import ReadOptions, blocks_for
from chambers_word.tree import DEFINITIONS, Node

READ_GUIDANCE = (
    f"To edit, read the `map`, whose lines are `{MAP_LEGEND}`. Its text is as it would be with every "
    "pending suggestion accepted, and suggestions and comments follow their block. A label is the number "
    "that Word prints, and is no part of the text. `r2c1` is row 2, column 1 of the table named above it. "
    "Headers, footers, "
    "notes and text boxes come after the body. In `markdown`, {--this--} is a pending deletion, {++this++} a "
    "pending insertion, and {>>this<<} says whose it is or is a comment. In a long document, read the "
    "`outline` "
    "and then narrow."
)
PAGE_TOKENS = 15_000
# On the safe side for prose in any script. An id and a hash cost far more than their length suggests.
_BYTES_PER_TOKEN = 3
_TOKENS_PER_ENTRY = 8


class Page(NamedTuple):
    text: str
    next_page_token: str


def whole_view(document: EditableDocument, options: ReadOptions, version: str) -> str:
    entries = _entries(document, options, blocks_for(document, options))
    return _heading(options, version) + "".join(text for _, text in entries) + _ending(document, options)


def page_of(
    document: EditableDocument, options: ReadOptions, version: str, page_token: str, *, by_agent: bool = False
) -> Page:
    """A token names a block and a place in its entry, so it still serves after an edit."""
    blocks = blocks_for(document, options)
    block_id, _, skipped = page_token.rpartition("+")
    skip = int(skipped) if skipped.isdecimal() and len(skipped) < 10 else 0
    if page_token:
        if (first := document.find(block_id)) not in blocks or first is None:
            raise Invalid(
                "That page_token does not fit this read, or its block has gone; read from the start."
            )
        blocks = blocks[blocks.index(first) :]
    pieces, room = (
        [_heading(options, version) + f"{MADE_BY_AGENT}\n" * by_agent],
        PAGE_TOKENS * _BYTES_PER_TOKEN,
    )
    for block, entry in _entries(document, options, blocks):
        data = entry[skip:].encode()
        if len(data) > room:
            # Only an entry that is longer than a whole page is ever split.
            fitting = data[:room].decode(errors="ignore") if len(pieces) == 1 else ""
            token = f"{document.id_of(block)}+{skip + len(fitting)}"
            more = f'\n[There is more. Read again with the same options and page_token "{token}".]\n'
            return Page("".join([*pieces, fitting, more]), token)
        pieces.append(entry[skip:])
        room, skip = room - len(data) - _TOKENS_PER_ENTRY * _BYTES_PER_TOKEN * (options.view != "markdown"), 0
    return Page(
        "".join(pieces) + (_ending(document, options) if blocks else "No block fits this read.\n"), ""
    )


def _entries(
    document: EditableDocument, options: ReadOptions, blocks: list[Node]
) -> Iterator[tuple[Node, str]]:
    if options.view == "markdown":
        return markdown_entries(document, blocks)
    return map_entries(document, blocks, outline=options.view == "outline")


def _heading(options: ReadOptions, version: str) -> str:
    # Citations are checked against a map but not an outline, and tell the two apart by this line.
    legend = {"markdown": "", "outline": f"{MAP_LEGEND} (outline)"}.get(options.view, MAP_LEGEND)
    return f"content_version_id: {version}\n{legend}\n"


def _ending(document: EditableDocument, options: ReadOptions) -> str:
    """The suggestions that belong to no block, such as a change of margins."""
    if DEFINITIONS not in document.stories or options.narrowed or options.view == "outline":
        return ""
    return "".join(f"{line}\n" for line in suggestion_lines(document, document.stories[DEFINITIONS].children))
