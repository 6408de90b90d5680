"""Resolves a command's target, or refuses: a command in any doubt about its place changes nothing."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import islice

from chambers_docedit.engine.model.document import EditableDocument
from chambers_docedit.engine.model.sections import section_of
from chambers_docedit.engine.model.text import FoldedText, fold
from chambers_docedit.engine.planner.matching import Match, Pattern, SearchScope, nearest_matches
from chambers_docedit.engine.planner.request import EditRequest
from chambers_docedit.engine.planner.results import CommandError, Excerpt, Status, invalid
from chambers_docedit.engine.planner.schema import TargetedCommand
from chambers_word.document.index import is_positional
from chambers_word.document.text import hash_of, text_of
from chambers_word.tree import Node, original_text

MOST_LISTED = 20


class TargetResolver:
    """For one batch."""

    def __init__(self, document: EditableDocument, request: EditRequest) -> None:
        self._document = document
        self._section_id = request.section_node_id
        self._versioned = request.content_version_id is not None

    def named(self, field: str, node_id: str, *, guarded: bool = False) -> Node:
        """The block or table with this id, wherever it is."""
        if is_positional(node_id) and not (guarded or self._versioned):
            guard = " or expected_block_hash" if field == "block_id" else ""
            raise invalid(field, f"blocks move, so an id like this one needs content_version_id{guard}")
        node = self._document.find(node_id)
        if node is None or (node.content is None and node.type != "table"):
            message = f"No block has this {field}. Read the map again."
            if ids := [
                self._document.id_of(each) for each in self._document.blocks_with_label(node_id)[:MOST_LISTED]
            ]:
                message = f"That is a label, and {field} takes an id: send {' or '.join(ids)}."
            raise CommandError(Status.BLOCK_NOT_FOUND, message, field=field)
        return node

    def node(self, command: TargetedCommand) -> Node:
        """The block or table that the command is about."""
        return self._given(command) if command.find is None else self.match(command).block

    def block(self, command: TargetedCommand) -> Node:
        node = self.node(command)
        if node.content is None:
            raise invalid("block_id", "that is a table; give a block in it, or add `find`")
        return node

    def match(self, command: TargetedCommand) -> Match:
        """The one stretch of text that the command is about."""
        if command.find is None:
            block = self.block(command)
            wording = FoldedText(block.spans)
            return Match(block, wording, 0, len(wording.raw))
        found = self.matches(command)
        if command.expected_block_hash and not command.block_id and not command.occurrence:
            found = [match for match in found if _has_hash(match.block, command)] or found
        if (command.occurrence or 0) > len(found):
            raise CommandError(
                Status.NOT_FOUND,
                f"There is no occurrence {command.occurrence}: the text is found {len(found)} time(s).",
                nearest=self._listed(found),
            )
        if len(found) > 1 and not command.occurrence:
            raise CommandError(
                Status.AMBIGUOUS,
                f"The text is found {len(found)} times. Send the block_id and occurrence of one.",
                matches=self._listed(found),
            )
        match = found[(command.occurrence or 1) - 1]
        _check_hash(match.block, command)
        if not command.occurrence:
            self._refuse_part_of_number(match, command)
        return match

    def matches(self, command: TargetedCommand) -> list[Match]:
        """Every match, in reading order, and at least one."""
        pattern = Pattern(command.find or "", command.context_before, command.context_after)
        found = list(self._search(pattern, self.scope(command)))
        if not found:
            raise self._nothing_found(command, pattern)
        return found

    def scope(self, command: TargetedCommand) -> SearchScope:
        """The blocks that the command's `find` searches."""
        return SearchScope.under([self._given(command)]) if command.block_id else self._open_scope

    def through(self, first: Node, through_id: str | None) -> list[Node]:
        """The blocks from the start of `first` to the end of the node named."""
        last = self.named("through_block_id", through_id) if through_id else first
        self.confine(last)
        document, final = self._document, list(last.blocks())[-1:]
        if document.story_of(last) is not document.story_of(first):
            raise invalid("through_block_id", "it is in another part of the document than the first block")
        if not final or document.position(final[0]) < document.position(first):
            raise invalid("through_block_id", "it comes before the first block")
        blocks = []
        for block in document.blocks_from(first):
            blocks.append(block)
            if block is final[0]:
                break
        return blocks

    def confine(self, node: Node) -> None:
        if self._section is not None and self._section.keys().isdisjoint(
            (node, *self._document.ancestors(node))
        ):
            raise CommandError(
                Status.OUT_OF_SECTION,
                "The target is outside the section. Widen or drop section_node_id.",
                block=node,
            )

    @cached_property
    def _section(self) -> dict[Node, None] | None:
        if self._section_id is None:
            return None
        head = self.named("section_node_id", self._section_id, guarded=True)
        return dict.fromkeys(section_of(self._document, head))

    @cached_property
    def _open_scope(self) -> SearchScope:
        return (
            SearchScope(self._document.folded) if self._section is None else SearchScope.under(self._section)
        )

    def _given(self, command: TargetedCommand) -> Node:
        node = self.named("block_id", command.block_id or "", guarded=command.expected_block_hash is not None)
        self.confine(node)
        if node.content is None and command.expected_block_hash:
            raise invalid("expected_block_hash", "a table has no hash; guard it with content_version_id")
        _check_hash(node, command)
        return node

    def _refuse_part_of_number(self, match: Match, command: TargetedCommand) -> None:
        """Unless the context on that side shows that the writer saw the rest of the number."""
        first, last = match.number_cut_at(match.start), match.number_cut_at(match.end)
        sides = ((first, command.context_before), (last, command.context_after))
        if (first or last) and not any(cut and fold(context or "").strip() for cut, context in sides):
            whole = match._replace(
                start=first[0] if first else match.start, end=last[1] if last else match.end
            )
            raise CommandError(
                Status.NOT_FOUND,
                "The text is there only as part of a longer number. Give the whole number, if it is the one.",
                block=match.block,
                nearest=[whole.sighting(self._document)],
            )

    def _search(self, pattern: Pattern, scope: SearchScope) -> Iterator[Match]:
        for block in sorted(scope.holding(pattern.core), key=self._document.position):
            yield from pattern.matches(block, scope.wording(block))

    def _nothing_found(self, command: TargetedCommand, pattern: Pattern) -> CommandError:
        document, scope = self._document, self.scope(command)
        named = self._given(command) if command.block_id else None
        if bare := list(islice(self._search(Pattern(pattern.core), scope), MOST_LISTED)):
            reason, near = "The text is there, but not with that context or those spaces around it.", bare
        elif elsewhere := list(islice(self._search(pattern, SearchScope(document.folded)), MOST_LISTED)):
            if named is None:
                self.confine(elsewhere[0].block)
            reason, near = "The text is not in that block, but it is in another.", elsewhere
        else:
            block = named if named in scope.folded else None
            near = nearest_matches(pattern.core, scope.folded, block)
            struck = any(pattern.core in original_text(match.block.spans) for match in near)
            reason = (
                "A pending suggestion already deletes or changes that text."
                if struck
                else "The text was not found. Copy it exactly, from within one block and without the label."
            )
        return CommandError(
            Status.NOT_FOUND, reason, block=named, nearest=[match.sighting(document) for match in near]
        )

    def _listed(self, matches: Iterable[Match]) -> list[Excerpt]:
        counts: Counter[Node] = Counter()
        listed: list[Excerpt] = []
        for match in islice(matches, MOST_LISTED):
            counts[match.block] += 1
            cuts = match.number_cut_at(match.start) or match.number_cut_at(match.end)
            reason = "inside a longer number" if cuts else None
            listed.append(match.sighting(self._document, counts[match.block], reason))
        return listed


def _has_hash(block: Node, command: TargetedCommand) -> bool:
    return not command.expected_block_hash or hash_of(block).startswith(command.expected_block_hash.lower())


def _check_hash(block: Node, command: TargetedCommand) -> None:
    if not _has_hash(block, command):
        raise CommandError(
            Status.BLOCK_HASH_MISMATCH,
            "The block has changed since it was read. Decide again from its current text.",
            block=block,
            current_text=text_of(block),
        )
