"""Parses the Markdown that a model writes into paragraphs and tables. `builder` then gives them styles."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline, emphasis
from markdown_it.token import Token

from chambers_docedit.engine.planner.results import invalid
from chambers_docedit.engine.planner.schema import HREF
from chambers_word.markup.wml import ILLEGAL_XML_CHARS
from chambers_word.tree import Attrs, Span, merge_spans

_MAX_LIST_DEPTH = 9
# The parser silently drops whatever is nested deeper than its limit, so we refuse well before that.
_MAX_NESTING = 40
_MARKS = {
    "strong": "bold",
    "em": "italic",
    "s": "strike",
    "u": "underline",
    "sub": "subscript",
    "sup": "superscript",
}
_TAG = re.compile(r"<(/?)(u|sub|sup|br) ?/?>", re.IGNORECASE)
_MULTIPLICATION = re.compile(r"(?<=[0-9A-Za-z)%])\*(?=[0-9A-Za-z(£$€])|(?<=[0-9])\*\*(?=[0-9])")
_ROW = re.compile(r"\|.*\|")
_CELL_BORDER = re.compile(r"(?<!\\)\|")


class MarkdownList(NamedTuple):
    serial: int
    bullet: bool
    start: int


class MarkdownParagraph(NamedTuple):
    kind: str
    level: int | None
    spans: tuple[Span, ...]
    lists: tuple[MarkdownList, ...]
    """The lists that it is in, outermost first."""
    is_item: bool
    """False for the second and later paragraphs of a list item."""


class MarkdownTable(NamedTuple):
    rows: list[list[tuple[Span, ...]]]
    alignments: list[str | None]


def parse_markdown(text: str) -> list[MarkdownParagraph | MarkdownTable]:
    found: list[MarkdownParagraph | MarkdownTable] = []
    lists: list[MarkdownList] = []
    quotes, level, is_item = 0, None, False
    source = text.split("\n")
    tokens = iter(_parser().parse(text))
    for serial, token in enumerate(tokens):
        if token.level > _MAX_NESTING or len(lists) > _MAX_LIST_DEPTH:
            raise invalid("markdown", f"it nests too deeply; Word's lists have {_MAX_LIST_DEPTH} levels")
        paragraphs: list[tuple[str, tuple[Span, ...]]] = []
        match token.type:
            case "bullet_list_open" | "ordered_list_open":
                lists.append(MarkdownList(serial, token.tag == "ul", int(token.attrs.get("start", 1))))
            case "bullet_list_close" | "ordered_list_close":
                lists.pop()
            case "list_item_open":
                is_item = True
            case "blockquote_open" | "blockquote_close":
                quotes += token.nesting
            case "heading_open" | "heading_close":
                level = int(token.tag[1]) if token.nesting > 0 else None
            case "table_open":
                found.append(_parse_table(tokens, source))
            case "inline" if all(_ROW.fullmatch(line.strip()) for line in token.content.split("\n")):
                raise invalid(
                    "markdown",
                    "a row cannot be added to an existing table; a new table needs a header row, "
                    "and under it a line such as | --- | --- | with as many cells",
                )
            case "inline":
                paragraphs = [
                    ("heading" if level else "blockquote" if quotes else "paragraph", _parse_inline(token))
                ]
            case "fence":
                paragraphs = [
                    ("codeBlock", merge_spans([Span(line, {})])) for line in token.content.splitlines()
                ]
            case "hr" if token.map and "_" in token.markup:
                # In a letter, this is the line to sign on.
                paragraphs = [("paragraph", (Span(source[token.map[0]].strip(), {}),))]
            case "hr":
                paragraphs = [("rule", ())]
        for kind, spans in paragraphs:
            found.append(MarkdownParagraph(kind, level, spans, tuple(lists), is_item))
            is_item = False
    if not found:
        raise invalid("markdown", "it has no text")
    return found


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"maxNesting": _MAX_NESTING * 2})
    # With these rules, an indented clause would become code, and "[Name]: text" would vanish.
    parser.disable(["code", "html_block", "reference"])
    parser.inline.ruler.before("emphasis", "multiplication", _multiplication_rule)
    return parser.enable(["table", "strikethrough"])


def _multiplication_rule(state: StateInline, silent: bool) -> bool:
    """Keeps the asterisks in 2*3*4. Inside a word, an asterisk may close emphasis but never opens it."""
    known = len(state.delimiters)
    if not (_MULTIPLICATION.match(state.src, state.pos) and emphasis.tokenize(state, silent)):
        return False
    for delimiter in state.delimiters[known:]:
        delimiter.open = False
    return True


def _parse_table(tokens: Iterator[Token], source: list[str]) -> MarkdownTable:
    table = MarkdownTable([], [])
    for token in tokens:
        match token.type:
            case "table_close":
                break
            case "tr_open":
                if table.rows and token.map and _count_cells(source[token.map[0]]) > len(table.alignments):
                    raise invalid(
                        "markdown",
                        f"row {len(table.rows) + 1} of a table has more cells than its header; "
                        "add a column, or write \\| for a bar in the text",
                    )
                table.rows.append([])
            case "th_open":
                table.alignments.append(str(token.attrs.get("style", "")).partition(":")[2] or None)
            case "inline":
                table.rows[-1].append(_parse_inline(token))
    return table


def _count_cells(row: str) -> int:
    """Counts up to the last cell with content. The parser silently drops cells that the header lacks."""
    return len(_CELL_BORDER.split(row.lstrip("> \t").removeprefix("|").rstrip("| \t")))


def _parse_inline(inline: Token) -> tuple[Span, ...]:
    spans: list[Span] = []
    marks: list[tuple[str, Attrs]] = []
    for token in inline.children or ():
        tag = _TAG.fullmatch(token.content) if token.type == "html_inline" else None
        name = tag[2].lower() if tag else token.tag
        opens = not tag[1] if tag else token.nesting > 0
        if token.type == "image":
            raise invalid("markdown", "it cannot add a picture; leave that to the lawyer")
        if name == "br":
            spans.append(Span("\n", dict(marks)))
        elif name in _MARKS or name == "a":
            mark = _MARKS.get(name, "link")
            if opens:
                marks.append((mark, _link_attrs(token) if name == "a" else {}))
            else:
                marks = [each for each in marks if each[0] != mark]
        else:
            text = ILLEGAL_XML_CHARS.sub("\ufffd", token.content)
            spans.append(Span(text, dict(marks) | ({"code": {}} if token.type == "code_inline" else {})))
    return merge_spans(spans)


def _link_attrs(token: Token) -> Attrs:
    href = str(token.attrs["href"])
    if not re.match(HREF, href):
        raise invalid(
            "markdown", "a link must start with http://, https:// or mailto:; write \\[ for a bracket"
        )
    return {"href": href}
