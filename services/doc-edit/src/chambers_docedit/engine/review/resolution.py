"""What accepting or rejecting some suggestions does to one span or one node."""

from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass

from chambers_docedit.engine.model.atoms import FIELD_ROLES
from chambers_word.document.proposals import disturbed_ids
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


@dataclass(frozen=True)
class Resolution:
    ids: Set[str]
    accepted: Set[str] = frozenset()
    """The rest are rejected."""

    def removal(self, item: Span | Node) -> Suggestion | None:
        """The accepted deletion or rejected insertion that takes this away."""
        going = (
            s for s in self._decided(item) if s.kind == ("delete" if s.id in self.accepted else "insert")
        )
        return next(going, None)

    def fills(self, span: Span) -> bool:
        """Whether this is new text of ours that is here to stay."""
        return any(
            each.id in self.accepted and each.kind == "insert" and not (each.imported or each.moved)
            for each in span.suggestions
        )

    def on_spans(self, spans: Sequence[Span]) -> list[Span | None]:
        """Each span as it is afterwards, or `None` where it goes."""
        after = list(without_broken_fields(spans, [self._on_span(span) for span in spans]))
        self._fill_controls(spans, after)
        lost = (span for span, kept in zip(spans, after, strict=True) if kept is None)
        # Another suggestion that loses some of its text here has not been tampered with.
        if shortened := {each.id for span in lost for each in span.suggestions} - self.ids:
            staying = list(filter(None, after))
            fresh = iter(
                refresh_suggestion_text(staying, (shortened & disturbed_ids(staying)) - disturbed_ids(spans))
            )
            return [span and next(fresh) for span in after]
        return after

    def on_node(self, node: Node, styles: Styles) -> tuple[Attrs, tuple[Suggestion, ...]]:
        attrs = self._reverted(node, node.attrs)
        carried = {
            name: self._resolved(node, xml) or None for name, xml in attrs.items() if name.startswith("word")
        }
        undecided = self._undecided(node)
        if node.content is not None and carried.get("word") != attrs.get("word"):
            was, now = (
                read_paragraph_attrs(attrs.get("word", ""), styles),
                read_paragraph_attrs(carried["word"] or "", styles),
            )
            carried |= {name: now.get(name) for name in FORMAT_ATTRS if now.get(name) != was.get(name)}
            # Rejecting a change of format later must still lead back to the format that it recorded.
            after = merge_attrs(attrs, {name: carried[name] for name in FORMAT_ATTRS if name in carried})
            undecided = tuple(
                each.as_format_change(each.revert(attrs), after) if each.added or each.removed else each
                for each in undecided
            )
        if node.type == "contentControl" and self.removal(node):
            carried["word"] = None
        attrs = merge_attrs(attrs, carried)
        if node.content is not None:
            undecided = tuple(each for each in undecided if _still_stands(each, attrs))
        return attrs, undecided

    def _fill_controls(self, before: Sequence[Span], after: list[Span | None]) -> None:
        opened: list[int] = []
        for at, span in enumerate(before):
            role = span.atom and span.atom.role
            if role == AtomRole.OPEN:
                opened.append(at)
            elif role == AtomRole.CLOSE:
                del opened[-1:]
            elif opened and self.fills(span):
                for start in opened:
                    if (opening := after[start]) and opening.atom:
                        after[start] = opening._replace(
                            atom=opening.atom._replace(xml=clear_placeholder(opening.atom.xml))
                        )

    def _on_span(self, span: Span) -> Span | None:
        if not self._decided(span):
            return span
        atom = span.atom and span.atom._replace(xml=self._resolved(span, span.atom.xml))
        emptied = atom and span.atom and span.atom.xml and not atom.xml
        if emptied or (self.removal(span) and not span.is_anchor):
            return None
        return Span(span.text, self._reverted(span, span.marks), self._undecided(span), atom)

    def _reverted(self, item: Span | Node, current: Attrs) -> Attrs:
        for suggestion in self._decided(item):
            current = current if suggestion.id in self.accepted else suggestion.revert(current)
        return current

    def _resolved(self, item: Span | Node, xml: str) -> str:
        for suggestion in self._decided(item):
            if suggestion.source == SuggestionSource.WORD_KEPT:
                xml = resolve_revisions(xml, accept=suggestion.id in self.accepted, author=suggestion.author)
        return xml

    def _decided(self, item: Span | Node) -> list[Suggestion]:
        return [each for each in item.suggestions if each.id in self.ids]

    def _undecided(self, item: Span | Node) -> tuple[Suggestion, ...]:
        return tuple(each for each in item.suggestions if each.id not in self.ids)


def _still_stands(suggestion: Suggestion, attrs: Attrs) -> bool:
    """Restoring a paragraph's former properties takes away the revisions that were among its present ones."""
    if suggestion.source != SuggestionSource.WORD_KEPT:
        return True
    carried = (xml for name, xml in attrs.items() if name.startswith("word"))
    return any(is_by(revision, suggestion.author) for xml in carried for revision in find_revisions(xml))


def without_broken_fields(before: Sequence[Span], after: Sequence[Span | None]) -> Iterator[Span | None]:
    """A field goes with its first character, though Word leaves parts of its code untracked.

    When a field is replaced, the old and the new one overlap, and may share their result and their end.
    """
    roles = [old.atom and old.atom.role for old in before]

    def count(role: AtomRole, *, going: bool) -> int:
        return sum(each == role and (new is None) == going for each, new in zip(roles, after, strict=True))

    spare_ends = max(count(AtomRole.FIELD_END, going=False) - count(AtomRole.FIELD_BEGIN, going=False), 0)
    too_few_ends = (
        count(AtomRole.FIELD_BEGIN, going=True) > count(AtomRole.FIELD_END, going=True) + spare_ends
    )
    going: list[bool] = []  # For each open field, the innermost first.
    for role, old, new in zip(roles, before, after, strict=True):
        if role == AtomRole.FIELD_BEGIN:
            going.insert(0, new is None)
        shared = too_few_ends and not all(going)
        if new and going and going[0] and not shared:
            marks = {name: attrs for name, attrs in new.marks.items() if attrs.get("word") != "field"}
            stray = role in FIELD_ROLES and new is old and (role != AtomRole.FIELD_END or spare_ends)
            new = None if stray else new._replace(marks=marks)
        if role == AtomRole.FIELD_END and going:
            going.remove(new is None if (new is None) in going else going[0])
        yield new
