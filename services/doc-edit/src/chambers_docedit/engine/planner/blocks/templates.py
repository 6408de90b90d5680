"""Finds the existing paragraph that a new one should look like, its template, and copies its formatting."""

import json
import re
from collections import Counter
from collections.abc import Callable
from itertools import chain, islice, takewhile
from typing import Any, NamedTuple

from chambers_docedit.engine.model import new_text
from chambers_docedit.engine.model.cells import cell_around
from chambers_docedit.engine.model.document import EditableDocument
from chambers_docedit.engine.model.new_text import EMPHASIS
from chambers_docedit.engine.model.sections import (
    MAX_CAPTION_WORDS,
    has_style_separator,
    is_caption,
    looks_like_title,
)
from chambers_docedit.engine.model.text import slice_spans
from chambers_word.document.text import heading_level, kind_of, length_of, spans_between, text_of
from chambers_word.formatting.definitions import NO_LIST, ListPosition
from chambers_word.formatting.paragraphs import FORMAT_ATTRS
from chambers_word.formatting.runs import unhide
from chambers_word.formatting.styles import Styles
from chambers_word.markup.revisions import accept_all_revisions
from chambers_word.markup.wml import parse_element, remove_children, to_xml
from chambers_word.tree import Attrs, Marks, Node, Span, accepted_text, merge_attrs, merge_spans

_MAX_SEARCH_DISTANCE = 300
_DEFAULT_SIZE = 10.0
_LIST_INDENT = 36.0
_HANGING_INDENT = 24.0
_NARROW_INDENT = 18.0
_NO_INDENTS = dict.fromkeys(("indentLeft", "indentFirstLine"))
_LINK_FORMAT: Marks = {"underline": {}}
_FIRST_PHRASE = re.compile(r"([^.:]{4,80})[.:](?=\s|$)")
_TYPED_LABEL = re.compile(
    r"(?:(?:Section|Article|Clause)\s)?(?:[0-9]+(?:\.[0-9]+)*\.?|\(\w{1,4}\)|\[[\sxX]*\]|[•☐☒])\s+"
)
_CAPTION = re.compile(
    rf"(?:{_TYPED_LABEL.pattern})?+(?!Mrs\.|Inc\.|Ltd\.|Art\.)(?=\S)([^.:\t\n]{{3,80}}?)"
    r"([.:](?:\s+|$)|\s+[-–—]\s+|—|\t+|\s{2,})"
)
_VERB = re.compile(r"\b(?:shall|will|must|may|can|is|are|was|were|has|have|means|agrees?|appl(?:y|ies))\b")
_SEPARATORS = ".:-–— \t\u00a0"


class RunInHeading(NamedTuple):
    """How a clause such as "Fees. The Customer shall pay" sets its heading apart from its text."""

    marks: Marks
    label_marks: Marks
    """The format of a label that is typed before the heading."""
    separator: str
    """The punctuation and space after the heading's words."""
    separator_in_heading: int
    """How many of the separator's characters are formatted as the heading is."""
    body: Node
    """The clause's text without its heading."""
    split: bool
    """Whether the heading is a paragraph of its own, which a style separator joins to the text."""


class TemplateFinder:
    """Finds templates near the block `like`, and makes one up if the document has none."""

    def __init__(self, document: EditableDocument, like: Node, *, exactly: bool) -> None:
        """New text after a heading is body text, unless it must be `exactly` like that block."""
        self._document = document
        self._definitions = document.definitions
        self.like = like
        self.position = document.list_position(like)
        is_title = heading_level(like) and not (self.position or self.run_in_heading(like))
        self.body = self.body_text() if is_title and not (exactly or self._is_styled_text(like)) else like
        if not exactly and self._is_bare_line(like):
            self.body = self.body_text()

    def _is_bare_line(self, block: Node) -> bool:
        """Whether it is an empty paragraph with no format, such as the one that must follow a last table."""
        has_format = block.attrs.keys() & {*FORMAT_ATTRS, "wordMark"}
        in_body = self._document.has_node(block) and not cell_around(self._document, block)
        return in_body and not (has_format or text_of(block))

    def _is_styled_text(self, block: Node) -> bool:
        """Whether it is a sentence in a heading's style, as where a title and its text share that style."""
        text, document = text_of(block), self._document
        if not (heading_level(block) and text.endswith(".") and document.has_node(block)):
            return False
        if document.list_position(block) or not (_VERB.search(text) or len(text.split()) > MAX_CAPTION_WORDS):
            return False
        title = next(filter(text_of, document.before(block)), None)
        return title is not None and heading_level(title) == heading_level(block) and looks_like_title(title)

    def is_title(self, block: Node) -> bool:
        """Whether it is an unnumbered heading, by its style or only by being a caption in bold."""
        if self._document.list_position(block) or self.run_in_heading(block) or self._is_styled_text(block):
            return False
        by_style = self._definitions.styles.turns_on("b", block.attrs.get("styleId"), None)
        is_bold = by_style or "bold" in dominant_marks(block)
        is_bold = is_bold and looks_like_title(block) and is_caption(text_of(block))
        in_cell = self._document.has_node(block) and cell_around(self._document, block)
        return bool(heading_level(block) or (is_bold and not in_cell))

    def run_in_heading(self, template: Node) -> RunInHeading | None:
        styles = self._definitions.styles
        spans = tuple(filter(new_text.is_visible, new_text.clean_template(styles, template).spans))
        if spans and has_style_separator(template) and (body := self._continuation(template)):
            heading, text = accepted_text(spans), accepted_text(body.spans)
            end, start = (
                heading[len(heading.rstrip(_SEPARATORS)) :],
                text.removesuffix(text.lstrip(_SEPARATORS)),
            )
            marks = dominant_marks(Node("paragraph", {}, [], spans))
            return RunInHeading(marks, marks, end + start or ". ", len(end), body, split=True)
        if not (phrase := _CAPTION.match(accepted_text(spans))):
            return None
        body = Node("paragraph", template.attrs, [], slice_spans(spans, phrase.end()))
        formats = [each.marks for _, each in spans_between(spans, 0, phrase.end()) for _ in each.text]
        first = formats[phrase.start(1)]
        marks, is_uniform = _inheritable_marks(first), formats[phrase.end(1) - 1] == first
        if not body.spans or marks == dominant_marks(body) or not (is_uniform or is_caption(phrase[1])):
            return None
        in_heading = len(list(takewhile(first.__eq__, formats[phrase.end(1) :])))
        return RunInHeading(marks, _inheritable_marks(formats[0]), phrase[2], in_heading, body, split=False)

    def _continuation(self, template: Node) -> Node | None:
        """The text after a style separator. `template` may be a copy, so its original is looked up."""
        heading = (
            template if self._document.has_node(template) else self._find(lambda n: n.spans == template.spans)
        )
        following = heading and next(self._document.after(heading), None)
        return following if following and following.content is not None else None

    def of_kind(self, kind: str, level: int | None) -> Node:
        def is_of_kind(node: Node) -> bool:
            same = (kind_of(node), heading_level(node)) == (kind, level or 0)
            return same and not self._is_styled_text(node)

        if found := self._find(is_of_kind):
            return found
        attrs = self._definitions.style_attrs(self._definitions.style_for(kind, level))
        # Many documents set their font on each run, while their styles still name another.
        body_marks = dominant_marks(new_text.clean_template(self._definitions.styles, self.body))
        font = body_marks.get("textStyle", {}).get("fontFamily")
        marks = {"textStyle": {"fontFamily": font}} if font and kind != "codeBlock" else {}
        return Node("paragraph", merge_attrs({}, attrs), [], (Span("Text", marks),))

    def clause_heading(self, level: int, depth: int) -> Node | None:
        """A heading among numbered clauses is numbered too. `depth` is its depth below the first new one."""
        position = self.position
        if not position or position.bullet or not (heading_level(self.like) or looks_like_title(self.like)):
            return None
        return self._find_item(
            lambda node, each: each.family == position.family and heading_level(node) == level
        ) or self.sub_clause(depth)

    def sub_clause(self, depth: int) -> Node | None:
        """The template for an item `depth` levels below `like`, in the same list."""
        position = self.position
        if position is None or depth == 0:
            return position and self.like
        level = position.level + depth
        list_attrs = {"listId": self.like.attrs.get("listId", position.num_id), "listLevel": level}
        if found := self._find_item(lambda _, each: (each.level, each.family) == (level, position.family)):
            same_list = self._document.list_position(found) == position._replace(level=level)
            return found if same_list else with_attrs(found, list_attrs)
        base = self.unnumbered(self.like)
        if style := self._definitions.numbering.style_at(position.num_id, level):
            base = Node("paragraph", merge_attrs({}, self._definitions.style_attrs(style)), [], ())
        template = with_attrs(base, {**list_attrs, **_NO_INDENTS})
        if not self._definitions.list_position(template.attrs):
            return None
        parent = self.sub_clause(depth - 1) if style else None
        if (
            parent
            and text_of(parent)
            and not looks_like_title(parent)
            and self._font(parent) != self._font(base)
        ):
            # The author has formatted the levels in use by hand, and has left this one's style as it was.
            label_at = self._definitions.indent(parent.attrs) + max(parent.attrs.get("indentFirstLine", 0), 0)
            hanging = {"indentLeft": label_at + 2 * _HANGING_INDENT, "indentFirstLine": -_HANGING_INDENT}
            return with_attrs(parent, {**list_attrs, **hanging})
        return template

    def bullet(self) -> Node | None:
        return self._find_item(lambda _, each: each.bullet and not each.level)

    def in_new_list(self, list_id: str, level: int, lead_in: Node | None) -> Node:
        indent = self._definitions.indent(self.body.attrs)
        indented: Attrs = {"indentLeft": indent + _LIST_INDENT * (level + 1)} if indent else {}
        if self._document.has_node(self.like) and cell_around(self._document, self.like):
            # Under an option such as "[ ] Text", the list starts where the text does.
            is_option = _TYPED_LABEL.match(text_of(lead_in or self.body))
            hanging = 0 if is_option else self.body.attrs.get("indentFirstLine", 0)
            indented = flush_item_indents(indent + min(hanging, 0), level)
        list_attrs = {"listId": list_id, "listLevel": level, **_NO_INDENTS, **indented}
        return with_attrs(self.unnumbered(self.body), list_attrs)

    def has_sub_clauses(self, depth: int) -> bool:
        """Whether the list of `like` has an item that is `depth` levels below it."""
        position = self.position
        wanted = position and (position.family, position.level + depth)
        return bool(self._find_item(lambda _, each: (each.family, each.level) == wanted))

    def inner_item(self) -> Node | None:
        """The first item of a numbered list that the clause `like` has for itself."""
        following = islice(self._document.after(self.like), _MAX_SEARCH_DISTANCE)
        item = next(filter(self._document.list_position, following), None)
        position = item and self._document.list_position(item)
        is_inner = position and self.position and position.family != self.position.family
        return (
            item
            if position and is_inner and not (position.bullet or looks_like_title(item or self.like))
            else None
        )

    def in_inner_list(self, text: Node, list_id: str, level: int) -> Node:
        """An item of a new list, which is like `text`. The list starts at its indent."""
        is_item = self._definitions.list_position(text.attrs)
        indent = self._definitions.indent(text.attrs) + _LIST_INDENT * (level + (not is_item))
        hanging = {"indentLeft": indent, "indentFirstLine": -_HANGING_INDENT}
        return with_attrs(text, {"listId": list_id, "listLevel": level, **hanging})

    def under_title(self) -> Node:
        """The template for the text of a clause whose first line is only a title."""
        document = self._document
        following = next((node for node in document.after(self.like) if text_of(node)), None)
        is_body = following and not looks_like_title(following)
        if following and is_body and document.list_position(following) != self.position:
            return following
        return self.unnumbered(self.like, under=self.like)

    def unnumbered(self, template: Node, *, under: Node | None = None) -> Node:
        """Body text like `template`, aligned with the text of `under`."""
        numbered = self.position and not self.position.bullet
        if heading_level(template) or (numbered and looks_like_title(template)):
            template = self.body_text()
        template = with_attrs(template, {"listId": None, "listLevel": None})
        changes: Attrs = {"listId": NO_LIST} if self._definitions.list_position(template.attrs) else {}
        if under and (indent := self._definitions.indent(under.attrs)):
            changes = {**changes, "indentLeft": indent, "indentFirstLine": 0.0}
        return with_attrs(template, changes)

    def with_sentences(self, template: Node) -> Node:
        """A clause that is only a caption, such as "Liability Caps.", is no template for sentences."""
        position = self._document.list_position(template)
        if not position or has_style_separator(template) or not is_caption(text_of(template)):
            return template
        found = self._find_item(lambda node, each: each == position and not is_caption(text_of(node)))
        return found or template

    def body_text(self) -> Node:
        def is_body(node: Node) -> bool:
            plain = kind_of(node) == "paragraph" and not self._document.list_position(node)
            return (plain and not looks_like_title(node)) or self._is_styled_text(node)

        attrs = self._definitions.style_attrs(self._definitions.styles.next(self.like.attrs.get("styleId")))
        return self._find(is_body) or Node(
            "paragraph", {} if attrs["kind"] else merge_attrs({}, attrs), [], ()
        )

    def _marks(self, block: Node) -> Marks:
        return dominant_marks(new_text.clean_template(self._definitions.styles, block))

    def _size(self, block: Node) -> float:
        return font_size(self._definitions.styles, block)

    def _font(self, block: Node) -> tuple[object, float]:
        by_style = self._definitions.styles.run_property("rFonts", block.attrs.get("styleId"))
        return self._marks(block).get("textStyle", {}).get("fontFamily") or by_style, self._size(block)

    def _find_item(self, test: Callable[[Node, ListPosition], bool]) -> Node | None:
        return self._find(
            lambda node: (position := self._document.list_position(node)) is not None and test(node, position)
        )

    def _find(self, test: Callable[[Node], bool]) -> Node | None:
        nearby = chain(
            [self.like],
            islice(self._document.after(self.like), _MAX_SEARCH_DISTANCE),
            islice(self._document.before(self.like), _MAX_SEARCH_DISTANCE),
        )
        found = (node for node in nearby if node.content and test(node) and text_of(node))
        return next(
            (node for node in found if not new_text.is_all_hidden(self._definitions.styles, node)), None
        )


def with_attrs(template: Node, changes: Attrs) -> Node:
    return Node("paragraph", merge_attrs(template.attrs, changes), [], template.spans)


def flush_item_indents(start: float, level: int = 0) -> Attrs:
    """The indents of an item in a list whose labels are at `start`, as suits the little room in a cell."""
    return {"indentLeft": start + _NARROW_INDENT * (level + 1), "indentFirstLine": -_NARROW_INDENT}


def font_size(styles: Styles, block: Node) -> float:
    """The size of most of its text, in points."""
    size = dominant_marks(block).get("textStyle", {}).get("fontSize", "")
    if found := re.match(r"\d+(?:\.\d+)?", str(size)):
        return float(found[0])
    half_points = str(styles.run_property("sz", block.attrs.get("styleId")))
    return int(half_points) / 2 if half_points.isdecimal() else _DEFAULT_SIZE


def with_size_of(styles: Styles, other: Node, template: Node) -> Node:
    """The template, in letters as large as the other paragraph's."""
    size = {"fontSize": dominant_marks(other).get("textStyle", {}).get("fontSize")}
    if font_size(styles, other) != font_size(
        styles, Node("paragraph", {"styleId": template.attrs.get("styleId")}, [], ())
    ):
        size = {"fontSize": f"{font_size(styles, other):g}pt"}
    marks = dominant_marks(template)
    marks = merge_attrs(marks, {"textStyle": merge_attrs(marks.get("textStyle", {}), size) or None})
    return Node("paragraph", template.attrs, [], (Span("Text", marks),))


def empty_paragraph() -> Node:
    return Node("paragraph", {}, [], ())


def paragraph_format_of(template: Node) -> dict[str, Any]:
    """The template's format, without its revisions and without a page break before it."""
    attrs = {name: template.attrs[name] for name in (*FORMAT_ATTRS, "wordMark") if name in template.attrs}
    attrs |= {name: accept_all_revisions(xml) for name, xml in attrs.items() if name.startswith("word")}
    if remove_children(properties := parse_element(attrs.get("word", ""), "pPr"), "pageBreakBefore"):
        return merge_attrs(attrs, {"word": to_xml(properties) if len(properties) else None})
    return attrs


def paragraph_like(styles: Styles, attrs: Attrs, spans: tuple[Span, ...], template: Node) -> Node:
    """A new paragraph with these attributes, whose text is formatted like the template's."""
    return _new_paragraph(styles, attrs, _format_like(styles, spans, template))


def clause_like(
    styles: Styles, attrs: Attrs, spans: tuple[Span, ...], run_in: RunInHeading, caption: int
) -> list[Node]:
    """A new clause with a run-in heading. `caption` is where the heading's words end, or 0 for none."""
    rest = accepted_text(spans)[caption:]
    separator = len(rest) - len(rest.lstrip(_SEPARATORS))
    if caption and rest[separator:] and rest[:separator].strip() == run_in.separator.strip():
        # A read shows one space where the template may have two, or a tab.
        spaced = Span(run_in.separator, {})
        spans = (*slice_spans(spans, 0, caption), spaced, *slice_spans(spans, caption + separator))
        separator = len(run_in.separator)
    # The new separator may be longer or shorter than the template's.
    whole = run_in.separator_in_heading == len(run_in.separator)
    end = caption and caption + (separator if whole else min(run_in.separator_in_heading, separator))
    # The heading looks like its neighbours, whichever emphasis the Markdown used to point it out.
    label = found.end() if end and (found := _TYPED_LABEL.match(accepted_text(spans))) else 0
    heading = tuple(
        Span(span.text, marks | {name: each for name, each in span.marks.items() if name not in EMPHASIS})
        for marks, bounds in ((dict(run_in.label_marks), (0, label)), (dict(run_in.marks), (label, end)))
        for span in slice_spans(spans, *bounds)
    )
    plain = tuple(Span(each.text, {}) for each in slice_spans(spans, end, caption + separator if end else 0))
    text = _format_like(styles, plain + slice_spans(spans, end + length_of(plain)), run_in.body)
    if not run_in.split or not text:
        return [_new_paragraph(styles, attrs, heading + text)]
    body = _new_paragraph(styles, paragraph_format_of(run_in.body), text)
    if not heading:
        return [body]
    first = _new_paragraph(styles, attrs, heading)
    first.attrs = {**first.attrs, "wordMark": attrs["wordMark"]}
    return [first, body]


def caption_length(spans: tuple[Span, ...]) -> int:
    """Where the words that head a new clause end, as "Late payment" does before a full stop, or 0."""
    text = accepted_text(spans)
    emphasised = accepted_text(takewhile(lambda span: EMPHASIS & span.marks.keys(), spans))
    if (phrase := _CAPTION.match(text)) is None:
        return len(text) if is_caption(text) else 0
    words = phrase[1]
    is_short = len(words.split()) <= MAX_CAPTION_WORDS and not words[0].islower() and not _VERB.search(words)
    marked = len(emphasised.rstrip(_SEPARATORS)) == phrase.end(1)
    return phrase.end(1) if is_caption(words) or marked or (is_short and text[phrase.end() :]) else 0


def _new_paragraph(styles: Styles, attrs: Attrs, spans: tuple[Span, ...]) -> Node:
    content = (span._replace(marks=unhide(span.marks, styles, attrs.get("styleId"))) for span in spans)
    attrs = new_text.unhide_paragraph_mark(styles, attrs)
    # Word would show a placeholder's highlight on the new paragraph's bullet or number.
    if remove_children(mark := parse_element(attrs.get("wordMark", ""), "rPr"), "highlight"):
        attrs = merge_attrs(attrs, {"wordMark": to_xml(mark) if len(mark) else None})
    return Node("paragraph", attrs, [], merge_spans(content))


def starts_with_caption(text: str) -> bool:
    """Whether the text is like "Fees. The Customer shall pay"."""
    phrase = _FIRST_PHRASE.match(text)
    return bool(phrase and is_caption(phrase[1]) and text[phrase.end() :].strip())


def _format_like(styles: Styles, spans: tuple[Span, ...], template: Node) -> tuple[Span, ...]:
    """If the Markdown uses a kind of emphasis anywhere, the template's use of that kind is ignored."""
    explicit = EMPHASIS.intersection(name for span in spans for name in span.marks)
    dominant = dominant_marks(new_text.clean_template(styles, template))
    if not text_of(template):
        dominant = new_text.without_unseen_emphasis(dominant, accepted_text(spans))
    marks = {name: attrs for name, attrs in dominant.items() if name not in explicit}
    return tuple(
        Span(span.text, {**marks, **span.marks, **(_LINK_FORMAT if "link" in span.marks else {})})
        for span in spans
    )


def dominant_marks(template: Node) -> Marks:
    """The formatting that most of the template's text has."""
    visible = list(filter(new_text.is_visible, template.spans))
    visible = [span for span in visible if not new_text.looks_like_link(span.marks)] or visible
    weights: Counter[str] = Counter()
    for span in visible:
        weights[json.dumps(span.marks, sort_keys=True)] += len(span.text)
    dominant = max(visible, key=lambda span: weights[json.dumps(span.marks, sort_keys=True)], default=None)
    return _inheritable_marks(dominant.marks if dominant else new_text.paragraph_mark_format(template.attrs))


def _inheritable_marks(marks: Marks) -> Marks:
    return merge_attrs(new_text.without_range_marks(new_text.without_link_format(marks)), {"highlight": None})
