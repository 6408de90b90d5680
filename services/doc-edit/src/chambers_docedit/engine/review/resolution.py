"""Works out what accepting or rejecting a set of suggestions does to one span or one node."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass

from chambers_docedit.engine.model.atoms import FIELD_ROLES
from chambers_word.document.proposals import disturbed_ids, revert_all
from chambers_word.formatting.paragraphs import FORMAT_ATTRS, read_paragraph_attrs
from chambers_word.formatting.styles import Styles
from chambers_word.markup.containers import clear_placeholder
from chambers_word.markup.revisions import find_revisions, is_by, resolve_revisions
from chambers_word.tree import (
    AtomRole,
    Attrs,
    Node,
    Span,
    Suggestion,
    SuggestionSource,
    merge_attrs,
    refresh_suggestion_text,
)

_TAG = re.compile(r"<\w+:(?:smartTag|customXml)\b")


@dataclass(frozen=True)
class Resolution:
    ids: Set[str]
    accepted: Set[str] = frozenset()
    """The other `ids` are rejected."""

    def removal(self, item: Span | Node) -> Suggestion | None:
        """Returns the accepted deletion or rejected insertion that removes the item, if any."""
        for each in self._decided(item):
            if each.kind == ("delete" if each.id in self.accepted else "insert"):
                return each
        return None

    def rejects_imported(self, span: Span) -> bool:
        """Whether the span is in a rejected insertion that came in a Word file, and is not a move."""
        removal = self.removal(span)
        return removal is not None and removal.kind == "insert" and removal.imported and not removal.moved

    def discards_imported(self, span: Span) -> bool:
        """Like `rejects_imported`, but an accepted deletion counts too."""
        removal = self.removal(span)
        return removal is not None and removal.imported and not removal.moved

    def discards_bookmark(self, span: Span) -> bool:
        """Whether a bookmark's end is in discarded text, or was added for a rejected cross-reference."""
        removal = self.removal(span)
        return removal is not None and not removal.moved and (removal.imported or removal.kind == "insert")

    def keeps_insertion(self, span: Span) -> bool:
        """Whether the span is an accepted insertion that was made in Chambers, and is not a move."""
        return any(
            each.id in self.accepted and each.kind == "insert" and not (each.imported or each.moved)
            for each in span.suggestions
        )

    def resolve_spans(self, spans: Sequence[Span]) -> list[Span | None]:
        """Returns each span as it is after the decision, or `None` if it is removed."""
        after = list(_repair_fields(spans, [self._resolve_span(span) for span in spans]))
        self._clear_placeholders(spans, after)
        self._remove_emptied_tags(spans, after)
        lost = (span for span, kept in zip(spans, after, strict=True) if kept is None)
        # Another suggestion that loses some of its text here must not count as disturbed.
        if shortened := {each.id for span in lost for each in span.suggestions} - self.ids:
            remaining = list(filter(None, after))
            newly_disturbed = (shortened & disturbed_ids(remaining)) - disturbed_ids(spans)
            refreshed = iter(refresh_suggestion_text(remaining, newly_disturbed))
            return [span and next(refreshed) for span in after]
        return after

    def resolve_node(self, node: Node, styles: Styles) -> tuple[Attrs, tuple[Suggestion, ...]]:
        attrs = self._revert_rejected(node, node.attrs)
        changes = {
            name: self._resolve_xml(node, xml) or None
            for name, xml in attrs.items()
            if name.startswith("word")
        }
        undecided = self._undecided(node)
        if node.content is not None and changes.get("word") != attrs.get("word"):
            old = read_paragraph_attrs(attrs.get("word", ""), styles)
            new = read_paragraph_attrs(changes["word"] or "", styles)
            changes |= {name: new.get(name) for name in FORMAT_ATTRS if new.get(name) != old.get(name)}
            # Rejecting a format change later must still restore the format that it recorded.
            after = merge_attrs(attrs, {name: changes[name] for name in FORMAT_ATTRS if name in changes})
            undecided = tuple(
                each.as_format_change(each.revert(attrs), after) if each.added or each.removed else each
                for each in undecided
            )
        if node.type == "contentControl" and self.removal(node):
            changes["word"] = None
        attrs = merge_attrs(attrs, changes)
        if node.content is not None:
            undecided = tuple(each for each in undecided if _is_still_pending(each, attrs))
        return attrs, undecided

    def _clear_placeholders(self, before: Sequence[Span], after: list[Span | None]) -> None:
        opened: list[int] = []
        for at, span in enumerate(before):
            role = span.atom and span.atom.role
            if role == AtomRole.OPEN:
                opened.append(at)
            elif role == AtomRole.CLOSE:
                del opened[-1:]
            elif opened and self.keeps_insertion(span):
                for start in opened:
                    if (opening := after[start]) and opening.atom:
                        atom = opening.atom._replace(xml=clear_placeholder(opening.atom.xml))
                        after[start] = opening._replace(atom=atom)

    def _remove_emptied_tags(self, before: Sequence[Span], after: list[Span | None]) -> None:
        """The attributes of a smart tag or a custom XML element describe its text, and may repeat it."""
        opened: list[int] = []
        for at, span in enumerate(before):
            role = span.atom and span.atom.role
            if role == AtomRole.OPEN:
                opened.append(at)
            elif role == AtomRole.CLOSE and opened:
                opening = after[start := opened.pop()]
                if (
                    opening
                    and opening.atom
                    and _TAG.match(opening.atom.xml)
                    and all(each is None or each.is_anchor for each in after[start + 1 : at])
                    and any(map(self.discards_imported, before[start + 1 : at]))
                ):
                    after[start] = after[at] = None

    def _resolve_span(self, span: Span) -> Span | None:
        if not self._decided(span):
            return span
        atom = span.atom and span.atom._replace(xml=self._resolve_xml(span, span.atom.xml))
        emptied = atom and span.atom and span.atom.xml and not atom.xml
        if emptied or (self.removal(span) and not span.is_anchor):
            return None
        return Span(span.text, self._revert_rejected(span, span.marks), self._undecided(span), atom)

    def _revert_rejected(self, item: Span | Node, current: Attrs) -> Attrs:
        return revert_all((each for each in self._decided(item) if each.id not in self.accepted), current)

    def _resolve_xml(self, item: Span | Node, xml: str) -> str:
        for suggestion in self._decided(item):
            if suggestion.source == SuggestionSource.WORD_KEPT:
                xml = resolve_revisions(xml, accept=suggestion.id in self.accepted, author=suggestion.author)
        return xml

    def _decided(self, item: Span | Node) -> list[Suggestion]:
        return [each for each in item.suggestions if each.id in self.ids]

    def _undecided(self, item: Span | Node) -> tuple[Suggestion, ...]:
        return tuple(each for each in item.suggestions if each.id not in self.ids)


def _is_still_pending(suggestion: Suggestion, attrs: Attrs) -> bool:
    """Restoring a paragraph's old properties also removes the revisions embedded in its current ones."""
    if suggestion.source != SuggestionSource.WORD_KEPT:
        return True
    embedded = (xml for name, xml in attrs.items() if name.startswith("word"))
    return any(is_by(revision, suggestion.author) for xml in embedded for revision in find_revisions(xml))


def _repair_fields(before: Sequence[Span], after: Sequence[Span | None]) -> Iterator[Span | None]:
    """Removes a whole field if its first character is removed, as Word leaves some of its code untracked.

    When a field is replaced, the old and the new one overlap, and may share their result and their end.
    """
    roles = [old.atom and old.atom.role for old in before]
    counts = Counter((role, new is None) for role, new in zip(roles, after, strict=True))
    kept_begins, removed_begins = counts[AtomRole.FIELD_BEGIN, False], counts[AtomRole.FIELD_BEGIN, True]
    extra_ends = max(counts[AtomRole.FIELD_END, False] - kept_begins, 0)
    too_few_ends = removed_begins > counts[AtomRole.FIELD_END, True] + extra_ends
    removed: list[bool] = []  # For each open field, the innermost first.
    for role, old, new in zip(roles, before, after, strict=True):
        if role == AtomRole.FIELD_BEGIN:
            removed.insert(0, new is None)
        shared = too_few_ends and not all(removed)
        if new and removed and removed[0] and not shared:
            marks = {name: attrs for name, attrs in new.marks.items() if attrs.get("word") != "field"}
            orphaned = role in FIELD_ROLES and new is old and (role != AtomRole.FIELD_END or extra_ends)
            new = None if orphaned else new._replace(marks=marks)
        if role == AtomRole.FIELD_END and removed:
            removed.remove(new is None if (new is None) in removed else removed[0])
        yield new
