"""All that happens to the text of one block."""

from collections.abc import Iterable, Sequence
from operator import attrgetter

from chambers_docedit.engine.model.steps import Annotate, Cut, Insert, Remark, TextStep
from chambers_word.document.spans import length_of, spliced, within
from chambers_word.margin.comments import MARK
from chambers_word.tree import Node, Span, joined, updated


class Rewrite:
    def __init__(self, block: Node, steps: Sequence[TextStep]) -> None:
        self.remarks: list[Remark] = []
        self.splices: list[Insert | Cut] = []
        annotations: list[Annotate] = []
        for step in steps:
            if isinstance(step, Remark):
                self.remarks.append(step)
            elif isinstance(step, Annotate):
                annotations.append(step)
            else:
                self.splices.append(step)
        self.remarks.sort(key=attrgetter("at"))
        self.splices.sort(key=_in_turn)
        remarked = spliced(
            block.spans, [(step.at, step.at + length_of(step.spans), step.spans) for step in self.remarks]
        )
        if annotations:
            for step in annotations:
                inside = (span for _, span in within(remarked, step.at, step.end))
                remarked = spliced(remarked, [(step.at, step.end, _annotated(inside, step))])
                self.splices = [_taken_in(each, step) for each in self.splices]
            self.remarks = [Remark(block, 0, tuple(remarked))]
        self.spans = joined(spliced(remarked, map(_as_splice, self.splices)))


def _in_turn(step: Insert | Cut) -> tuple[int, bool, int]:
    return (step.at, True, 0) if isinstance(step, Cut) else (step.at, False, step.turn)


def _annotated(spans: Iterable[Span], step: Annotate) -> tuple[Span, ...]:
    change = {MARK + step.comment_id: {"id": step.comment_id} if step.on else None}
    return tuple(s if s.atom and step.on else s._replace(marks=updated(s.marks, change)) for s in spans)


def _taken_in(splice: Insert | Cut, step: Annotate) -> Insert | Cut:
    """A comment is also on the words that replace its text."""
    if isinstance(splice, Insert) and (
        step.at < splice.at < step.end or (splice.at, splice.turn) == (step.end, 0)
    ):
        return splice._replace(spans=_annotated(splice.spans, step))
    return splice


def _as_splice(step: Insert | Cut) -> tuple[int, int, tuple[Span, ...]]:
    return (step.at, step.at + step.length, ()) if isinstance(step, Cut) else (step.at, step.at, step.spans)
