"""The landmarks of one replica, kept up at a cost that does not grow with the document."""

from chambers_docedit.yjs.encoding import ItemId, UnsafeOffsets, landmarks_of
from chambers_docedit.yjs.first_update import FirstUpdate
from chambers_docedit.yjs.replica import Replica


class Survey:
    def __init__(self, replica: Replica) -> None:
        self._first = FirstUpdate(replica.first_update)
        self._later = UnsafeOffsets()
        self._unread = replica.journal = [replica.snapshot(self._first.state_vector)]

    def catch_up(self) -> None:
        for update in self._unread:
            landmarks_of(update, self._later)
        self._unread.clear()

    def is_halfway(self, place: ItemId) -> bool:
        return place in self._around(*place).halfways

    def is_attribute(self, place: ItemId) -> bool:
        return self._around(*place).is_attribute(place)

    def _around(self, writer: int, clock: int) -> UnsafeOffsets:
        is_early = writer == self._first.writer and clock < self._first.end
        return self._first.landmarks_around(clock) if is_early else self._later
