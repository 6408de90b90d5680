"""A block's text as Markdown. Pending text is in CriticMarkup: `{--old--}{++new++}{>>who<<}`."""

import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import groupby
from operator import attrgetter

from chambers_word.document.stretches import disturbed_in
from chambers_word.document.text import normalised, single_spaced
from chambers_word.formatting.symbols import symbol_text
from chambers_word.markup.elements import parse_fragment
from chambers_word.tree import Span, Suggestion, find_suggestion

_AROUND = {
    "underline": ("<u>", "</u>"), "subscript": ("<sub>", "</sub>"), "superscript": ("<sup>", "</sup>"),
    "bold": ("**", "**"), "italic": ("*", "*"), "strike": ("~~", "~~"), "code": ("`", "`"),
}  # fmt: skip
"""Innermost first."""
# A contract's own text must not pass for a tracked change or a comment.
_MARKUP = re.compile(r"\*|`|~~|\{(?=\+\+|--|>>)|\}(?<=(?:\+\+|--|<<)\})")
_SUGGESTIONS = attrgetter("suggestions")
_PLAIN = ("", "")


def markdown_of(spans: tuple[Span, ...]) -> str:
    if not any(map(_SUGGESTIONS, spans)):
        return _styled(spans)
    shown = [span for span in spans if span.plain_text or _placeholder(span)]
    disturbed = disturbed_in(spans)
    pieces = []
    for owners, stretch in groupby(shown, lambda span: {each.id: each.author for each in _tracking(span)}):
        for kinds, alike in groupby(stretch, lambda span: [each.kind for each in _tracking(span)]):
            text = _styled(alike)
            for kind in kinds[::-1]:
                text = f"{{++{text}++}}" if kind == "insert" else f"{{--{text}--}}"
            pieces.append(text)
        if owners:
            who = (
                f"{key} by {normalised(name)}{', disturbed' * (key in disturbed)}"
                for key, name in owners.items()
            )
            pieces.append(as_note("; ".join(who)))
    return "".join(pieces)


def as_note(text: str) -> str:
    return f"{{>>{_escaped(text)}<<}}"


def _tracking(span: Span) -> list[Suggestion]:
    return list(filter(None, (find_suggestion(span, "insert"), find_suggestion(span, "delete"))))


def _styled(spans: Iterable[Span]) -> str:
    pieces = []
    gathered, look = "", _PLAIN
    for span in spans:
        text, marks, _, atom = span
        if atom and not span.plain_text:
            text, own = _placeholder(span), _PLAIN
        else:
            own = _wrapping(*marks)
            if "link" in marks and (href := marks["link"].get("href")) and not href.startswith("#"):
                own = f"[{own[0]}", f"{own[1]}]({href})"
        if text and own != look:
            if gathered:
                pieces.append(_wrapped(gathered, *look))
            gathered, look = "", own
        gathered += text
    pieces.append(_wrapped(gathered, *look))
    return "".join(pieces)


@lru_cache(maxsize=256)
def _wrapping(*names: str) -> tuple[str, str]:
    pairs = [pair for name, pair in _AROUND.items() if name in names]
    return "".join(opening for opening, _ in pairs[::-1]), "".join(closing for _, closing in pairs)


def _wrapped(raw: str, opening: str, closing: str) -> str:
    """Markdown wants the spaces at either end outside the wrapping."""
    text = _escaped("\n".join(map(single_spaced, raw.split("\n"))) if "\n" in raw else single_spaced(raw))
    core = opening and text.strip(" \n")
    return text.replace(core, f"{opening}{core}{closing}", 1) if core else text


def _placeholder(span: Span) -> str:
    """What stands for a note, a text box, a symbol, a picture or an equation."""
    if span.atom is None or not span.is_textless_object:
        return ""
    if span.atom.attached:
        return "".join(f"[^{each}]" for each in span.atom.attached)
    if symbol := symbol_text(span):
        return f"[symbol: {symbol}]"
    start = span.atom.xml[:24]
    if "oMath" in start:
        symbols = " ".join(
            text for math in parse_fragment(span.atom.xml) for text in math.itertext() if text.strip()
        )
        return f"[equation: {normalised(symbols)}]"
    return "[picture]" if re.search("drawing|pict|object|AlternateContent", start) else ""


def _escaped(text: str) -> str:
    if "*" in text or "{" in text or "}" in text or "`" in text or "~" in text:
        return _MARKUP.sub(lambda markup: "\\" + markup[0], text)
    return text
