"""Gives new text the emphasis that its author would: on defined terms, and not on filled placeholders."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from heapq import nsmallest
from itertools import islice
from typing import NamedTuple

from chambers_docedit.engine.model.document import EditableDocument
from chambers_docedit.engine.model.sections import is_caption, looks_like_title
from chambers_docedit.engine.model.text import PLACEHOLDER, slice_spans
from chambers_word.document.context import CELL_TYPES
from chambers_word.document.text import SpanIndex, heading_level
from chambers_word.formatting import runs
from chambers_word.formatting.styles import Styles
from chambers_word.markup import wml
from chambers_word.tree import Marks, Node, Span, find_suggestion, merge_spans

_TOGGLES = ("bold", "italic", "underline")
_MAX_SAMPLED_BLOCKS = 16
_MAX_TERM_WORDS = 5
_CONTEXT = 120
_MAX_ROWS_SEARCHED = 30
_NAME = r"[A-Z][\w-]*+"
_PHRASE = re.compile(rf"(?<![\w-]){_NAME}(?:[ \u00a0](?:of )?{_NAME}){{0,{_MAX_TERM_WORDS - 1}}}")
_FIRST_WORD = re.compile(
    r"(?:The|An?|Any|Each|All|No|This|These|Such|If|In|For|On|Upon|Neither|Either|When|Unless)[ \u00a0]"
)
_POSSESSIVE = re.compile(r"[’']s?(?!\w)")
_QUOTED = re.compile(rf"(?<=[“\"]){_PHRASE.pattern}(?=[,.]?[”\"])")
_ORDINARY_WORD = re.compile(r"(?<![\w’'-])(?!of\b)[a-z]{2,}")
_LABEL_END = re.compile(r"[.:]|[ \u00a0]\d")
_ANY_QUOTED_TERM = '"'


class Emphasis(NamedTuple):
    bold: bool = False
    italic: bool = False
    underline: bool = False
    color: str | None = None
    style: str | None = None
    """A character style."""
    capitals: str | None = None
    """`caps` or `smallCaps`."""


_NONE = Emphasis()


def _emphasis_of(marks: Marks) -> Emphasis:
    xml, capitals = marks.get("word", {}).get("xml", ""), None
    if "aps" in xml:
        properties = wml.parse_element(xml, "rPr")
        capitals = next((n for n in ("caps", "smallCaps") if wml.is_on(wml.find_child(properties, n))), None)
    color = marks.get("textStyle", {}).get("color")
    bold, italic, underline = (name in marks for name in _TOGGLES)
    return Emphasis(bold, italic, underline, color, runs.character_style(marks), capitals)


def _difference(marks: Marks, around: Marks) -> Emphasis:
    """What `marks` has that `around` lacks."""
    pairs = zip(_emphasis_of(marks), _emphasis_of(around), _NONE, strict=True)
    return Emphasis._make(own if own and own != other else unset for own, other, unset in pairs)


def _with_inherited(marks: Marks, styles: Styles, style_id: str | None) -> Marks:
    """Adds the style's bold and italics. In a bold style, a term is the text that does not turn bold off."""
    inherited = {
        name: tag for name, tag in (("bold", "b"), ("italic", "i")) if styles.turns_on(tag, style_id, None)
    }
    if not inherited:
        return marks
    own = wml.parse_element(marks.get("word", {}).get("xml", ""), "rPr")
    return {**marks, **{name: {} for name, tag in inherited.items() if wml.find_child(own, tag) is None}}


def _add(marks: Marks, emphasis: Emphasis) -> Marks:
    if emphasis.style:
        marks = runs.set_run_properties(marks, {"rStyle": emphasis.style})
    if emphasis.capitals:
        marks = runs.set_run_properties(marks, {emphasis.capitals: "1"})
    marks = {**marks, **{name: {} for name in _TOGGLES if getattr(emphasis, name)}}
    return _with_color(marks, emphasis.color) if emphasis.color else marks


def _remove(marks: Marks, emphasis: Emphasis, around: Marks) -> Marks:
    if emphasis.style:
        marks = runs.remove_character_style(marks)
    if emphasis.capitals:
        marks = runs.set_run_properties(marks, {emphasis.capitals: "0"})
    marks = {name: each for name, each in marks.items() if not (name in _TOGGLES and getattr(emphasis, name))}
    return _with_color(marks, _emphasis_of(around).color) if emphasis.color else marks


def _with_color(marks: Marks, color: str | None) -> Marks:
    style = {name: each for name, each in {**marks.get("textStyle", {}), "color": color}.items() if each}
    return {name: each for name, each in {**marks, "textStyle": style}.items() if each or name != "textStyle"}


class _Characters(NamedTuple):
    """Some text, with the span that each character is in."""

    text: str
    spans: list[Span]

    @classmethod
    def of(cls, spans: Sequence[Span]) -> "_Characters":
        shown = [span for span in spans if not find_suggestion(span, "delete")]
        return cls("".join(s.plain_text for s in shown), [span for span in shown for _ in span.plain_text])

    def ordinary_marks(self, start: int, end: int) -> Marks | None:
        """The format of the nearest word in lower case, before this range if there is one."""
        found = [*_ORDINARY_WORD.finditer(self.text, max(start - 80, 0), start)][-1:]
        word = found[0] if found else _ORDINARY_WORD.search(self.text, end, end + 200)
        return self.spans[word.end() - 1].marks if word else None


class TermFormats:
    """How a document sets its defined terms apart. It caches, so make a new one after a change."""

    def __init__(self, document: EditableDocument) -> None:
        self._document = document
        self._usual: dict[str, Emphasis | None] = {}
        self._blocks_with = cache(
            lambda term: [each for each, text in document.folded.items() if term in text]
        )
        self._characters = cache(lambda block: _Characters.of(block.spans))

    def apply(self, spans: Sequence[Span], before: str = "", after: str = "") -> list[Span]:
        """Formats the terms in new text. `before` and `after` are the words on either side of it."""
        text = before + "".join(span.text for span in spans) + after
        first, last = len(before), len(text) - len(after)
        result: list[Span] = []
        done = 0
        for start, end, emphasis in self._find_terms(text, first, last):
            start, end = max(start, first) - first, min(end, last) - first
            if start < end:
                result += slice_spans(spans, done, start)
                for span in slice_spans(spans, start, end):
                    result.append(span._replace(marks=_add(span.marks, emphasis)))
                done = end
        return [*result, *slice_spans(spans, done)] if done else list(spans)

    def apply_in_new(self, nodes: Sequence[Node]) -> None:
        """Formats the terms in new paragraphs, except in titles."""
        for block in (block for node in nodes for block in node.blocks()):
            if not is_caption("".join(span.text for span in block.spans)):
                block.content = merge_spans(self.apply(block.spans))

    def apply_in_block(
        self, block: Node, index: SpanIndex, hunk: tuple[int, int, str], spans: Sequence[Span]
    ) -> list[Span]:
        """Formats a hunk's new text, which has inherited its format from the words there."""
        start, end, new = hunk
        # A term that is renamed keeps its format, in what may be thousands of places.
        replaced = "".join(span.plain_text for _, span in index.within(start, end)) if start < end else ""
        is_rename = _PHRASE.fullmatch(replaced) and _PHRASE.fullmatch(new)
        if is_rename and not any(self._blocks_with(word.removesuffix("s")) for word in new.split()):
            return list(spans)
        before, old, after = (
            _Characters.of([span for _, span in index.within(*bounds)] if bounds[0] < bounds[1] else [])
            for bounds in ((max(start - _CONTEXT, 0), start), (start, end), (end, end + _CONTEXT))
        )
        whole = _Characters(before.text + old.text + after.text, before.spans + old.spans + after.spans)
        at = len(before.text)
        if PLACEHOLDER.search(old.text) and not PLACEHOLDER.search(new):
            # A name in quotes is being defined, and keeps the format that was prepared for it.
            if not before.text.endswith(("“", '"')):
                spans = self._without_placeholder_emphasis(block, whole, at, old, spans)
        elif _ORDINARY_WORD.search(new) or _PHRASE.search(new):
            spans = self._without_term_emphasis(whole, at, at + len(old.text), spans)
        is_sentence = not is_caption(before.text + new + after.text)
        return self.apply(spans, before.text, after.text) if is_sentence else list(spans)

    def _without_term_emphasis(
        self, whole: _Characters, start: int, end: int, spans: Sequence[Span]
    ) -> list[Span]:
        """Ordinary words that are typed after a term, or over one, do not take its format."""
        source = start if start < end or not start else start - 1
        for term in _PHRASE.finditer(whole.text):
            is_source = term.start() <= source < min(term.end() + 2, len(whole.text))
            if is_source and (around := whole.ordinary_marks(*term.span())) is not None:
                emphasis = _difference(marks := whole.spans[source].marks, around)
                words = term[0][found.end() :] if (found := _FIRST_WORD.match(term[0])) else term[0]
                if emphasis != _NONE and self._usual_emphasis(words) == emphasis:
                    text, result, done = "".join(span.text for span in spans), [], 0
                    # A new name in a term's place is a term too, although the document does not have it yet.
                    names = islice(_PHRASE.finditer(text), int(start < end))
                    kept = [each.span() for each in names if self._usual_emphasis(each[0]) is None]
                    for first, last in (*kept, (len(text), len(text))):
                        for span in slice_spans(spans, done, first):
                            plain = (
                                _remove(span.marks, emphasis, around) if span.marks == marks else span.marks
                            )
                            result.append(span._replace(marks=plain))
                        result += slice_spans(spans, first, done := last)
                    return result
        return list(spans)

    def _without_placeholder_emphasis(
        self, block: Node, whole: _Characters, at: int, old: _Characters, spans: Sequence[Span]
    ) -> list[Span]:
        masked = PLACEHOLDER.sub(lambda found: " " * len(found[0]), whole.text)
        blank = PLACEHOLDER.search(old.text)
        marks = old.spans[blank.start() + 1 if blank else 0].marks
        letters = [found.start() for found in re.finditer(r"\w", masked)]
        nearest = [each for each in letters if each < at][-1:] or letters[:1]
        around = whole.spans[nearest[0]].marks if nearest else self._marks_in_column(block)
        if around is None:
            stands_out = "highlight" in marks or "italic" in marks
            if not stands_out or heading_level(block) or block.attrs.get("textAlign") == "center":
                return list(spans)
            around = _with_color({}, _emphasis_of(marks).color)
        emphasis = _difference(marks, around)._replace(capitals=None)
        return [span._replace(marks=_remove(span.marks, emphasis, around)) for span in spans]

    def _marks_in_column(self, block: Node) -> Marks | None:
        """The format of other text in the same column, below the table's first row."""
        document = self._document
        cell = document.parent(block)
        if cell.type not in CELL_TYPES or (row := document.parent(cell)).type != "tableRow":
            return None
        rows = list(islice(document.parent(row).flow(), _MAX_ROWS_SEARCHED))
        for other in rows[1:] if row is not rows[0] else ():
            if len(other.children) == len(row.children):
                for each in other.children[row.children.index(cell)].blocks():
                    text, spans = self._characters(each)
                    masked = PLACEHOLDER.sub(lambda found: " " * len(found[0]), text)
                    if letter := re.search(r"\w", masked):
                        return spans[letter.start()].marks
        return None

    def _find_terms(self, text: str, first: int, last: int) -> Iterator[tuple[int, int, Emphasis]]:
        """Yields the range and emphasis of each term that overlaps this range."""
        for phrase in _PHRASE.finditer(text):
            if phrase.end() <= first or last <= phrase.start():
                continue
            if _QUOTED.match(text, phrase.start()):
                emphasis = self._usual_emphasis(_ANY_QUOTED_TERM)
                yield from [(*phrase.span(), emphasis)] if emphasis and emphasis != _NONE else ()
                continue
            if text.startswith((":", ". "), phrase.end()) and not _ORDINARY_WORD.search(
                text, 0, phrase.start()
            ):
                # It is a caption.
                continue
            start = phrase.start() + (found.end() if (found := _FIRST_WORD.match(phrase[0])) else 0)
            yield from self._terms_in_phrase(text, start, phrase.end())

    def _terms_in_phrase(self, text: str, start: int, end: int) -> Iterator[tuple[int, int, Emphasis]]:
        """A phrase that the document lacks may still have terms in it, as "Fees of Provider" has."""
        words = text[start:end]
        other_number = words[:-1] if words.endswith("s") else f"{words}s"
        emphasis = self._usual_emphasis(words) or self._usual_emphasis(other_number)
        if emphasis is None:
            left, of, right = words.partition(" of ")
            if " " in left and (not start or text.endswith(". ", 0, start)):
                # The first word of a sentence has a capital anyway.
                yield from self._terms_in_phrase(text, start + left.index(" ") + 1, end)
            elif of:
                yield from self._terms_in_phrase(text, start, start + len(left))
                yield from self._terms_in_phrase(text, end - len(right), end)
        elif emphasis != _NONE:
            possessive = _POSSESSIVE.match(text, end)
            is_included = possessive and self._usual_emphasis(f"{words}'s") == emphasis
            yield start, possessive.end() if possessive and is_included else end, emphasis

    def _usual_emphasis(self, term: str) -> Emphasis | None:
        """What most uses of the term in sentences have. None if there is no such use."""
        if term not in self._usual:
            folded = self._document.folded
            blocks = self._blocks_with(term)
            # Chosen by their text, so that every replica samples the same ones.
            blocks = nsmallest(_MAX_SAMPLED_BLOCKS, blocks, key=lambda block: folded[block][-20:])
            # A line such as the hint under a form's label counts only if no full sentence has the term.
            sentences = [block for block in blocks if not looks_like_title(block)]
            found = self._count_samples(sentences, term) or self._count_samples(blocks, term)
            usual = found.most_common(1)
            is_habit = usual and usual[0][1] * 2 > found.total()
            self._usual[term] = usual[0][0] if is_habit else _NONE if usual else None
        return self._usual[term]

    def _count_samples(self, blocks: list[Node], term: str) -> Counter[Emphasis]:
        return Counter(each for block in blocks for each in self._samples(block, term))

    def _samples(self, block: Node, term: str) -> Iterator[Emphasis]:
        characters = text, spans = self._characters(block)
        name = term.removesuffix("'s")
        for phrase in (_QUOTED if term == _ANY_QUOTED_TERM else _PHRASE).finditer(text):
            start, end = phrase.span()
            if term != _ANY_QUOTED_TERM:
                start += found.end() if (found := _FIRST_WORD.match(phrase[0])) else 0
                is_label = _LABEL_END.match(text, end) and (
                    text[end] in " \u00a0" or not _ORDINARY_WORD.search(text, 0, start)
                )
                if text[start:end] != name or is_label or _QUOTED.match(text, start):
                    continue
                if name != term:
                    if not (possessive := _POSSESSIVE.match(text, end)):
                        continue
                    end = possessive.end()
            span, around = spans[end - 1], characters.ordinary_marks(start, end)
            is_pending = find_suggestion(span, "format")
            is_blank = "highlight" in span.marks or text[start - 1 : start] in ("[", "{")
            if around is not None and not (is_pending or is_blank or "link" in span.marks):
                styles, style_id = self._document.definitions.styles, block.attrs.get("styleId")
                if not runs.run_effects(span.marks, styles, style_id):
                    shown = [_with_inherited(each, styles, style_id) for each in (span.marks, around)]
                    found_here = _difference(*shown)
                    # In a sentence that is all in bold, only a term's colour sets it apart.
                    yield found_here._replace(bold="bold" in span.marks) if found_here.color else found_here
