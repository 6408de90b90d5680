"""Compares two files. It takes bytes and returns plain values, so that a worker process can run it."""

from collections.abc import Iterator, Mapping
from functools import cache
from typing import NamedTuple

from chambers_docedit.engine.compare.appearance import Appearance
from chambers_docedit.engine.compare.redline import ChangeWriter, RedlineBuilder
from chambers_docedit.engine.compare.remainder import PlaceDescriber
from chambers_docedit.engine.compare.version import Version
from chambers_docedit.engine.model.document import EditableDocument
from chambers_docedit.engine.model.text import FoldedText
from chambers_docedit.engine.planner.blocks.templates import empty_paragraph
from chambers_docedit.engine.planner.request import check_author_name, revision_date
from chambers_word.document.proposals import Proposal, SuggestionRange, all_proposals, join_phrases
from chambers_word.markup.wml import parse_int
from chambers_word.opc.part_matching import add_empty_parts
from chambers_word.tree import BODY, Node, find_suggestion

DEFAULT_AUTHOR = "Comparison"

_HEADERS = ("header", "footer")
_CONTEXT_LENGTH = 40
_DATE_TO_MINUTE = len("2027-01-04T09:00")
_TIME_ZONE_MINUTES = 15
"""Every time zone is a multiple of this away from UTC."""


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
    """Each difference that the redline cannot show, with its place. Those of layout share the last line."""


def compare_files(first: bytes, second: bytes, author: str = DEFAULT_AUTHOR) -> Comparison:
    """Each file counts as it would read with its tracked changes accepted."""
    check_author_name(author)
    interned: dict[str, Appearance] = {}
    old, new = Version(first, interned), Version(second, interned)
    if (completed := _with_missing_parts(old, new)) is not None:
        old = Version(first := completed, interned)
    theirs = _new_suggestions(new.pending, old.pending)
    changes, not_shown = _build_redline(old, new, author)
    untracked = changes
    if theirs:
        without_theirs = Version(first, interned), Version(second, interned, theirs)
        untracked, _ = _build_redline(*without_theirs, author)
    redline = old.file.save(old.document.stories, old.document.comments)
    return Comparison(redline, changes, untracked, not_shown)


def _with_missing_parts(old: Version, new: Version) -> bytes | None:
    """Returns the first file with a part for each kind of header or note that only the second has, if any."""
    ours, theirs = (
        {
            kind: each.number
            for each in reversed(side.sections.values())
            for kind in _HEADERS
            if each.headers[kind]
        }
        for side in (old, new)
    )
    headers = {kind: number for kind, number in theirs.items() if kind not in ours}
    notes = [f"{kind}s" for kind in new.note_kinds if f"{kind}s" not in old.document.stories]
    return add_empty_parts(old.file.package, headers, notes) if headers or notes else None


def _new_suggestions(new: Mapping[str, Proposal], old: Mapping[str, Proposal]) -> set[str]:
    """Finds the suggestions that only `new` has.

    Editors drop a change's id and the seconds of its date, and may split it or keep only its local time.
    An export may rename its author.
    """

    def stamp(proposal: Proposal) -> tuple[str, str]:
        return proposal.parts[0].date[:_DATE_TO_MINUTE], proposal.parts[0].author

    def changes_of(proposal: Proposal) -> set[tuple[object, ...]]:
        minute = (parse_int(stamp(proposal)[0][-2:]) or 0) % _TIME_ZONE_MINUTES
        return {(minute, *change) for change in proposal.changes}

    earlier = {each for proposal in old.values() for each in changes_of(proposal)}
    known = {*map(stamp, old.values()), *(stamp(each) for each in new.values() if changes_of(each) & earlier)}
    return {key for key, each in new.items() if stamp(each) not in known}


def _build_redline(old: Version, new: Version, author: str) -> tuple[list[Difference], list[str]]:
    redline = RedlineBuilder(old, new, author, revision_date())
    # Notes and text boxes are compared where they are cited, and headers where they print.
    redline.compare_children(old.document.stories[BODY], new.document.stories[BODY])
    headers = redline.remainder.match_headers()
    for ours, theirs in headers.items():
        redline.compare_children(ours, theirs or Node("doc", {}, [empty_paragraph()]))
    marked = EditableDocument(old.document.stories, old.document.definitions, {})
    not_shown = redline.remainder.finish(marked, redline.writer.copier.copies)
    return list(_describe_changes(marked, redline.writer)), not_shown


def _describe_changes(marked: EditableDocument, writer: ChangeWriter) -> Iterator[Difference]:
    locations, text_of_block = PlaceDescriber(marked), cache(lambda block: FoldedText(block.spans))
    for suggestion_id, proposal in all_proposals(marked).items():
        nodes, notes = marked.suggestion_nodes(suggestion_id), writer.notes[suggestion_id]
        if proposal.kind == "move":
            nodes = [each for each in nodes if find_suggestion(each, "insert")]
        # The notes describe a format change better, because they take the styles into account.
        phrases = notes if notes and proposal.kind == "format" else proposal.phrases + notes
        in_one_place = len(nodes) == len(proposal.ranges) == 1
        context = _context(text_of_block(nodes[0]), proposal.ranges[0]) if in_one_place else ("", "")
        texts = writer.texts.get(suggestion_id, proposal.texts)
        where = locations.of(nodes[0], quoting=not any(texts))
        yield Difference(where, *texts, join_phrases(phrases), *context)


def _context(text: FoldedText, changed: SuggestionRange) -> tuple[str, str]:
    first, last = changed.start - _CONTEXT_LENGTH, changed.end + _CONTEXT_LENGTH
    before, after = text.visible(first, changed.start), text.visible(changed.end, last)
    return (
        "…" + before.split(" ", 1)[-1] if first > 0 else before,
        after.rsplit(" ", 1)[0] + "…" if last < len(text.raw) else after,
    )
