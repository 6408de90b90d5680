"""What a thread has read. Its citations are checked against this."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Self

from pydantic import TypeAdapter
from pydantic_core import from_json, to_json

from chambers_core.passages import Passage, PassageSpan

_PASSAGES = TypeAdapter(list[Passage])


class Reading(NamedTuple):
    """Text that the model was shown as the content of a path."""

    path: str
    text: str
    passages: Sequence[Passage] | None = None
    """The content of `text`, typed. None means that the whole text is one live passage."""


class _StoredReading(NamedTuple):
    path: str
    text: str
    passages_json: str | None
    """Stays encoded until the path is cited, so that a long thread loads quickly."""


class Readings:
    """Everything that a thread has read. It outlasts turns, restarts and compaction."""

    def __init__(self, readings: Iterable[Reading] = ()) -> None:
        # Each value is the reading's passages, or None if they have not been decoded yet.
        self._by_path: dict[str, dict[_StoredReading, Sequence[Passage] | None]] = {}
        self._unsaved: list[_StoredReading] = []
        for reading in readings:
            self.add(reading)

    @classmethod
    def load(cls, saved: Iterable[bytes]) -> Self:
        """Restores the readings from the results of `take_unsaved`, oldest first."""
        readings = cls()
        for batch in saved:
            for stored in map(_StoredReading._make, from_json(batch)):
                readings._by_path.setdefault(stored.path, {})[stored] = None
        return readings

    def add(self, reading: Reading) -> None:
        """Records a reading, unless an identical one is already recorded."""
        path, text, passages = reading
        stored = _StoredReading(path, text, None if passages is None else to_json(list(passages)).decode())
        if stored not in (known := self._by_path.setdefault(path, {})):
            known[stored] = None
            self._unsaved.append(stored)

    def of(self, path: str) -> list[str]:
        """The text of each distinct page or version that was read at exactly this path, oldest first."""
        return list(dict.fromkeys(stored.text for stored in self._by_path.get(path, ())))

    def passages_of(self, path: str) -> list[Sequence[Passage]]:
        """The passages of each distinct reading at exactly this path, oldest first."""
        known = self._by_path.get(path, {})
        decoded = {stored: passages or _decode(stored) for stored, passages in known.items()}
        known.update(decoded)
        return list(decoded.values())

    def take_unsaved(self) -> bytes:
        """Returns the readings added since the last call, as JSON."""
        unsaved, self._unsaved = self._unsaved, []
        return to_json(unsaved)


def _decode(stored: _StoredReading) -> Sequence[Passage]:
    if stored.passages_json is None:
        return [Passage((PassageSpan(stored.text),))]
    return _PASSAGES.validate_json(stored.passages_json)
