"""Turns the breaks in a block into plainer steps, once all else that happens to its text is known."""

from chambers_docedit.engine.model.rewrite import Rewrite
from chambers_docedit.engine.model.steps import Amend, Break, Cut, Insert, Place, TextStep
from chambers_word.document.spans import length_of
from chambers_word.tree import OBJECT, Atom, Node, Span, updated

_PARTING = Span(OBJECT, {}, (), Atom("parting"))
_LAST_TURN_BEFORE = 1
"""Text that belongs with the words before a break stays before it."""
_AHEAD_OF_NEW_BLOCKS = 100


def broken(block: Node, breaks: list[Break], steps: list[TextStep]) -> tuple[list[TextStep], Amend, Place]:
    """The last piece has the block's own mark, and so ends its section."""
    breaks = sorted(breaks, key=lambda each: each.at)
    partings = [Insert(block, each.at, (_PARTING,), _LAST_TURN_BEFORE) for each in breaks]
    pieces: list[list[Span]] = [[]]
    for span in Rewrite(block, [*steps, *partings]).spans:
        pieces.append([]) if span.atom is _PARTING.atom else pieces[-1].append(span)
    no_section = {"wordSection": None}
    rest = tuple(
        Node(
            block.type,
            updated(block.attrs, {"id": opening.rest_id, **(no_section if ending else {})}),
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
        if step.at < at or (isinstance(step, Insert) and step.at == at and step.turn <= _LAST_TURN_BEFORE)
    ]
    return (
        [*staying, Cut(block, at, length_of(block.spans) - at)],
        Amend(block, no_section, (breaks[0].mark,)),
        Place(block, rest, depth=_AHEAD_OF_NEW_BLOCKS),
    )
