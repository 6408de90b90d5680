"""The content that no command may change."""

from collections.abc import Iterable
from functools import cached_property

from chambers_docedit.engine.model.document import EditableDocument
from chambers_docedit.engine.model.enclosures import enclosures
from chambers_word.document.spans import placed
from chambers_word.markup.wrappers import why_locked
from chambers_word.tree import Node


class Locks:
    """For one state of a document."""

    def __init__(self, document: EditableDocument) -> None:
        self._document = document
        self._controls: dict[Node, list[tuple[int, int, str]]] = {}

    def reason(self, node: Node, ranges: Iterable[tuple[int, int]] = ()) -> str | None:
        """Why the node, or any of these stretches of its text, cannot be changed."""
        if node.type == "codeBlock":
            return "the editor that made this code block allows no tracked changes in it"
        for each in self._document.ancestors(node):
            if each.type == "contentControl" and (reason := why_locked(each.attrs.get("word", ""))):
                return reason
            # A text box is locked with the place that it hangs from.
            if each.type == "textBox" and (hook := self._hooks.get(each.attrs.get("id"))):
                block, at = hook
                if reason := self.reason(block, [(at, at + 1)]):
                    return reason
        for start, end in ranges:
            for first, last, reason in self._locked_within(node):
                if start < last and first < end:
                    return reason
        return None

    def _locked_within(self, block: Node) -> list[tuple[int, int, str]]:
        if block not in self._controls:
            self._controls[block] = [
                (each.start, each.end, reason)
                for each in enclosures(block.spans)
                if not each.field and (reason := why_locked(each.xml))
            ]
        return self._controls[block]

    @cached_property
    def _hooks(self) -> dict[object, tuple[Node, int]]:
        """By the id of a text box or a note, where it hangs from."""
        return {
            each: (block, at)
            for block in self._document.blocks()
            for at, span in placed(block.spans)
            if span.atom
            for each in span.atom.attached
        }
