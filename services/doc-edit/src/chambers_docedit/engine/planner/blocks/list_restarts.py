"""Keeps a list starting at 1 when its first item is deleted or moved.

Word often stores "restart at 1" on the first item only. Without that item, the rest would continue from an
earlier list, so the suggestion that removes the item also puts the restart on the next one.
"""

from collections.abc import Iterable, Iterator
from itertools import islice

from chambers_docedit.engine.model.document import EditableDocument
from chambers_docedit.engine.model.steps import UpdateNode
from chambers_docedit.engine.planner.blocks.operations import add_format_step
from chambers_docedit.engine.planner.context import CommandContext
from chambers_docedit.engine.planner.results import CommandError
from chambers_word.formatting.definitions import ListPosition
from chambers_word.tree import PARAGRAPH_MARK, Node, find_suggestion, merge_attrs


def transfer_restarts(planned: list[CommandContext]) -> dict[int, CommandError]:
    """Adds the steps to the commands that need them. Returns an error, by index, for each that cannot.

    This runs after all commands are planned, because several may remove items from the same list.
    """
    items, errors = _RemovedItems(planned), {}
    for ctx in planned:
        try:
            items.transfer_restarts(ctx)
        except CommandError as error:
            error.message = f"The list's next item must take over its restart. {error.message}"
            errors[ctx.index] = error.detach(ctx.block)
    return errors


class _RemovedItems:
    """The items that a batch deletes, or puts in another list or level, each with the command that does."""

    def __init__(self, planned: list[CommandContext]) -> None:
        self._deleted: dict[Node, CommandContext] = {}
        self._relisted: dict[Node, CommandContext] = {}
        for ctx in (each for each in planned if not each.withdrawn):
            for node, changes, added, _ in (step for step in ctx.steps if isinstance(step, UpdateNode)):
                if any(each.kind == "delete" and each.text != PARAGRAPH_MARK for each in added):
                    self._deleted.update(dict.fromkeys(node.blocks(), ctx))
                    continue
                old = ctx.document.list_position(node)
                if old and old != ctx.document.definitions.list_position(merge_attrs(node.attrs, changes)):
                    self._relisted[node] = ctx
        self._removed = self._deleted | self._relisted

    def transfer_restarts(self, ctx: CommandContext) -> None:
        document = ctx.document
        for item in [node for node, remover in self._removed.items() if remover is ctx]:
            position = document.list_position(item)
            if position and _has_restart(document, position):
                earlier = (each for each in document.before(item) if not find_suggestion(each, "delete"))
                if next(_siblings(document, position, earlier), (None, None))[1] != position:
                    self._restart_next_item(ctx, item, position)

    def _restart_next_item(self, ctx: CommandContext, item: Node, position: ListPosition) -> None:
        """Also restarts at items that other suggestions delete, because those may still be rejected."""
        document = ctx.document
        for node, other in _siblings(document, position, islice(document.blocks_from(item), 1, None)):
            if other != position and _has_restart(document, other):
                return
            if other != position and node not in self._relisted and self._deleted.get(node) is not ctx:
                add_format_step(ctx, node, {"listId": position.num_id, "listLevel": position.level})
            if node not in self._removed and not find_suggestion(node, "delete"):
                return


def _has_restart(document: EditableDocument, position: ListPosition) -> bool:
    return document.definitions.numbering.has_start_override(position.num_id, position.level)


def _siblings(
    document: EditableDocument, position: ListPosition, nodes: Iterable[Node]
) -> Iterator[tuple[Node, ListPosition]]:
    for node in nodes:
        if (other := document.list_position(node)) and other.family == position.family:
            if other.level < position.level:
                return
            if other.level == position.level:
                yield node, other
