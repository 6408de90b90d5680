"""The text of one block, as plain text or as Markdown."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import groupby

from chambers_core.passages import PassageSpan, SpanState, marker, markup
from chambers_word.document.stretches import disturbed_in
from chambers_word.document.text import normalised, single_spaced
from chambers_word.formatting.symbols import symbol_text
from chambers_word.markup.elements import parse_fragment
from chambers_word.rendering.classifier import SpanClassifier, SpanType
from chambers_word.tree import Node, Span, Suggestion, find_suggestion

_DELIMITERS = {
    "underline": ("<u>", "</u>"), "subscript": ("<sub>", "</sub>"), "superscript": ("<sup>", "</sup>"),
    "bold": ("**", "**"), "italic": ("*", "*"), "strike": ("~~", "~~"), "code": ("`", "`"),
}  # fmt: skip
"""Innermost first."""
_UNDELIMITED = ("", "")
_CRITIC_MARKUP = {"insert": ("{++", "++}"), "delete": ("{--", "--}")}
# A contract's own text must not look like a tracked change or a comment.
_ESCAPED = re.compile(r"(?=\*|`|(?<!~)~~|\{(?:\+\+|--|>>))|(?<=\+\+|--|<<)(?=\})")
_BACKSLASH = markup("\\")


def plain_spans(block: Node, classifier: SpanClassifier) -> list[PassageSpan]:
    """They render as `text_of(block)`. A deletion or an object leaves an empty span in its place."""
    result: list[PassageSpan] = []
    after_space = True
    for (state, author, kind), spans in groupby(block.spans, classifier.classify):
        for is_object, alike in groupby(spans, lambda span: span.is_textless_object):
            if is_object:
                result += [each._replace(text="") for span in alike for each in _object(span, classifier)]
                continue
            text = single_spaced(
                "".join([span.plain_text for span in alike if not find_suggestion(span, "delete")])
            )
            text = text.lstrip(" ") if after_space else text
            after_space = text.endswith(" ") if text else after_space
            result.append(PassageSpan(text, state, author, kind))
    if (
        after_space
        and (last := next((at for at in range(len(result))[::-1] if result[at].text), None)) is not None
    ):
        result[last] = result[last]._replace(text=result[last].text.rstrip(" "))
    return result


def markdown_spans(block: Node, classifier: SpanClassifier) -> list[PassageSpan]:
    """Pending changes are in CriticMarkup: `{--old--}{++new++}{>>s1 by Ada<<}`."""
    if not block.has_suggestions:
        return _stripped(_formatted(block.spans, classifier))
    result: list[PassageSpan] = []
    visible = [span for span in block.spans if span.plain_text or _object(span, classifier)]
    disturbed = disturbed_in(block.spans)
    for authors, group in groupby(visible, lambda span: {each.id: each.author for each in _changes(span)}):
        for kinds, spans in groupby(group, lambda span: [each.kind for each in _changes(span)]):
            result += [markup(_CRITIC_MARKUP[kind][0]) for kind in kinds]
            result += _formatted(spans, classifier)
            result += [markup(_CRITIC_MARKUP[kind][1]) for kind in reversed(kinds)]
        if authors:
            names = (
                f"{key} by {normalised(name)}{', disturbed' * (key in disturbed)}"
                for key, name in authors.items()
            )
            result += critic_comment([markup("; ".join(names))])
    return _stripped(result)


def critic_comment(spans: Iterable[PassageSpan]) -> list[PassageSpan]:
    return [markup("{>>"), *(each for span in spans for each in _escaped(span)), markup("<<}")]


def _changes(span: Span) -> list[Suggestion]:
    return list(filter(None, (find_suggestion(span, "insert"), find_suggestion(span, "delete"))))


def _formatted(spans: Iterable[Span], classifier: SpanClassifier) -> list[PassageSpan]:
    """Neighbours with the same marks share one pair of delimiters."""
    result: list[PassageSpan] = []
    texts: list[tuple[str, SpanType]] = []
    delimiters = _UNDELIMITED
    for span in spans:
        text, marks, _, atom = span
        if atom and not span.plain_text:
            if placeholder := _object(span, classifier):
                result += _delimited(texts, *delimiters) + placeholder
                texts = []
            continue
        own = _delimiters(*marks)
        if "link" in marks and (href := marks["link"].get("href")) and not href.startswith("#"):
            own = f"[{own[0]}", f"{own[1]}]({href})"
        if own != delimiters and text:
            result += _delimited(texts, *delimiters)
            texts, delimiters = [], own
        span_type = classifier.classify(span)
        if texts and texts[-1][1] == span_type:
            text = texts.pop()[0] + text
        texts.append((text, span_type))
    return result + _delimited(texts, *delimiters)


@lru_cache(maxsize=256)
def _delimiters(*names: str) -> tuple[str, str]:
    pairs = [pair for name, pair in _DELIMITERS.items() if name in names]
    return "".join(opening for opening, _ in pairs[::-1]), "".join(closing for _, closing in pairs)


def _delimited(texts: list[tuple[str, SpanType]], opening: str, closing: str) -> list[PassageSpan]:
    spans: list[PassageSpan] = []
    for text, span_type in texts:
        text = "\n".join(map(single_spaced, text.split("\n"))) if "\n" in text else single_spaced(text)
        spans += _escaped(PassageSpan(text, *span_type))
    if not opening:
        return spans
    # Markdown needs the spaces at either end outside the delimiters.
    whole = "".join([span.text for span in spans])
    if not (inner := whole.strip(" \n")):
        return spans
    if len(inner) == len(whole):
        return [markup(opening), *spans, markup(closing)]
    before, _, after = whole.partition(inner)
    first, last = spans[0]._replace(text=before), spans[-1]._replace(text=after)
    return [first, markup(opening), *_stripped(spans), markup(closing), last]


def _stripped(spans: list[PassageSpan]) -> list[PassageSpan]:
    """Removes the spaces and line breaks at both ends, in place."""
    for order, strip in ((range(len(spans)), str.lstrip), (range(len(spans) - 1, -1, -1), str.rstrip)):
        for at in order:
            if (text := strip(spans[at].text, " \n")) != spans[at].text:
                spans[at] = spans[at]._replace(text=text)
            if text:
                break
    return spans


def _escaped(span: PassageSpan) -> list[PassageSpan]:
    text = span.text
    if "*" in text or "{" in text or "}" in text or "`" in text or "~" in text:
        return list(insert_markup(span, _ESCAPED, _BACKSLASH))
    return [span]


def insert_markup(span: PassageSpan, pattern: re.Pattern[str], *added: PassageSpan) -> Iterator[PassageSpan]:
    """Splits the span at each match of `pattern`, and puts `added` in place of the match."""
    first, *rest = pattern.split(span.text)
    yield span._replace(text=first)
    for text in rest:
        yield from added
        yield span._replace(text=text)


def _object(span: Span, classifier: SpanClassifier) -> list[PassageSpan]:
    """The placeholder for a note's reference, a text box, a symbol, an equation or a picture."""
    if span.atom is None or not span.is_textless_object:
        return []
    if span.atom.attached:
        return [markup("".join(f"[^{each}]" for each in span.atom.attached))]
    start = span.atom.xml[:24]
    if symbol := symbol_text(span):
        text = f"[symbol: {symbol}]"
    elif "oMath" in start:
        parts = (part for math in parse_fragment(span.atom.xml) for part in math.itertext() if part.strip())
        text = f"[equation: {normalised(' '.join(parts))}]"
    elif re.search("drawing|pict|object|AlternateContent", start):
        text = "[picture]"
    else:
        return []
    span_type = classifier.classify(span)
    return _escaped(PassageSpan(text, *span_type) if span_type[0] is SpanState.DELETED else marker(text))
