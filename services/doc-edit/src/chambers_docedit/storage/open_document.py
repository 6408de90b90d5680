"""A stored document in memory, and what its log says of it."""

from dataclasses import dataclass, field
from typing import Self

from chambers_core.collector import collector_paused, exempt_newcomers
from chambers_docedit.engine.model.document import EditableDocument
from chambers_docedit.storage.custody import RESTORE
from chambers_docedit.storage.keys import Key
from chambers_docedit.storage.store import Logged, Owner
from chambers_docedit.yjs.bundles import unpacked_size
from chambers_docedit.yjs.replica import Replica
from chambers_word.files.package import Package
from chambers_word.formats.definitions import Definitions
from chambers_word.ids import suggestion_number
from chambers_word.markup.values import integer

# The tree, its index and the Yjs document together take about this many bytes for each byte of updates.
_EXPANSION = 12
# Past either, one pass over a document can take 10 ms.
_MANY_NODES = 500
_LARGE_BYTES = 16 * 2**20


@dataclass
class OpenDocument:
    key: Key
    replica: Replica
    size: int
    version: int = 0
    growth: int = 0
    """The bytes of every update but the first."""
    owners: dict[str, Owner] = field(default_factory=dict)
    made_by_agent: bool = False
    sound: bool = True
    """False while the replica holds a change that the store may not."""

    @classmethod
    @collector_paused()
    def load(cls, key: Key, package: bytes, log: list[Logged]) -> Self:
        replica = Replica.load([each.update for each in log], Definitions(Package.open(package)))
        opened = cls(key, replica, 2 * len(package), made_by_agent=bool(log[0].owner.agent))
        for logged in log:
            opened.advance(logged)
        # Worked out now, so that they are exempted with the rest.
        _ = opened.document.labels, opened.document.folded
        exempt_newcomers()
        return opened

    @property
    def document(self) -> EditableDocument:
        return self.replica.document

    @property
    def version_id(self) -> str:
        return self.key.version_id(self.version)

    @property
    def is_long(self) -> bool:
        return self.document.node_count > _MANY_NODES or self.size > _LARGE_BYTES

    def catch_up(self, log: list[Logged]) -> None:
        for logged in log:
            self.sound = False
            self.replica.receive(logged.update)
            self.advance(logged)

    def advance(self, logged: Logged) -> None:
        """Count an update that is both stored and in the replica."""
        self.growth += len(logged.update) if self.version else 0
        self.version = logged.version
        self.size += unpacked_size(logged.update) * _EXPANSION
        self.owners.update(dict.fromkeys(logged.made, logged.owner))
        # An id is never given twice, even once its suggestion has gone.
        numbers = (self.document.last_suggestion, *map(suggestion_number, logged.suggestions))
        # Editors may bring back suggestions that a restore lost, so new ones' ids leap as the version did.
        self.document.last_suggestion = max(*numbers, logged.version if logged.action == RESTORE else 0)
        comments = (self.document.last_comment, *logged.suggestions)
        self.document.last_comment = max(comments, key=lambda each: integer(each) or 0)
        self.sound = True
