"""Suggestions' explanations as internal comments, for a copy that stays within the firm."""

from collections.abc import Iterable
from dataclasses import replace

from chambers_word.margin.comments import INTERNAL, MARK, Comments, next_comment_id
from chambers_word.rebuilding import rebuilt
from chambers_word.tree import Attrs, Node, Stories, Suggestion


def explanations(nodes: Iterable[Node]) -> list[tuple[Node, Suggestion]]:
    """Each explained suggestion, with the first block that it touches."""
    found: dict[str, tuple[Node, Suggestion]] = {}
    for node in nodes:
        for each in (*(own for span in node.spans for own in span.suggestions), *node.suggestions):
            if each.comment and each.id not in found and (block := next(node.blocks(), None)):
                found[each.id] = block, each
    return list(found.values())


def explained(stories: Stories, comments: Comments, taken: Comments) -> tuple[Stories, Comments]:
    """With a comment on each explained suggestion, under an id that is not `taken` either."""
    nodes = (node for story in stories.values() for node in story.walk())
    return commented(stories, comments, taken, explanations(nodes))


def commented(
    stories: Stories, comments: Comments, taken: Comments, remarks: Iterable[tuple[Node, Suggestion]]
) -> tuple[Stories, Comments]:
    """With each suggestion's `comment` as an internal comment on its text in that block."""
    added: dict[str, Attrs] = {}
    marked: dict[Node, Node] = {}
    for number, (block, suggestion) in enumerate(remarks, int(next_comment_id([*comments, *taken]))):
        added[str(number)] = {
            "author": suggestion.author,
            "date": suggestion.date,
            "text": suggestion.comment,
            "audience": INTERNAL,
            "blockId": block.attrs.get("id", ""),
        }
        mark = {f"{MARK}{number}": {"id": str(number)}}
        content = tuple(
            span._replace(marks={**span.marks, **mark})
            if any(each.id == suggestion.id for each in span.suggestions)
            else span
            for span in marked.get(block, block).spans
        )
        marked[block] = replace(block, content=content)
    return rebuilt(stories, lambda node: marked.get(node, node)), {**comments, **added}
