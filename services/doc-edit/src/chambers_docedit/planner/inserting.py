"""`insert` of new blocks."""

from collections.abc import Iterable
from itertools import chain

from chambers_docedit.model.sections import heading_level, place_of, section_of
from chambers_docedit.model.steps import Place
from chambers_docedit.planner.commands import Insert
from chambers_docedit.planner.draft import Draft
from chambers_docedit.planner.markdown import parse_markdown
from chambers_docedit.planner.results import invalid, unsupported
from chambers_docedit.planner.typesetting import Typesetter
from chambers_word.ids import BlockIds
from chambers_word.tree import Node, accepted_text, pending


def insert_blocks(draft: Draft, command: Insert) -> None:
    document, before = draft.document, command.position == "before"
    target = draft.targets.node(command)
    like = (
        draft.targets.named("like_block_id", command.like_block_id, guarded=True)
        if command.like_block_id
        else target
    )
    if like.content is None:
        around = chain(document.after(like), document.before(like), like.blocks())
        like = next((node for node in around if node.content is not None), Node("paragraph", {}, [], ()))
    unique = f"{draft.batch.revision_id}.{draft.index}"
    typesetter = Typesetter(document, like, unique, exactly=command.like_block_id is not None)
    nodes = typesetter.nodes(parse_markdown(command.markdown or ""))
    if not nodes:
        raise invalid("markdown", "it holds no text")

    beside = target if before or not _is_peer(draft, nodes[0], target) else section_of(document, target)[-1]
    _refuse_closed(draft, beside)
    left = next(document.before(beside), None) if before else beside
    right = beside if before else next(document.after(beside), None)
    # Word joins tables that touch, and no cell or page may end with one.
    if nodes[0].content is None and left and left.content is None:
        nodes.insert(0, typesetter.spacer())
    if nodes[-1].content is None and (right is None or right.content is None):
        nodes.append(typesetter.spacer())

    _track(draft, nodes)
    name_nodes(nodes, draft.batch.block_ids)
    place = place_of(document, nodes[0])
    depth = place.level if place else heading_level(nodes[0]) or 9
    draft.steps.append(Place(beside, tuple(nodes), before, depth))
    blocks = [block for node in nodes for block in node.blocks()]
    draft.block = blocks[0]
    draft.carried["new_block_ids"] = [block.attrs["id"] for block in blocks]
    if typesetter.dropped_labels:
        draft.notes.append(
            f"Word numbers these itself, so {', '.join(typesetter.dropped_labels)} was left out."
        )


def name_nodes(nodes: Iterable[Node], ids: BlockIds) -> None:
    """Give new nodes the ids that they would get on being read from a file."""
    for node in nodes:
        name_nodes(node.children, ids)
        seed = node.type + "".join(child.attrs["id"] for child in node.children[:1])
        node.attrs = {
            "id": ids.for_seed(seed) if node.content is None else ids.for_paragraph(node.spans),
            **node.attrs,
        }


def _is_peer(draft: Draft, new: Node, target: Node) -> bool:
    """Whether the new block starts a clause or section of the target's rank, or of a higher one."""
    ours, theirs = place_of(draft.document, new), place_of(draft.document, target)
    if ours and theirs and ours.family == theirs.family:
        return ours.level <= theirs.level
    return 0 < heading_level(new) <= heading_level(target)


def _refuse_closed(draft: Draft, beside: Node) -> None:
    holder = draft.document.parent(beside)
    draft.refuse_locked(Node("paragraph", {}) if beside.type == "codeBlock" else beside)
    for each in (holder, *draft.document.ancestors(holder)):
        if each.type != "contentControl" and (deletion := pending(each, "delete")):
            raise unsupported(f"suggestion {deletion.id} deletes its row")
    draft.claim_text(holder, 0, 0)


def _track(draft: Draft, nodes: list[Node]) -> None:
    for outer, node in ((each, inner) for each in nodes for inner in each.walk()):
        if node.content is not None:
            insertion = draft.suggest("insert", accepted_text(node.spans))
            node.content = tuple(span.suggesting(insertion) for span in node.spans)
        if node.type == "tableRow" or (node.content is not None and node is outer):
            node.suggestions = (draft.suggest("insert"),)
