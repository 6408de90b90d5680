"""`split` and `join`. Each is a tracked change to one paragraph mark."""

from chambers_docedit.engine.model.atoms import find_containers
from chambers_docedit.engine.model.steps import SplitBlock, UpdateNode
from chambers_docedit.engine.planner.blocks.structure import reformat, refuse_foreign
from chambers_docedit.engine.planner.commands.rearranging import Join, Split
from chambers_docedit.engine.planner.context import CommandContext
from chambers_docedit.engine.planner.results import unsupported
from chambers_docedit.engine.planner.text.new_text import insertion_point
from chambers_docedit.engine.planner.text.redliner import Redliner, Turn
from chambers_word.document.spans import length_of, spans_between
from chambers_word.document.text import SPACES, text_of
from chambers_word.formatting.paragraphs import FORMAT_ATTRS
from chambers_word.tree import PARAGRAPH_MARK, Node, accepted_text


def split(draft: CommandContext, command: Split) -> None:
    block, wording, start, _ = draft.targets.match(command)
    draft.block, draft.shared_claim = block, "split"
    if not wording.visible(0, start).strip(SPACES):
        return
    at = insertion_point(block.spans, start, with_following=True)
    _take_mark(draft, block)
    if any(each.start < at < each.end for each in find_containers(block.spans)):
        raise unsupported("that place is inside a field, a link or a content control")
    before, after = (
        {each for _, span in spans_between(block.spans, *side) for each in span.suggestions}
        for side in ((0, at), (at, length_of(block.spans)))
    )
    draft.refuse_pending(block, min(before & after, key=lambda each: each.id, default=None))
    draft.claim_text(block, at, at)
    draft.claim_once(SplitBlock, block, at)
    rest_id = draft.batch.block_ids.for_seed(wording.visible(at, len(wording.raw)))
    draft.steps.append(SplitBlock(block, at, draft.suggest("insert", PARAGRAPH_MARK), rest_id))
    draft.carried["new_block_ids"] = [rest_id]


def join(draft: CommandContext, command: Join) -> None:
    block = draft.block = draft.targets.block(command)
    following = next(draft.document.after(block), None)
    if following is None or following.content is None:
        raise unsupported("no paragraph follows it directly")
    if "wordSection" in block.attrs:
        raise unsupported("it ends a section")
    if draft.document.parent(following) is not draft.document.parent(block):
        raise unsupported("the edge of a content control lies between the two")
    draft.targets.confine(following)
    # A paragraph's format lives in its mark, and it is the second's mark that stays.
    changes = {
        name: block.attrs.get(name)
        for name in FORMAT_ATTRS
        if text_of(block) and block.attrs.get(name) != following.attrs.get(name)
    }
    draft.shared_claim = None if changes else "join"
    _take_mark(draft, block)
    _take_mark(draft, following)
    draft.claim_gap(block, closing=True)
    draft.steps.append(UpdateNode(block, {}, (draft.suggest("delete", PARAGRAPH_MARK),)))
    if changes:
        reformat(draft, following, changes)
    seam = accepted_text(block.spans)[-1:] + accepted_text(following.spans)[:1]
    if len(seam.strip(SPACES)) == 2:
        Redliner(draft, block).add(length_of(block.spans), " ", Turn.STARTS_FOLLOWING)


def _take_mark(draft: CommandContext, block: Node) -> None:
    refuse_foreign(draft.document, block)
    draft.refuse_locked(block)
    draft.refuse_deleted(block)
    draft.refuse_pending(block, next(iter(block.suggestions), None))
    draft.claim_attrs(block, dict.fromkeys(FORMAT_ATTRS))
