"""The few primitive steps that every command and every decision comes down to.

Positions and neighbours are those from before the batch, so steps that were planned apart can be put
together.
"""

from typing import Literal, NamedTuple

from chambers_word.tree import Attrs, Node, Span, Suggestion

MapName = Literal["comments", "recommendations"]
"""The name of a Yjs map."""
COMMENTS: MapName = "comments"
RECOMMENDATIONS: MapName = "recommendations"


class SetMarks(NamedTuple):
    """Gives text other marks, and keeps its characters."""

    block: Node
    at: int
    spans: tuple[Span, ...]


class InsertText(NamedTuple):
    block: Node
    at: int
    spans: tuple[Span, ...]
    turn: int = 0
    """Of the insertions at one position, the lowest comes first."""


class DeleteText(NamedTuple):
    block: Node
    at: int
    length: int


class SetCommentMark(NamedTuple):
    """Puts a comment's mark on text, or takes it off, whatever else is done to that text."""

    block: Node
    at: int
    end: int
    comment_id: str
    on: bool = True


class SplitBlock(NamedTuple):
    """Ends a block here with a new mark. The rest, with whatever is done to it, becomes another block."""

    block: Node
    at: int
    mark: Suggestion
    rest_id: str


class SetEntry(NamedTuple):
    """Sets a comment or a recommendation, where `None` removes it."""

    book: MapName
    key: str
    entry: Attrs | None


class UpdateNode(NamedTuple):
    node: Node
    attrs: Attrs
    """What changes, where `None` removes."""
    add: tuple[Suggestion, ...] = ()
    drop: tuple[Suggestion, ...] = ()


class InsertNodes(NamedTuple):
    beside: Node
    nodes: tuple[Node, ...]
    before: bool = False
    depth: int = 0
    """After the last line of a clause, a new sub-clause comes before a new clause."""


class RemoveNode(NamedTuple):
    node: Node


class Tombstone(NamedTuple):
    """Empties and hides a node. Removing it would lose whatever someone is typing into it at that moment."""

    node: Node


TextStep = SetMarks | InsertText | DeleteText | SetCommentMark
Step = TextStep | SplitBlock | SetEntry | UpdateNode | InsertNodes | RemoveNode | Tombstone

TOMBSTONE = "withdrawn"
