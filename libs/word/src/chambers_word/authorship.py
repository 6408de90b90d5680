"""Puts one name on all that was made here, as a lawyer signs what an agent drafted."""

from dataclasses import replace

from chambers_word.margin.comments import Comments
from chambers_word.rebuilding import rebuilt
from chambers_word.tree import Node, Stories, Suggestion


def signed(stories: Stories, comments: Comments, author: str) -> tuple[Stories, Comments]:
    """What came in the file keeps its author."""

    def named(suggestions: tuple[Suggestion, ...]) -> tuple[Suggestion, ...]:
        return tuple(each if each.imported else replace(each, author=author) for each in suggestions)

    def of(node: Node) -> Node:
        if not node.has_suggestions:
            return node
        spans = node.content and tuple(s._replace(suggestions=named(s.suggestions)) for s in node.spans)
        return replace(node, content=spans, suggestions=named(node.suggestions))

    ours = {key: {**each, "author": author} for key, each in comments.items() if "source" in each}
    return rebuilt(stories, of), {**comments, **ours}
