"""Templates for a new schedule. It is a part of its own, so it looks like no clause that it follows."""

import json
import re
from collections import Counter
from functools import cached_property

from chambers_docedit.engine.model.cells import cell_around
from chambers_docedit.engine.model.document import EditableDocument
from chambers_docedit.engine.model.new_text import is_all_hidden
from chambers_docedit.engine.model.sections import has_style_separator, looks_like_title
from chambers_docedit.engine.planner.blocks.templates import TemplateFinder, dominant_marks, with_attrs
from chambers_word.document.text import heading_level, text_of
from chambers_word.formatting.definitions import NO_LIST
from chambers_word.formatting.paragraphs import PROPERTY_ORDER
from chambers_word.formatting.runs import build_run_properties
from chambers_word.markup.wml import Element, W, ensure_child, find_child, parse_element, to_xml
from chambers_word.tree import BODY, Attrs, Marks, Node, Span, find_suggestion, merge_attrs

SCHEDULE_TITLE = re.compile(
    r"(?i:schedule|annex(?:ure)?|appendix|exhibit|attachment|addendum)(?:\s+(?:[0-9]+|[A-Z]|[IVX]+)\b|\s*[-–—:]|$)"
)
_UNINDENTED = dict.fromkeys(("listId", "listLevel", "indentLeft", "indentFirstLine"))
_SPACE = 6.0


class ScheduleTemplates(TemplateFinder):
    """`title_level` is the level of the Markdown heading that names the schedule."""

    def __init__(self, document: EditableDocument, like: Node, title_level: int, *, exactly: bool) -> None:
        super().__init__(document, like, exactly=True)
        self._title_level = title_level
        self._chosen = like if exactly else None
        styles = self._definitions.styles
        blocks = (each for each in document.stories[BODY].blocks() if text_of(each))
        self._blocks = [each for each in blocks if not is_all_hidden(styles, each)]
        self.position, self.body = None, self._text

    def is_title(self, block: Node) -> bool:
        return False

    def body_text(self) -> Node:
        return self._text

    def of_kind(self, kind: str, level: int | None) -> Node:
        if not level:
            return super().of_kind(kind, level)
        title = self._title
        if level <= self._title_level and title:
            return self._heading_like(title, numbered=self._is_numbered_schedule(title))
        smaller = [each for each in self._titles if not title or self._size(each) < self._size(title)]
        smaller = [each for each in smaller if self._size(each) >= self._size(self._text)]
        if smaller and level <= self._title_level + 1:
            return self._heading_like(max(smaller, key=self._size), numbered=False)
        if not self._titles and any(map(heading_level, self._blocks)):
            return self.unindented(super().of_kind(kind, level))
        bold = _sample(self._text.attrs, {**dominant_marks(self._text), "bold": {}})
        return self._heading_like(bold, numbered=False)

    def unindented(self, template: Node) -> Node:
        template = with_attrs(template, _UNINDENTED)
        changes: Attrs = {"listId": NO_LIST} if self._definitions.list_position(template.attrs) else {}
        if changes or self._definitions.indent(template.attrs):
            changes = {**changes, "indentLeft": 0.0, "indentFirstLine": 0.0}
        return with_attrs(template, changes)

    @cached_property
    def _text(self) -> Node:
        """The look that most of the document's sentences have, without their numbers."""
        sentences = [each for each in self._blocks if not looks_like_title(each)]
        sentences = [each for each in sentences if not cell_around(self._document, each)] or sentences
        if self._chosen in sentences:
            sentences = [self._chosen]
        if not sentences:
            return self.unindented(super().body_text())
        looks = {each: json.dumps(self._marks(each), sort_keys=True) for each in sentences}
        weights: Counter[str] = Counter()
        for block, look in looks.items():
            weights[look] += len(text_of(block))
        best = max(sentences, key=lambda each: (weights[looks[each]], each not in self._document.labels))
        attrs, marks = dict(best.attrs), self._marks(best)
        if heading_level(best):
            # Clauses are often in a heading's style, which would put this text in the table of contents.
            font = self._definitions.styles.run_property("rFonts", attrs.get("styleId"))
            style = merge_attrs({"fontSize": f"{self._size(best):g}pt"}, {"fontFamily": font or None})
            marks = {**marks, "textStyle": {**style, **marks.get("textStyle", {})}}
            attrs = {"wordMark": to_xml(build_run_properties(marks))}
        if attrs.get("spaceAfter") == 0 or not (attrs.get("styleId") or attrs.get("spaceAfter")):
            attrs["spaceAfter"] = _SPACE
        return self.unindented(_sample(attrs, marks))

    @cached_property
    def _titles(self) -> list[Node]:
        """The short lines that stand out from the text."""
        text = dominant_marks(self._text)

        def stands_out(block: Node) -> bool:
            is_bold = "bold" in self._marks(block) and "bold" not in text
            by_style = self._definitions.styles.turns_on("b", block.attrs.get("styleId"), None)
            return bool(
                heading_level(block) or is_bold or by_style or self._size(block) > self._size(self._text)
            )

        short = (each for each in self._blocks if looks_like_title(each) and not has_style_separator(each))
        outside = (each for each in short if not cell_around(self._document, each))
        return [each for each in outside if stands_out(each) and not find_suggestion(each, "delete")]

    @cached_property
    def _title(self) -> Node | None:
        """The title of the last schedule, or else the document's largest heading or banner."""
        if self._chosen and looks_like_title(self._chosen):
            return self._chosen
        titles = [*self._titles, *filter(self._is_banner, self._blocks)]
        own = [t for t in titles if SCHEDULE_TITLE.match(text_of(t)) or self._is_numbered_schedule(t)]
        return max(own[::-1] or titles, key=self._size, default=None)

    def _is_banner(self, block: Node) -> bool:
        """Whether it is a shaded or large title in a cell that is the whole first row of a table."""
        document = self._document
        if not looks_like_title(block) or not (cell := cell_around(document, block)):
            return False
        row = document.parent(cell)
        if next(document.parent(row).blocks()) is not block or len(row.children) > 1:
            return False
        if find_suggestion(row, "delete"):
            return False
        # Without the shading that a table's style gives it, white text could not be read.
        is_white = self._marks(block).get("textStyle", {}).get("color") == "#FFFFFF"
        is_large = self._size(block) > self._size(self._text)
        return self._cell_shading(block) is not None or (is_large and not is_white)

    def _cell_shading(self, block: Node) -> Element | None:
        cell = cell_around(self._document, block) if self._document.has_node(block) else None
        shading = find_child(parse_element(cell.attrs.get("word", "") if cell else "", "tc"), "tcPr/shd")
        is_filled = shading is not None and shading.get(W + "fill", "auto").lower() not in ("auto", "ffffff")
        return shading if is_filled else None

    def _is_numbered_schedule(self, block: Node) -> bool:
        label = self._document.labels.get(block)
        return bool(label and SCHEDULE_TITLE.match(label.text))

    def _heading_like(self, block: Node, *, numbered: bool) -> Node:
        properties = parse_element(block.attrs.get("word", ""), "pPr")
        ensure_child(properties, ("pStyle", "keepNext"), "keepNext").attrib.clear()
        if (shading := self._cell_shading(block)) is not None:
            ensure_child(properties, PROPERTY_ORDER, "shd").attrib.update(dict(shading.items()))
        attrs = {**block.attrs, "word": to_xml(properties)}
        if shading is not None or not attrs.get("styleId"):
            attrs |= {name: attrs.get(name) or _SPACE for name in ("spaceBefore", "spaceAfter")}
        heading = _sample(attrs, self._marks(block))
        return heading if numbered else self.unindented(heading)


def _sample(attrs: Attrs, marks: Marks) -> Node:
    return Node("paragraph", merge_attrs(attrs, {"id": None}), [], (Span("Text.", marks),))
