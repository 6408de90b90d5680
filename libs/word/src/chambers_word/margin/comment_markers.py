"""Gives the text the markers of the comments that a file is to have, and no trace of any other."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from chambers_word.margin.anchors import Point, anchors_of, opening_block
from chambers_word.margin.comments import MARK, Comments
from chambers_word.markup.fragments import new, to_text
from chambers_word.markup.markers import MARKER, marker_of
from chambers_word.rebuilding import rebuilt
from chambers_word.tree import BODY, OBJECT, Atom, Node, Role, Span, Stories, joined

_NESTING: dict[str, int] = {Role.OPEN: 1, Role.FIELD_BEGIN: 1, Role.CLOSE: -1, Role.FIELD_END: -1}
_TAGS = {"Start": "commentRangeStart", "End": "commentRangeEnd", "Reference": "commentReference"}
WITH_A_MARGIN = (BODY, "footnotes", "endnotes")


def with_markers(stories: Stories, wanted: Comments, in_file: Comments) -> Stories:
    return rebuilt(stories, _Marking(stories, wanted, in_file).of)


class _Marking:
    def __init__(self, stories: Stories, wanted: Comments, in_file: Comments) -> None:
        anchors = anchors_of(stories, wanted)
        unplaced = {key: each for key, each in anchors.items() if not each.has_markers}
        self._as_read = wanted.keys() & in_file.keys() - unplaced.keys()
        self._stale = in_file.keys() - self._as_read
        self._replies: dict[str, list[str]] = defaultdict(list)
        for key in sorted(wanted.keys() - in_file.keys() - anchors.keys(), key=int):
            self._replies[wanted[key].get("replyTo", "")].append(key)
        self._added: dict[Node, dict[int, list[Span]]] = defaultdict(lambda: defaultdict(list))
        # Word allows no comment in a header or a text box, so those go at the start of the body.
        barred = {b for name, each in stories.items() if name not in WITH_A_MARGIN for b in each.blocks()}
        for key, (start, end, _) in sorted(unplaced.items(), key=lambda each: (len(each[0]), each[0])):
            if not barred.isdisjoint((start.block, end.block)) and (opening := opening_block(stories)):
                start, end = Point(opening, 0), Point(opening, len(opening.spans))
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
        content = joined(self._with_replies(self._spans(node)))
        return node if content == node.content else replace(node, content=content)

    def _spans(self, block: Node) -> Iterator[Span]:
        added = self._added.get(block, {})
        for at, span in enumerate(block.spans):
            yield from added.get(at, ())
            marker = marker_of(span)
            if not (marker and marker.of == "comment" and marker.id in self._stale):
                # A mark is never written, but it would part the runs, and show where a comment had been.
                going = {n for n in span.marks if n.startswith(MARK) and n[len(MARK) :] not in self._as_read}
                kept = {name: each for name, each in span.marks.items() if name not in going}
                yield span._replace(marks=kept) if going else span
        yield from added.get(len(block.spans), ())

    def _with_replies(self, spans: Iterator[Span]) -> Iterator[Span]:
        """A reply has markers of its own, beside those of its thread."""
        for span in spans:
            yield span
            if (marker := marker_of(span)) and marker.of == "comment":
                for reply in self._replies.get(marker.id, ()):
                    yield _marker(marker.end, reply)._replace(marks=span.marks)


def _marker(end: str, comment_id: str) -> Span:
    role = Role.COMMENT if end == "Reference" else Role.ANCHOR
    return Span(OBJECT, {}, (), Atom(role, to_text(new(_TAGS[end], id=comment_id))))


def _free(spans: tuple[Span, ...]) -> list[int]:
    """Out of any link, which a marker would split, and any field or control, which may not hold one."""
    free, depth = [0], 0
    for after, span in enumerate(spans, 1):
        depth = max(depth + _NESTING.get(span.atom.role if span.atom else "", 0), 0)
        link = span.marks.get("link")
        if after == len(spans) or not (depth or (link and link == spans[after].marks.get("link"))):
            free.append(after)
    return free
