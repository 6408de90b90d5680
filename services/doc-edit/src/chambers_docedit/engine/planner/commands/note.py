"""The `note` command."""

from typing import Literal

from chambers_docedit.engine.model.atoms import find_containers
from chambers_docedit.engine.model.new_text import insertion_point
from chambers_docedit.engine.model.steps import InsertText
from chambers_docedit.engine.planner.blocks.notes import NoteBuilder, NoteKind
from chambers_docedit.engine.planner.blocks.operations import insert_attachments
from chambers_docedit.engine.planner.context import CommandContext
from chambers_docedit.engine.planner.schema import NonBlankText, TargetedCommand
from chambers_docedit.engine.planner.text.redliner import InsertOrder


class Note(TargetedCommand):
    """Add a footnote or an endnote after the match, or at the block's end."""

    type: Literal["note"]
    markdown: NonBlankText
    kind: NoteKind = "footnote"


def plan_note(ctx: CommandContext, command: Note) -> None:
    block, _, _, end = ctx.targets.match(command)
    ctx.block = block
    ctx.check_not_deleted(block)
    at = insertion_point(block.spans, end, with_following=False)
    # Word's next update of a field would remove a note inside it.
    at = max([at, *(f.end for f in find_containers(block.spans) if f.computed and f.start < at < f.end)])
    ctx.check_unlocked(block, [(at, at)])
    ctx.claim_text(block, at, at)
    notes = NoteBuilder(ctx.document, block, ctx.batch.attachment_ids)
    reference = notes.add(command.kind, command.markdown).with_suggestions(ctx.suggest("insert"))
    ctx.steps.append(InsertText(block, at, (reference,), InsertOrder.AFTER_PRECEDING))
    insert_attachments(ctx, notes.attachments)
