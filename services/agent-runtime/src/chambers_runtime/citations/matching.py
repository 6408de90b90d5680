"""Finds a quote in a text. Typography may differ, but no word may be changed, dropped or cut short."""

import re
import unicodedata
from collections.abc import Collection, Iterator, Sequence

GAP = "\x00"
"""Replaces text that may not be quoted. No quote matches across it."""

_PLAIN = (
    dict.fromkeys("‘’‚‛ʼ", "'")
    | dict.fromkeys("“”„‟", '"')
    | dict.fromkeys("‐‑‒–—―−", "-")
    | dict.fromkeys("\u00ad\u200b\u2060\ufeff", "")
    | {"…": "...", "ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl"}
)
_TYPOGRAPHY = re.compile(f"[{''.join(_PLAIN)}]")
_RAISED_DIGITS = "⁰¹²³⁴⁵⁶⁷⁸⁹"
_SUPERSCRIPTS = str.maketrans("0123456789", _RAISED_DIGITS)

_EMPHASIS = re.compile(r"(?<![\w*\\])(\*{1,3}|`|_{1,2})(?=\S)([^*`_\n]+)(?<=\S)\1(?![\w*])")
_ESCAPE = re.compile(r'\\(["*`|{}~\\n])')
_SUPERSCRIPT_TAG = re.compile("<sup>([^<]*)</sup>")
_INLINE_MARKUP = re.compile(r"</?(?:u|sub)>|\[\^[^\]]*\]")
_TABLE_MARKUP = re.compile(r"<br>| \| ")
_IN_QUOTATION_MARKS = re.compile(r"""(["'])(.+)\1""")
# Plain text, such as a Markdown file, can mark deleted words only in this way.
_STRUCK = re.compile(r"~~(?:[^~]|~(?!~))*~~")
_LINE_END_HYPHEN = re.compile(r"-\n(?<=[^\W\d]-\n)(?=[^\W\d])")

# Scripts that have no spaces between words may be cut anywhere. A raised digit is usually a note's number.
_LETTER = rf"[^\W_{_RAISED_DIGITS}\u0e01-\u0eff\u3005-\u30ff\u3400-\u9fff\uac00-\ud7af]"
_INSIDE_A_WORD = re.compile(
    rf"(?<={_LETTER})(?:{_LETTER}|'t\b)"  # un|lawful, can|'t
    r"|(?<=\d)[.,/:]\d|(?<=\d[.,/:])\d"  # 1,000|,000 and 2.|5
    rf"|(?<=\b10)[{_RAISED_DIGITS}]|(?<=[{_RAISED_DIGITS}])[{_RAISED_DIGITS}]"  # 10|⁶ and 10¹|²
    r"|(?<=\b[Nn]on-)\w"
)


def as_superscript(text: str) -> str:
    """Raised digits must not join the number before them, as they would in `$320` with note 1."""
    return text.translate(_SUPERSCRIPTS)


def quote_variants(quote: str) -> set[str]:
    """What the model may have meant. It copies a view's markup and escapes, and adds quotation marks."""
    untagged = _INLINE_MARKUP.sub("", _SUPERSCRIPT_TAG.sub(lambda found: as_superscript(found[1]), quote))
    plain = _without_markdown(_TABLE_MARKUP.sub(" ", untagged))
    variants = set(map(_normalise, (quote, _without_markdown(quote), plain)))
    variants |= {found[2] for each in variants if (found := _IN_QUOTATION_MARKS.fullmatch(each))}
    variants = {each.removeprefix("...").removesuffix("...").strip() for each in variants}
    variants |= {each[:1].swapcase() + each[1:] for each in variants}
    return {each for each in variants if GAP not in each and any(map(str.isalnum, each))}


class QuotableText:
    """Texts that follow one another, each with its anchor. A quote may run from one into the next."""

    def __init__(self, parts: Sequence[tuple[str, str]]) -> None:
        self._anchors = [anchor for anchor, _ in parts]
        spellings = set(zip(*(_spellings(text) for _, text in parts), strict=True))
        self._spellings = [(" ".join(filter(None, texts)), texts) for texts in spellings]

    def contains(self, variants: Collection[str], anchors: Collection[str]) -> bool:
        """Whether one of the variants starts under one of the anchors or, if there are none, anywhere."""
        return any(
            not anchors or self._anchor_at(parts, start) in anchors
            for text, parts in self._spellings
            for variant in variants
            for start in _find_whole_words(variant, text)
        )

    def _anchor_at(self, parts: Sequence[str], offset: int) -> str | None:
        for anchor, part in zip(self._anchors, parts, strict=True):
            if offset < len(part):
                return anchor
            offset -= len(part) + bool(part)
        return None


def _find_whole_words(quote: str, text: str) -> Iterator[int]:
    start = -1
    while (start := text.find(quote, start + 1)) >= 0:
        if not (_INSIDE_A_WORD.match(text, start) or _INSIDE_A_WORD.match(text, start + len(quote))):
            yield start


def _spellings(text: str) -> list[str]:
    """As it is, and as a person reads it. A hyphen that ends a line may or may not belong to its word."""
    text = _STRUCK.sub(GAP, text)
    read = _without_markdown(text)
    spellings = (text, _LINE_END_HYPHEN.sub("-", read), _LINE_END_HYPHEN.sub("", read))
    normalised = {each: _normalise(each) for each in set(spellings)}
    return [normalised[each] for each in spellings]


def _without_markdown(text: str) -> str:
    if any(mark in text for mark in "*`_"):
        text = _EMPHASIS.sub(r"\2", text)
    return _ESCAPE.sub(lambda found: " " if found[1] == "n" else found[1], text)


def _normalise(text: str) -> str:
    composed = unicodedata.normalize("NFC", text)
    return " ".join(_TYPOGRAPHY.sub(lambda found: _PLAIN[found[0]], composed).split())
