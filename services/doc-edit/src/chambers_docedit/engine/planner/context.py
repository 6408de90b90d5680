"""The state that a command's handler works with, and the checks that all handlers share."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Set
from dataclasses import dataclass, field
from functools import cache, cached_property
from operator import attrgetter
from typing import Any

from chambers_docedit.engine.model.atoms import find_containers
from chambers_docedit.engine.model.document import EditableDocument
from chambers_docedit.engine.model.emphasis import TermFormats
from chambers_docedit.engine.model.moves import is_deleted
from chambers_docedit.engine.model.references import bookmarked_clauses
from chambers_docedit.engine.model.steps import InsertText, SetEntry, SplitBlock, Step, UpdateNode
from chambers_docedit.engine.model.tick_boxes import TickBoxes
from chambers_docedit.engine.planner.request import Author
from chambers_docedit.engine.planner.results import CommandError, Status, unsupported
from chambers_docedit.engine.planner.targets import TargetResolver
from chambers_docedit.engine.review.dependencies import DependencyGraph
from chambers_word.document.proposals import disturbed_ids
from chambers_word.document.text import SpanIndex, length_of, with_offsets
from chambers_word.formatting.paragraphs import FORMAT_ATTRS
from chambers_word.ids import BlockIds, suggestion_number
from chambers_word.markup.containers import lock_reason
from chambers_word.tree import (
    MOVE_SUFFIX,
    PARAGRAPH_MARK,
    Attrs,
    Node,
    Span,
    Suggestion,
    SuggestionKind,
    find_suggestion,
)


class Locks:
    """Finds locked content. Valid only until the document changes."""

    def __init__(self, document: EditableDocument) -> None:
        self._document = document
        self._locked_ranges = cache(_locked_ranges)

    def reason(self, node: Node, ranges: Iterable[tuple[int, int]] = ()) -> str | None:
        """Why the node, or any of these ranges of its text, cannot be changed."""
        if node.type == "codeBlock":
            return "the editor that made this code block allows no tracked changes in it"
        for each in self._document.ancestors(node):
            if each.type == "contentControl" and (reason := lock_reason(each.attrs.get("word", ""))):
                return reason
            # A text box is locked if its anchor is.
            if each.type == "textBox" and (anchor := self._anchors.get(each.attrs.get("id"))):
                block, at = anchor
                if reason := self.reason(block, [(at, at + 1)]):
                    return reason
        for start, end in ranges:
            for first, last, reason in self._locked_ranges(node):
                if start < last and first < end:
                    return reason
        return None

    @cached_property
    def _anchors(self) -> dict[object, tuple[Node, int]]:
        """The block and position where each text box and note is anchored, by its id."""
        return {
            each: (block, at)
            for block in self._document.blocks()
            for at, span in with_offsets(block.spans)
            if span.atom
            for each in span.atom.attached
        }


def _locked_ranges(block: Node) -> list[tuple[int, int, str]]:
    wrappers = (each for each in find_containers(block.spans) if not each.field)
    return [(each.start, each.end, reason) for each in wrappers if (reason := lock_reason(each.xml))]


@dataclass
class BatchContext:
    """The state that the commands of one batch share."""

    document: EditableDocument
    targets: TargetResolver
    author: Author
    date: str
    revision_id: str
    direct_structure: bool
    block_ids: BlockIds
    sources: Mapping[str, EditableDocument] = field(default_factory=dict)
    """The documents that commands copy from, by their paths."""
    new_labels: Mapping[Node, str | None] = field(default_factory=dict)
    """The labels that an earlier plan of this batch was found to change."""
    expected_deletions: Set[Node] = frozenset()
    """What an earlier plan of this batch was found to delete."""
    deletion_lookups: set[Node] = field(default_factory=set)
    """The nodes given to `will_delete`. If it was wrong about one, the batch is planned again."""
    planned: list["CommandContext"] = field(default_factory=list)
    """The commands that have been planned so far and have steps."""
    claimants: dict[Node, list["CommandContext"]] = field(default_factory=lambda: defaultdict(list))
    """For each node, the planned commands that claim part of it."""
    attachment_ids: set[str] = field(default_factory=set)
    """The ids given to new notes and text boxes."""

    def __post_init__(self) -> None:
        self.locks = Locks(self.document)
        self.terms = TermFormats(self.document)
        self.tick_boxes = TickBoxes(self.document)
        self.dependencies = DependencyGraph(self.document)
        # Cached because a command needs them for each match, and one block may have thousands.
        self.span_index: Callable[[Node], SpanIndex] = cache(lambda block: SpanIndex(block.spans))
        self.disturbed_ids: Callable[[Node], set[str]] = cache(lambda block: disturbed_ids(block.spans))
        self.nodes_of: Callable[[str], list[Node]] = cache(self.document.suggestion_nodes)
        self.has_suggestions: Callable[[Node], bool] = cache(attrgetter("has_suggestions"))

    @cached_property
    def bookmarked_clauses(self) -> dict[str, Node]:
        return bookmarked_clauses(self.document)

    def deletions(self) -> set[Node]:
        """The blocks, rows and cells that the commands planned so far delete, other than by moving them."""
        steps = (step for ctx in self.planned for step in ctx.steps if isinstance(step, UpdateNode))
        added = ((step.node, each) for step in steps for each in step.add if not each.moved)
        return {node for node, each in added if each.kind == "delete" and each.text != PARAGRAPH_MARK}

    def will_delete(self, node: Node) -> bool:
        """Whether a pending suggestion, or any command of the batch, deletes it."""
        self.deletion_lookups.add(node)
        return node in self.expected_deletions or is_deleted(node)

    def add(self, ctx: "CommandContext") -> None:
        self.planned.append(ctx)
        for node in ctx.text_claims.keys() | ctx.attr_claims.keys():
            self.claimants[node].append(ctx)

    def close(self) -> None:
        """Breaks the reference cycle with its commands, which would keep the document in memory."""
        self.planned.clear()
        self.claimants.clear()


class CommandContext:
    """Collects one command's steps and the parts of its result.

    A handler claims what it changes with the `claim_` methods, so that two commands of a batch never change
    the same thing. These and the `check_` methods raise `CommandError`.
    """

    def __init__(self, batch: BatchContext, index: int, suggestion_id: str, explanation: str) -> None:
        self.batch = batch
        self.document = batch.document
        self.targets = batch.targets
        self.index = index
        self.suggestion_id: str | None = suggestion_id
        self.explanation = explanation
        self.revision_id = batch.revision_id
        self.source: str = batch.author.source
        self.steps: list[Step] = []
        self.block: Node | None = None
        """The block that the result names."""
        self.notes: list[str] = []
        """Sentences for the result's message."""
        self.details: dict[str, Any] = {}
        """Optional fields of the result."""
        self.withdrawn: set[str] = set()
        self.entry_id: str | None = None
        """The id under which the author will own the new comment or recommendation."""
        self.moved_to: dict[Node, Node] = {}
        """Maps each block whose text moves to the block that receives it."""
        self.copied: set[Node] = set()
        """The new blocks whose text is copied from this document."""
        self.cited: dict[Node, str | None] = {}
        """The label that the command took each clause to have after the batch."""
        self.text_claims: dict[Node, list[tuple[int, int]]] = defaultdict(list)
        self.attr_claims: dict[Node, dict[str, Any]] = defaultdict(dict)
        self.shared_claim: str | None = None
        """`split` or `join`. Commands with the same value may claim the same attributes."""
        self.default_attrs: Set[str] = frozenset()
        """The attributes that it sets only by default, so a later command of the batch may set them too."""
        self.changes_text = False
        """Whether the command only adds and deletes words, which it may do in the author's own changes."""
        self.adds_to_own = False
        """Whether it may change the author's pending work even after someone else has changed that."""
        self.formats_text: Callable[[CommandContext, InsertText], InsertText] | None = None
        """If the command only changes marks: gives them to text that another command adds in its range."""
        self.insertion_target: Node | None = None
        """The block that the command named as the place for its new blocks."""
        self._counters: dict[str, list[str]] = {}

    def suggest(self, kind: SuggestionKind, text: str = "") -> Suggestion:
        """Makes one part of this command's suggestion."""
        own_id, author, date = self.suggestion_id or "", self.batch.author.name, self.batch.date
        return Suggestion(own_id, kind, author, date, self.source, self.revision_id, text, self.explanation)

    def is_own(self, suggestion: Suggestion) -> bool:
        """Whether the author owns this suggestion, and it is not the one that this command is making."""
        return suggestion.id != self.suggestion_id and self.batch.author.owns(suggestion)

    def owns_entry(self, entry_id: str, entry: Attrs) -> bool:
        """Whether the author owns this comment or recommendation."""
        stand_in = Suggestion(entry_id, "insert", entry["author"], "", entry.get("source", ""))
        return self.batch.author.owns(stand_in)

    def get_suggestion(self, suggestion_id: str) -> tuple[Node, Suggestion]:
        """The first node that a pending suggestion touches, and its first part there."""
        nodes = self.document.suggestion_nodes(suggestion_id)
        if not nodes:
            raise CommandError(
                Status.SUGGESTION_NOT_FOUND, "No pending suggestion has this id. It may have been decided."
            )
        items: list[Span | Node] = [*nodes[0].spans, nodes[0]]
        return nodes[0], next(each for item in items for each in item.suggestions if each.id == suggestion_id)

    def dependents_of(self, suggestion_id: str) -> list[str]:
        """The suggestions that would be lost if this one were rejected."""
        graph = self.batch.dependencies
        return sorted(graph.decided_with(suggestion_id, accept=False) - graph.group_of(suggestion_id))

    def withdrawal_advice(self, suggestion_id: str) -> str:
        """Names what must be withdrawn with this suggestion, in an order that works."""
        later = sorted(self.dependents_of(suggestion_id), key=suggestion_number, reverse=True)
        return f"Withdraw {', then '.join([*later, suggestion_id])}."

    def counters_to(self, suggestion_id: str) -> list[str]:
        """The dependents that belong to other people. They stop the author refining or withdrawing it."""
        if suggestion_id not in self._counters:
            self._counters[suggestion_id] = [
                each
                for each in self.dependents_of(suggestion_id)
                if not self.batch.author.owns(self.get_suggestion(each)[1])
            ]
        return self._counters[suggestion_id]

    def own_suggestion_in(
        self, block: Node, start: int, end: int, *, quoted: bool = False
    ) -> Suggestion | None:
        """The author's pending suggestion on any of this range or, if it is empty, on both sides of it.

        A countered suggestion counts only where its words are not deleted, and never in text that is only
        `quoted` to locate the change. Otherwise the author could not answer the counter.
        """
        if not self.batch.has_suggestions(block):
            return None
        span_index = self.batch.span_index(block)
        if start < end:
            spans = [span for _, span in span_index.within(start, end) if not span.is_anchor]
            found = [(each, span) for span in spans for each in span.suggestions]
        else:
            sides = [span for _, span in span_index.within(start - 1, end + 1)]
            found = _shared_suggestions(sides[0], sides[-1]) if length_of(sides) == 2 else []
        for each, span in found:
            if not self.is_own(each) or self._may_build_on(block, each):
                continue
            if not ((quoted or find_suggestion(span, "delete")) and self.counters_to(each.id)):
                return each
        return None

    def _may_build_on(self, block: Node, own: Suggestion) -> bool:
        """Whether this command may make a suggestion on top of the author's own, as another author could."""
        if own.kind == "format":
            return True
        if own.moved or not (self.changes_text or self.adds_to_own):
            return False
        if self.adds_to_own or not (self.counters_to(own.id) or self._is_disturbed(own.id)):
            return True
        is_new = any(each.id == own.id for each in self.insertions_of(block))
        return is_new and len(self.document.suggestion_nodes(own.id)) > 1

    def _is_disturbed(self, suggestion_id: str) -> bool:
        return any(
            suggestion_id in self.batch.disturbed_ids(each) for each in self.batch.nodes_of(suggestion_id)
        )

    def insertions_of(self, block: Node) -> list[Suggestion]:
        """The suggestions that add this whole block, or its row or cell."""
        found = (find_suggestion(each, "insert") for each in (block, *self.document.ancestors(block)))
        return [each for each in found if each and each.text != PARAGRAPH_MARK]

    def check_range_not_own(self, block: Node, start: int, end: int, *, quoted: bool = False) -> None:
        self.check_not_own(block, self.own_suggestion_in(block, start, end, quoted=quoted))

    def check_may_build_on(self, block: Node, suggestions: Iterable[Suggestion]) -> None:
        for each in filter(self.is_own, suggestions):
            if not self._may_build_on(block, each):
                self.check_not_own(block, each)

    def check_not_own(self, block: Node, suggestion: Suggestion | None) -> None:
        """Fails if it is the author's, who must withdraw it first. Only a move may cover it."""
        if not suggestion or not self.is_own(suggestion) or self.source.endswith(MOVE_SUFFIX):
            return
        if counters := self.counters_to(suggestion.id):
            advice = (
                f"Suggestion {counters[0]} was made on top of it. Change only words that are not yours, "
                f"or have a lawyer accept or reject {counters[0]} first."
            )
        elif self._is_disturbed(suggestion.id):
            advice = "Someone has typed in it, so have a lawyer accept or reject it first."
        else:
            advice = f"{self.withdrawal_advice(suggestion.id)} Then send this in a later batch."
        message = f"This touches your pending suggestion {suggestion.id}. {advice}"
        raise CommandError(Status.OVERLAP_CONFLICT, message, block=block, suggestion_id=suggestion.id)

    def check_none_pending(self, block: Node, suggestions: Iterable[Suggestion]) -> None:
        """Fails if there are any of these suggestions, and names the first."""
        # A format change that changes nothing has no card, so nobody could decide it.
        listed = self.document.suggestion_ids
        pending = (each for each in suggestions if each.kind != "format" or each.id in listed)
        if first := next(pending, None):
            self.check_not_own(block, first)
            raise unsupported(f"suggestion {first.id} by {first.author} must be decided first")

    def check_no_split_or_join(self, *blocks: Node | None) -> None:
        """Fails if one is pending at the end of any of these. Deciding it would join the wrong blocks."""
        for block in filter(None, blocks):
            marks = (each for each in block.suggestions if each.text == PARAGRAPH_MARK)
            self.check_none_pending(block, marks)

    def check_not_deleted(self, node: Node) -> None:
        """Fails if a suggestion deletes the node's row, or the paragraph with all of its text."""
        for each in (node, *self.document.ancestors(node)):
            deletion = find_suggestion(each, "delete") if each.type != "contentControl" else None
            if deletion and all(span.is_anchor or find_suggestion(span, "delete") for span in each.spans):
                self.check_not_own(node, deletion)
                raise unsupported(
                    f"suggestion {deletion.id} deletes it; insert a new block beside it instead"
                )

    def check_unlocked(self, node: Node, ranges: Iterable[tuple[int, int]] = ()) -> None:
        if reason := self.batch.locks.reason(node, ranges):
            raise unsupported(reason)

    def claim_text(self, block: Node, start: int, end: int) -> None:
        for earlier in self.batch.claimants.get(block, ()):
            claims = () if self._combines_with(earlier) else earlier.text_claims.get(block, ())
            if any(start < last and first < end for first, last in claims):
                raise _overlap_error(block, earlier)
        self.text_claims[block].append((start, end))

    def _combines_with(self, other: "CommandContext") -> bool:
        """Whether both commands may change the same text: two withdrawals, or a format and new words."""
        formats = (self.formats_text and other.changes_text) or (self.changes_text and other.formats_text)
        return bool(formats or (self.withdrawn and other.withdrawn))

    def claim_attrs(self, node: Node, changes: Attrs) -> None:
        for earlier in self.batch.claimants.get(node, ()):
            shared = self.shared_claim and self.shared_claim == earlier.shared_claim
            claimed = earlier.attr_claims.get(node, {}).keys() - earlier.default_attrs
            if not (shared or self._combines_with(earlier) or claimed.isdisjoint(changes)):
                raise _overlap_error(node, earlier)
        self.attr_claims[node].update(changes)

    def claim_subtree(self, root: Node) -> None:
        for node in root.walk():
            self.claim_text(node, -1, length_of(node.spans) + 1)
            self.claim_attrs(node, dict.fromkeys(FORMAT_ATTRS))

    def claim_gap(self, block: Node, *, closing: bool) -> None:
        """Claims the gap after a block. Several commands may insert there, unless one closes it."""
        gap = length_of(block.spans) + 2
        self.claim_text(block, gap - closing, gap + closing)

    def claim_step(self, kind: type[SplitBlock | SetEntry], *key: object) -> None:
        """Fails if an earlier command has a step of this kind whose first fields are `key`."""
        for earlier in self.batch.planned:
            if any(isinstance(step, kind) and step[: len(key)] == key for step in earlier.steps):
                raise _overlap_error(self.block, earlier)


def _shared_suggestions(left: Span, right: Span) -> list[tuple[Suggestion, Span]]:
    shared = {each.id for each in left.suggestions} & {each.id for each in right.suggestions}
    spans = (span for span in (left, right) if not span.is_anchor)
    return [(each, span) for span in spans for each in span.suggestions if each.id in shared]


def _overlap_error(node: Node | None, earlier: CommandContext) -> CommandError:
    message = (
        f"This overlaps command {earlier.index} of this batch. "
        "If it is still needed, read the result and send it in a later batch."
    )
    return CommandError(Status.OVERLAP_CONFLICT, message, block=node, command_index=earlier.index)
