"""The few primitive steps that every command and every decision comes down to.

Positions and neighbours are those from before the batch, so steps that were planned apart can be put
together.
"""

from typing import NamedTuple

from chambers_word.tree import Attrs, Node, Span, Suggestion


class Remark(NamedTuple):
    """Gives text other marks, and keeps its characters."""

    block: Node
    at: int
    spans: tuple[Span, ...]


class Insert(NamedTuple):
    block: Node
    at: int
    spans: tuple[Span, ...]
    turn: int = 0
    """Of the insertions at one position, the lowest comes first."""


class Cut(NamedTuple):
    block: Node
    at: int
    length: int


class Amend(NamedTuple):
    node: Node
    attrs: Attrs
    """What changes, where `None` removes."""
    add: tuple[Suggestion, ...] = ()
    drop: tuple[Suggestion, ...] = ()


class Place(NamedTuple):
    beside: Node
    nodes: tuple[Node, ...]
    before: bool = False
    depth: int = 0
    """After the last line of a clause, a new sub-clause comes before a new clause."""


class Remove(NamedTuple):
    node: Node


class Retire(NamedTuple):
    """Empties and hides a node. Removing it would lose whatever someone is typing into it at that moment."""

    node: Node


TextStep = Remark | Insert | Cut
Step = TextStep | Amend | Place | Remove | Retire

RETIRED = "withdrawn"
