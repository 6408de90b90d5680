"""Gives parsed Markdown the styles, numbering and typeface of the text around it."""

import re
from collections import Counter
from collections.abc import Callable
from itertools import chain, islice

from chambers_docedit.model.document import Document
from chambers_docedit.model.sections import heading_level, place_of, reads_as_title
from chambers_docedit.model.spans import length_of, within
from chambers_docedit.model.text import kind_of, text_of
from chambers_docedit.planner.markdown import Line, MarkdownList, Table
from chambers_docedit.planner.new_text import following_marks, is_range, is_visible
from chambers_word.definitions import NO_LIST, Place, new_list
from chambers_word.paragraph_format import FORMAT_ATTRS
from chambers_word.revisions import settled
from chambers_word.tables import RULE, new_table
from chambers_word.tree import Attrs, Marks, Node, Span, accepted_text, joined, updated

_NEARBY = 300
_EMPHASIS = ("bold", "italic", "underline")
_INDENTS = dict.fromkeys(("indentLeft", "indentFirstLine"))
_LIST_STEP = 36.0
_LETTERS = "(?:[A-Za-z]|[ivxl]+|[IVXL]+)"


class Typesetter:
    def __init__(self, document: Document, like: Node, unique: str, *, exactly: bool = False) -> None:
        """New text after a heading is body text, unless it is to be `exactly` like the block."""
        self._document = document
        self._definitions = document.definitions
        self._like = like
        self._unique = unique
        self._place = place_of(document, like)
        self._body = like if exactly or self._place or not heading_level(like) else self._plain_nearby()
        self._led_in = False
        self.dropped_labels: list[str] = []

    def nodes(self, parsed: list[Line | Table]) -> list[Node]:
        nodes: list[Node] = []
        for item in parsed:
            if isinstance(item, Table):
                nodes += [self.spacer()] if nodes and nodes[-1].content is None else []
                nodes.append(self._table(item))
            else:
                nodes.append(self._paragraph(item, nodes[-1] if nodes else None))
                self._led_in = self._led_in or not item.lists
        return nodes

    def spacer(self) -> Node:
        return Node("paragraph", {}, [], ())

    def _paragraph(self, line: Line, previous: Node | None) -> Node:
        if line.kind == "rule":
            return Node("paragraph", {"word": RULE}, [], ())
        if line.lists and line.is_item:
            model = self._item(line.lists)
        elif line.lists and previous:
            model = self._unnumbered(self._body, self._definitions.indent(previous.attrs))
        elif line.kind == "paragraph":
            # Under a new clause's title comes its text, and not another title.
            titled = previous and self._place and reads_as_title(self._like) and text_of(previous)
            model = (
                self._under_title()
                if titled and not reads_as_title(Node("", {}, [], line.spans))
                else self._body
            )
        else:
            model = self._of_kind(line.kind, line.level)
        attrs = _copied(model.attrs)
        return Node("paragraph", attrs, [], _in_style(self._without_label(line.spans, attrs), model))

    def _of_kind(self, kind: str, level: int | None) -> Node:
        if kind == "heading" and self._place and (heading_level(self._like) or reads_as_title(self._like)):
            return self._like
        model = self._nearby(lambda node: (kind_of(node), heading_level(node)) == (kind, level or 0))
        return model or _model(self._definitions.style_attrs(self._definitions.style_for(kind, level)))

    def _item(self, lists: tuple[MarkdownList, ...]) -> Node:
        place, own = self._place, lists[-1]
        depth = len(lists) - 1 + self._led_in
        if place and (depth == 0 or own.bullet == place.bullet) and (model := self._at_level(place, depth)):
            return model
        if not place and depth == self._led_in and own.bullet:
            model = self._nearby(
                lambda node: (
                    (each := place_of(self._document, node)) is not None and each.bullet and not each.level
                )
            )
            if model:
                return model
        outermost = next(each for each in lists if each.bullet == own.bullet)
        list_id = new_list(f"{self._unique}.{outermost.serial}", bullet=own.bullet, start=outermost.start)
        model = self._unnumbered(self._body, None)
        changes: Attrs = {"listId": list_id, "listLevel": len(lists) - 1, **_INDENTS}
        if indent := self._definitions.indent(self._body.attrs):
            changes = {**changes, "indentLeft": indent + _LIST_STEP * len(lists)}
        return _model(updated(model.attrs, changes), model)

    def _at_level(self, place: Place, depth: int) -> Node | None:
        """A model for the level that is `depth` below the target's, in the same list."""
        if depth == 0:
            return self._like
        level = place.level + depth
        list_id = self._like.attrs.get("listId", place.num_id)
        model = self._nearby(
            lambda node: (
                (each := place_of(self._document, node)) is not None and each[1:3] == (level, place.family)
            )
        )
        if model:
            same_list = place_of(self._document, model) == place._replace(level=level)
            return (
                model
                if same_list
                else _model(updated(model.attrs, {"listId": list_id, "listLevel": level}), model)
            )
        style = self._definitions.numbering.style_at(place.num_id, level)
        base = _model(self._definitions.style_attrs(style)) if style else self._unnumbered(self._like, None)
        attrs = updated(base.attrs, {"listId": list_id, "listLevel": level, **_INDENTS})
        return _model(attrs, base) if self._definitions.place(attrs) else None

    def _under_title(self) -> Node:
        following = next((node for node in self._document.after(self._like) if text_of(node)), None)
        if following and not reads_as_title(following) and place_of(self._document, following) != self._place:
            return following
        return self._unnumbered(self._like, self._definitions.indent(self._like.attrs))

    def _unnumbered(self, model: Node, indent: float | None) -> Node:
        if heading_level(model) or (self._place and reads_as_title(model)):
            model = self._plain_nearby()
        attrs = updated(model.attrs, {"listId": None, "listLevel": None})
        changes = {"listId": NO_LIST if self._definitions.place(attrs) else None}
        return _model(updated(attrs, changes | ({**_INDENTS, "indentLeft": indent} if indent else {})), model)

    def _plain_nearby(self) -> Node:
        style = self._definitions.styles.next(self._like.attrs.get("styleId"))
        model = self._nearby(
            lambda node: (
                kind_of(node) == "paragraph"
                and not place_of(self._document, node)
                and not reads_as_title(node)
            )
        )
        attrs = self._definitions.style_attrs(style)
        return model or _model({} if attrs["kind"] else attrs)

    def _nearby(self, fits: Callable[[Node], bool]) -> Node | None:
        around = chain(
            [self._like],
            islice(self._document.after(self._like), _NEARBY),
            islice(self._document.before(self._like), _NEARBY),
        )
        return next((node for node in around if node.content and fits(node) and text_of(node)), None)

    def _without_label(self, spans: tuple[Span, ...], attrs: Attrs) -> tuple[Span, ...]:
        """Word would print its own label ahead of a typed one, as in "(c) (c) The Supplier"."""
        place = self._definitions.place(attrs)
        printed = self._definitions.numbering.counter().next(place.num_id, place.level).text if place else ""
        typed = _typed_label(accepted_text(spans), printed)
        if typed is None:
            return spans
        self.dropped_labels.append(typed[1])
        return tuple(span for _, span in within(spans, typed.end(), length_of(spans)))

    def _table(self, table: Table) -> Node:
        model = self._unnumbered(self._body, None)
        attrs = {
            name: value
            for name, value in _copied(model.attrs).items()
            if name in ("styleId", "listId", "wordMark")
        }

        def cell(spans: tuple[Span, ...], alignment: str | None, *, header: bool) -> Node:
            marked = (
                tuple(span._replace(marks={**span.marks, "bold": {}}) for span in spans) if header else spans
            )
            own = {"textAlign": alignment, "spaceBefore": 3.0, "spaceAfter": 3.0}
            return Node("paragraph", updated(attrs, own), [], _in_style(marked, model))

        return new_table(
            [
                [
                    cell(spans, alignment, header=not number)
                    for spans, alignment in zip(row, table.alignments, strict=True)
                ]
                for number, row in enumerate(table.rows)
            ]
        )


def _typed_label(text: str, printed: str) -> re.Match[str] | None:
    """A label of the printed one's shape. "1.5 times" and "30 days" begin a sentence, and are not labels."""
    if not printed or printed.isalnum():
        return None
    pieces = re.findall(r"\w+|\W", printed)
    shape = "".join(
        "[0-9]+" if piece.isdigit() else _LETTERS if re.fullmatch(_LETTERS, piece) else re.escape(piece)
        for piece in pieces
    )
    return re.match(rf"({shape}\.?)\s+(?={'.' if printed.endswith(')') else '[^a-z0-9]'})", text)


def _model(attrs: Attrs, text_like: Node | None = None) -> Node:
    return Node("paragraph", updated({}, attrs), [], text_like.spans if text_like else ())


def _copied(attrs: Attrs) -> Attrs:
    kept = {name: attrs[name] for name in (*FORMAT_ATTRS, "wordMark") if name in attrs}
    return {name: settled(value) if name.startswith("word") else value for name, value in kept.items()}


def _in_style(spans: tuple[Span, ...], model: Node) -> tuple[Span, ...]:
    """In the look that most of the model's text has. Where the Markdown picks out words, it alone decides."""
    visible = list(filter(is_visible, model.spans))
    weights: Counter[str] = Counter()
    for span in visible:
        weights[repr(span.marks)] += len(span.text)
    usual = max(visible, key=lambda span: weights[repr(span.marks)], default=None)
    marks: Marks = usual.marks if usual else following_marks((), 0, model.attrs)
    picked = {name for span in spans for name in span.marks if name in _EMPHASIS}
    base = {
        name: attrs
        for name, attrs in marks.items()
        if not is_range(name) and name not in {"highlight", *picked}
    }
    return joined(Span(span.text, {**base, **span.marks}) for span in spans)
