"""The primitive steps that every command and every review decision is turned into, and how they combine.

A step's positions and neighbours refer to the document as it was before the batch, so steps that were
planned separately can be combined.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise
from operator import attrgetter
from typing import Literal, NamedTuple

from chambers_docedit.engine.model.text import slice_spans
from chambers_word.comments.model import COMMENT_MARK_PREFIX
from chambers_word.document.index import NodeIndex
from chambers_word.document.text import length_of, splice_spans
from chambers_word.tree import (
    OBJECT_CHAR,
    Atom,
    Attrs,
    Node,
    Span,
    Stories,
    Suggestion,
    merge_attrs,
    merge_spans,
    sort_suggestions,
)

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


class AddAttachment(NamedTuple):
    """Adds a note or a text box to the end of its story, which the document may not have yet."""

    story: str
    node: Node


class RemoveNode(NamedTuple):
    node: Node


class Tombstone(NamedTuple):
    """Empties and hides a node. Removing it would lose whatever someone is typing into it at that moment."""

    node: Node


_Splice = InsertText | DeleteText
TextStep = SetMarks | _Splice | SetCommentMark
Step = TextStep | SplitBlock | SetEntry | UpdateNode | InsertNodes | AddAttachment | RemoveNode | Tombstone


_SPLIT_POINT = Span(OBJECT_CHAR, {}, (), Atom("split"))
_SPLIT_ORDER = 1
"""Text inserted at a split stays in the first block if its `order` is no higher than this."""
_SPLIT_DEPTH = 100
"""The second half of a split block comes before any new blocks."""


class ChildChange(NamedTuple):
    """Inserts `added` at an index among a node's children or, if it is empty, removes the child there."""

    parent: Node
    at: int
    added: tuple[Node, ...]


class DocumentChange:
    """The steps of a batch or a decision, ordered so that none invalidates the positions of the next."""

    def __init__(self, index: NodeIndex, steps: Iterable[Step]) -> None:
        self.node_states: dict[Node, tuple[Attrs, tuple[Suggestion, ...]]] = {}
        self.tombstones: list[Node] = []
        self.entries: list[SetEntry] = []
        self.new_stories: Stories = {}
        text_steps: dict[Node, list[TextStep]] = defaultdict(list)
        splits: dict[Node, list[SplitBlock]] = defaultdict(list)
        others: list[Step] = []
        for step in steps:
            if isinstance(step, TextStep):
                text_steps[step.block].append(step)
            elif isinstance(step, SplitBlock):
                splits[step.block].append(step)
            else:
                others.append(step)
        for block, each in splits.items():
            text_steps[block], update, insertion = _expand_splits(block, each, text_steps[block])
            others += update, insertion
        children: list[tuple[tuple[int, ...], ChildChange]] = []
        for step in others:
            match step:
                case UpdateNode(node, changes, add, drop):
                    attrs, suggestions = self.node_states.get(node, (node.attrs, node.suggestions))
                    kept = (each for each in suggestions if each not in drop)
                    self.node_states[node] = merge_attrs(attrs, changes), sort_suggestions((*kept, *add))
                case InsertNodes(beside, nodes, before, depth):
                    at = index.index_of(beside) + (not before)
                    sort_key = (at, 1, 0) if before else (at, 0, -depth)
                    children.append((sort_key, ChildChange(index.parent(beside), at, nodes)))
                case AddAttachment(name, node):
                    story = index.stories.get(name)
                    story = story or self.new_stories.setdefault(name, Node("doc", {"id": name}))
                    at = len(story.children)
                    children.append(((at, 0, 0), ChildChange(story, at, (node,))))
                case RemoveNode(node):
                    at = index.index_of(node)
                    children.append(((at, 2, 0), ChildChange(index.parent(node), at, ())))
                case Tombstone(node):
                    self.tombstones.append(node)
                case SetEntry():
                    self.entries.append(step)
        self.block_changes = {block: BlockChange(block, each) for block, each in text_steps.items()}
        self.child_changes = [change for _, change in sorted(children, key=lambda each: each[0])][::-1]

    def __bool__(self) -> bool:
        return any((self.block_changes, self.node_states, self.child_changes, self.tombstones, self.entries))

    def spans_of(self, block: Node) -> tuple[Span, ...]:
        """The block's content after the change."""
        if block in self.tombstones:
            return ()
        return self.block_changes[block].spans if block in self.block_changes else block.spans


class BlockChange:
    """The text steps for one block, sorted by position, and the `spans` that they produce."""

    def __init__(self, block: Node, steps: Sequence[TextStep]) -> None:
        self.mark_steps = sorted((step for step in steps if isinstance(step, SetMarks)), key=attrgetter("at"))
        self.splices = sorted((step for step in steps if isinstance(step, _Splice)), key=_splice_order)
        if any(right.at < _end(left) for left, right in pairwise(self.mark_steps)):
            self.mark_steps = [_combine_marks(block, self.mark_steps)]
        marked = splice_spans(block.spans, [(step.at, _end(step), step.spans) for step in self.mark_steps])
        if comment_steps := [step for step in steps if isinstance(step, SetCommentMark)]:
            for step in comment_steps:
                inside = slice_spans(marked, step.at, step.end)
                marked = splice_spans(marked, [(step.at, step.end, _set_comment_mark(inside, step))])
                self.splices = [_extend_comment(each, step) for each in self.splices]
            self.mark_steps = [SetMarks(block, 0, tuple(marked))]
        self.spans = merge_spans(splice_spans(marked, map(_as_splice, self.splices)))


def _end(step: SetMarks) -> int:
    return step.at + length_of(step.spans)


def _combine_marks(block: Node, steps: list[SetMarks]) -> SetMarks:
    """One step for several that overlap, as when one command formats words that another deletes."""
    old = [span._replace(text=letter) for span in block.spans for letter in span.text]
    combined = list(old)
    for step in steps:
        for at, new in enumerate((span for span in step.spans for _ in span.text), step.at):
            added = (each for each in new.suggestions if each not in old[at].suggestions)
            marks = combined[at].marks if new.marks == old[at].marks else new.marks
            combined[at] = combined[at]._replace(marks=marks).with_suggestions(*added)
    return SetMarks(block, 0, merge_spans(combined))


def _splice_order(step: _Splice) -> tuple[int, bool, int]:
    return (step.at, True, 0) if isinstance(step, DeleteText) else (step.at, False, step.order)


def _set_comment_mark(spans: Iterable[Span], step: SetCommentMark) -> tuple[Span, ...]:
    change = {COMMENT_MARK_PREFIX + step.comment_id: {"id": step.comment_id} if step.on else None}
    return tuple(s if s.atom and step.on else s._replace(marks=merge_attrs(s.marks, change)) for s in spans)


def _extend_comment(splice: _Splice, step: SetCommentMark) -> _Splice:
    """A comment also covers the words that replace its text."""
    inside, at_end = step.at < splice.at < step.end, splice.at == step.end
    if isinstance(splice, InsertText) and (inside or (at_end and splice.order == 0)):
        return splice._replace(spans=_set_comment_mark(splice.spans, step))
    return splice


def _as_splice(step: _Splice) -> tuple[int, int, tuple[Span, ...]]:
    if isinstance(step, DeleteText):
        return step.at, step.at + step.length, ()
    return step.at, step.at, step.spans


def _expand_splits(
    block: Node, splits: list[SplitBlock], steps: list[TextStep]
) -> tuple[list[TextStep], UpdateNode, InsertNodes]:
    """Rewrites a block's splits and text steps as simpler steps.

    The last part keeps the block's own paragraph mark, so it is the one that ends a section.
    """
    splits = sorted(splits, key=attrgetter("at"))
    points = [InsertText(block, split.at, (_SPLIT_POINT,), _SPLIT_ORDER) for split in splits]
    parts: list[list[Span]] = [[]]
    for span in BlockChange(block, [*steps, *points]).spans:
        parts.append([]) if span.atom is _SPLIT_POINT.atom else parts[-1].append(span)
    no_section = {"wordSection": None}
    new_blocks = tuple(
        Node(
            block.type,
            merge_attrs(block.attrs, {"id": split.new_block_id, **(no_section if next_split else {})}),
            [],
            tuple(spans),
            (next_split.mark,) if next_split else (),
        )
        for split, next_split, spans in zip(splits, [*splits[1:], None], parts[1:], strict=True)
    )
    at = splits[0].at
    first_part = [
        step
        for step in steps
        if step.at < at or (isinstance(step, InsertText) and step.at == at and step.order <= _SPLIT_ORDER)
    ]
    return (
        [*first_part, DeleteText(block, at, length_of(block.spans) - at)],
        UpdateNode(block, no_section, (splits[0].mark,)),
        InsertNodes(block, new_blocks, depth=_SPLIT_DEPTH),
    )
