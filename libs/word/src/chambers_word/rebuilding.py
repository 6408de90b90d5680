"""Copies of stories in which some nodes differ. The stories themselves are left alone."""

from collections.abc import Callable
from dataclasses import replace

from chambers_word.tree import Node, Stories


def rebuilt(stories: Stories, change: Callable[[Node], Node]) -> Stories:
    """`change` is given each node of the stories, and returns it or the one that takes its place."""
    return {name: _rebuilt(story, change) for name, story in stories.items()}


def _rebuilt(node: Node, change: Callable[[Node], Node]) -> Node:
    fresh = change(node)
    children = [_rebuilt(each, change) for each in fresh.children]
    return fresh if children == fresh.children else replace(fresh, children=children)
