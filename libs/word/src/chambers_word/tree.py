"""The document tree. It has ProseMirror's shape, and depends on neither lxml nor Yjs.

Anything that the tree does not model is stored as XML text, in attributes whose names start with `word`.
"""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from operator import attrgetter
from typing import Any, Literal, NamedTuple

Attrs = Mapping[str, Any]
Marks = Mapping[str, Attrs]
SuggestionKind = Literal["insert", "delete", "format"]

BODY = "default"
NOTES = ("footnotes", "endnotes")
TEXT_BOXES = "textBoxes"
DEFINITIONS = "definitions"
"""The story of revised elements outside the text: styles, lists, comments and the last section."""

OBJECT_CHAR = "\ufffc"
"""The text of a span whose atom contributes no text of its own."""
PARAGRAPH_MARK = "¶"
"""The `text` of a suggestion that changes only a paragraph mark, and so splits or joins paragraphs."""
MOVE_SUFFIX = "-move"
"""The suffix of `source` on both halves of a move."""

_SUGGESTIONS, _ATOM = attrgetter("suggestions"), attrgetter("atom")


class SuggestionSource(StrEnum):
    AGENT = "agent"
    PERSON = "person"
    AGENT_MOVE = "agent-move"
    PERSON_MOVE = "person-move"
    WORD = "word"
    WORD_MOVE = "word-move"
    WORD_KEPT = "word-kept"
    """The revision is embedded in XML that the tree stores as text, so the writer does not write it again."""


@dataclass(frozen=True, slots=True)
class Suggestion:
    """One segment of a pending change. All segments of a change have the same id."""

    id: str
    kind: SuggestionKind
    author: str
    date: str
    source: str
    revision_id: str = ""
    text: str = ""
    """The segment's text when it was marked. A different text now means that someone has typed in it."""
    comment: str = ""
    added: Attrs = field(default_factory=dict, hash=False)
    """The marks, or node attributes, that a format change set."""
    removed: Attrs = field(default_factory=dict, hash=False)
    """Their previous values."""

    @property
    def imported(self) -> bool:
        return self.source.removesuffix(MOVE_SUFFIX) not in (SuggestionSource.AGENT, SuggestionSource.PERSON)

    @property
    def typed(self) -> bool:
        """Whether a person made it in an editor. It grows with each key, so it records no `text` but a ¶."""
        return self.id.startswith("t")

    @property
    def moved(self) -> bool:
        return self.source.endswith(MOVE_SUFFIX)

    @property
    def embedded(self) -> bool:
        return self.source == SuggestionSource.WORD_KEPT

    def as_format_change(self, before: Attrs, after: Attrs) -> "Suggestion":
        added, removed = diff_attrs(after, before), diff_attrs(before, after)
        return replace(self, kind="format", added=added, removed=removed)

    def revert(self, current: Attrs) -> dict[str, Any]:
        """Returns the marks or attributes as they were before this format change."""
        kept = {name: value for name, value in current.items() if name not in self.added}
        return {**kept, **self.removed}


class AtomRole(StrEnum):
    OBJECT = "object"
    """Content inside a run, such as a picture, a note reference or a page break."""
    INLINE = "inline"
    """Content between runs, such as an equation."""
    ANCHOR = "anchor"
    """One end of a bookmark or other range. It is kept when the text around it is deleted."""
    COMMENT = "comment"
    """A comment reference. It is also kept when the text is deleted."""
    FIELD_BEGIN = "fieldBegin"
    FIELD_CODE = "fieldCode"
    FIELD_RESULT = "fieldResult"
    FIELD_END = "fieldEnd"
    OPEN = "open"
    """The start of a content control, a simple field or another element that contains runs."""
    CLOSE = "close"
    FOREIGN = "foreign"
    """An editor's inline node, such as `hardBreak`. Its `xml` is the node as JSON."""


class Atom(NamedTuple):
    """Inline content that is not plain text."""

    role: str
    xml: str = ""
    attached: tuple[str, ...] = ()
    """The ids of the notes or text boxes that it refers to."""


class Span(NamedTuple):
    """Text with one set of marks, or one atom. An atom takes up one character."""

    text: str
    marks: Marks
    suggestions: tuple[Suggestion, ...] = ()
    atom: Atom | None = None

    @property
    def plain_text(self) -> str:
        """The text that it contributes to its block, ignoring pending changes."""
        return "" if self.atom and self.text == OBJECT_CHAR else self.text

    @property
    def is_textless_object(self) -> bool:
        """Whether it is visible but has no text, like a picture, a note reference or an equation."""
        is_object = self.atom is not None and self.atom.role in (AtomRole.OBJECT, AtomRole.INLINE)
        return is_object and not self.plain_text

    @property
    def is_anchor(self) -> bool:
        return self.atom is not None and self.atom.role in (AtomRole.ANCHOR, AtomRole.COMMENT)

    @property
    def is_note_number(self) -> bool:
        """Whether it is the number at the start of a footnote or an endnote."""
        return self.atom is not None and self.atom.xml.startswith(("<w:footnoteRef/", "<w:endnoteRef/"))

    def with_suggestions(self, *suggestions: Suggestion) -> "Span":
        both = self.suggestions + suggestions
        return Span(self.text, self.marks, sort_suggestions(both) if len(both) > 1 else both, self.atom)


@dataclass(slots=True, eq=False)
class Node:
    """A block, which has `content`, or a container, which has `children`. Never mutate its `attrs`."""

    type: str
    attrs: Attrs
    children: list["Node"] = field(default_factory=list)
    content: tuple[Span, ...] | None = None
    suggestions: tuple[Suggestion, ...] = ()
    """On a paragraph, an insertion or a deletion applies to the paragraph mark."""

    @property
    def spans(self) -> tuple[Span, ...]:
        return self.content or ()

    @property
    def has_suggestions(self) -> bool:
        """Whether the node or its text has a suggestion. Its children are not checked."""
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
        """Yields the child blocks and tables in order, including those inside content controls."""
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


def format_changes(item: Span | Node) -> list[Suggestion]:
    """The pending format changes, except those that are embedded in XML."""
    return [each for each in item.suggestions if each.kind == "format" and not each.embedded]


def has_atoms(spans: Iterable[Span]) -> bool:
    return any(map(_ATOM, spans))


def accepted_text(spans: Iterable[Span]) -> str:
    return "".join([s.plain_text for s in spans if not (s.suggestions and find_suggestion(s, "delete"))])


def original_text(spans: Iterable[Span]) -> str:
    return "".join([s.plain_text for s in spans if not (s.suggestions and find_suggestion(s, "insert"))])


def diff_attrs(one: Attrs, other: Attrs) -> dict[str, Any]:
    return {name: value for name, value in one.items() if other.get(name) != value}


def merge_attrs(attrs: Attrs, changes: Attrs) -> dict[str, Any]:
    """Returns `attrs` with the changes applied. A value of `None` removes the attribute."""
    return {name: value for name, value in {**attrs, **changes}.items() if value is not None}


def sort_suggestions(suggestions: Iterable[Suggestion]) -> tuple[Suggestion, ...]:
    """Sorts with insertions first. Yjs does not order marks, and equal spans must compare equal."""
    return tuple(sorted(suggestions, key=_suggestion_order))


def _suggestion_order(each: Suggestion) -> tuple[object, ...]:
    # Text that is typed between two parts of one format change has both, which differ only in their marks.
    marks = json.dumps([each.added, each.removed], sort_keys=True) if each.kind == "format" else ""
    return each.kind != "insert", each.kind, each.id, each.source, each.text, marks


def merge_spans(spans: Iterable[Span]) -> tuple[Span, ...]:
    """Merges adjacent spans that differ only in their text, as Yjs does."""
    result: list[Span] = []
    last = None
    for span in spans:
        if last and last.marks == span.marks and last[2:] == span[2:] and not span.atom:
            result[-1] = last = Span(last.text + span.text, span.marks, span.suggestions)
        elif span.text:
            result.append(last := span)
    return tuple(result)


def refresh_suggestion_text(spans: Iterable[Span], ids: set[str] | None = None) -> list[Span]:
    """Sets each segment's `text` to what it now covers, for the suggestions in `ids` or else for all."""
    spans = list(spans)
    segments: dict[Suggestion, list[list[int]]] = {}
    for index, span in enumerate(spans):
        for suggestion in span.suggestions:
            if ids is None or suggestion.id in ids:
                found = segments.setdefault(suggestion, [])
                if found and found[-1][-1] == index - 1:
                    found[-1].append(index)
                else:
                    found.append([index])
    for suggestion, found in segments.items():
        for segment in found:
            refreshed = replace(suggestion, text="".join(spans[index].plain_text for index in segment))
            for index in segment:
                updated = (refreshed if each == suggestion else each for each in spans[index].suggestions)
                spans[index] = spans[index]._replace(suggestions=tuple(updated))
    return spans


def map_nodes(stories: Stories, transform: Callable[[Node], Node]) -> Stories:
    """Returns a copy of the stories with each node replaced by `transform(node)`. The input is unchanged."""
    return {name: _map_node(story, transform) for name, story in stories.items()}


def _map_node(node: Node, transform: Callable[[Node], Node]) -> Node:
    mapped = transform(node)
    children = [_map_node(each, transform) for each in mapped.children]
    return mapped if children == mapped.children else replace(mapped, children=children)
