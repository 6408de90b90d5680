"""Finds `❬path#anchor|quoted words❭` in a stream of text, wherever its chunks split."""

import re
from typing import NamedTuple

OPEN, CLOSE = "❬", "❭"
LONGEST = 4000
"""Characters between the brackets. A longer stretch is text, which bounds how much is ever held back."""

_BRACKET = re.compile(f"([{OPEN}{CLOSE}])")
_SOURCE = re.compile(r"[a-z][a-z0-9-]*://[^\n]+")


class Claim(NamedTuple):
    """A citation as the model wrote it, not yet checked."""

    path: str
    anchor: str
    quote: str


class CitationParser:
    def __init__(self) -> None:
        self._held = ""

    def feed(self, chunk: str) -> list[str | Claim]:
        if not self._held and OPEN not in chunk:
            return [chunk] if chunk else []
        found: list[str | Claim] = []
        for piece in _BRACKET.split(chunk):
            if piece == OPEN:
                found.append(self.close())
                self._held = OPEN
            elif not self._held:
                found.append(piece)
            elif piece == CLOSE:
                held = self.close()
                found.append(_claim(held[1:]) or held + CLOSE)
            else:
                self._held += piece
                if len(self._held) > LONGEST + 1:
                    found.append(self.close())
        return [each for each in found if each]

    def close(self) -> str:
        """Gives up whatever is held back, as text."""
        held, self._held = self._held, ""
        return held


def _claim(inside: str) -> Claim | None:
    source, _, quote = inside.partition("|")
    if not _SOURCE.fullmatch(source := source.strip()):
        return None
    # A name may hold `#` too, so the anchor follows the last.
    path, _, anchor = source.rpartition("#") if "#" in source else (source, "", "")
    return Claim(path.strip(), anchor.strip(), quote.strip())
