"""Adds the ranges by which Word knows that a deletion and an insertion are one move."""

from dataclasses import replace

from chambers_word.markup.fragments import to_text
from chambers_word.tree import OBJECT, Atom, Kind, Node, Role, Span, Suggestion
from chambers_word.writing.revision_marks import RevisionMarks

_Side = tuple[str, Kind]


def with_move_ranges(story: Node, revisions: RevisionMarks) -> Node:
    """A move that came in a file has its ranges already."""
    if not any(each.moved and not each.imported for node in story.walk() for each in node.suggestions):
        return story
    return _ranged(story, revisions, set())


def _ranged(container: Node, revisions: RevisionMarks, opened: set[_Side]) -> Node:
    """A range starts in the first paragraph that moves, and ends after the last block, as Word's do."""
    sides = list(map(_sides, container.children))
    last = {side: at for at, each in enumerate(sides) for side in each}
    ends: dict[int, str] = {}
    children = []
    for at, child in enumerate(container.children):
        for side, suggestion in sides[at].items():
            if side not in opened and child.content is not None:
                opened.add(side)
                start, end = map(to_text, revisions.move_range(suggestion))
                child = replace(child, content=(Span(OBJECT, {}, (), Atom(Role.ANCHOR, start)), *child.spans))
                ends[last[side]] = ends.get(last[side], "") + end
        children.append(child if opened.issuperset(sides[at]) else _ranged(child, revisions, opened))
        if at in ends:
            children.append(Node("wordBlock", {"word": ends[at]}))
    return replace(container, children=children)


def _sides(root: Node) -> dict[_Side, Suggestion]:
    return {
        (each.id, each.kind): each
        for block in root.blocks()
        for each in (*block.suggestions, *(own for span in block.spans for own in span.suggestions))
        if each.moved and not each.imported and each.kind != "format"
    }
