"""Groups a file's revisions into suggestions while the file is read.

Word records one change as many revisions, but a lawyer accepts or rejects it as a whole. Examples are a
deletion with the insertion next to it, both ends of a move, a row with its text, and a whole field.
"""

from collections.abc import Container, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from itertools import count
from zlib import crc32

from chambers_word.ids import decode_revision_id
from chambers_word.markup import revisions
from chambers_word.markup.revisions import DELETIONS, INSERTIONS, RANGE_ENDS, RANGE_MARKERS
from chambers_word.markup.wml import DATE_UTC, Element, W, parse_int, tag_set
from chambers_word.tree import Suggestion, SuggestionKind, SuggestionSource

_MOVES = (W + "moveFrom", W + "moveTo")
_MODELLED_ATTRIBUTES = (W + "id", W + "author", W + "date")
_TABLE_CHANGES = tag_set("tblPrExChange trPrChange tcPrChange cellIns cellDel cellMerge")
_EMBEDDED = SuggestionSource.WORD_KEPT
_KINDS: dict[object, SuggestionKind] = {
    **dict.fromkeys((*INSERTIONS, W + "customXmlInsRangeStart", W + "customXmlMoveToRangeStart"), "insert"),
    **dict.fromkeys((*DELETIONS, W + "customXmlDelRangeStart", W + "customXmlMoveFromRangeStart"), "delete"),
}

ExtraAttributes = dict[tuple[str, str], dict[str, str]]
"""Maps a suggestion's id and date to the attributes of its revisions that the tree does not model."""


def table_author(table: Element) -> str:
    """A table grid change has no author, so it is attributed to whoever changed the rows and cells."""
    return next((change.get(W + "author", "") for change in table.iter(*_TABLE_CHANGES)), "")


class RevisionReader:
    def __init__(self, roots: list[Element]) -> None:
        self._roots = roots
        self.adjacent: dict[tuple[str, str], str] = {}
        """For each author and category of change, the suggestion that continues until untracked content."""
        self.enclosing: list[Suggestion] = []
        """Suggestions on enclosing elements. A revision inside one, by the same author, joins it."""
        self.controls: dict[str, Suggestion] = {}
        """The open ranges that track the tag of a content control."""
        self.extra_attributes: ExtraAttributes = {}
        self._moves: dict[str, Suggestion] = {}
        self._move_ids: dict[str, str] = {}
        self._assigned: set[str] = set()

    def read(self, revision: Element) -> Suggestion:
        """Returns the suggestion for a revision that is removed from the XML, and restored by the writer."""
        kind = _KINDS.get(revision.tag, "format")
        if revision.tag in _MOVES:
            suggestion = self._new_suggestion(revision, kind, SuggestionSource.WORD_MOVE, self._open_move())
        else:
            suggestion = self._new_suggestion(revision, kind, SuggestionSource.WORD)
        if extra := {name: text for name, text in revision.items() if name not in _MODELLED_ATTRIBUTES}:
            # A stored document may have the local date, and the writer must restore both.
            local = revision.get(W + "date", "")
            for date in (suggestion.date, local):
                self.extra_attributes[suggestion.id, date] = ({W + "date": local} if local else {}) | extra
        return suggestion

    def read_embedded(
        self, *xml: str, table: dict[str, str] | None = None, default_author: str = ""
    ) -> tuple[Suggestion, ...]:
        """Returns one suggestion for each author of the revisions that stay embedded in this XML.

        A table's grid, rows and cells change together, so `table` holds one id per author for all of them.
        """
        found: dict[str, dict[SuggestionKind, Suggestion]] = {}
        for revision in (each for text in xml for each in revisions.find_revisions(text)):
            author = revision.get(W + "author") or next(iter(found), default_author)
            revision.set(W + "author", author)
            parent = revision.getparent()
            structural = parent is not None and parent.tag in (W + "trPr", W + "tcPr")
            kind = _KINDS.get(revision.tag, "format") if structural else "format"
            if kinds := found.get(author):
                # If one author inserted a row and then deleted it, both belong to one suggestion.
                if kind != "format":
                    kinds[kind] = replace(next(iter(kinds.values())), kind=kind)
                    kinds.pop("format", None)
                continue
            shared_ids = table if revision.tag not in (W + "ins", W + "del") else None
            suggestion = self._new_suggestion(revision, kind, _EMBEDDED, (shared_ids or {}).get(author))
            found[author] = {kind: suggestion}
            if shared_ids is not None:
                shared_ids[author] = suggestion.id
        return tuple(suggestion for kinds in found.values() for suggestion in kinds.values())

    def read_opaque(self, element: Element, xml: str) -> tuple[Suggestion, ...]:
        """Returns the suggestions of an element that the tree stores as this XML."""
        return self._read_range_marker(element) if element.tag in RANGE_MARKERS else self.read_embedded(xml)

    def end_adjacent(self, *, keep: Container[str]) -> None:
        """Ends the adjacent suggestions, except those of these categories: `text` or `format`."""
        self.adjacent = {key: each for key, each in self.adjacent.items() if key[1] in keep}

    def _read_range_marker(self, marker: Element) -> tuple[Suggestion, ...]:
        """Returns the suggestion that a range marker belongs to. Either decision removes the marker."""
        key = marker.get(W + "id", "")
        if marker.tag in RANGE_ENDS:
            opened = self._moves.pop(key, None) or self.controls.pop(key, None)
            return (replace(opened, kind="format"),) if opened else ()
        if marker.tag in _KINDS:
            opened = self._new_suggestion(marker, _KINDS[marker.tag], _EMBEDDED, self._open_move())
            self.controls[key] = opened
        else:
            name = marker.get(W + "name", "")
            known = self._move_ids.get(name)
            opened = self._new_suggestion(marker, "insert", _EMBEDDED, known, standalone=True)
            self._moves[key], self._move_ids[name] = opened, opened.id
        return (replace(opened, kind="format"),)

    @contextmanager
    def inside(self, suggestions: Iterable[Suggestion]) -> Iterator[None]:
        entered = [each for each in suggestions if each.kind != "format"]
        self.enclosing.extend(entered)
        yield
        for suggestion in entered:
            self.enclosing.remove(suggestion)
            self.adjacent[suggestion.author, "text"] = suggestion.id

    def _new_suggestion(
        self,
        revision: Element,
        kind: SuggestionKind,
        source: SuggestionSource,
        known: str | None = None,
        *,
        standalone: bool = False,
    ) -> Suggestion:
        author, date = revision.get(W + "author", ""), revision.get(W + "date", "")
        number = parse_int(revision.get(W + "id")) or 0
        category = "format" if kind == "format" else "text"
        suggestion_id = self._decode_id(number)
        if not suggestion_id:
            enclosing = next((each.id for each in reversed(self.enclosing) if each.author == author), None)
            adjacent = None if standalone else self.adjacent.get((author, category))
            suggestion_id = known or enclosing or adjacent or self._new_id(number)
            if not standalone:
                self.adjacent[author, category] = suggestion_id
        revision_id = f"r{crc32((author + date).encode()):08x}"
        return Suggestion(suggestion_id, kind, author, revision.get(DATE_UTC) or date, source, revision_id)

    def _open_move(self) -> str | None:
        return next((move.id for move in reversed(self._moves.values())), None)

    def _decode_id(self, number: int) -> str | None:
        decoded = decode_revision_id(number)
        return decoded[0] if decoded and str(decoded[1]) in self._used_ids else None

    def _new_id(self, number: int) -> str:
        suggestion_id = f"w{number}"
        for repeat in count(len(self._assigned)):
            if suggestion_id not in self._assigned:
                break
            suggestion_id = f"w{number}-{repeat}"
        self._assigned.add(suggestion_id)
        return suggestion_id

    @cached_property
    def _used_ids(self) -> set[str]:
        return {element.get(W + "id", "") for element in revisions.find_annotations(self._roots)}
