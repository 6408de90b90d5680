"""Turns parsed Markdown into paragraphs and tables in the styles and numbering of the text around them."""

import re
from typing import Any

from chambers_docedit.engine.model.document import EditableDocument
from chambers_docedit.engine.model.sections import looks_like_title
from chambers_docedit.engine.planner.blocks.markdown import MarkdownList, MarkdownParagraph, MarkdownTable
from chambers_docedit.engine.planner.blocks.templates import (
    TemplateFinder,
    empty_paragraph,
    is_caption,
    paragraph_format_of,
    paragraph_like,
)
from chambers_docedit.engine.planner.blocks.typed_labels import TypedLabelRemover
from chambers_word.formatting.definitions import new_list_id
from chambers_word.markup.wml import ensure_child, parse_element, remove_children, to_xml
from chambers_word.tables import HORIZONTAL_RULE, new_table
from chambers_word.tree import Attrs, Node, accepted_text, merge_attrs

_CELL_PADDING = 3.0
_SPACE_UNDER_TABLE = 10.0
_SPACE_ABOVE_SIGNATURE = 30.0


class BlockBuilder:
    """Builds the nodes for one piece of Markdown. `list_prefix` makes the ids of its new lists unique."""

    def __init__(
        self,
        document: EditableDocument,
        like: Node,
        list_prefix: str,
        labels: TypedLabelRemover,
        *,
        exactly: bool = False,
    ) -> None:
        self._definitions = document.definitions
        self._templates = TemplateFinder(document, like, exactly=exactly)
        self._list_prefix = list_prefix
        self._labels = labels
        self._first_heading_level: int | None = None
        self._lead_in: Node | None = None
        """The latest paragraph that was not in a Markdown list."""
        self._last_items: dict[MarkdownList, Node] = {}

    def build(self, items: list[MarkdownParagraph | MarkdownTable]) -> list[Node]:
        nodes: list[Node] = []
        for item in items:
            under_table = bool(nodes) and nodes[-1].content is None
            if isinstance(item, MarkdownTable):
                nodes += [empty_paragraph()] * under_table + [self._build_table(item)]
                continue
            nodes.append(node := self._build_paragraph(item))
            if under_table and item.kind != "heading":
                node.attrs = {"spaceBefore": _SPACE_UNDER_TABLE, **node.attrs}
            if not item.lists:
                self._lead_in = node
            elif item.is_item:
                self._last_items[item.lists[-1]] = node
        return nodes

    def _build_paragraph(self, paragraph: MarkdownParagraph) -> Node:
        if paragraph.kind == "rule":
            return Node("paragraph", {"word": HORIZONTAL_RULE}, [], ())
        template = self._template_for(paragraph)
        attrs = paragraph_format_of(template)
        spans = self._labels.remove_label(paragraph.spans, attrs)
        text = accepted_text(spans)
        if re.match(r"_{3,}(\n|$)", text):
            attrs = _signature_line_attrs(attrs)
        if "\n" in text and self._is_justified(attrs):
            # Word stretches a justified line that ends in a break to the full width, which spoils an address.
            attrs["textAlign"] = "left"
        if not is_caption(text):
            template = self._templates.with_sentences(template)
        return paragraph_like(self._definitions.styles, attrs, spans, template)

    def _is_justified(self, attrs: Attrs) -> bool:
        if "textAlign" in attrs:
            return bool(attrs["textAlign"] == "justify")
        return self._definitions.styles.justifies(attrs.get("styleId"))

    def _template_for(self, paragraph: MarkdownParagraph) -> Node:
        templates, (kind, level, spans, lists, is_item) = self._templates, paragraph
        if lists and is_item:
            return self._template_for_item(lists)
        if lists:
            return templates.unnumbered(templates.body, under=self._last_items.get(lists[-1]))
        if level:
            self._first_heading_level = self._first_heading_level or level
            depth = max(level - self._first_heading_level, 0)
            return templates.clause_heading(level, depth) or templates.of_kind(kind, level)
        if kind != "paragraph":
            return templates.of_kind(kind, None)
        # A new clause's title is followed by its text, not by another title.
        titled = templates.position and not templates.position.bullet and looks_like_title(templates.like)
        if self._lead_in and titled and not looks_like_title(Node("paragraph", {}, [], spans)):
            return templates.under_title()
        return templates.body

    def _template_for_item(self, lists: tuple[MarkdownList, ...]) -> Node:
        templates, bullet = self._templates, lists[-1].bullet
        position, depth = templates.position, len(lists) - 1 + self._depth_under_lead_in()
        continues_list = position and (depth == 0 or bullet == position.bullet)
        if continues_list and (template := templates.sub_clause(depth)):
            return template
        if not position and bullet and len(lists) == 1 and (template := templates.bullet()):
            return template
        outermost = next(each for each in lists if each.bullet == bullet)
        list_id = new_list_id(f"{self._list_prefix}.{outermost.serial}", bullet=bullet, start=outermost.start)
        return templates.in_new_list(list_id, len(lists) - 1)

    def _depth_under_lead_in(self) -> int:
        """A list that follows a new clause becomes its sub-clauses, whatever that clause's own level."""
        if self._lead_in is None:
            return 0
        ours, target = self._definitions.list_position(self._lead_in.attrs), self._templates.position
        return 1 + (ours.level - target.level if ours and target and ours.family == target.family else 0)

    def _build_table(self, table: MarkdownTable) -> Node:
        styles, template = self._definitions.styles, self._templates.unnumbered(self._templates.body)
        inherited = paragraph_format_of(template)
        attrs = {
            name: value for name, value in inherited.items() if name in ("styleId", "listId", "wordMark")
        }
        attrs |= {"spaceBefore": _CELL_PADDING, "spaceAfter": _CELL_PADDING}
        if self._definitions.indent(attrs):
            attrs |= {"indentLeft": 0.0, "indentFirstLine": 0.0}
        header = [
            tuple(span._replace(marks={**span.marks, "bold": {}}) for span in each) for each in table.rows[0]
        ]
        return new_table(
            [
                [
                    paragraph_like(styles, merge_attrs(attrs, {"textAlign": alignment}), spans, template)
                    for spans, alignment in zip(row, table.alignments, strict=True)
                ]
                for row in (header, *table.rows[1:])
            ]
        )


def _signature_line_attrs(attrs: Attrs) -> dict[str, Any]:
    """Leaves space above the line, and keeps it on the same page as the name below."""
    properties = parse_element(attrs.get("word", ""), "pPr")
    remove_children(properties, "keepNext")
    ensure_child(properties, ("pStyle", "keepNext"), "keepNext")
    return {**attrs, "word": to_xml(properties), "spaceBefore": _SPACE_ABOVE_SIGNATURE}
