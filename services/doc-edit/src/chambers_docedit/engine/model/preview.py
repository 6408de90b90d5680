"""A document as a change would leave it, without making the change."""

from functools import partial

from chambers_docedit.engine.model.change import Change
from chambers_docedit.engine.model.document import EditableDocument
from chambers_docedit.engine.model.steps import RETIRED
from chambers_word.tree import Node, Stories


def preview(document: EditableDocument, change: Change) -> tuple[Stories, dict[Node, Node]]:
    """The stories, and for each node that would differ, the one that stands for it there."""
    copies: dict[Node, Node] = {}
    copy = partial(_copy, document, copies)
    for node, state in change.states.items():
        copy(node).attrs, copy(node).suggestions = state
    for block, rewrite in change.rewrites.items():
        copy(block).content = rewrite.spans
    for hidden in list(map(copy, change.retired)):
        hidden.type, hidden.content, hidden.children = RETIRED, None, []
    # Every copy is in its place before any child shifts.
    for siblings, (_, at, added) in [(copy(move.parent).children, move) for move in change.moves]:
        siblings[at : at + (not added)] = added
    return {name: copies.get(story, story) for name, story in document.stories.items()}, copies


def _copy(document: EditableDocument, copies: dict[Node, Node], node: Node) -> Node:
    if node not in copies:
        copies[node] = Node(node.type, node.attrs, list(node.children), node.content, node.suggestions)
        if node.type != "doc":
            _copy(document, copies, document.parent(node)).children[document.index_of(node)] = copies[node]
    return copies[node]
