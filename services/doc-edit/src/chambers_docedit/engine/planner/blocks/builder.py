"""Turns parsed Markdown into paragraphs and tables in the styles and numbering of the text around them."""

import re
from typing import Any

from chambers_docedit.engine.model.document import EditableDocument
from chambers_docedit.engine.model.sections import looks_like_title
from chambers_docedit.engine.planner.blocks.markdown import Line, MarkdownList, Table
from chambers_docedit.engine.planner.blocks.templates import Exemplars, is_caption, lettered
from chambers_docedit.engine.planner.blocks.typed_labels import TypedLabelRemover
from chambers_docedit.engine.planner.text.new_text import as_model, with_shown_mark
from chambers_word.formatting.definitions import new_list_id
from chambers_word.formatting.paragraphs import FORMAT_ATTRS
from chambers_word.formatting.runs import unhide
from chambers_word.formatting.styles import Styles
from chambers_word.markup.elements import ensure_child, parse_element, remove_children, to_xml
from chambers_word.markup.revisions import accept_all_revisions
from chambers_word.tables import HORIZONTAL_RULE, new_table
from chambers_word.tree import Attrs, Node, Span, accepted_text, merge_attrs

_CELL_PADDING = 3.0
_SPACE_UNDER_TABLE = 10.0
_ROOM_TO_SIGN = 30.0


def empty_paragraph() -> Node:
    return Node("paragraph", {}, [], ())


def set_like(styles: Styles, attrs: Attrs, spans: tuple[Span, ...], model: Node) -> Node:
    """A paragraph whose words look like the model's."""
    content = (
        span._replace(marks=unhide(span.marks, styles, attrs.get("styleId")))
        for span in lettered(spans, as_model(styles, model))
    )
    return Node("paragraph", with_shown_mark(styles, attrs), [], tuple(content))


class BlockBuilder:
    """For one piece of Markdown. `unique` tells its new lists from all others."""

    def __init__(
        self,
        document: EditableDocument,
        like: Node,
        unique: str,
        labels: TypedLabelRemover,
        *,
        exactly: bool = False,
    ) -> None:
        self._definitions = document.definitions
        self._exemplars = Exemplars(document, like, exactly=exactly)
        self._unique = unique
        self._first_heading: int | None = None
        self._lead: Node | None = None
        """The last paragraph that was in no list of the Markdown."""
        self._items: dict[MarkdownList, Node] = {}
        """The last item of each list."""
        self._labels = labels

    def build(self, items: list[Line | Table]) -> list[Node]:
        nodes: list[Node] = []
        for item in items:
            under_table = bool(nodes) and nodes[-1].content is None
            if isinstance(item, Table):
                nodes += [empty_paragraph()] * under_table + [self._table(item)]
                continue
            nodes.append(node := self._paragraph(item))
            if under_table and item.kind != "heading":
                node.attrs = {"spaceBefore": _SPACE_UNDER_TABLE, **node.attrs}
            if not item.lists:
                self._lead = node
            elif item.is_item:
                self._items[item.lists[-1]] = node
        return nodes

    def _paragraph(self, line: Line) -> Node:
        if line.kind == "rule":
            return Node("paragraph", {"word": HORIZONTAL_RULE}, [], ())
        model = self._model(line)
        attrs = format_of(model)
        spans = self._labels.without_label(line.spans, attrs)
        text = accepted_text(spans)
        if re.match(r"_{3,}(\n|$)", text):
            attrs = _to_sign_on(attrs)
        if "\n" in text and self._is_justified(attrs):
            # Word stretches a line that ends in a break from margin to margin, which wrecks an address.
            attrs["textAlign"] = "left"
        if not is_caption(text):
            model = self._exemplars.with_sentences(model)
        return set_like(self._definitions.styles, attrs, spans, model)

    def _is_justified(self, attrs: Attrs) -> bool:
        if "textAlign" in attrs:
            return bool(attrs["textAlign"] == "justify")
        return self._definitions.styles.justifies(attrs.get("styleId"))

    def _model(self, line: Line) -> Node:
        exemplars = self._exemplars
        if line.lists and line.is_item:
            return self._item(line.lists)
        if line.lists:
            return exemplars.unnumbered(exemplars.body, under=self._items.get(line.lists[-1]))
        if line.level:
            self._first_heading = self._first_heading or line.level
            depth = max(line.level - self._first_heading, 0)
            return exemplars.clause_heading(line.level, depth) or exemplars.of_kind(line.kind, line.level)
        if line.kind != "paragraph":
            return exemplars.of_kind(line.kind, None)
        # Under a new clause's title comes its text, and not another title.
        titles = exemplars.place and not exemplars.place.bullet and looks_like_title(exemplars.like)
        if self._lead and titles and not looks_like_title(Node("paragraph", {}, [], line.spans)):
            return exemplars.under_title()
        return exemplars.body

    def _item(self, lists: tuple[MarkdownList, ...]) -> Node:
        exemplars, own = self._exemplars, lists[-1]
        place, depth = exemplars.place, len(lists) - 1 + self._depth_under_lead()
        if place and (depth == 0 or own.bullet == place.bullet) and (model := exemplars.sub_clause(depth)):
            return model
        if not place and own.bullet and len(lists) == 1 and (model := exemplars.bullet()):
            return model
        outermost = next(each for each in lists if each.bullet == own.bullet)
        list_id = new_list_id(f"{self._unique}.{outermost.serial}", bullet=own.bullet, start=outermost.start)
        return exemplars.in_new_list(list_id, len(lists) - 1)

    def _depth_under_lead(self) -> int:
        """A list that follows a new clause is its sub-clauses, whatever that clause's own level."""
        if self._lead is None:
            return 0
        ours, target = self._definitions.list_position(self._lead.attrs), self._exemplars.place
        return 1 + (ours.level - target.level if ours and target and ours.family == target.family else 0)

    def _table(self, table: Table) -> Node:
        model = self._exemplars.unnumbered(self._exemplars.body)
        attrs = {
            name: value
            for name, value in format_of(model).items()
            if name in ("styleId", "listId", "wordMark")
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
                    set_like(
                        self._definitions.styles, merge_attrs(attrs, {"textAlign": alignment}), spans, model
                    )
                    for spans, alignment in zip(row, table.alignments, strict=True)
                ]
                for row in (header, *table.rows[1:])
            ]
        )


def _to_sign_on(attrs: Attrs) -> dict[str, Any]:
    """With room above it, and on the same page as the name below."""
    properties = parse_element(attrs.get("word", ""), "pPr")
    remove_children(properties, "keepNext")
    ensure_child(properties, ("pStyle", "keepNext"), "keepNext")
    return {**attrs, "word": to_xml(properties), "spaceBefore": _ROOM_TO_SIGN}


def format_of(model: Node) -> dict[str, Any]:
    """Without its revisions, and without the page break that belongs to that paragraph alone."""
    kept = {name: model.attrs[name] for name in (*FORMAT_ATTRS, "wordMark") if name in model.attrs}
    attrs = {
        name: accept_all_revisions(value) if name.startswith("word") else value
        for name, value in kept.items()
    }
    if remove_children(properties := parse_element(attrs.get("word", ""), "pPr"), "pageBreakBefore"):
        return merge_attrs(attrs, {"word": to_xml(properties) if len(properties) else None})
    return attrs
