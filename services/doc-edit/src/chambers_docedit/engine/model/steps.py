"""The primitive steps that every command and every review decision is turned into.

A step's positions and neighbours refer to the document as it was before the batch, so steps that were
planned separately can be combined.
"""

from typing import Literal, NamedTuple

from chambers_word.tree import Attrs, Node, Span, Suggestion

MapName = Literal["comments", "recommendations"]
"""The name of a map that is stored beside the tree, in the document and in Yjs."""
COMMENTS: MapName = "comments"
RECOMMENDATIONS: MapName = "recommendations"

TOMBSTONE = "withdrawn"
"""The node type, and the Yjs attribute, of a node that a `Tombstone` step has hidden."""


class SetMarks(NamedTuple):
    """Gives text the marks and suggestions of `spans`, without changing its characters."""

    block: Node
    at: int
    spans: tuple[Span, ...]


class InsertText(NamedTuple):
    block: Node
    at: int
    spans: tuple[Span, ...]
    order: int = 0
    """Among insertions at the same position, the lowest comes first."""


class DeleteText(NamedTuple):
    block: Node
    at: int
    length: int


class SetCommentMark(NamedTuple):
    """Adds or removes a comment's mark on a range, on top of any other step on that range."""

    block: Node
    at: int
    end: int
    comment_id: str
    on: bool = True


class SplitBlock(NamedTuple):
    """Ends a block with a new paragraph mark. The remaining text, with its changes, becomes a new block."""

    block: Node
    at: int
    mark: Suggestion
    new_block_id: str


class SetEntry(NamedTuple):
    """Sets a comment or a recommendation. An entry of `None` removes it."""

    map_name: MapName
    key: str
    entry: Attrs | None


class UpdateNode(NamedTuple):
    """Changes a node's attributes, and adds or drops suggestions on the node itself."""

    node: Node
    attrs: Attrs
    """Only the attributes that change. A value of `None` removes one."""
    add: tuple[Suggestion, ...] = ()
    drop: tuple[Suggestion, ...] = ()


class InsertNodes(NamedTuple):
    beside: Node
    nodes: tuple[Node, ...]
    before: bool = False
    depth: int = 0
    """Among insertions after the same node, the deepest comes first: a sub-clause before a clause."""


class RemoveNode(NamedTuple):
    node: Node


class Tombstone(NamedTuple):
    """Empties and hides a node. Removing it would lose whatever someone is typing into it at that moment."""

    node: Node


TextStep = SetMarks | InsertText | DeleteText | SetCommentMark
Step = TextStep | SplitBlock | SetEntry | UpdateNode | InsertNodes | RemoveNode | Tombstone
