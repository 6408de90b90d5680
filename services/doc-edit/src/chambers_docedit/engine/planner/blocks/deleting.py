"""`delete` of whole blocks, rows and tables."""

from itertools import accumulate

from chambers_docedit.engine.model.steps import UpdateNode
from chambers_docedit.engine.planner.commands.wording import Delete
from chambers_docedit.engine.planner.context import CommandContext
from chambers_docedit.engine.planner.results import unsupported
from chambers_docedit.engine.planner.text.redliner import Redliner
from chambers_word.document.labels import is_section_break
from chambers_word.document.spans import length_of
from chambers_word.tables import vertical_merges
from chambers_word.tree import AtomRole, Node, find_suggestion

_FIELD_DEPTH: dict[str, int] = {AtomRole.FIELD_BEGIN: 1, AtomRole.FIELD_END: -1}


def delete_blocks(draft: CommandContext, command: Delete) -> None:
    first = draft.targets.node(command)
    blocks = draft.targets.through(first, command.through_block_id)
    draft.block = first
    strike_blocks(draft, blocks, with_rows=bool(command.through_block_id) or first.content is None)


def strike_blocks(draft: CommandContext, blocks: list[Node], *, with_rows: bool) -> None:
    """`with_rows` takes the rows too that hold nothing but these."""
    rows = _rows_within(draft, blocks) if with_rows else {}
    _refuse_broken_merges(draft, rows)
    whole_fields = holds_whole_fields(blocks)
    reason = None
    for block in blocks:
        end = length_of(block.spans)
        in_row = not rows.keys().isdisjoint(draft.document.ancestors(block))
        if not find_suggestion(block, "delete"):
            draft.refuse_own(
                block, draft.own_within(block, 0, end) or next(filter(draft.is_own, block.suggestions), None)
            )
        draft.refuse_locked(block, [(0, end)])
        if not in_row:
            draft.refuse_breaks(block, next(draft.document.before(block), None))
        draft.claim_whole(block)
        Redliner(draft, block).strike(0, end, take_objects=True, take_ends=whole_fields)
        if not in_row and not (reason := _why_mark_stays(draft, block)):
            _mark_deleted(draft, block)
    for row in rows:
        _mark_deleted(draft, row)
    if reason and not draft.steps:
        raise unsupported(reason)
    if reason:
        draft.notes.append(f"An empty paragraph stays, because {reason}.")
    if any(span.is_note_number for block in blocks for span in block.spans):
        draft.notes.append("The note and its number stay. To remove it, delete text across its reference.")


def _mark_deleted(draft: CommandContext, node: Node) -> None:
    if not find_suggestion(node, "delete"):
        draft.claim_whole(node)
        draft.steps.append(UpdateNode(node, {}, add=(draft.suggest("delete"),)))


def _rows_within(draft: CommandContext, blocks: list[Node]) -> dict[Node, None]:
    going = set(blocks)
    rows = {
        each: None for block in blocks for each in draft.document.ancestors(block) if each.type == "tableRow"
    }
    return {row: None for row in rows if going.issuperset(row.blocks())}


def _refuse_broken_merges(draft: CommandContext, rows: dict[Node, None]) -> None:
    for row in rows:
        for column in (each for each, continues in vertical_merges(row).items() if not continues):
            for below in draft.document.after(row):
                if not vertical_merges(below).get(column):
                    break
                if below not in rows:
                    raise unsupported("a cell of its row is merged with one in a row that would stay")


def _why_mark_stays(draft: CommandContext, block: Node) -> str | None:
    if "wordSection" in block.attrs:
        return "it is a section break" if is_section_break(block) else "it ends a section"
    before, after = next(draft.document.before(block), None), next(draft.document.after(block), None)
    if any(node and node.content is not None for node in (before, after)) or (after and not before):
        return None
    return "it keeps two tables apart" if after else "a cell, a note or a page must end with a paragraph"


def holds_whole_fields(blocks: list[Node]) -> bool:
    """A table of contents is one field over many paragraphs, and half of one would break the file."""
    atoms = (
        span.atom
        for block in blocks
        for span in block.spans
        if span.atom and not find_suggestion(span, "delete")
    )
    depths = list(accumulate((_FIELD_DEPTH.get(atom.role, 0) for atom in atoms), initial=0))
    return min(depths) == depths[-1] == 0
