"""One command's plan as it is made, and the guards that every command shares."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cache, cached_property
from operator import attrgetter
from typing import Any

from chambers_docedit.engine.model.atoms import find_containers
from chambers_docedit.engine.model.document import EditableDocument
from chambers_docedit.engine.model.steps import SetEntry, SplitBlock, Step
from chambers_docedit.engine.planner.request import Author
from chambers_docedit.engine.planner.results import CommandError, Status, unsupported
from chambers_docedit.engine.planner.targets import TargetResolver
from chambers_docedit.engine.review.dependencies import DependencyGraph
from chambers_word.document.proposals import disturbed_ids
from chambers_word.document.spans import SpanIndex, length_of, with_offsets
from chambers_word.formatting.paragraphs import FORMAT_ATTRS
from chambers_word.ids import BlockIds
from chambers_word.markup.containers import lock_reason
from chambers_word.tree import PARAGRAPH_MARK, Attrs, Node, Span, Suggestion, SuggestionKind, find_suggestion


@dataclass
class BatchContext:
    """What the commands of a batch share."""

    document: EditableDocument
    targets: TargetResolver
    author: Author
    date: str
    revision_id: str
    direct_structure: bool
    block_ids: BlockIds
    earlier: dict[Node, list["CommandContext"]] = field(default_factory=lambda: defaultdict(list))
    """By node, the commands so far that have claimed some of it."""
    planned: list["CommandContext"] = field(default_factory=list)
    attachment_ids: set[str] = field(default_factory=set)
    """Those given to new notes and text boxes."""

    def __post_init__(self) -> None:
        self.locks = Locks(self.document)
        self.layers = DependencyGraph(self.document)
        # A command asks these for each of its matches, and one block may have thousands.
        self.ruler: Callable[[Node], SpanIndex] = cache(lambda block: SpanIndex(block.spans))
        self.has_suggestions: Callable[[Node], bool] = cache(attrgetter("has_suggestions"))

    def add(self, draft: "CommandContext") -> None:
        self.planned.append(draft)
        for node in draft.text_claims.keys() | draft.attr_claims.keys():
            self.earlier[node].append(draft)

    def close(self) -> None:
        """The drafts refer back to the batch, and that ring would keep the document in memory."""
        self.planned.clear()
        self.earlier.clear()


class CommandContext:
    def __init__(self, batch: BatchContext, index: int, suggestion_id: str, explanation: str) -> None:
        self.batch = batch
        self.document = batch.document
        self.targets = batch.targets
        self.index = index
        self.suggestion_id: str | None = suggestion_id
        self.steps: list[Step] = []
        self.block: Node | None = None
        """The block that the result names."""
        self.notes: list[str] = []
        self.carried: dict[str, Any] = {}
        self.withdrawn: set[str] = set()
        self.text_claims: dict[Node, list[tuple[int, int]]] = defaultdict(list)
        self.attr_claims: dict[Node, dict[str, Any]] = defaultdict(dict)
        self.explanation = explanation
        self.revision_id = batch.revision_id
        self.source: str = batch.author.source
        self.entry_id: str | None = None
        """The id under which its author owns the comment or recommendation that it makes."""
        self.heirs: dict[Node, Node] = {}
        """For a block whose text moves, the block that it moves to."""
        self.shared_claim: str | None = None
        """`split` or `join`, where several such commands may all claim one block's attributes."""
        self._counters: dict[str, list[str]] = {}

    def suggest(self, kind: SuggestionKind, text: str = "") -> Suggestion:
        batch, author = self.batch, self.batch.author
        return Suggestion(
            self.suggestion_id or "",
            kind,
            author.name,
            batch.date,
            self.source,
            self.revision_id,
            text,
            self.explanation,
        )

    def is_own(self, suggestion: Suggestion) -> bool:
        return suggestion.id != self.suggestion_id and self.batch.author.owns(suggestion)

    def suggestion_named(self, suggestion_id: str) -> tuple[Node, Suggestion]:
        """The first node that it touches, and a part of it."""
        nodes = self.document.suggestion_nodes(suggestion_id)
        if not nodes:
            raise CommandError(
                Status.SUGGESTION_NOT_FOUND, "No pending suggestion has this id. It may have been decided."
            )
        items: list[Span | Node] = [*nodes[0].spans, nodes[0]]
        return nodes[0], next(each for item in items for each in item.suggestions if each.id == suggestion_id)

    def owns_entry(self, owned_id: str, entry: Attrs) -> bool:
        """Of a comment or a recommendation."""
        return self.batch.author.owns(
            Suggestion(owned_id, "insert", entry["author"], "", entry.get("source", ""))
        )

    def resting_on(self, suggestion_id: str) -> list[str]:
        """The suggestions that would be lost with it."""
        layers = self.batch.layers
        return sorted(layers.decided_with(suggestion_id, accept=False) - layers.group_of(suggestion_id))

    def counters_to(self, suggestion_id: str) -> list[str]:
        """Other people's suggestions on top of it, which keep its author from refining or withdrawing it."""
        if suggestion_id not in self._counters:
            self._counters[suggestion_id] = [
                each
                for each in self.resting_on(suggestion_id)
                if not self.batch.author.owns(self.suggestion_named(each)[1])
            ]
        return self._counters[suggestion_id]

    def own_within(self, block: Node, start: int, end: int, *, quoted: bool = False) -> Suggestion | None:
        """One's own pending suggestion on any of this text, or on both sides of this point.

        One that has been countered counts only where its words still stand, and not at all in text that is
        `quoted` to find the place. Otherwise the counter could not be answered.
        """
        if not self.batch.has_suggestions(block):
            return None
        ruler = self.batch.ruler(block)
        if start < end:
            spans = [span for _, span in ruler.within(start, end) if not span.is_anchor]
            found = [(each, span) for span in spans for each in span.suggestions]
        else:
            sides = [span for _, span in ruler.within(start - 1, end + 1)]
            found = _on_both(sides[0], sides[-1]) if length_of(sides) == 2 else []
        for each, span in found:
            if self.is_own(each) and not (
                (quoted or find_suggestion(span, "delete")) and self.counters_to(each.id)
            ):
                return each
        return None

    def refuse_own(self, block: Node, suggestion: Suggestion | None) -> None:
        if not suggestion:
            return
        if counters := self.counters_to(suggestion.id):
            advice = (
                f"Suggestion {counters[0]} was made on top of it. Change only words that are not yours, "
                f"or have a lawyer accept or reject {counters[0]} first."
            )
        elif any(
            suggestion.id in disturbed_ids(each.spans)
            for each in self.document.suggestion_nodes(suggestion.id)
        ):
            advice = "Someone has typed in it, so have a lawyer accept or reject it first."
        else:
            advice = "Refine it, or withdraw it first."
        raise CommandError(
            Status.OVERLAP_CONFLICT,
            f"This touches your pending suggestion {suggestion.id}. {advice}",
            block=block,
            suggestion_id=suggestion.id,
        )

    def claim_text(self, block: Node, start: int, end: int) -> None:
        for earlier in self.batch.earlier.get(block, ()):
            if any(start < last and first < end for first, last in earlier.text_claims.get(block, ())):
                raise _clash(block, earlier)
        self.text_claims[block].append((start, end))

    def claim_attrs(self, node: Node, changes: Attrs) -> None:
        for earlier in self.batch.earlier.get(node, ()):
            shared = self.shared_claim and self.shared_claim == earlier.shared_claim
            if not shared and not earlier.attr_claims.get(node, {}).keys().isdisjoint(changes):
                raise _clash(node, earlier)
        self.attr_claims[node].update(changes)

    def claim_whole(self, root: Node) -> None:
        for node in root.walk():
            self.claim_text(node, -1, length_of(node.spans) + 1)
            self.claim_attrs(node, dict.fromkeys(FORMAT_ATTRS))

    def claim_gap(self, block: Node, *, closing: bool) -> None:
        """What lies between it and the next block. Several commands may add to it, unless one closes it."""
        gap = length_of(block.spans) + 2
        self.claim_text(block, gap - closing, gap + closing)

    def claim_once(self, kind: type[SplitBlock | SetEntry], *place: object) -> None:
        """No earlier command may have a step of this kind that starts with these fields."""
        for earlier in self.batch.planned:
            if any(isinstance(step, kind) and step[: len(place)] == place for step in earlier.steps):
                raise _clash(self.block, earlier)

    def refuse_breaks(self, *blocks: Node | None) -> None:
        """A decision on a split or a join at the end of one of these would join the wrong two blocks."""
        for block in filter(None, blocks):
            for each in block.suggestions:
                if each.text == PARAGRAPH_MARK:
                    self.refuse_pending(block, each)

    def refuse_pending(self, block: Node, suggestion: Suggestion | None) -> None:
        if suggestion:
            self.refuse_own(block, suggestion if self.is_own(suggestion) else None)
            raise unsupported(f"suggestion {suggestion.id} by {suggestion.author} must be decided first")

    def refuse_deleted(self, node: Node) -> None:
        """Nothing is added to a row, or to an emptied paragraph, that is on its way out."""
        for each in (node, *self.document.ancestors(node)):
            deletion = find_suggestion(each, "delete") if each.type != "contentControl" else None
            if deletion and all(span.is_anchor or find_suggestion(span, "delete") for span in each.spans):
                self.refuse_own(node, deletion if self.is_own(deletion) else None)
                raise unsupported(
                    f"suggestion {deletion.id} deletes it; insert a new block beside it instead"
                )

    def refuse_locked(self, node: Node, ranges: Iterable[tuple[int, int]] = ()) -> None:
        if reason := self.batch.locks.reason(node, ranges):
            raise unsupported(reason)


def _on_both(left: Span, right: Span) -> list[tuple[Suggestion, Span]]:
    shared = {each.id for each in left.suggestions} & {each.id for each in right.suggestions}
    return [
        (each, span)
        for span in (left, right)
        if not span.is_anchor
        for each in span.suggestions
        if each.id in shared
    ]


def _clash(node: Node | None, earlier: CommandContext) -> CommandError:
    return CommandError(
        Status.OVERLAP_CONFLICT,
        f"This overlaps command {earlier.index} of this batch. Make the two into one command.",
        block=node,
        command_index=earlier.index,
    )


class Locks:
    """For one state of a document."""

    def __init__(self, document: EditableDocument) -> None:
        self._document = document
        self._controls: dict[Node, list[tuple[int, int, str]]] = {}

    def reason(self, node: Node, ranges: Iterable[tuple[int, int]] = ()) -> str | None:
        """Why the node, or any of these stretches of its text, cannot be changed."""
        if node.type == "codeBlock":
            return "the editor that made this code block allows no tracked changes in it"
        for each in self._document.ancestors(node):
            if each.type == "contentControl" and (reason := lock_reason(each.attrs.get("word", ""))):
                return reason
            # A text box is locked with the place that it hangs from.
            if each.type == "textBox" and (hook := self._hooks.get(each.attrs.get("id"))):
                block, at = hook
                if reason := self.reason(block, [(at, at + 1)]):
                    return reason
        for start, end in ranges:
            for first, last, reason in self._locked_within(node):
                if start < last and first < end:
                    return reason
        return None

    def _locked_within(self, block: Node) -> list[tuple[int, int, str]]:
        if block not in self._controls:
            self._controls[block] = [
                (each.start, each.end, reason)
                for each in find_containers(block.spans)
                if not each.field and (reason := lock_reason(each.xml))
            ]
        return self._controls[block]

    @cached_property
    def _hooks(self) -> dict[object, tuple[Node, int]]:
        """By the id of a text box or a note, where it hangs from."""
        return {
            each: (block, at)
            for block in self._document.blocks()
            for at, span in with_offsets(block.spans)
            if span.atom
            for each in span.atom.attached
        }
