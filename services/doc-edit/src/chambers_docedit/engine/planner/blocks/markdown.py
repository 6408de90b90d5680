"""Turns Markdown into paragraphs and tables, in the styles and numbering of the text around them."""

import re
from collections import deque
from collections.abc import Iterator
from functools import cache, partial
from typing import TYPE_CHECKING, Any, NamedTuple

from chambers_docedit.engine.model.document import EditableDocument
from chambers_docedit.engine.model.emphasis import TermFormats
from chambers_docedit.engine.model.sections import is_caption, looks_like_title
from chambers_docedit.engine.model.text import PLACEHOLDER, slice_spans
from chambers_docedit.engine.model.tick_boxes import LEADING_BOX, TickBoxes
from chambers_docedit.engine.planner.blocks import templates
from chambers_docedit.engine.planner.blocks.schedules import SCHEDULE_TITLE, ScheduleTemplates
from chambers_docedit.engine.planner.blocks.table_templates import find_table_template, format_table_like
from chambers_docedit.engine.planner.blocks.typed_labels import TypedLabelRemover
from chambers_docedit.engine.planner.results import invalid
from chambers_docedit.engine.planner.schema import HREF
from chambers_word.document.text import text_of
from chambers_word.formatting.definitions import new_list_id
from chambers_word.markup.wml import ILLEGAL_XML_CHARS, ensure_child, parse_element, remove_children, to_xml
from chambers_word.tables import HORIZONTAL_RULE, new_table
from chambers_word.tree import Attrs, Node, Span, accepted_text, merge_attrs, merge_spans

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.rules_inline import StateInline
    from markdown_it.token import Token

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
_PLAIN = {"bold": None, "italic": None}
_CELL_PADDING = 3.0
_SPACE_UNDER_TABLE = 10.0
_SPACE_ABOVE_SIGNATURE = 30.0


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
                kind = "heading" if level else "blockquote" if quotes else "paragraph"
                paragraphs = [(kind, _parse_inline(token))]
            case "fence":
                lines = token.content.splitlines()
                paragraphs = [("codeBlock", merge_spans([Span(line, {})])) for line in lines]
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
def _parser() -> "MarkdownIt":
    # Imported on first use, because it would slow the start of every command that only reads a document.
    from markdown_it import MarkdownIt

    parser = MarkdownIt("commonmark", {"maxNesting": _MAX_NESTING * 2})
    # With these rules, an indented clause would become code, and "[Name]: text" would vanish.
    parser.disable(["code", "html_block", "reference"])
    parser.inline.ruler.before("emphasis", "multiplication", _multiplication_rule)
    return parser.enable(["table", "strikethrough"])


def _multiplication_rule(state: "StateInline", silent: bool) -> bool:
    """Keeps the asterisks in 2*3*4. Inside a word, an asterisk may close emphasis but never opens it."""
    from markdown_it.rules_inline import emphasis

    known = len(state.delimiters)
    if not (_MULTIPLICATION.match(state.src, state.pos) and emphasis.tokenize(state, silent)):
        return False
    for delimiter in state.delimiters[known:]:
        delimiter.open = False
    return True


def _parse_table(tokens: Iterator["Token"], source: list[str]) -> MarkdownTable:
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


def _parse_inline(inline: "Token") -> tuple[Span, ...]:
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


def _link_attrs(token: "Token") -> Attrs:
    href = str(token.attrs["href"])
    if not re.match(HREF, href):
        reason = "a link must start with http://, https:// or mailto:; write \\[ for a bracket"
        raise invalid("markdown", reason)
    return {"href": href}


class BlockBuilder:
    """Builds the nodes for one piece of Markdown. `prefix` makes the ids of its new lists unique."""

    def __init__(
        self,
        document: EditableDocument,
        like: Node,
        prefix: str,
        labels: TypedLabelRemover,
        *,
        exactly: bool,
        new_page: bool = False,
    ) -> None:
        self._document, self._definitions = document, document.definitions
        self._terms = TermFormats(document)
        self._tick_boxes = TickBoxes(document)
        self._finder = templates.TemplateFinder(document, like, exactly=exactly)
        self._prefix, self._exactly, self._new_page = prefix, exactly, new_page
        self._labels = labels
        self._first_heading_level: int | None = None
        self._lead_in: Node | None = None
        """The latest paragraph that was not in a Markdown list."""
        self._last_items: dict[MarkdownList, Node] = {}

    def build(self, items: list[MarkdownParagraph | MarkdownTable]) -> list[Node]:
        nodes: list[Node] = []
        remaining = deque(items)
        if title := self._schedule_title(items[0]):
            remaining[0], like = title, self._finder.like
            self._finder = ScheduleTemplates(self._document, like, title.level or 1, exactly=self._exactly)
        while remaining:
            item, under_table = remaining.popleft(), bool(nodes) and nodes[-1].content is None
            if isinstance(item, MarkdownTable):
                if nodes and not under_table and self._definitions.list_position(nodes[-1].attrs):
                    # A list's items are often close together, and a table has no spacing of its own.
                    space = nodes[-1].attrs.get("spaceAfter") or _SPACE_UNDER_TABLE
                    nodes[-1].attrs = {**nodes[-1].attrs, "spaceAfter": space}
                nodes += [templates.empty_paragraph()] * under_table + [self._build_table(item)]
                continue
            if item.lists and not self._finder.position and self._is_option(item):
                item = item._replace(lists=(), is_item=False)
            node, *continuation = self._build_paragraph(item, remaining)
            node.content = merge_spans(self._tick_boxes.in_paragraph(node.spans))
            self._terms.apply_in_new([node, *continuation])
            nodes += [node, *continuation]
            if under_table and item.kind != "heading":
                node.attrs = {
                    **node.attrs,
                    "spaceBefore": node.attrs.get("spaceBefore") or _SPACE_UNDER_TABLE,
                }
            if not item.lists:
                self._lead_in = node
            elif item.is_item:
                self._last_items[item.lists[-1]] = node
        return nodes

    def _schedule_title(self, first: MarkdownParagraph | MarkdownTable) -> MarkdownParagraph | None:
        """The first item as a heading, if it starts a part of its own, such as "Schedule 2" on a new page."""
        if isinstance(first, MarkdownTable) or first.lists or not self._new_page:
            return None
        line = Node("paragraph", {}, [], first.spans)
        is_named = SCHEDULE_TITLE.match(text_of(line)) and (first.level or looks_like_title(line))
        if not (is_named or (first.level and not self._finder.position)):
            return None
        spans = (
            (Span(text_of(line), {}),) if all("bold" in each.marks for each in first.spans) else first.spans
        )
        return first._replace(kind="heading", level=first.level or 1, spans=spans)

    def _is_option(self, item: MarkdownParagraph) -> bool:
        """Whether it is "- [ ] Text" beside a tick box, which needs no bullet."""
        texts = (accepted_text(each).lstrip() for each in (item.spans, self._finder.like.spans))
        return item.lists[-1].bullet and all(map(LEADING_BOX.match, texts))

    def _build_paragraph(
        self, paragraph: MarkdownParagraph, following: deque[MarkdownParagraph | MarkdownTable]
    ) -> list[Node]:
        """Where headings are run in, a Markdown heading takes its text from `following`."""
        if paragraph.kind == "rule":
            return [Node("paragraph", {"word": HORIZONTAL_RULE}, [], ())]
        styles, template = self._definitions.styles, self._template_for(paragraph)
        attrs = templates.paragraph_format_of(template)
        spans = self._labels.remove_label(paragraph.spans, attrs)
        text = accepted_text(spans)
        if re.match(r"_{3,}(\n|$)", text):
            attrs = _signature_line_attrs(attrs)
        if "\n" in text and self._is_justified(attrs):
            # Word stretches a justified line that ends in a break to the full width, which spoils an address.
            attrs["textAlign"] = "left"
        if not is_caption(text):
            template = self._finder.with_sentences(template)
        if (run_in := self._finder.run_in_heading(template)) is None:
            return [templates.paragraph_like(styles, attrs, spans, template)]
        caption = templates.caption_length(spans)
        if paragraph.level and not 0 < caption < len(text.rstrip(".:")):
            caption = len(text.rstrip(".:"))
            match following[0] if following else None:
                case MarkdownParagraph(kind="paragraph", lists=(), spans=body):
                    spans = (*slice_spans(spans, 0, caption), Span(run_in.separator, {}), *body)
                    following.popleft()
        nodes = templates.clause_like(styles, attrs, spans, run_in, caption)
        if run_in.split and not caption and (position := self._definitions.list_position(attrs)):
            # With no heading to carry the clause's number, its text does.
            numbered = {"listId": attrs.get("listId", position.num_id), "listLevel": position.level}
            nodes[0].attrs = {**nodes[0].attrs, **numbered}
        return nodes

    def _is_justified(self, attrs: Attrs) -> bool:
        if "textAlign" in attrs:
            return bool(attrs["textAlign"] == "justify")
        return self._definitions.styles.justifies(attrs.get("styleId"))

    def _template_for(self, paragraph: MarkdownParagraph) -> Node:
        finder, (kind, level, spans, lists, is_item) = self._finder, paragraph
        if lists and is_item:
            return self._template_for_item(lists)
        if lists:
            return finder.unnumbered(finder.body, under=self._last_items.get(lists[-1]))
        if level:
            self._first_heading_level = self._first_heading_level or level
            depth = max(level - self._first_heading_level, 0)
            if self._exactly and level == self._first_heading_level and finder.is_title(finder.like):
                return finder.like
            return finder.clause_heading(level, depth) or finder.of_kind(kind, level)
        if kind != "paragraph":
            return finder.of_kind(kind, None)
        # A new clause's title is followed by its text, not by another title.
        titled = finder.position and not finder.position.bullet and looks_like_title(finder.like)
        titled = titled and not finder.run_in_heading(finder.like)
        if self._lead_in and titled and not looks_like_title(Node("paragraph", {}, [], spans)):
            return finder.under_title()
        # The text under a title is not like it. Only the first paragraph can be, by `like_block_id`.
        is_text = self._lead_in or not (self._exactly or looks_like_title(Node("paragraph", {}, [], spans)))
        return finder.body_text() if is_text and finder.is_title(finder.body) else finder.body

    def _template_for_item(self, lists: tuple[MarkdownList, ...]) -> Node:
        finder, bullet = self._finder, lists[-1].bullet
        position, depth = finder.position, len(lists) - 1 + self._depth_under_lead_in()
        outermost = next(each for each in lists if each.bullet == bullet)
        new_list = partial(
            new_list_id, f"{self._prefix}.{outermost.serial}", bullet=bullet, start=outermost.start
        )
        lead_in = self._lead_in
        if position and not bullet and lead_in and not self._definitions.list_position(lead_in.attrs):
            # A list in the text under a numbered title is like the neighbouring clause's, or else lettered.
            if item := finder.inner_item():
                label = self._document.labels.get(item)
                is_lettered = bool(label and not label.text[:1].isdigit())
                return finder.in_inner_list(item, new_list(lettered=is_lettered), len(lists) - 1)
            if not finder.has_sub_clauses(1):
                return finder.in_inner_list(lead_in, new_list(lettered=True), len(lists) - 1)
        continues_list = position and (depth == 0 or bullet == position.bullet)
        if continues_list and (template := finder.sub_clause(depth)):
            return template
        if not position and bullet and len(lists) == 1 and (template := finder.bullet()):
            return template
        return finder.in_new_list(new_list(), len(lists) - 1, lead_in)

    def _depth_under_lead_in(self) -> int:
        """A list that follows a new clause becomes its sub-clauses, whatever that clause's own level."""
        if self._lead_in is None:
            return 0
        ours, target = self._definitions.list_position(self._lead_in.attrs), self._finder.position
        return 1 + (ours.level - target.level if ours and target and ours.family == target.family else 0)

    def _build_table(self, table: MarkdownTable) -> Node:
        styles, finder = self._definitions.styles, self._finder
        model = find_table_template(self._document, finder.like)
        text = finder.unnumbered(finder.body_text() if looks_like_title(finder.body) else finder.body)
        header, body = (model.header.paragraph, model.body.paragraph) if model else (text, text)
        if model and PLACEHOLDER.fullmatch(text_of(body)):
            # A blank to fill in does not show how large the author's own text is.
            body = min(
                body, templates.with_size_of(styles, text, body), key=partial(templates.font_size, styles)
            )

        def build_cell(spans: tuple[Span, ...], align: str | None, *, is_header: bool) -> Node:
            template = header if is_header else body
            attrs = merge_attrs(templates.paragraph_format_of(template), {"textAlign": align})
            if not model:
                kept = ("styleId", "listId", "wordMark", "textAlign")
                attrs = {name: value for name, value in attrs.items() if name in kept}
                attrs |= {"spaceBefore": _CELL_PADDING, "spaceAfter": _CELL_PADDING}
            if self._definitions.indent(attrs) or attrs.get("indentFirstLine"):
                attrs = {**attrs, "indentLeft": 0.0, "indentFirstLine": 0.0}
            if is_header and model:
                # A table's first row may be its title, in letters too large for a column's heading.
                template = templates.with_size_of(styles, body, template)
            elif is_header:
                spans = tuple(span._replace(marks={**span.marks, "bold": {}}) for span in spans)
            else:
                # A cell that is all in bold or italics is a label or a blank.
                plain = (span._replace(marks=merge_attrs(span.marks, _PLAIN)) for span in template.spans)
                template = Node(template.type, template.attrs, [], tuple(plain))
            return templates.paragraph_like(styles, attrs, spans, template)

        rows = [
            [build_cell(*each, is_header=not number) for each in zip(row, table.alignments, strict=False)]
            for number, row in enumerate(table.rows)
        ]
        node = new_table(rows)
        self._terms.apply_in_new(node.children[1:])
        if model:
            format_table_like(node, model)
        return node


def _signature_line_attrs(attrs: Attrs) -> dict[str, Any]:
    """Leaves space above the line, and keeps it on the same page as the name below."""
    properties = parse_element(attrs.get("word", ""), "pPr")
    remove_children(properties, "keepNext")
    ensure_child(properties, ("pStyle", "keepNext"), "keepNext")
    return {**attrs, "word": to_xml(properties), "spaceBefore": _SPACE_ABOVE_SIGNATURE}
