"""What accepting or rejecting some suggestions does to one span or one node."""

from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass

from chambers_docedit.model.enclosures import FIELD_ROLES
from chambers_docedit.review.stretches import disturbed_in
from chambers_word.paragraph_format import FORMAT_ATTRS, attrs_of
from chambers_word.revisions import resolved
from chambers_word.styles import Styles
from chambers_word.tree import Attrs, Node, Role, Source, Span, Suggestion, restated, updated


@dataclass(frozen=True)
class Verdict:
    ids: Set[str]
    accept: bool

    def removal(self, item: Span | Node) -> Suggestion | None:
        """The accepted deletion or rejected insertion that takes this away."""
        going = "delete" if self.accept else "insert"
        return next((each for each in self._decided(item) if each.kind == going), None)

    def on_spans(self, spans: Sequence[Span]) -> list[Span | None]:
        """Each span as it is afterwards, or `None` where it goes."""
        after = list(_without_broken_fields(spans, [self._on_span(span) for span in spans]))
        lost = (span for span, kept in zip(spans, after, strict=True) if kept is None)
        # Another suggestion that loses some of its text here has not been tampered with.
        if shortened := {each.id for span in lost for each in span.suggestions} - self.ids:
            fresh = iter(restated(filter(None, after), shortened - disturbed_in(spans)))
            return [span and next(fresh) for span in after]
        return after

    def on_node(self, node: Node, styles: Styles) -> tuple[Attrs, tuple[Suggestion, ...]]:
        attrs = self._reverted(node, node.attrs)
        carried = {
            name: self._resolved(node, xml) or None for name, xml in attrs.items() if name.startswith("word")
        }
        if node.content is not None and carried.get("word") != attrs.get("word"):
            was, now = attrs_of(attrs.get("word", ""), styles), attrs_of(carried["word"] or "", styles)
            carried |= {name: now.get(name) for name in FORMAT_ATTRS if now.get(name) != was.get(name)}
        if node.type == "contentControl" and self.removal(node):
            carried["word"] = None
        return updated(attrs, carried), self._undecided(node)

    def _on_span(self, span: Span) -> Span | None:
        if not self._decided(span):
            return span
        atom = span.atom and span.atom._replace(xml=self._resolved(span, span.atom.xml))
        emptied = atom and span.atom and span.atom.xml and not atom.xml
        if emptied or (self.removal(span) and not span.anchor):
            return None
        return Span(span.text, self._reverted(span, span.marks), self._undecided(span), atom)

    def _reverted(self, item: Span | Node, current: Attrs) -> Attrs:
        for suggestion in () if self.accept else self._decided(item):
            current = suggestion.reverted(current)
        return current

    def _resolved(self, item: Span | Node, xml: str) -> str:
        for suggestion in self._decided(item):
            if suggestion.source == Source.WORD_KEPT:
                xml = resolved(xml, accept=self.accept, author=suggestion.author)
        return xml

    def _decided(self, item: Span | Node) -> list[Suggestion]:
        return [each for each in item.suggestions if each.id in self.ids]

    def _undecided(self, item: Span | Node) -> tuple[Suggestion, ...]:
        return tuple(each for each in item.suggestions if each.id not in self.ids)


def _without_broken_fields(before: Sequence[Span], after: list[Span | None]) -> Iterator[Span | None]:
    """A field goes with its first character. Word leaves parts of its code untracked, and its text may
    stay."""
    going: list[bool] = []
    for old, new in zip(before, after, strict=True):
        role = old.atom and old.atom.role
        if role == Role.FIELD_BEGIN:
            going.append(new is None)
        if new and going and going[-1]:
            marks = {name: attrs for name, attrs in new.marks.items() if attrs.get("word") != "field"}
            new = None if role in FIELD_ROLES else new._replace(marks=marks)
        if role == Role.FIELD_END and going:
            going.pop()
        yield new
