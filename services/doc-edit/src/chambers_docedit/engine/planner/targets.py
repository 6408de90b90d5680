"""Resolves a command's target. If there is any doubt about it, the command fails and changes nothing."""

from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from itertools import islice, takewhile

from chambers_docedit.engine.model.document import EditableDocument
from chambers_docedit.engine.model.sections import section_of
from chambers_docedit.engine.model.text import FoldedText, fold
from chambers_docedit.engine.planner.matching import Match, Pattern, SearchScope
from chambers_docedit.engine.planner.request import EditRequest
from chambers_docedit.engine.planner.results import CommandError, Excerpt, Status, invalid
from chambers_docedit.engine.planner.schema import TargetedCommand
from chambers_word.document.index import is_positional
from chambers_word.document.text import hash_of, text_of
from chambers_word.tree import Node, original_text

MAX_EXCERPTS = 20
_PART_OF_NUMBER = "The text is there only as part of a longer number. If you meant it, give the whole number."


class TargetResolver:
    """Resolves the targets of one batch, within its section if it has one."""

    def __init__(self, document: EditableDocument, request: EditRequest) -> None:
        self._document = document
        self._section_id = request.section_node_id
        self._versioned = request.content_version_id is not None

    def by_id(self, field: str, node_id: str, *, guarded: bool = False) -> Node:
        """The block or table with this id, in or out of the section. `guarded` allows a positional id."""
        if is_positional(node_id) and not (guarded or self._versioned):
            guard = " or expected_block_hash" if field == "block_id" else ""
            raise invalid(field, f"blocks move, so an id like this one needs content_version_id{guard}")
        node = self._document.find(node_id)
        if node is None or (node.content is None and node.type != "table"):
            message = f"No block has this {field}. Read the map again."
            if labelled := self._document.blocks_with_label(node_id)[:MAX_EXCERPTS]:
                ids = map(self._document.id_of, labelled)
                message = f"That is a label, and {field} takes an id: send {' or '.join(ids)}."
            raise CommandError(Status.BLOCK_NOT_FOUND, message, field=field)
        return node

    def node(self, command: TargetedCommand) -> Node:
        """The block or table that the command targets."""
        return self._named_node(command) if command.find is None else self.match(command).block

    def block(self, command: TargetedCommand) -> Node:
        node = self.node(command)
        if node.content is None:
            raise invalid("block_id", "that is a table; give a block in it, or add `find`")
        return node

    def match(self, command: TargetedCommand) -> Match:
        """The one range of text that the command targets. Without `find`, it is the whole block."""
        if command.find is None:
            block = self.block(command)
            text = FoldedText(block.spans)
            return Match(block, text, 0, len(text.raw))
        found = self.matches(command)
        if command.expected_block_hash and not command.block_id and not command.occurrence:
            found = [match for match in found if _has_hash(match.block, command)] or found
        if (command.occurrence or 0) > len(found):
            message = f"There is no occurrence {command.occurrence}: the text is found {len(found)} time(s)."
            raise CommandError(Status.NOT_FOUND, message, nearest=self._excerpts(found))
        if len(found) > 1 and not command.occurrence:
            message = f"The text is found {len(found)} times. Send the block_id and occurrence of one."
            raise CommandError(Status.AMBIGUOUS, message, matches=self._excerpts(found))
        match = found[(command.occurrence or 1) - 1]
        _check_hash(match.block, command)
        if not command.occurrence:
            self._check_whole_number(match, command)
        return match

    def matches(self, command: TargetedCommand) -> list[Match]:
        """Every match, in reading order. Fails if there is none."""
        pattern = Pattern(command.find or "", command.context_before, command.context_after)
        found = list(self.scope(command).search(pattern))
        if not found:
            raise self._not_found_error(command, pattern)
        return found

    def scope(self, command: TargetedCommand) -> SearchScope:
        """The blocks that the command's `find` searches."""
        named = command.block_id and self._named_node(command)
        return SearchScope(self._document, [named]) if named else self._default_scope

    def block_range(self, first: Node, through_id: str | None) -> list[Node]:
        """The blocks from the start of `first` to the end of the node with this id."""
        last = self.by_id("through_block_id", through_id) if through_id else first
        self.check_in_section(last)
        document, final = self._document, list(last.blocks())[-1:]
        if document.story_of(last) is not document.story_of(first):
            raise invalid("through_block_id", "it is in another part of the document than the first block")
        if not final or document.position(final[0]) < document.position(first):
            raise invalid("through_block_id", "it comes before the first block")
        return [*takewhile(lambda block: block is not final[0], document.blocks_from(first)), *final]

    def check_in_section(self, node: Node) -> None:
        section = self._section
        if section is not None and section.keys().isdisjoint((node, *self._document.ancestors(node))):
            message = "The target is outside the section. Widen or drop section_node_id."
            raise CommandError(Status.OUT_OF_SECTION, message, block=node)

    @cached_property
    def _section(self) -> dict[Node, None] | None:
        if self._section_id is None:
            return None
        head = self.by_id("section_node_id", self._section_id, guarded=True)
        return dict.fromkeys(section_of(self._document, head))

    @cached_property
    def _default_scope(self) -> SearchScope:
        return SearchScope(self._document, self._section)

    def _named_node(self, command: TargetedCommand) -> Node:
        node = self.by_id("block_id", command.block_id or "", guarded=command.expected_block_hash is not None)
        self.check_in_section(node)
        if node.content is None and command.expected_block_hash:
            raise invalid("expected_block_hash", "a table has no hash; guard it with content_version_id")
        _check_hash(node, command)
        return node

    def _check_whole_number(self, match: Match, command: TargetedCommand) -> None:
        """Fails if the match cuts a number, unless context on that side shows that the author saw it all."""
        first, last = match.number_around(match.start), match.number_around(match.end)
        sides = ((first, command.context_before), (last, command.context_after))
        if (first or last) and not any(cut and fold(context or "").strip() for cut, context in sides):
            start, end = first[0] if first else match.start, last[1] if last else match.end
            whole = match._replace(start=start, end=end).excerpt(self._document)
            raise CommandError(Status.NOT_FOUND, _PART_OF_NUMBER, block=match.block, nearest=[whole])

    def _not_found_error(self, command: TargetedCommand, pattern: Pattern) -> CommandError:
        document, scope = self._document, self.scope(command)
        named = self._named_node(command) if command.block_id else None
        if near := list(islice(scope.search(Pattern(pattern.needle)), MAX_EXCERPTS)):
            message = "The text is there, but not with that context or those spaces around it."
        elif near := list(islice(SearchScope(document).search(pattern), MAX_EXCERPTS)):
            if named is None:
                self.check_in_section(near[0].block)
            message = "The text is not in that block, but it is in another."
        else:
            near = scope.nearest(pattern.needle, named)
            message = "The text was not found. Copy it exactly, from within one block and without the label."
            if any(pattern.needle in original_text(match.block.spans) for match in near):
                message = "A pending suggestion already deletes or changes that text."
        excerpts = [match.excerpt(document) for match in near]
        return CommandError(Status.NOT_FOUND, message, block=named, nearest=excerpts)

    def _excerpts(self, matches: Iterable[Match]) -> list[Excerpt]:
        counts: Counter[Node] = Counter()
        excerpts = []
        for match in islice(matches, MAX_EXCERPTS):
            counts[match.block] += 1
            cuts_number = match.number_around(match.start) or match.number_around(match.end)
            reason = "inside a longer number" if cuts_number else None
            excerpts.append(match.excerpt(self._document, counts[match.block], reason))
        return excerpts


def _has_hash(block: Node, command: TargetedCommand) -> bool:
    return not command.expected_block_hash or hash_of(block).startswith(command.expected_block_hash.lower())


def _check_hash(block: Node, command: TargetedCommand) -> None:
    if not _has_hash(block, command):
        message = "The block has changed since it was read. Decide again from its current text."
        raise CommandError(Status.BLOCK_HASH_MISMATCH, message, block=block, current_text=text_of(block))
