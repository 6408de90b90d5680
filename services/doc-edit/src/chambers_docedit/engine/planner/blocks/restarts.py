"""Word often keeps a list's "restart at 1" on its first item alone, and the restart goes when that item does.

The rest would count on from an earlier list, so the suggestion that takes the item away hands the restart on.
"""

from collections.abc import Iterable, Iterator
from itertools import islice

from chambers_docedit.engine.model.steps import UpdateNode
from chambers_docedit.engine.planner.blocks.structure import reformat
from chambers_docedit.engine.planner.context import CommandContext
from chambers_docedit.engine.planner.results import CommandError
from chambers_word.formatting.definitions import ListPosition
from chambers_word.tree import PARAGRAPH_MARK, Node, find_suggestion, merge_attrs


class Restarts:
    """For a batch whose commands have all been planned, since several may take items from one list."""

    def __init__(self, drafts: list[CommandContext]) -> None:
        self._deleted: dict[Node, CommandContext] = {}
        self._moved: dict[Node, CommandContext] = {}
        for draft in drafts:
            for node, changes, added, _ in (step for step in draft.steps if isinstance(step, UpdateNode)):
                if draft.withdrawn:
                    break
                if any(each.kind == "delete" and each.text != PARAGRAPH_MARK for each in added):
                    self._deleted.update(dict.fromkeys(node.blocks(), draft))
                elif (
                    place := draft.document.list_position(node)
                ) and place != draft.document.definitions.list_position(merge_attrs(node.attrs, changes)):
                    self._moved[node] = draft
        self._leaving = self._deleted | self._moved

    def hand_on(self, draft: CommandContext) -> None:
        document = draft.document
        for item in [node for node, taker in self._leaving.items() if taker is draft]:
            place = document.list_position(item)
            if not place or not document.definitions.numbering.has_start_override(place.num_id, place.level):
                continue
            earlier = (each for each in document.before(item) if not find_suggestion(each, "delete"))
            if next(_siblings(draft, place, earlier), (None, None))[1] != place:
                self._give_to_next(draft, item, place)

    def _give_to_next(self, draft: CommandContext, item: Node, place: ListPosition) -> None:
        """Also to those that other suggestions delete, since those may yet be rejected."""
        for heir, own in _siblings(draft, place, islice(draft.document.blocks_from(item), 1, None)):
            if own != place and draft.document.definitions.numbering.has_start_override(
                own.num_id, own.level
            ):
                return
            if own != place and heir not in self._moved and self._deleted.get(heir) is not draft:
                try:
                    reformat(draft, heir, {"listId": place.num_id, "listLevel": place.level})
                except CommandError as refusal:
                    refusal.message = f"The list's next item must take over its restart. {refusal.message}"
                    raise
            if heir not in self._leaving and not find_suggestion(heir, "delete"):
                return


def _siblings(
    draft: CommandContext, place: ListPosition, nodes: Iterable[Node]
) -> Iterator[tuple[Node, ListPosition]]:
    for node in nodes:
        if (other := draft.document.list_position(node)) and other.family == place.family:
            if other.level < place.level:
                return
            if other.level == place.level:
                yield node, other
