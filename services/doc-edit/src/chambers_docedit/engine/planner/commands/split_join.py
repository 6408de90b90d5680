"""The `split` and `join` commands. Each is a tracked change to one paragraph mark."""

from typing import Literal, Self

from pydantic import model_validator

from chambers_docedit.engine.model.atoms import find_containers
from chambers_docedit.engine.model.new_text import insertion_point
from chambers_docedit.engine.model.steps import SplitBlock, UpdateNode
from chambers_docedit.engine.model.text import slice_spans
from chambers_docedit.engine.planner.blocks.operations import add_format_step, check_block_editable
from chambers_docedit.engine.planner.context import CommandContext
from chambers_docedit.engine.planner.results import invalid, unsupported
from chambers_docedit.engine.planner.schema import TargetedCommand
from chambers_docedit.engine.planner.text.redliner import InsertOrder, Redliner
from chambers_docedit.engine.planner.text.warnings import check_no_embedded_content
from chambers_word.document.text import SPACES, length_of, text_of
from chambers_word.formatting.paragraphs import FORMAT_ATTRS
from chambers_word.tree import PARAGRAPH_MARK, Node, accepted_text


class Split(TargetedCommand):
    """Split the block before the match. Both parts keep its format, so a clause becomes two clauses."""

    type: Literal["split"]

    @model_validator(mode="after")
    def _check_fields(self) -> Self:
        if self.find is None:
            raise invalid("find", "give the words that should start the second block")
        return self


def plan_split(ctx: CommandContext, command: Split) -> None:
    block, text, start, _ = ctx.targets.match(command)
    ctx.block, ctx.shared_claim = block, "split"
    if not text.visible(0, start).strip(SPACES):
        return
    at = insertion_point(block.spans, start, with_following=True)
    _claim_paragraph_mark(ctx, block)
    if any(each.start < at < each.end for each in find_containers(block.spans)):
        raise unsupported("that place is inside a field, a link or a content control")
    before = {each for span in slice_spans(block.spans, 0, at) for each in span.suggestions}
    after = {each for span in slice_spans(block.spans, at) for each in span.suggestions}
    ctx.check_none_pending(block, sorted(before & after, key=lambda each: each.id))
    ctx.claim_text(block, at, at)
    ctx.claim_step(SplitBlock, block, at)
    new_id = ctx.batch.block_ids.for_seed(text.visible(at))
    ctx.steps.append(SplitBlock(block, at, ctx.suggest("insert", PARAGRAPH_MARK), new_id))
    ctx.details["new_block_ids"] = [new_id]


class Join(TargetedCommand):
    """Join the next block on to the target, with a space if they need one. The target's format stays."""

    type: Literal["join"]


def plan_join(ctx: CommandContext, command: Join) -> None:
    block = ctx.block = ctx.targets.block(command)
    following = next(ctx.document.after(block), None)
    if following is None or following.content is None:
        raise unsupported("no paragraph follows it directly")
    if "wordSection" in block.attrs:
        raise unsupported("it ends a section")
    if ctx.document.parent(following) is not ctx.document.parent(block):
        raise unsupported("a content control starts or ends between the two")
    check_no_embedded_content(ctx, [block])
    ctx.targets.check_in_section(following)
    # Word stores a paragraph's format in its mark, and the second paragraph's mark is the one that stays.
    changes = {
        name: block.attrs.get(name)
        for name in FORMAT_ATTRS
        if text_of(block) and block.attrs.get(name) != following.attrs.get(name)
    }
    ctx.shared_claim = None if changes else "join"
    _claim_paragraph_mark(ctx, block)
    _claim_paragraph_mark(ctx, following)
    ctx.claim_gap(block, closing=True)
    ctx.steps.append(UpdateNode(block, {}, (ctx.suggest("delete", PARAGRAPH_MARK),)))
    if changes:
        add_format_step(ctx, following, changes)
    boundary = accepted_text(block.spans)[-1:] + accepted_text(following.spans)[:1]
    if len(boundary.strip(SPACES)) == 2:
        Redliner(ctx, block).insert(length_of(block.spans), " ", InsertOrder.STARTS_FOLLOWING)


def _claim_paragraph_mark(ctx: CommandContext, block: Node) -> None:
    check_block_editable(ctx, block)
    ctx.check_none_pending(block, block.suggestions)
    ctx.claim_attrs(block, dict.fromkeys(FORMAT_ATTRS))
