"""The labels that a batch changes, and the cross-references to them."""

from collections.abc import Iterator, Mapping

from chambers_docedit.engine.model.change import Change
from chambers_docedit.engine.model.document import EditableDocument
from chambers_docedit.engine.model.preview import preview
from chambers_docedit.engine.planner.renumbering.references import References, Shift
from chambers_docedit.engine.planner.results import Reference, Renumbered, Renumbering
from chambers_word.document.labels import count_labels
from chambers_word.markup.markers import marker_of
from chambers_word.tree import Attrs, Node

MOST_LISTED = 200


def renumbering(
    document: EditableDocument, change: Change, heirs: Mapping[Node, Node], revision_id: str
) -> Renumbering:
    """`heirs` has, for a block whose text moves, the block that it moves to."""
    places = map(document.definitions.place, _formats_touched(change))
    if not any(place and not place.bullet for place in places):
        return Renumbering()
    stories, copies = preview(document, change)
    originals = {copy: node for node, copy in copies.items()}
    labels = {
        block: each.full for block, each in count_labels(stories, document.definitions).items() if each.full
    }

    def name(block: Node) -> str:
        block = originals.get(block, block)
        return document.id_of(block) if document.holds(block) else str(block.attrs["id"])

    def after(block: Node) -> Node:
        block = heirs.get(block, block)
        return copies.get(block, block)

    shifts = {
        block: Shift(old.full, labels.get(after(block))) for block, old in document.labels.items() if old.full
    }
    changed = [(block, each) for block, each in shifts.items() if each.old != each.new]
    if not changed:
        return Renumbering()
    finder = References(shifts, _bookmarks(document), revision_id)
    earlier = {after(block): each.old for block, each in shifts.items()}
    stale = [
        (block, each)
        for story in stories.values()
        for block in story.blocks()
        for each in finder.stale_in(block, earlier.get(block, ""))
    ]
    more = [max(len(each) - MOST_LISTED, 0) for each in (changed, stale)]
    return Renumbering(
        renumbered=[
            Renumbered(block_id=name(after(block)), old=old, new=new)
            for block, (old, new) in changed[:MOST_LISTED]
        ],
        references=[
            Reference(block_id=name(block), label=labels.get(block), text=text, old=old, new=new, field=field)
            for block, (text, (old, new), field) in stale[:MOST_LISTED]
        ],
        unlisted=f"{more[0]:,} more labels change, and {more[1]:,} more references." if any(more) else None,
    )


def _formats_touched(change: Change) -> Iterator[Attrs]:
    """Of the blocks that could gain or lose a label. Text alone has a say only where a mark is special."""
    roots = [*change.states, *change.retired]
    for parent, at, added in change.moves:
        roots += added or [parent.children[at]]
    roots += (block for block in change.rewrites if block.suggestions or "wordSection" in block.attrs)
    yield from (block.attrs for root in roots for block in root.blocks())
    yield from (attrs for attrs, _ in change.states.values())


def _bookmarks(document: EditableDocument) -> dict[str, Node]:
    return {
        marker.name.lower(): block
        for block in document.labels
        for span in block.spans
        if span.atom and (marker := marker_of(span)) and marker.name
    }
