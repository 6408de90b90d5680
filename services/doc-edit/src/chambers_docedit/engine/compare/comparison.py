"""Compares two files. It takes bytes and returns plain values, so that a worker process can run it."""

from collections.abc import Iterator, Mapping, Set
from functools import cache
from typing import NamedTuple

from chambers_docedit.engine.compare.redline import RedlineBuilder
from chambers_docedit.engine.model.document import EditableDocument, open_file
from chambers_docedit.engine.model.steps import DocumentChange
from chambers_docedit.engine.model.text import FoldedText
from chambers_docedit.engine.planner.blocks.templates import empty_paragraph
from chambers_docedit.engine.planner.request import check_author_name, revision_date
from chambers_docedit.engine.review.decision import decision_steps
from chambers_docedit.engine.review.resolution import Resolution
from chambers_docedit.engine.views.locations import LocationDescriber
from chambers_word.document.proposals import Proposal, SuggestionRange, all_proposals, join_phrases
from chambers_word.document.text import text_of
from chambers_word.opc.package import Package
from chambers_word.opc.part_matching import PartMatches, match_parts
from chambers_word.opc.unused import without_unused
from chambers_word.tree import Node, find_suggestion

DEFAULT_AUTHOR = "Comparison"

_UNPRINTED = "a header or footer for pages that the first does not set apart"
_CONTEXT_LENGTH = 40
_DATE_TO_MINUTE = len("2027-01-04T09:00")


class Difference(NamedTuple):
    where: str
    original_text: str
    suggested_text: str
    description: str
    context_before: str = ""
    """A few words before the change, if it is in one place. `context_after` has those after it."""
    context_after: str = ""


class Comparison(NamedTuple):
    redline: bytes
    """The first file, with tracked changes that lead to the second."""
    changes: list[Difference]
    untracked: list[Difference]
    """The differences that remain after rejecting the tracked changes that only the second file has."""
    not_shown: list[str]
    """The kinds of difference that the redline cannot show."""


def compare_files(first: bytes, second: bytes, author: str = DEFAULT_AUTHOR) -> Comparison:
    """Each file counts as it would read with its tracked changes accepted."""
    check_author_name(author)
    first, second = without_unused(first), without_unused(second)
    parts = match_parts(Package.open(first), Package.open(second))
    old, new = _Version(parts.data), _Version(second)
    theirs = _new_suggestions(new.pending, old.pending)
    changes, not_shown = _build_redline(old, new, parts, author)
    untracked = changes
    if theirs:
        untracked, _ = _build_redline(_Version(parts.data), _Version(second, theirs), parts, author)
    redline = old.file.save(old.document.stories, old.document.comments)
    return Comparison(redline, changes, untracked, not_shown)


class _Version:
    def __init__(self, data: bytes, rejected: Set[str] = frozenset()) -> None:
        self.file, self.document = file, document = open_file(data)
        self.pending = all_proposals(document)
        resolution = Resolution(self.pending.keys(), self.pending.keys() - rejected)
        document.apply(DocumentChange(document, decision_steps(document, resolution)))
        self.stories = {part: document.stories[story] for story, part in file.part_names.items()}


def _new_suggestions(new: Mapping[str, Proposal], old: Mapping[str, Proposal]) -> set[str]:
    """Finds the suggestions that only `new` has.

    Editors drop a change's id and the seconds of its date, and may split it. An export may rename its author.
    """

    def stamp(proposal: Proposal) -> tuple[str, str]:
        return proposal.parts[0].date[:_DATE_TO_MINUTE], proposal.parts[0].author

    def changes_of(proposal: Proposal) -> set[tuple[str, ...]]:
        return {(stamp(proposal)[0], *change) for change in proposal.changes}

    earlier = {each for proposal in old.values() for each in changes_of(proposal)}
    known = {*map(stamp, old.values()), *(stamp(each) for each in new.values() if changes_of(each) & earlier)}
    return {key for key, each in new.items() if stamp(each) not in known}


def _build_redline(
    old: _Version, new: _Version, parts: PartMatches, author: str
) -> tuple[list[Difference], list[str]]:
    redline = RedlineBuilder(old.document, new.document, author, revision_date())
    others = {ours: new.stories[theirs] for theirs, ours in parts.pairs.items()}
    for part, story in old.stories.items():
        # Notes are compared where they are cited.
        if not story.attrs["id"].endswith("notes"):
            redline.compare_children(story, others.get(part, Node("doc", {}, [empty_paragraph()])))
    unprinted = any(text_of(block) for part in parts.unprinted for block in new.stories[part].blocks())
    marked = EditableDocument(old.document.stories, old.document.definitions, {})
    changes = list(_describe_changes(marked, redline.writer.notes))
    return changes, sorted(redline.writer.copier.not_shown) + [_UNPRINTED] * unprinted


def _describe_changes(marked: EditableDocument, notes_by_id: Mapping[str, list[str]]) -> Iterator[Difference]:
    locations, text_of_block = LocationDescriber(marked), cache(lambda block: FoldedText(block.spans))
    for suggestion_id, proposal in all_proposals(marked).items():
        nodes, notes = marked.suggestion_nodes(suggestion_id), notes_by_id[suggestion_id]
        if proposal.kind == "move":
            nodes = [each for each in nodes if find_suggestion(each, "insert")]
        # The notes describe a format change better, because they take the styles into account.
        phrases = notes if notes and proposal.kind == "format" else proposal.phrases + notes
        in_one_place = len(nodes) == len(proposal.ranges) == 1
        context = _context(text_of_block(nodes[0]), proposal.ranges[0]) if in_one_place else ("", "")
        where = locations.of(nodes[0], quoting=not any(proposal.texts))
        yield Difference(where, *proposal.texts, join_phrases(phrases), *context)


def _context(text: FoldedText, changed: SuggestionRange) -> tuple[str, str]:
    first, last = changed.start - _CONTEXT_LENGTH, changed.end + _CONTEXT_LENGTH
    before, after = text.visible(first, changed.start), text.visible(changed.end, last)
    return (
        "…" + before.split(" ", 1)[-1] if first > 0 else before,
        after.rsplit(" ", 1)[0] + "…" if last < len(text.raw) else after,
    )
