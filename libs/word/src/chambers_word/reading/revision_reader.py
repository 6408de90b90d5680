"""Gathers a file's revisions into suggestions, as the reader meets them.

Word records a change as many revisions, and a lawyer decides it as one: a deletion with the insertion beside
it, both ends of a move, a row with its text, a field from its start to its end.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from itertools import count
from zlib import crc32

from chambers_word.ids import decode_revision_id
from chambers_word.markup.annotations import find_annotations
from chambers_word.markup.elements import Element, W, parse_int
from chambers_word.markup.revisions import DELETIONS, INSERTIONS, RANGE_ENDS, find_revisions
from chambers_word.tree import Suggestion, SuggestionKind, SuggestionSource

_MOVES = (W + "moveFrom", W + "moveTo")
_MODELLED = (W + "id", W + "author", W + "date")
_TABLE_CHANGES = tuple(
    W + tag for tag in ("tblPrExChange", "trPrChange", "tcPrChange", "cellIns", "cellDel", "cellMerge")
)
_KINDS: dict[object, SuggestionKind] = {
    **dict.fromkeys((*INSERTIONS, W + "customXmlInsRangeStart", W + "customXmlMoveToRangeStart"), "insert"),
    **dict.fromkeys((*DELETIONS, W + "customXmlDelRangeStart", W + "customXmlMoveFromRangeStart"), "delete"),
}

ExtraAttributes = dict[tuple[str, str], dict[str, str]]
"""By a suggestion's id and date, the attributes of its revisions that the tree has no place for."""


def table_author(table: Element) -> str:
    """A change to a table's grid names no author. It is the work of whoever changed its rows and cells."""
    return next((change.get(W + "author", "") for change in table.iter(*_TABLE_CHANGES)), "")


class RevisionReader:
    def __init__(self, roots: list[Element]) -> None:
        self._roots = roots
        self.adjoining: dict[tuple[str, str], str] = {}
        """By author and sort of change, the suggestion that nothing untracked has yet ended."""
        self.pinned: list[Suggestion] = []
        """Suggestions on what encloses the reader. Their authors' revisions inside it belong to them."""
        self.controls: dict[str, Suggestion] = {}
        """The open ranges that track the tag of a content control."""
        self.stamps: ExtraAttributes = {}
        self._moves: dict[str, Suggestion] = {}
        self._move_ids: dict[str, str] = {}
        self._given: set[str] = set()

    def read(self, revision: Element) -> Suggestion:
        """The suggestion for a revision that the reader takes out of the XML, and the writer puts back."""
        kind = _KINDS.get(revision.tag, "format")
        if revision.tag in _MOVES:
            suggestion = self._suggestion(revision, kind, SuggestionSource.WORD_MOVE, self._open_move())
        else:
            suggestion = self._suggestion(revision, kind, SuggestionSource.WORD)
        if stamp := {name: text for name, text in revision.items() if name not in _MODELLED}:
            self.stamps[suggestion.id, suggestion.date] = stamp
        return suggestion

    def kept(
        self, *xml: str, table: dict[str, str] | None = None, unnamed: str = ""
    ) -> tuple[Suggestion, ...]:
        """One suggestion for each author of a revision that stays in this XML.

        A table's grid, rows and cells change together, so `table` holds one id for each author throughout it.
        """
        found: dict[str, dict[SuggestionKind, Suggestion]] = {}
        for revision in (each for text in xml for each in find_revisions(text)):
            author = revision.get(W + "author") or next(iter(found), unnamed)
            revision.set(W + "author", author)
            parent = revision.getparent()
            structural = parent is not None and parent.tag in (W + "trPr", W + "tcPr")
            kind = _KINDS.get(revision.tag, "format") if structural else "format"
            if kinds := found.get(author):
                # A row that one author inserted and then deleted goes whichever way that is decided.
                if kind != "format":
                    kinds[kind] = replace(next(iter(kinds.values())), kind=kind)
                    kinds.pop("format", None)
                continue
            together = table if revision.tag not in (W + "ins", W + "del") else None
            suggestion = self._suggestion(
                revision, kind, SuggestionSource.WORD_KEPT, (together or {}).get(author)
            )
            found[author] = {kind: suggestion}
            if together is not None:
                together[author] = suggestion.id
        return tuple(suggestion for kinds in found.values() for suggestion in kinds.values())

    def range_marker(self, marker: Element) -> tuple[Suggestion, ...]:
        """The suggestion that a range's start or end belongs to. It goes whichever way that is decided."""
        key = marker.get(W + "id", "")
        if marker.tag in RANGE_ENDS:
            opened = self._moves.pop(key, None) or self.controls.pop(key, None)
            return (replace(opened, kind="format"),) if opened else ()
        if marker.tag in _KINDS:
            opened = self._suggestion(
                marker, _KINDS[marker.tag], SuggestionSource.WORD_KEPT, self._open_move()
            )
            self.controls[key] = opened
        else:
            name = marker.get(W + "name", "")
            opened = self._suggestion(
                marker, "insert", SuggestionSource.WORD_KEPT, self._move_ids.get(name), alone=True
            )
            self._moves[key], self._move_ids[name] = opened, opened.id
        return (replace(opened, kind="format"),)

    @contextmanager
    def inside(self, suggestions: Iterable[Suggestion]) -> Iterator[None]:
        pins = [each for each in suggestions if each.kind != "format"]
        self.pinned.extend(pins)
        yield
        for pin in pins:
            self.pinned.remove(pin)
            self.adjoining[pin.author, "text"] = pin.id

    def _suggestion(
        self,
        revision: Element,
        kind: SuggestionKind,
        source: SuggestionSource,
        known: str | None = None,
        *,
        alone: bool = False,
    ) -> Suggestion:
        author, date = revision.get(W + "author", ""), revision.get(W + "date", "")
        number = parse_int(revision.get(W + "id")) or 0
        sort = "format" if kind == "format" else "text"
        suggestion_id = self._saved(number)
        if not suggestion_id:
            pinned = next((each.id for each in reversed(self.pinned) if each.author == author), None)
            adjoining = None if alone else self.adjoining.get((author, sort))
            suggestion_id = known or pinned or adjoining or self._new_id(number)
            if not alone:
                self.adjoining[author, sort] = suggestion_id
        return Suggestion(
            suggestion_id, kind, author, date, source, f"r{crc32((author + date).encode()):08x}"
        )

    def _open_move(self) -> str | None:
        return next((move.id for move in reversed(self._moves.values())), None)

    def _saved(self, number: int) -> str | None:
        saved = decode_revision_id(number)
        return saved[0] if saved and str(saved[1]) in self._used_ids else None

    def _new_id(self, number: int) -> str:
        suggestion_id = f"w{number}"
        for repeat in count(len(self._given)):
            if suggestion_id not in self._given:
                break
            suggestion_id = f"w{number}-{repeat}"
        self._given.add(suggestion_id)
        return suggestion_id

    @cached_property
    def _used_ids(self) -> set[str]:
        return {element.get(W + "id", "") for element in find_annotations(self._roots)}
