"""Reports the labels that a batch changes, and the cross-references that this makes wrong."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from chambers_docedit.engine.model.document import EditableDocument, preview_change
from chambers_docedit.engine.model.steps import DocumentChange
from chambers_docedit.engine.model.word_diff import TextHunk
from chambers_docedit.engine.planner.context import CommandContext
from chambers_docedit.engine.planner.results import LabelChange, StaleReference
from chambers_word.document.labels import compute_labels
from chambers_word.tree import Attrs, Node, Stories

MAX_REPORTED = 200


class Relabel(NamedTuple):
    old: str
    new: str | None
    clause: Node


@dataclass(eq=False)
class Stale:
    """One field, or one typed reference with all its labels, that the batch makes wrong."""

    block: Node
    """As it is after the batch."""
    text: str
    relabels: list[Relabel]
    is_field: bool
    corrections: list[TextHunk] | None
    """In the text that the batch starts from, or in a new block. `None` if a person must decide."""


class Renumbering:
    """What the planned commands do to the document's labels."""

    def __init__(self, document: EditableDocument, commands: list[CommandContext]) -> None:
        self.document = document
        self.change = DocumentChange(document, [step for ctx in commands for step in ctx.steps])
        self.moved_to = {block: copy for ctx in commands for block, copy in ctx.moved_to.items()}
        self.carried = {*self.moved_to.values(), *(each for ctx in commands for each in ctx.copied)}
        """The new blocks whose text was in the document before."""
        self.labels: dict[Node, str] = {}
        """The labels after the batch. It and `relabels` are empty if no numbered block is affected."""
        self.relabels: dict[Node, Relabel] = {}
        self.stories: Stories = {}
        self._copies: dict[Node, Node] = {}
        positions = map(document.definitions.list_position, _affected_attrs(self.change))
        if any(position and not position.bullet for position in positions):
            self.stories, self._copies = preview_change(document, self.change)
            new = compute_labels(self.stories, document.definitions, with_fields=document.has_number_fields)
            self.labels = {block: each.full for block, each in new.labels.items() if each.full}
            self.relabels = {
                block: Relabel(old.full, self.labels.get(self.after(block)), block)
                for block, old in document.labels.items()
                if old.full
            }
        self._originals = {copy: node for node, copy in self._copies.items()}
        self.changed = {block: each.new for block, each in self.relabels.items() if each.old != each.new}

    def after(self, block: Node) -> Node:
        """The block that has this one's text after the batch."""
        block = self.moved_to.get(block, block)
        return self._copies.get(block, block)

    def original(self, block: Node) -> Node:
        return self._originals.get(block, block)

    def report(self, stale: list[Stale]) -> dict[str, Any]:
        """Returns fields for a `BatchResult`."""
        if not self.changed:
            return {}
        changed = [self.relabels[block] for block in self.changed]
        cited = [(each, relabel) for each in stale for relabel in each.relabels]
        more = [max(len(each) - MAX_REPORTED, 0) for each in (changed, cited)]
        renumbered = [
            LabelChange(block_id=self._id_of(self.after(block)), old=old, new=new)
            for old, new, block in changed[:MAX_REPORTED]
        ]
        references = [
            StaleReference(
                block_id=self._id_of(each.block),
                label=self.labels.get(each.block),
                text=each.text,
                old=old,
                new=new,
                field=each.is_field,
            )
            for each, (old, new, _) in cited[:MAX_REPORTED]
        ]
        unlisted = f"{more[0]:,} more labels change, and {more[1]:,} more references." if any(more) else None
        return {"renumbered": renumbered, "references": references, "unlisted": unlisted}

    def _id_of(self, block: Node) -> str:
        block = self.original(block)
        return self.document.id_of(block) if self.document.has_node(block) else str(block.attrs["id"])


def _affected_attrs(change: DocumentChange) -> Iterator[Attrs]:
    """The old and new attributes of the blocks that could gain or lose a label."""
    roots = [*change.node_states, *change.tombstones]
    for parent, at, added in change.child_changes:
        roots += added or [parent.children[at]]
    # A change of text matters only if the paragraph mark is tracked or ends a section.
    roots += (block for block in change.block_changes if block.suggestions or "wordSection" in block.attrs)
    yield from (block.attrs for root in roots for block in root.blocks())
    yield from (attrs for attrs, _ in change.node_states.values())
