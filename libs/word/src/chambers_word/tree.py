"""The plain tree that a Word file is read into: ProseMirror's shape, with no trace of XML elements or Yjs.

Whatever the tree does not model rides along as XML text, in attributes whose names start with `word`.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from operator import attrgetter
from typing import Any, Literal, NamedTuple

Attrs = Mapping[str, Any]
Marks = Mapping[str, Attrs]
SuggestionKind = Literal["insert", "delete", "format"]

BODY = "default"
TEXT_BOXES = "textBoxes"
DEFINITIONS = "definitions"
"""The story of revised elements outside the text: styles, lists, comments and the last section."""

OBJECT_CHAR = "\ufffc"
"""Stands in a span for an atom that adds nothing to the text."""
PARAGRAPH_MARK = "¶"
"""The `text` of a change to a paragraph's mark alone, which splits or joins and leaves the words be."""
MOVE_SUFFIX = "-move"
"""Ends the `source` of both halves of a move."""

_SUGGESTIONS = attrgetter("suggestions")


class SuggestionSource(StrEnum):
    AGENT = "agent"
    PERSON = "person"
    AGENT_MOVE = "agent-move"
    PERSON_MOVE = "person-move"
    WORD = "word"
    WORD_MOVE = "word-move"
    WORD_KEPT = "word-kept"
    """Its revision stays inside XML that is carried whole, so saving has nothing to write for it."""


@dataclass(frozen=True, slots=True)
class Suggestion:
    """One stretch of a pending change. The stretches of one change share an id."""

    id: str
    kind: SuggestionKind
    author: str
    date: str
    source: str
    revision_id: str = ""
    text: str = ""
    """What the stretch said when it was marked, which tells whether someone has typed in it since."""
    comment: str = ""
    added: Attrs = field(default_factory=dict, hash=False)
    """The marks, or a node's attributes, that a change of format has set."""
    removed: Attrs = field(default_factory=dict, hash=False)
    """What those were before."""

    @property
    def imported(self) -> bool:
        return self.source.removesuffix(MOVE_SUFFIX) not in (SuggestionSource.AGENT, SuggestionSource.PERSON)

    @property
    def moved(self) -> bool:
        return self.source.endswith(MOVE_SUFFIX)

    def as_format_change(self, before: Attrs, after: Attrs) -> "Suggestion":
        added, removed = diff_attrs(after, before), diff_attrs(before, after)
        return replace(self, kind="format", added=added, removed=removed)

    def revert(self, current: Attrs) -> dict[str, Any]:
        kept = {name: value for name, value in current.items() if name not in self.added}
        return {**kept, **self.removed}


class AtomRole(StrEnum):
    OBJECT = "object"
    """Sits in a run: a picture, a note's reference, a page break."""
    INLINE = "inline"
    """Sits between runs, such as an equation."""
    ANCHOR = "anchor"
    """One end of a bookmark or of another range. It outlives the text around it."""
    COMMENT = "comment"
    """A comment's reference, which also outlives the text."""
    FIELD_BEGIN = "fieldBegin"
    FIELD_CODE = "fieldCode"
    FIELD_RESULT = "fieldResult"
    FIELD_END = "fieldEnd"
    OPEN = "open"
    """Starts a content control, a simple field or another element that holds runs."""
    CLOSE = "close"
    FOREIGN = "foreign"
    """An editor's inline node, such as `hardBreak`. Its `xml` is the node as JSON."""


class Atom(NamedTuple):
    role: str
    xml: str = ""
    attached: tuple[str, ...] = ()
    """The ids of the notes or text boxes that hang from it."""


class Span(NamedTuple):
    """Text with one set of marks, or one atom, which takes up one character."""

    text: str
    marks: Marks
    suggestions: tuple[Suggestion, ...] = ()
    atom: Atom | None = None

    @property
    def plain_text(self) -> str:
        """What it adds to its block's text, pending changes aside."""
        return "" if self.atom and self.text == OBJECT_CHAR else self.text

    @property
    def is_textless_object(self) -> bool:
        """Seen on the page but absent from the text, as a picture, a note's reference or an equation is."""
        return (
            self.atom is not None
            and not self.plain_text
            and self.atom.role in (AtomRole.OBJECT, AtomRole.INLINE)
        )

    @property
    def is_anchor(self) -> bool:
        return self.atom is not None and self.atom.role in (AtomRole.ANCHOR, AtomRole.COMMENT)

    @property
    def is_note_number(self) -> bool:
        """The number that opens a footnote or an endnote."""
        return self.atom is not None and self.atom.xml.startswith(("<w:footnoteRef/", "<w:endnoteRef/"))

    def with_suggestions(self, *suggestions: Suggestion) -> "Span":
        both = self.suggestions + suggestions
        return Span(self.text, self.marks, sort_suggestions(both) if len(both) > 1 else both, self.atom)


@dataclass(slots=True, eq=False)
class Node:
    """A block, which has `content`, or what holds blocks. Its attributes are replaced, never mutated."""

    type: str
    attrs: Attrs
    children: list["Node"] = field(default_factory=list)
    content: tuple[Span, ...] | None = None
    suggestions: tuple[Suggestion, ...] = ()
    """On a paragraph, an insertion or a deletion is that of its paragraph mark."""

    @property
    def spans(self) -> tuple[Span, ...]:
        return self.content or ()

    @property
    def has_suggestions(self) -> bool:
        """On itself or its text, whatever its children have."""
        return bool(self.suggestions) or any(map(_SUGGESTIONS, self.content or ()))

    def walk(self) -> Iterator["Node"]:
        stack = [self]
        while stack:
            node = stack.pop()
            yield node
            if node.children:
                stack.extend(reversed(node.children))

    def blocks(self) -> Iterator["Node"]:
        return (node for node in self.walk() if node.content is not None)

    def flow(self) -> Iterator["Node"]:
        """The blocks and tables that follow one another in it. A content control does not break the flow."""
        for node in self.children:
            if node.type == "contentControl":
                yield from node.flow()
            elif node.content is not None or node.children:
                yield node


Stories = dict[str, Node]
"""The body, each header and footer, the notes and the text boxes, by name and with the body first."""


def find_suggestion(item: Span | Node, kind: SuggestionKind) -> Suggestion | None:
    for suggestion in item.suggestions:
        if suggestion.kind == kind:
            return suggestion
    return None


def accepted_text(spans: Iterable[Span]) -> str:
    return "".join(
        [span.plain_text for span in spans if not (span.suggestions and find_suggestion(span, "delete"))]
    )


def original_text(spans: Iterable[Span]) -> str:
    return "".join(
        [span.plain_text for span in spans if not (span.suggestions and find_suggestion(span, "insert"))]
    )


def diff_attrs(one: Attrs, other: Attrs) -> dict[str, Any]:
    return {name: value for name, value in one.items() if other.get(name) != value}


def merge_attrs(attrs: Attrs, changes: Attrs) -> dict[str, Any]:
    """`attrs` with the changes made, where `None` removes."""
    return {name: value for name, value in {**attrs, **changes}.items() if value is not None}


def sort_suggestions(suggestions: Iterable[Suggestion]) -> tuple[Suggestion, ...]:
    """Yjs keeps no order among marks, so equal spans need an order of our own. Insertions come first."""
    return tuple(
        sorted(
            suggestions, key=lambda each: (each.kind != "insert", each.kind, each.id, each.source, each.text)
        )
    )


def merge_spans(spans: Iterable[Span]) -> tuple[Span, ...]:
    """Merge neighbours that differ only in their text, as Yjs does."""
    result: list[Span] = []
    last = None
    for span in spans:
        if last and last.marks == span.marks and last[2:] == span[2:] and not span.atom:
            result[-1] = last = Span(last.text + span.text, span.marks, span.suggestions)
        elif span.text:
            result.append(last := span)
    return tuple(result)


def refresh_suggestion_text(spans: Iterable[Span], ids: set[str] | None = None) -> list[Span]:
    """Set each stretch's `text` to what it now covers, for the suggestions named or else for all."""
    spans = list(spans)
    stretches: dict[Suggestion, list[list[int]]] = {}
    for index, span in enumerate(spans):
        for suggestion in span.suggestions:
            if ids is None or suggestion.id in ids:
                found = stretches.setdefault(suggestion, [])
                if found and found[-1][-1] == index - 1:
                    found[-1].append(index)
                else:
                    found.append([index])
    for suggestion, found in stretches.items():
        for stretch in found:
            stated = replace(suggestion, text="".join(spans[index].plain_text for index in stretch))
            for index in stretch:
                others = spans[index].suggestions
                spans[index] = spans[index]._replace(
                    suggestions=tuple(stated if other == suggestion else other for other in others)
                )
    return spans


def map_nodes(stories: Stories, change: Callable[[Node], Node]) -> Stories:
    """`change` is given each node of the stories, and returns it or the one that takes its place."""
    return {name: _rebuilt(story, change) for name, story in stories.items()}


def _rebuilt(node: Node, change: Callable[[Node], Node]) -> Node:
    fresh = change(node)
    children = [_rebuilt(each, change) for each in fresh.children]
    return fresh if children == fresh.children else replace(fresh, children=children)
