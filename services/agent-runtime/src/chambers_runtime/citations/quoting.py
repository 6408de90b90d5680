"""Whether a quote stands in a passage. Typography is forgiven; a changed, dropped or clipped word is not."""

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from chambers_runtime.citations.parser import LONGEST

GAP = "\x00"
"""Stands for words that may not be quoted. No quote matches across it."""

_PLAIN = (
    dict.fromkeys("‘’‚‛ʼ", "'")
    | dict.fromkeys("“”„‟", '"')
    | dict.fromkeys("‐‑‒–—―−", "-")
    | dict.fromkeys("\u00ad\u200b\u2060\ufeff", "")
    | {"…": "...", "ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl"}
)
_TYPOGRAPHY = re.compile(f"[{''.join(_PLAIN)}]")
_EMPHASIS = re.compile(r"(?<![\w*\\])(\*{1,3}|`|_{1,2})(?=\S)([^*`_\n]+)(?<=\S)\1(?![\w*])")
_ESCAPE = re.compile(r'\\(["*`|{}~\\n])')
_WRAPPED = re.compile(r"""(["'])(.+)\1""")
# Scripts that leave no space between words have no edges to respect.
_LETTER = r"[^\W_\u0e01-\u0eff\u3005-\u30ff\u3400-\u9fff\uac00-\ud7af]"
_INSIDE_A_WORD = re.compile(
    rf"(?<={_LETTER})(?:{_LETTER}|'t\b)"  # un|lawful, can|'t
    r"|(?<=\d)[.,/:]\d|(?<=\d[.,/:])\d"  # 1,000|,000 and 2.|5
    r"|(?<=\b[Nn]on-)\w"
)


class Passage(NamedTuple):
    anchor: str
    """Empty where the view shows none."""
    text: str
    sequel: str = ""
    """The next page, into which a quote that starts here may run."""


def _plain(text: str) -> str:
    return " ".join(
        _TYPOGRAPHY.sub(lambda found: _PLAIN[found[0]], unicodedata.normalize("NFC", text)).split()
    )


def without_emphasis(text: str) -> str:
    return _EMPHASIS.sub(r"\2", text) if any(mark in text for mark in "*`_") else text


def wordings(quote: str) -> set[str]:
    """What the model may have meant: it copies a view's markup and escapes, and adds quotation marks."""
    unescaped = _ESCAPE.sub(lambda found: " " if found[1] == "n" else found[1], without_emphasis(quote))
    meant = {_plain(quote), _plain(unescaped)}
    meant |= {found[2] for each in meant if (found := _WRAPPED.fullmatch(each))}
    meant = {each.removeprefix("...").removesuffix("...").strip() for each in meant}
    meant |= {each[:1].swapcase() + each[1:] for each in meant}
    return {each for each in meant if GAP not in each and any(map(str.isalnum, each))}


def stands_in(meant: set[str], passage: Passage) -> bool:
    own = _plain(passage.text)
    text = f"{own} {_plain(passage.sequel[:LONGEST])}"
    return any(
        not (_INSIDE_A_WORD.match(text, start) or _INSIDE_A_WORD.match(text, start + len(wording)))
        for wording in meant
        for start in _starts(wording, text, before=len(own))
    )


def _starts(wording: str, text: str, *, before: int) -> Iterator[int]:
    start = text.find(wording)
    while 0 <= start < before:
        yield start
        start = text.find(wording, start + 1)
