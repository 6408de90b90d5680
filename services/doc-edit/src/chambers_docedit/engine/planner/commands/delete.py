"""The `delete` command."""

from typing import Literal, Self

from pydantic import model_validator

from chambers_docedit.engine.planner.blocks.operations import delete_blocks
from chambers_docedit.engine.planner.context import CommandContext
from chambers_docedit.engine.planner.results import invalid
from chambers_docedit.engine.planner.schema import MultiMatchCommand, ShortText
from chambers_docedit.engine.planner.text import warnings
from chambers_docedit.engine.planner.text.occurrences import claim_matches
from chambers_docedit.engine.planner.text.redliner import Redliner


class Delete(MultiMatchCommand):
    """Delete the match, or else the whole block or table. Sub-clauses are deleted only if
    `through_block_id` includes them."""

    type: Literal["delete"]
    through_block_id: ShortText | None = None
    """Delete whole blocks, from block_id to this one. Table rows entirely in that range are deleted too."""

    @model_validator(mode="after")
    def _check_fields(self) -> Self:
        if self.through_block_id and self.find:
            raise invalid("through_block_id", "it deletes whole blocks, so give block_id and no find")
        return self


def plan_delete(ctx: CommandContext, command: Delete) -> None:
    if command.find is None:
        first = ctx.targets.node(command)
        blocks = ctx.targets.block_range(first, command.through_block_id)
        ctx.block = first
        delete_blocks(ctx, blocks, with_rows=bool(command.through_block_id) or first.content is None)
        return
    for block, matches in claim_matches(ctx, command):
        ranges = [match.bounds for match in matches]
        warnings.note_unseen_content(ctx, block, ranges)
        warnings.note_partial_word(ctx, matches[0], "")
        Redliner(ctx, block).delete(ranges)
