"""Steps, put together in an order in which none moves the ground under the next."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from chambers_docedit.engine.model.breaking import broken
from chambers_docedit.engine.model.rewrite import Rewrite
from chambers_docedit.engine.model.steps import (
    Amend,
    Annotate,
    Break,
    Cut,
    Insert,
    Place,
    Record,
    Remark,
    Remove,
    Retire,
    Step,
    TextStep,
)
from chambers_word.document.index import Index
from chambers_word.tree import Attrs, Node, Span, Suggestion, in_order, updated


class Move(NamedTuple):
    """Removes the child at an index, or adds children there."""

    parent: Node
    at: int
    added: tuple[Node, ...]


class Change:
    def __init__(self, index: Index, steps: Iterable[Step]) -> None:
        self.states: dict[Node, tuple[Attrs, tuple[Suggestion, ...]]] = {}
        self.retired: list[Node] = []
        self.records: list[Record] = []
        texts: dict[Node, list[TextStep]] = defaultdict(list)
        breaks: dict[Node, list[Break]] = defaultdict(list)
        others: list[Step] = []
        for step in steps:
            if isinstance(step, Remark | Insert | Cut | Annotate):
                texts[step.block].append(step)
            elif isinstance(step, Break):
                breaks[step.block].append(step)
            else:
                others.append(step)
        for block, each in breaks.items():
            texts[block], marking, placing = broken(block, each, texts[block])
            others += marking, placing
        moves: list[tuple[tuple[int, ...], Move]] = []
        for step in others:
            match step:
                case Amend(node, changes, add, drop):
                    attrs, suggestions = self.states.get(node, (node.attrs, node.suggestions))
                    kept = (each for each in suggestions if each not in drop)
                    self.states[node] = updated(attrs, changes), in_order((*kept, *add))
                case Place(beside, nodes, before, depth):
                    at = index.index_of(beside) + (not before)
                    moves.append(
                        ((at, 1, 0) if before else (at, 0, -depth), Move(index.parent(beside), at, nodes))
                    )
                case Remove(node):
                    at = index.index_of(node)
                    moves.append(((at, 2, 0), Move(index.parent(node), at, ())))
                case Retire(node):
                    self.retired.append(node)
                case Record():
                    self.records.append(step)
        self.rewrites = {block: Rewrite(block, each) for block, each in texts.items()}
        self.moves = [move for _, move in sorted(moves, key=lambda each: each[0])][::-1]

    def __len__(self) -> int:
        """About how many nodes it touches."""
        added = sum(1 for move in self.moves for node in move.added for _ in node.walk())
        return added + len([*self.rewrites, *self.states, *self.moves, *self.retired, *self.records])

    def spans_of(self, block: Node) -> tuple[Span, ...]:
        """What the block will hold."""
        if block in self.retired:
            return ()
        return self.rewrites[block].spans if block in self.rewrites else block.spans
