"""Finds which nodes a Yjs update changes."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

from pycrdt import Map

from chambers_core.errors import Invalid
from chambers_docedit.yjs.crossings import Change
from chambers_docedit.yjs.encoding import EMPTY_UPDATE
from chambers_docedit.yjs.tree import YjsContainer, YjsTree
from chambers_word.document.index import NodeIndex
from chambers_word.tree import Node

# Each is about 100 edits, whose events cost as much as observing every node.
_LARGE_UPDATE_BYTES = 64_000
_LARGE_DELETION_LENGTH = 1_000


@contextmanager
def observe_nodes(tree: YjsTree, document: NodeIndex, update: bytes) -> Iterator[list[Node]]:
    """When the `with` block has applied `update`, the list holds the changed nodes, outermost first.

    For each event, pycrdt counts the siblings on the way from the observer to the target. With one observer
    for a story, a change to every paragraph would take quadratic time.
    """
    nodes: list[Node] = []
    if _is_large(update):
        with _observe_each_node(tree) as changed:
            yield nodes
        nodes += sorted(changed, key=lambda node: len(list(document.ancestors(node))))
    else:
        # An empty update would never call the observers, and only that fully removes them.
        stories = document.stories.values() if update != EMPTY_UPDATE else ()
        with observe_roots([tree.containers[story] for story in stories]) as targets:
            yield nodes
        nodes += map(tree.enclosing_node, targets)


@contextmanager
def observe_roots(roots: Sequence[YjsContainer | Map[Any]]) -> Iterator[list[Any]]:
    """Collect each root, element or text that the one transaction inside the `with` block changes."""
    touched: list[Any] = []

    def record(index: int, events: list[Any]) -> None:
        touched.extend(event.target for event in events)
        # If it is dropped after the callback, pycrdt still builds and sorts the next transaction's events.
        subscriptions[index].drop()

    subscriptions = [root.observe_deep(partial(record, index)) for index, root in enumerate(roots)]
    try:
        yield touched
    finally:
        for root, subscription in zip(roots, subscriptions, strict=True):
            root.unobserve(subscription)


@contextmanager
def _observe_each_node(tree: YjsTree) -> Iterator[dict[Node, object]]:
    changed: dict[Node, object] = {}
    subscriptions = []
    for node, container in tree.containers.items():
        # The wrapper's own methods inspect the callback's signature, which is slow.
        raw = container.integrated
        observe = raw.observe if node.children else raw.observe_deep
        subscriptions.append(observe(lambda _, node=node: changed.setdefault(node)))
    try:
        yield changed
    finally:
        for subscription in subscriptions:
            subscription.drop()


def _is_large(update: bytes) -> bool:
    """Rejecting thousands of edits can take a few bytes, since deletions are encoded as ranges."""
    try:
        return (
            len(update) > _LARGE_UPDATE_BYTES or len(Change.decode(update).deleted) > _LARGE_DELETION_LENGTH
        )
    except Invalid:
        # Merged updates can have gaps, which the decoder refuses.
        return True
