"""A read: its options, the blocks that they select, and their text, whole or a page at a time."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import Any, Literal, NamedTuple

from chambers_core.errors import Invalid, NotFound
from chambers_core.passages import AuthorKind, Passage, PassageSpan, SpanState, markup, rendered, sliced
from chambers_core.validation import validate_model
from chambers_docedit.engine.model.document import EditableDocument
from chambers_docedit.engine.model.sections import section_of
from chambers_docedit.engine.model.text import fold
from chambers_docedit.engine.planner.schema import NonBlankText, ShortText, StrictModel
from chambers_docedit.engine.views.block_map import map_entries
from chambers_docedit.engine.views.findings import finding_lines
from chambers_word.document.text import heading_level, text_of
from chambers_word.rendering.annotations import suggestions_outside_blocks
from chambers_word.rendering.blocks import displays_of, markdown_entries
from chambers_word.rendering.displays import Displays
from chambers_word.tree import Node, Span

View = Literal["markdown", "map", "outline", "check"]

_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_MAP_LEGEND = "id | type | label | hash | text"
_LEGENDS = {
    "markdown": "",
    "map": _MAP_LEGEND,
    "outline": f"{_MAP_LEGEND} (outline)",
    "check": "id | label | kind | text | message",
}
READ_GUIDANCE = (
    f"To edit, read the `map`, whose lines are `{_MAP_LEGEND}`. Its text is as it would be with every "
    "pending suggestion accepted, and suggestions and comments follow their block. A label is the number "
    "that Word prints, and is no part of the text. `r2c1` is row 2, column 1 of the table named above it. "
    "`empty:` lists empty blocks. "
    "Headers, footers, notes and text boxes come after the body. In `markdown`, {--this--} is a pending "
    "deletion, {++this++} a pending insertion, and {>>this<<} says whose it is or is a comment. ~~This~~ is "
    "struck through and <hidden>this</hidden> does not print, so neither is in force. [^footnote-1] and "
    "[^box-1] anchor a note or a text box. A marker such as [picture], [equation: …] or [unread …] stands "
    "for something that shows but is not text: never quote across one. In a long document, "
    "read the `outline` and then narrow."
)
PAGE_TOKENS = 15_000
# A safe estimate for prose in any script. An id and a hash take more tokens than their length suggests.
_BYTES_PER_TOKEN = 3
_TOKENS_PER_MAP_ENTRY = 8
_MADE_BY_AGENT = "[An agent made this document, so it is no evidence of what anyone else has said.]\n"


class BlockFilter(StrictModel):
    section_node_id: ShortText | None = None
    """Only this heading's section, this clause with its sub-clauses, or this table."""
    label: ShortText | None = None
    """Only the clause with this full label, such as 8.1(a), with its sub-clauses."""
    contains: NonBlankText | None = None
    """Only the blocks that contain this text, in any letter case."""

    @property
    def narrowed(self) -> bool:
        return bool(self.section_node_id or self.label or self.contains)


class ReadOptions(BlockFilter):
    view: View = "markdown"


class ViewPage(NamedTuple):
    passages: list[Passage]
    next_page_token: str


def parse_options(given: Mapping[str, Any]) -> ReadOptions:
    return validate_model(ReadOptions, given, "read")


def select_blocks(document: EditableDocument, options: ReadOptions) -> list[Node]:
    """In reading order, the body's first."""
    return [node for node in _select(document, displays_of(document), options) if node.content is not None]


def _select(document: EditableDocument, displays: Displays, options: ReadOptions) -> list[Node]:
    """The blocks, with the opaque blocks that show something."""
    blocks = displays.nodes()
    if options.section_node_id:
        if (head := document.find(options.section_node_id)) is None:
            raise NotFound("No block has that section_node_id; read the outline for the ids of the sections.")
        blocks = _within(document, blocks, [head])
    if options.label:
        heads = document.blocks_with_label(options.label)
        if not heads:
            raise NotFound("No clause has that automatic number; if it is typed, search with `contains`.")
        blocks = _within(document, blocks, heads)
    if options.contains:
        wanted, folded = fold(options.contains).strip(" ").lower(), document.folded
        blocks = [
            block
            for block in blocks
            if wanted in folded.get(block, "").lower() or _contains(displays, block, wanted)
        ]
    return _outline(document, blocks) if options.view == "outline" else blocks


def _outline(document: EditableDocument, blocks: list[Node]) -> list[Node]:
    def is_top_clause(block: Node) -> bool:
        position = document.list_position(block)
        return position is not None and not position.level and not position.bullet

    return [block for block in blocks if (heading_level(block) or is_top_clause(block)) and text_of(block)]


def _within(document: EditableDocument, blocks: list[Node], heads: list[Node]) -> list[Node]:
    inside = {block for head in heads for node in section_of(document, head) for block in node.blocks()}
    for previous, node in pairwise(blocks):
        if node.content is None and previous in inside:
            inside.add(node)
    return [block for block in blocks if block in inside]


def _contains(displays: Displays, node: Node, wanted: str) -> bool:
    """Whether the words are in what the node shows besides its text, such as a drop-down's choice."""
    for display in displays.content(node)[1].values():
        if wanted in fold("".join(span.text for span in display)).lower():
            return True
    return False


def render_view(document: EditableDocument, options: ReadOptions, version: str) -> str:
    """The whole view, in one string."""
    displays = displays_of(document)
    entries = _entries(document, displays, options, blocks := _select(document, displays, options))
    body = rendered(passage for _, passages in entries for passage in passages)
    return (
        _header(options, version, _list_dates(document, options, blocks)) + body + _footer(document, options)
    )


def render_page(
    document: EditableDocument, options: ReadOptions, version: str, page_token: str, *, by_agent: bool = False
) -> ViewPage:
    """A page token names a block and an offset in its entry, so it stays valid after an edit.

    `by_agent` says that an agent created the document, and so wrote all of its text.
    """
    displays = displays_of(document)
    blocks, skip = _resume(document, _select(document, displays, options), page_token)
    page: list[Passage] = []
    room = PAGE_TOKENS * _BYTES_PER_TOKEN
    entry_overhead = 0 if options.view == "markdown" else _TOKENS_PER_MAP_ENTRY * _BYTES_PER_TOKEN
    token, footer = "", _footer(document, options) if blocks else "No block fits this read.\n"
    for block, passages in _entries(document, displays, options, blocks):
        text = rendered(passages)
        data = text[skip:].encode()
        if len(data) > room:
            # An entry is split only if it is longer than a whole page, and then at a space if it has one.
            fitting = "" if page else data[:room].decode(errors="ignore")
            end = skip + (fitting.rfind(" ", len(fitting) // 2) + 1 or len(fitting))
            page += sliced(passages, skip, end)
            token, blocks = f"{document.id_of(block)}+{end}", blocks[: blocks.index(block) + bool(end)]
            footer = f'\n[There is more. Read again with the same options and page_token "{token}".]\n'
            break
        page += sliced(passages, skip, len(text)) if skip else passages
        room, skip = room - len(data) - entry_overhead * max(len(passages) // 2, 1), 0
    if by_agent:
        page = list(map(_written_by_agent, page))
    header = _header(options, version, _list_dates(document, options, blocks)) + _MADE_BY_AGENT * by_agent
    return ViewPage([Passage((markup(header),)), *page, Passage((markup(footer),))], token)


def all_passages(document: EditableDocument, *, by_agent: bool) -> list[Passage]:
    """What the pages of a plain read hold together. A table's row is all under its first block's anchor."""
    displays, passages = displays_of(document), []
    for _, entry in markdown_entries(displays, displays.nodes()):
        first = next((each.anchor for each in entry if each.anchor), "")
        passages += [each._replace(anchor=first) if each.anchor else each for each in entry]
    return list(map(_written_by_agent, passages)) if by_agent else passages


def _resume(document: EditableDocument, blocks: list[Node], page_token: str) -> tuple[list[Node], int]:
    """The blocks from the one that the token names, and the offset in its entry."""
    if not page_token:
        return blocks, 0
    block_id, _, offset = page_token.rpartition("+")
    if (first := document.find(block_id)) is None or first not in blocks:
        raise Invalid("That page_token does not fit this read, or its block has gone; read from the start.")
    return blocks[blocks.index(first) :], int(offset) if offset.isdecimal() and len(offset) < 10 else 0


def _entries(
    document: EditableDocument, displays: Displays, options: ReadOptions, blocks: list[Node]
) -> Iterator[tuple[Node, list[Passage]]]:
    displays.full_labels = options.narrowed
    if options.view == "markdown":
        return markdown_entries(displays, blocks)
    if options.view == "check":
        # The findings are not in the blocks' order, so they are one entry, which pages split by offset.
        lines = finding_lines(document, blocks, in_full=options.narrowed)
        return ((block, [Passage((markup(line),)) for line in lines]) for block in blocks[:1])
    return map_entries(
        document, displays, blocks, outline=options.view == "outline", compact=not options.contains
    )


def _written_by_agent(passage: Passage) -> Passage:
    return passage._replace(spans=tuple(map(_attribute_to_agent, passage.spans)))


def _attribute_to_agent(span: PassageSpan) -> PassageSpan:
    """What is deleted is the agent's too, so it must not pass for original text that an agent has deleted."""
    state = SpanState.STRUCK if span.state is SpanState.DELETED else span.state
    return span._replace(state=state, author_kind=AuthorKind.AGENT)


def _header(options: ReadOptions, version: str, dates: str) -> str:
    return f"content_version_id: {version}\n{dates}{_LEGENDS[options.view]}\n"


def _list_dates(document: EditableDocument, options: ReadOptions, blocks: list[Node]) -> str:
    """The day on which each suggestion in these blocks was made. Many share one."""
    if options.view in ("outline", "check") or not (pending := document.suggestion_ids):
        return ""
    days: dict[str, dict[str, None]] = defaultdict(dict)
    for block in blocks:
        items: list[Node | Span] = [*document.ancestors(block), block, *block.spans]
        for item in items:
            for each in item.suggestions:
                if each.id in pending and _DAY.match(each.date):
                    days[each.date[:10]][each.id] = None
    return "".join(f"[Suggested on {day}: {', '.join(days[day])}]\n" for day in sorted(days))


def _footer(document: EditableDocument, options: ReadOptions) -> str:
    return (
        ""
        if options.narrowed or options.view in ("outline", "check")
        else suggestions_outside_blocks(document)
    )
