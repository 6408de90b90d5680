"""Steps, put together in an order in which none moves the ground under the next."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from chambers_docedit.model.index import Index
from chambers_docedit.model.spans import length_of, spliced
from chambers_docedit.model.steps import Amend, Cut, Insert, Place, Remark, Remove, Retire, Step
from chambers_word.tree import Attrs, Node, Span, Suggestion, in_order, joined, updated


class Rewrite:
    """All that happens to the text of one block."""

    def __init__(self, block: Node, steps: list[Remark | Insert | Cut]) -> None:
        self.remarks = sorted((step for step in steps if isinstance(step, Remark)), key=lambda step: step.at)
        self.splices = sorted(
            (step for step in steps if not isinstance(step, Remark)),
            key=lambda step: (step.at, isinstance(step, Cut), step.turn if isinstance(step, Insert) else 0),
        )
        remarked = spliced(
            block.spans, [(step.at, step.at + length_of(step.spans), step.spans) for step in self.remarks]
        )
        self.spans = joined(spliced(remarked, map(_as_splice, self.splices)))


class Move(NamedTuple):
    """Removes the child at an index, or adds children there."""

    parent: Node
    at: int
    added: tuple[Node, ...]


class Change:
    def __init__(self, index: Index, steps: Iterable[Step]) -> None:
        self.states: dict[Node, tuple[Attrs, tuple[Suggestion, ...]]] = {}
        self.retired: list[Node] = []
        texts: dict[Node, list[Remark | Insert | Cut]] = defaultdict(list)
        moves: list[tuple[tuple[int, ...], Move]] = []
        for step in steps:
            match step:
                case Remark() | Insert() | Cut():
                    texts[step.block].append(step)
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
        self.rewrites = {block: Rewrite(block, each) for block, each in texts.items()}
        self.moves = [move for _, move in sorted(moves, key=lambda each: each[0])][::-1]

    def __bool__(self) -> bool:
        return bool(self.rewrites or self.states or self.moves or self.retired)

    def spans_of(self, block: Node) -> tuple[Span, ...]:
        """What the block will hold."""
        if block in self.retired:
            return ()
        return self.rewrites[block].spans if block in self.rewrites else block.spans


def _as_splice(step: Insert | Cut) -> tuple[int, int, tuple[Span, ...]]:
    return (step.at, step.at + step.length, ()) if isinstance(step, Cut) else (step.at, step.at, step.spans)
