"""The ids of blocks and suggestions, chosen so that they survive being saved to a Word file."""

import re
from collections.abc import Container, Iterable
from zlib import crc32

from chambers_word.tree import Span, accepted_text, original_text

_DIGITS = "0123456789abcdefghijklmnopqrstuvwxyz"
_PAIRS = [first + second for first in _DIGITS for second in _DIGITS]
_PARAGRAPH_ID = re.compile("[0-7][0-9A-Fa-f]{7}")
_PARAGRAPH_IDS = 2**31
# Some writers count their paragraphs 1, 2, 3. Scattered, a mistyped id misses instead of hitting a neighbour.
_SCATTER = 0x2545F491
_GATHER = pow(_SCATTER, -1, _PARAGRAPH_IDS)

# A revision's `w:id` is the only place for a suggestion's id that tells the other side nothing. Ours are
# counted from an arbitrary base: so many for each member of a group, and so many members for each number.
_BASE = 318_204_517
_PIECES = 1000
_MEMBERS = 51
_NUMBERS = 20_000
_OURS = re.compile(r"s([0-9]{1,9})(?:\.([0-9]{1,2}))?")
_THEIRS = re.compile(r"w([0-9]{1,9})")


class BlockIds:
    """Gives each node six letters and digits. The same file always gets the same ones."""

    def __init__(self, taken: Container[str] = ()) -> None:
        self._taken = taken
        self._given: set[str] = set()
        self._repeats: dict[int, int] = {}

    def for_paragraph(self, spans: Iterable[Span], para_id: str | None = None) -> str:
        """From Word's own `w14:paraId`, or else from the text that a pending change leaves alone."""
        if para_id and _PARAGRAPH_ID.fullmatch(para_id):
            block_id = _spell(int(para_id, 16) * _SCATTER)
            if self._claim(block_id):
                return block_id
        return self.for_seed(original_text(spans) or "+" + accepted_text(spans))

    def for_seed(self, seed: str) -> str:
        digest = crc32(seed.encode(errors="replace"))
        repeat = self._repeats.get(digest, 0)
        while not self._claim(block_id := _spell((digest + repeat) * _SCATTER)):
            repeat += 1
        self._repeats[digest] = repeat + 1
        return block_id

    def _claim(self, block_id: str) -> bool:
        if block_id in self._given or block_id in self._taken or block_id == "000000":
            return False
        self._given.add(block_id)
        return True


def paragraph_id(block_id: str) -> str | None:
    """The `w14:paraId` that will be read back as this id."""
    if not re.fullmatch("[0-9a-z]{6}", block_id) or not 0 < int(block_id, 36) < _PARAGRAPH_IDS:
        return None
    return f"{int(block_id, 36) * _GATHER % _PARAGRAPH_IDS:08X}"


def suggestion_id(number: int, member: int = 0) -> str:
    """`s7`, or `s7.2` for the second command of a group."""
    return f"s{number}.{member}" if member else f"s{number}"


def suggestion_number(suggestion: str) -> int:
    """The number that a group's suggestions share, or 0 for a suggestion that came from Word."""
    ours = _OURS.fullmatch(suggestion)
    return int(ours[1]) if ours else 0


def revision_ids(suggestion: str) -> range:
    """The values of `w:id` by which a later reading will know this suggestion."""
    if theirs := _THEIRS.fullmatch(suggestion):
        return range(int(theirs[1]), int(theirs[1]) + 1)
    ours = _OURS.fullmatch(suggestion)
    if not ours or int(ours[1]) >= _NUMBERS:
        return range(0)
    first = _BASE + (int(ours[1]) * _MEMBERS + int(ours[2] or 0)) * _PIECES
    return range(first, first + _PIECES)


def decode_revision_id(revision_id: int) -> tuple[str, int] | None:
    """The suggestion that this `w:id` would belong to, and the first id of its range.

    Another program's id can fall in the range by chance, so trust it only if the file has that first id too.
    """
    slot, piece = divmod(revision_id - _BASE, _PIECES)
    number, member = divmod(slot, _MEMBERS)
    return (suggestion_id(number, member), revision_id - piece) if 0 < number < _NUMBERS else None


def _spell(number: int) -> str:
    number %= _PARAGRAPH_IDS
    return f"{_PAIRS[number // 36**4]}{_PAIRS[number // 36**2 % 36**2]}{_PAIRS[number % 36**2]}"
