"""Steps, put together in an order in which none moves the ground under the next."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from operator import attrgetter
from typing import NamedTuple

from chambers_docedit.engine.model.steps import (
    DeleteText,
    InsertNodes,
    InsertText,
    RemoveNode,
    SetCommentMark,
    SetEntry,
    SetMarks,
    SplitBlock,
    Step,
    TextStep,
    Tombstone,
    UpdateNode,
)
from chambers_word.comments.model import COMMENT_MARK_PREFIX
from chambers_word.document.index import NodeIndex
from chambers_word.document.spans import length_of, spans_between, splice_spans
from chambers_word.tree import (
    OBJECT_CHAR,
    Atom,
    Attrs,
    Node,
    Span,
    Suggestion,
    merge_attrs,
    merge_spans,
    sort_suggestions,
)


class ChildChange(NamedTuple):
    """Removes the child at an index, or adds children there."""

    parent: Node
    at: int
    added: tuple[Node, ...]


class DocumentChange:
    def __init__(self, index: NodeIndex, steps: Iterable[Step]) -> None:
        self.node_states: dict[Node, tuple[Attrs, tuple[Suggestion, ...]]] = {}
        self.tombstones: list[Node] = []
        self.entries: list[SetEntry] = []
        texts: dict[Node, list[TextStep]] = defaultdict(list)
        breaks: dict[Node, list[SplitBlock]] = defaultdict(list)
        others: list[Step] = []
        for step in steps:
            if isinstance(step, SetMarks | InsertText | DeleteText | SetCommentMark):
                texts[step.block].append(step)
            elif isinstance(step, SplitBlock):
                breaks[step.block].append(step)
            else:
                others.append(step)
        for block, each in breaks.items():
            texts[block], marking, placing = broken(block, each, texts[block])
            others += marking, placing
        moves: list[tuple[tuple[int, ...], ChildChange]] = []
        for step in others:
            match step:
                case UpdateNode(node, changes, add, drop):
                    attrs, suggestions = self.node_states.get(node, (node.attrs, node.suggestions))
                    kept = (each for each in suggestions if each not in drop)
                    self.node_states[node] = merge_attrs(attrs, changes), sort_suggestions((*kept, *add))
                case InsertNodes(beside, nodes, before, depth):
                    at = index.index_of(beside) + (not before)
                    moves.append(
                        (
                            (at, 1, 0) if before else (at, 0, -depth),
                            ChildChange(index.parent(beside), at, nodes),
                        )
                    )
                case RemoveNode(node):
                    at = index.index_of(node)
                    moves.append(((at, 2, 0), ChildChange(index.parent(node), at, ())))
                case Tombstone(node):
                    self.tombstones.append(node)
                case SetEntry():
                    self.entries.append(step)
        self.block_changes = {block: BlockChange(block, each) for block, each in texts.items()}
        self.child_changes = [move for _, move in sorted(moves, key=lambda each: each[0])][::-1]

    def __len__(self) -> int:
        """About how many nodes it touches."""
        added = sum(1 for move in self.child_changes for node in move.added for _ in node.walk())
        return added + len(
            [*self.block_changes, *self.node_states, *self.child_changes, *self.tombstones, *self.entries]
        )

    def spans_of(self, block: Node) -> tuple[Span, ...]:
        """What the block will hold."""
        if block in self.tombstones:
            return ()
        return self.block_changes[block].spans if block in self.block_changes else block.spans


class BlockChange:
    def __init__(self, block: Node, steps: Sequence[TextStep]) -> None:
        self.mark_steps: list[SetMarks] = []
        self.splices: list[InsertText | DeleteText] = []
        annotations: list[SetCommentMark] = []
        for step in steps:
            if isinstance(step, SetMarks):
                self.mark_steps.append(step)
            elif isinstance(step, SetCommentMark):
                annotations.append(step)
            else:
                self.splices.append(step)
        self.mark_steps.sort(key=attrgetter("at"))
        self.splices.sort(key=_in_turn)
        remarked = splice_spans(
            block.spans, [(step.at, step.at + length_of(step.spans), step.spans) for step in self.mark_steps]
        )
        if annotations:
            for step in annotations:
                inside = (span for _, span in spans_between(remarked, step.at, step.end))
                remarked = splice_spans(remarked, [(step.at, step.end, _annotated(inside, step))])
                self.splices = [_taken_in(each, step) for each in self.splices]
            self.mark_steps = [SetMarks(block, 0, tuple(remarked))]
        self.spans = merge_spans(splice_spans(remarked, map(_as_splice, self.splices)))


def _in_turn(step: InsertText | DeleteText) -> tuple[int, bool, int]:
    return (step.at, True, 0) if isinstance(step, DeleteText) else (step.at, False, step.turn)


def _annotated(spans: Iterable[Span], step: SetCommentMark) -> tuple[Span, ...]:
    change = {COMMENT_MARK_PREFIX + step.comment_id: {"id": step.comment_id} if step.on else None}
    return tuple(s if s.atom and step.on else s._replace(marks=merge_attrs(s.marks, change)) for s in spans)


def _taken_in(splice: InsertText | DeleteText, step: SetCommentMark) -> InsertText | DeleteText:
    """A comment is also on the words that replace its text."""
    if isinstance(splice, InsertText) and (
        step.at < splice.at < step.end or (splice.at, splice.turn) == (step.end, 0)
    ):
        return splice._replace(spans=_annotated(splice.spans, step))
    return splice


def _as_splice(step: InsertText | DeleteText) -> tuple[int, int, tuple[Span, ...]]:
    return (
        (step.at, step.at + step.length, ())
        if isinstance(step, DeleteText)
        else (step.at, step.at, step.spans)
    )


_PARTING = Span(OBJECT_CHAR, {}, (), Atom("parting"))
_LAST_TURN_BEFORE = 1
"""Text that belongs with the words before a break stays before it."""
_AHEAD_OF_NEW_BLOCKS = 100


def broken(
    block: Node, breaks: list[SplitBlock], steps: list[TextStep]
) -> tuple[list[TextStep], UpdateNode, InsertNodes]:
    """The last piece has the block's own mark, and so ends its section."""
    breaks = sorted(breaks, key=lambda each: each.at)
    partings = [InsertText(block, each.at, (_PARTING,), _LAST_TURN_BEFORE) for each in breaks]
    pieces: list[list[Span]] = [[]]
    for span in BlockChange(block, [*steps, *partings]).spans:
        pieces.append([]) if span.atom is _PARTING.atom else pieces[-1].append(span)
    no_section = {"wordSection": None}
    rest = tuple(
        Node(
            block.type,
            merge_attrs(block.attrs, {"id": opening.rest_id, **(no_section if ending else {})}),
            [],
            tuple(spans),
            (ending.mark,) if ending else (),
        )
        for opening, ending, spans in zip(breaks, [*breaks[1:], None], pieces[1:], strict=True)
    )
    at = breaks[0].at
    staying = [
        step
        for step in steps
        if step.at < at or (isinstance(step, InsertText) and step.at == at and step.turn <= _LAST_TURN_BEFORE)
    ]
    return (
        [*staying, DeleteText(block, at, length_of(block.spans) - at)],
        UpdateNode(block, no_section, (breaks[0].mark,)),
        InsertNodes(block, rest, depth=_AHEAD_OF_NEW_BLOCKS),
    )
