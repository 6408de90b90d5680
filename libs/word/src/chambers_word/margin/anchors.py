"""Where each comment stands.

One that came in a file has markers in the text. One made here has only marks, since adding an inline node
would disturb someone's typing, and gets its markers when it is saved. Once its text has gone, a comment
stands at the block that its `blockId` names.
"""

from typing import NamedTuple

from chambers_word.margin.comments import MARK, Comments
from chambers_word.markup.markers import marker_of
from chambers_word.tree import BODY, Node, Stories


class Point(NamedTuple):
    block: Node
    before: int
    """The index of a span."""


class Anchor(NamedTuple):
    start: Point
    end: Point
    has_markers: bool


def anchors_of(stories: Stories, comments: Comments) -> dict[str, Anchor]:
    """For each comment that has markers or a `blockId`. A reply with neither goes with its thread."""
    references: dict[str, Point] = {}
    ranges: dict[str, tuple[Point, Point]] = {}
    blocks: dict[object, Node] = {}
    for block in (each for story in stories.values() for each in story.blocks()) if comments else ():
        blocks.setdefault(block.attrs.get("id"), block)
        for at, span in enumerate(block.spans):
            if span.atom and (marker := marker_of(span)) and marker.end == "Reference":
                references[marker.id] = Point(block, at)
            for name in span.marks:
                # Moved text is in two places, and its comments are at the new one.
                if name.startswith(MARK) and not any(
                    s.moved and s.kind == "delete" for s in span.suggestions
                ):
                    first, _ = ranges.get(name, (Point(block, at), None))
                    ranges[name] = first, Point(block, at + 1)
    found = {}
    for key, comment in comments.items():
        marked = ranges.get(MARK + key)
        if reference := references.get(key):
            found[key] = Anchor(marked[0] if marked else reference, reference, True)
        elif "blockId" in comment and marked:
            found[key] = Anchor(*marked, False)
        elif "blockId" in comment and (home := blocks.get(comment["blockId"]) or opening_block(stories)):
            end = 0 if comment.get("quote") else len(home.spans)
            found[key] = Anchor(Point(home, 0), Point(home, end), False)
    return found


def opening_block(stories: Stories) -> Node | None:
    return next(stories[BODY].blocks(), None)
