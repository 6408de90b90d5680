"""Where each comment stands.

One that came in a file has markers in the text. One made here has only marks, since adding an inline node
would disturb someone's typing, and gets its markers when it is saved. Once its text has gone, a comment
stands at the block that its `blockId` names.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from chambers_word.comments.model import COMMENT_MARK_PREFIX, Comments
from chambers_word.markup.annotations import MARKER, span_marker
from chambers_word.markup.elements import new_element, to_xml
from chambers_word.tree import BODY, OBJECT_CHAR, Atom, AtomRole, Node, Span, Stories, map_nodes, merge_spans


class SpanPosition(NamedTuple):
    block: Node
    before: int
    """The index of a span."""


class CommentAnchor(NamedTuple):
    start: SpanPosition
    end: SpanPosition
    has_markers: bool


def find_anchors(stories: Stories, comments: Comments) -> dict[str, CommentAnchor]:
    """For each comment that has markers or a `blockId`. A reply with neither goes with its thread."""
    references: dict[str, SpanPosition] = {}
    ranges: dict[str, tuple[SpanPosition, SpanPosition]] = {}
    blocks: dict[object, Node] = {}
    for block in (each for story in stories.values() for each in story.blocks()) if comments else ():
        blocks.setdefault(block.attrs.get("id"), block)
        for at, span in enumerate(block.spans):
            if span.atom and (marker := span_marker(span)) and marker.end == "Reference":
                references[marker.id] = SpanPosition(block, at)
            for name in span.marks:
                # Moved text is in two places, and its comments are at the new one.
                if name.startswith(COMMENT_MARK_PREFIX) and not any(
                    s.moved and s.kind == "delete" for s in span.suggestions
                ):
                    first, _ = ranges.get(name, (SpanPosition(block, at), None))
                    ranges[name] = first, SpanPosition(block, at + 1)
    found = {}
    for key, comment in comments.items():
        marked = ranges.get(COMMENT_MARK_PREFIX + key)
        if reference := references.get(key):
            found[key] = CommentAnchor(marked[0] if marked else reference, reference, True)
        elif "blockId" in comment and marked:
            found[key] = CommentAnchor(*marked, False)
        elif "blockId" in comment and (home := blocks.get(comment["blockId"]) or first_block(stories)):
            end = 0 if comment.get("quote") else len(home.spans)
            found[key] = CommentAnchor(SpanPosition(home, 0), SpanPosition(home, end), False)
    return found


def first_block(stories: Stories) -> Node | None:
    return next(stories[BODY].blocks(), None)


_NESTING: dict[str, int] = {
    AtomRole.OPEN: 1,
    AtomRole.FIELD_BEGIN: 1,
    AtomRole.CLOSE: -1,
    AtomRole.FIELD_END: -1,
}
_TAGS = {"Start": "commentRangeStart", "End": "commentRangeEnd", "Reference": "commentReference"}
COMMENTABLE_STORIES = (BODY, "footnotes", "endnotes")


def sync_comment_markers(stories: Stories, wanted: Comments, in_file: Comments) -> Stories:
    return map_nodes(stories, _Marking(stories, wanted, in_file).of)


class _Marking:
    def __init__(self, stories: Stories, wanted: Comments, in_file: Comments) -> None:
        anchors = find_anchors(stories, wanted)
        unplaced = {key: each for key, each in anchors.items() if not each.has_markers}
        self._as_read = wanted.keys() & in_file.keys() - unplaced.keys()
        self._stale = in_file.keys() - self._as_read
        self._replies: dict[str, list[str]] = defaultdict(list)
        for key in sorted(wanted.keys() - in_file.keys() - anchors.keys(), key=int):
            self._replies[wanted[key].get("replyTo", "")].append(key)
        self._added: dict[Node, dict[int, list[Span]]] = defaultdict(lambda: defaultdict(list))
        # Word allows no comment in a header or a text box, so those go at the start of the body.
        barred = {
            b for name, each in stories.items() if name not in COMMENTABLE_STORIES for b in each.blocks()
        }
        for key, (start, end, _) in sorted(unplaced.items(), key=lambda each: (len(each[0]), each[0])):
            if not barred.isdisjoint((start.block, end.block)) and (opening := first_block(stories)):
                start, end = SpanPosition(opening, 0), SpanPosition(opening, len(opening.spans))
            first = max(at for at in _free(start.block.spans) if at <= start.before)
            last = min(at for at in _free(end.block.spans) if at >= end.before)
            self._added[start.block][first].append(_marker("Start", key))
            self._added[end.block][last] += [_marker("End", key), _marker("Reference", key)]

    def of(self, node: Node) -> Node:
        if node.type == "wordBlock" and self._stale:
            xml = MARKER.sub(
                lambda found: "" if found[1] == "comment" and found[3] in self._stale else found[0],
                node.attrs.get("word", ""),
            )
            return replace(node, attrs={**node.attrs, "word": xml})
        if node.content is None:
            return node
        content = merge_spans(self._with_replies(self._spans(node)))
        return node if content == node.content else replace(node, content=content)

    def _spans(self, block: Node) -> Iterator[Span]:
        added = self._added.get(block, {})
        for at, span in enumerate(block.spans):
            yield from added.get(at, ())
            marker = span_marker(span)
            if not (marker and marker.kind == "comment" and marker.id in self._stale):
                # A mark is never written, but it would part the runs, and show where a comment had been.
                going = {
                    n
                    for n in span.marks
                    if n.startswith(COMMENT_MARK_PREFIX)
                    and n[len(COMMENT_MARK_PREFIX) :] not in self._as_read
                }
                kept = {name: each for name, each in span.marks.items() if name not in going}
                yield span._replace(marks=kept) if going else span
        yield from added.get(len(block.spans), ())

    def _with_replies(self, spans: Iterator[Span]) -> Iterator[Span]:
        """A reply has markers of its own, beside those of its thread."""
        for span in spans:
            yield span
            if (marker := span_marker(span)) and marker.kind == "comment":
                for reply in self._replies.get(marker.id, ()):
                    yield _marker(marker.end, reply)._replace(marks=span.marks)


def _marker(end: str, comment_id: str) -> Span:
    role = AtomRole.COMMENT if end == "Reference" else AtomRole.ANCHOR
    return Span(OBJECT_CHAR, {}, (), Atom(role, to_xml(new_element(_TAGS[end], id=comment_id))))


def _free(spans: tuple[Span, ...]) -> list[int]:
    """Out of any link, which a marker would split, and any field or control, which may not hold one."""
    free, depth = [0], 0
    for after, span in enumerate(spans, 1):
        depth = max(depth + _NESTING.get(span.atom.role if span.atom else "", 0), 0)
        link = span.marks.get("link")
        if after == len(spans) or not (depth or (link and link == spans[after].marks.get("link"))):
            free.append(after)
    return free
