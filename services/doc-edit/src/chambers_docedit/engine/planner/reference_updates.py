"""Corrects the cross-references that a batch makes stale, for `update_references`."""

from collections import defaultdict
from collections.abc import Sequence

from chambers_docedit.engine.model.new_text import inherit_marks, is_visible
from chambers_docedit.engine.model.steps import BlockChange, TextStep
from chambers_docedit.engine.model.text import slice_spans
from chambers_docedit.engine.planner.context import BatchContext, CommandContext
from chambers_docedit.engine.planner.renumbering import Renumbering, Stale
from chambers_docedit.engine.planner.results import CommandError
from chambers_docedit.engine.planner.text.redliner import Redliner
from chambers_word.ids import suggestion_id, suggestion_number
from chambers_word.tree import Node

Causes = dict[Stale, list[int]]
"""For each reference that can be corrected, the indexes of the commands that make it stale."""

_EXPLANATION = "Corrects the cross-references to the clauses that are renumbered."


def find_causes(batch: BatchContext, stale: list[Stale]) -> Causes:
    """A command is a cause if it would change the label by itself, or else if it changes any label."""
    if not (correctable := [each for each in stale if each.corrections]):
        return {}
    changes = {ctx.index: Renumbering(batch.document, [ctx]).changed for ctx in batch.planned}
    changes = {index: changed for index, changed in changes.items() if changed} or changes
    return {
        each: [index for index, changed in changes.items() if any(r.clause in changed for r in each.relabels)]
        or list(changes)
        for each in correctable
    }


def merge_groups(groups: Sequence[str | None], causes: Causes) -> list[str | None]:
    """Puts the causes of each reference in one group, since its new number is right only with them all."""
    merged = list(groups)
    for indexes in sorted({tuple(each) for each in causes.values()}):
        joined = {merged[index] for index in indexes} - {None}
        # No command can name this group, because a request cannot contain the character.
        name = merged[indexes[0]] or f"\0{indexes[0]}"
        merged = [name if at in indexes or each in joined else each for at, each in enumerate(merged)]
    return merged


def plan_corrections(
    batch: BatchContext, renumbering: Renumbering, causes: Causes, groups: Sequence[str | None]
) -> set[Stale]:
    """Adds one suggestion to each group of causes. Returns the references that they correct."""
    by_group: dict[str | None, list[Stale]] = defaultdict(list)
    for each, indexes in causes.items():
        by_group[groups[indexes[0]]].append(each)
    corrected: set[Stale] = set()
    in_new_blocks: dict[Node, list[TextStep]] = defaultdict(list)
    for group, references in by_group.items():
        cause = next(ctx for ctx in batch.planned if ctx.index == causes[references[0]][0])
        members = [ctx for ctx in batch.planned if groups[ctx.index] == group]
        ctx = CommandContext(batch, cause.index, _next_id(batch, members, groups.count(group)), _EXPLANATION)
        done = [each for each in references if _correct(ctx, renumbering.original(each.block), each)]
        if done:
            corrected.update(done)
            cause.notes.append(f"Its group also corrects {len(done)} cross-reference(s).")
            for step in ctx.steps:
                if isinstance(step, TextStep) and not batch.document.has_node(step.block):
                    in_new_blocks[step.block].append(step)
            ctx.steps = [s for s in ctx.steps if not (isinstance(s, TextStep) and s.block in in_new_blocks)]
            batch.add(ctx)
    for block, steps in in_new_blocks.items():
        block.content = BlockChange(block, steps).spans
    return corrected


def _next_id(batch: BatchContext, members: list[CommandContext], size: int) -> str:
    """The id that follows the group's. A withdrawal or an untracked change has no group to join."""
    last = batch.document.last_suggestion
    if number := next((n for ctx in members if (n := suggestion_number(ctx.suggestion_id or "")) > last), 0):
        return suggestion_id(number, size + 1)
    return suggestion_id(max(last, *(suggestion_number(c.suggestion_id or "") for c in batch.planned)) + 1)


def _correct(ctx: CommandContext, block: Node, stale: Stale) -> bool:
    """A field keeps its code, since it gets the text that Word's next update would give it."""
    hunks = stale.corrections or []
    try:
        ctx.check_unlocked(block, [(start, end) for start, end, _ in hunks])
        for start, end, _ in hunks:
            ctx.claim_text(block, start, end)
    except CommandError:
        return False
    redliner = Redliner(ctx, block)
    for start, end, text in hunks:
        redliner.mark_deleted(start, end, with_objects=False)
        replaced = list(filter(is_visible, slice_spans(block.spans, start, end)))
        redliner.insert_spans(end, inherit_marks(text, replaced))
    return True
