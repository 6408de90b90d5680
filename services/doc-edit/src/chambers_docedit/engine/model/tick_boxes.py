"""Formats a new tick box, such as `[ x ]` or ☐, like the document's own. A read does not show the spacing."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice

from chambers_docedit.engine.model.document import EditableDocument
from chambers_docedit.engine.model.new_text import is_visible, without_range_marks
from chambers_docedit.engine.model.text import raw_text, slice_spans
from chambers_docedit.engine.model.word_diff import BLANK, TextHunk
from chambers_word.document.text import splice_spans
from chambers_word.tree import OBJECT_CHAR, Marks, Span, accepted_text, merge_attrs

_BRACKETS = r"(?P<open>[\[(])(?P<inside>[ \u00a0\ufffc]*+[xX]?[ \u00a0\ufffc]*+)(?<![\[(])(?<!\([xX])[\])]"
"""(x) with no spaces is an item's number."""
_SYMBOL = re.compile("[☐☑☒]")
_BOX = re.compile(_BRACKETS)
# Elsewhere in a sentence, [x] may be a blank to fill.
LEADING_BOX = re.compile(rf"(?:{_BRACKETS}|{_SYMBOL.pattern})(?P<gap>[ \t\u00a0]+)")
_MAX_SAMPLES = 50


def _is_ticked(inside: str) -> bool:
    return "x" in inside.lower()


class TickBoxes:
    """It caches, so make a new one after the document changes."""

    def __init__(self, document: EditableDocument) -> None:
        self._document = document

    def in_hunks(self, spans: Sequence[Span], hunks: list[TextHunk]) -> list[TextHunk]:
        """Gives the usual spacing to each box that the hunks tick, clear, or add at the block's start."""
        raw = raw_text(spans)
        for box in _BOX.finditer(raw):
            start, end = box.span("inside")
            touching = [each for each in hunks if each.start <= end and start <= each.end]
            if not touching or touching[0].start < start or end < touching[-1].end:
                continue
            new = box[0]
            for first, last, text in reversed(touching):
                new = new[: first - box.start()] + text + new[last - box.start() :]
            is_toggled = new[1:-1].strip(BLANK) in ("", "x", "X") and _is_ticked(new) != _is_ticked(box[0])
            if is_toggled and (usual := self._usual_inside(box["open"], ticked=_is_ticked(new))):
                hunks = sorted(
                    [*(each for each in hunks if each not in touching), TextHunk(start, end, usual)]
                )
        if hunks and not raw[: hunks[0].start].strip(f"\t {OBJECT_CHAR}"):
            text = accepted_text(self._with_spacing([Span(hunks[0].text, {})]))
            return [hunks[0]._replace(text=text), *hunks[1:]]
        return hunks

    def in_paragraph(self, spans: Sequence[Span]) -> list[Span]:
        """For the text of a new paragraph."""
        return self.with_font(self._with_spacing(spans))

    def with_font(self, spans: Sequence[Span]) -> list[Span]:
        """Few fonts have the symbol, so a document sets its boxes in one that does."""
        result = []
        for span in spans:
            if not _SYMBOL.search(span.text) or self._symbol_marks is None:
                result.append(span)
                continue
            size = {"fontSize": span.marks.get("textStyle", {}).get("fontSize")}
            style = merge_attrs(self._symbol_marks.get("textStyle", {}), size)
            marks = merge_attrs(self._symbol_marks, {"textStyle": style or None})
            for text in filter(None, re.split(f"({_SYMBOL.pattern})", span.text)):
                result.append(Span(text, marks) if _SYMBOL.match(text) else span._replace(text=text))
        return result

    def _with_spacing(self, spans: Sequence[Span]) -> Sequence[Span]:
        if not (box := LEADING_BOX.match(raw_text(spans))):
            return spans
        alike = (each for each in self._leading if each["open"] == box["open"])
        usual = {"gap": _most_common(each["gap"] for each in alike)}
        if box["inside"]:
            usual = {"inside": self._usual_inside(box["open"], ticked=_is_ticked(box["inside"])), **usual}
        marks = slice_spans(spans, 0, 1)[0].marks
        splices = [(*box.span(name), (Span(text, marks),)) for name, text in usual.items() if text]
        return tuple(splice_spans(spans, splices))

    def _usual_inside(self, bracket: str, *, ticked: bool) -> str | None:
        found = (each["inside"] for each in self._leading if each["open"] == bracket)
        return _most_common(each for each in found if _is_ticked(each) == ticked)

    @cached_property
    def _leading(self) -> list[re.Match[str]]:
        texts = (accepted_text(block.spans).lstrip() for block in self._document.blocks())
        return list(islice(filter(None, map(LEADING_BOX.match, texts)), _MAX_SAMPLES))

    @cached_property
    def _symbol_marks(self) -> Marks | None:
        spans = (span for block in self._document.blocks() for span in block.spans)
        own = (span for span in spans if _SYMBOL.search(span.text) and is_visible(span))
        return next((without_range_marks(span.marks) for span in own if not span.suggestions), None)


def _most_common(texts: Iterator[str]) -> str | None:
    return next((text for text, _ in Counter(texts).most_common(1)), None)
