"""Puts suggestions' explanations in the margin, for a copy that stays within the firm."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import count

from chambers_word.fragments import new, to_text
from chambers_word.inline_writer import text_elements
from chambers_word.package import Draft
from chambers_word.tree import BODY, OBJECT, Atom, Node, Role, Span, Stories, Suggestion
from chambers_word.values import integer

# Clear of the numbers that Word gives to bookmarks and revisions.
_FIRST_ID = 900_000
_NESTING: dict[str, int] = {Role.OPEN: 1, Role.FIELD_BEGIN: 1, Role.CLOSE: -1, Role.FIELD_END: -1}


def explained(stories: Stories, draft: Draft, main: str, comment_ids: Iterable[str]) -> Stories:
    """The stories with a comment on each explained suggestion, and the comments themselves in the draft."""
    anchors: dict[Node, list[Suggestion]] = {}
    seen: set[str] = set()
    for name, story in stories.items():
        for node, suggestion in _explained_in(story):
            # Word allows no comment in a header or a text box, so those go at the start of the body.
            holder = node if name in (BODY, "footnotes", "endnotes") else stories[BODY]
            if suggestion.id not in seen and (block := next(holder.blocks(), None)):
                seen.add(suggestion.id)
                anchors.setdefault(block, []).append(suggestion)
    if not anchors:
        return stories

    name, comments = draft.part_of_kind(main, "comments")
    numbers = map(str, count(max([_FIRST_ID, *((integer(each) or 0) + 1 for each in comment_ids)])))
    commented = {}
    for block, suggestions in anchors.items():
        spans = block.spans
        for suggestion, number in zip(suggestions, numbers, strict=False):
            comments.append(
                comment := new("comment", id=number, author=suggestion.author, date=suggestion.date)
            )
            comment.append(paragraph := new("p"))
            paragraph.append(run := new("r"))
            run.extend(text_elements(suggestion.comment))
            spans = _anchored(spans, suggestion.id, number)
        commented[block] = replace(block, content=spans)
    draft.write(name, draft.serialise(comments))
    return {name: _swapped(story, commented) for name, story in stories.items()}


def _explained_in(story: Node) -> Iterator[tuple[Node, Suggestion]]:
    for node in story.walk():
        found = (*(each for span in node.spans for each in span.suggestions), *node.suggestions)
        yield from ((node, each) for each in found if each.comment)


def _anchored(spans: tuple[Span, ...], suggestion_id: str, number: str) -> tuple[Span, ...]:
    def marker(role: Role, tag: str) -> Span:
        return Span(OBJECT, {}, (), Atom(role, to_text(new(tag, id=number))))

    marked = [
        at for at, span in enumerate(spans) if any(each.id == suggestion_id for each in span.suggestions)
    ]
    start, end = (marked[0], marked[-1] + 1) if marked else (0, len(spans))
    start, end = _widened(spans, start, end)
    closing = marker(Role.ANCHOR, "commentRangeEnd"), marker(Role.COMMENT, "commentReference")
    return (
        *spans[:start],
        marker(Role.ANCHOR, "commentRangeStart"),
        *spans[start:end],
        *closing,
        *spans[end:],
    )


def _widened(spans: tuple[Span, ...], start: int, end: int) -> tuple[int, int]:
    """Out of any link, which a marker would split, and any field or control, which may not hold one."""
    free, depth = [0], 0
    for after, span in enumerate(spans, 1):
        depth = max(depth + _NESTING.get(span.atom.role if span.atom else "", 0), 0)
        link = span.marks.get("link")
        if after == len(spans) or not (depth or (link and link == spans[after].marks.get("link"))):
            free.append(after)
    return max(at for at in free if at <= start), min(at for at in free if at >= end)


def _swapped(node: Node, commented: dict[Node, Node]) -> Node:
    if not node.children:
        return commented.get(node, node)
    return replace(node, children=[_swapped(child, commented) for child in node.children])
