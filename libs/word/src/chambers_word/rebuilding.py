"""Copies of stories in which some nodes differ. The stories themselves are left alone."""

from collections.abc import Callable
from dataclasses import replace

from chambers_word.tree import Node, Stories


def rebuilt(stories: Stories, change: Callable[[Node], Node]) -> Stories:
    """`change` is given each node of the stories, and returns it or the one that takes its place."""

    def of(node: Node) -> Node:
        fresh = change(node)
        children = list(map(of, fresh.children))
        return fresh if children == fresh.children else replace(fresh, children=children)

    return {name: of(story) for name, story in stories.items()}
