"""Finds what a block's atoms represent: fields, inline content controls, notes and text boxes."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from chambers_word.document.index import NodeIndex
from chambers_word.document.text import live_atoms
from chambers_word.tree import AtomRole, Node, Span

FIELD_ROLES = (AtomRole.FIELD_BEGIN, AtomRole.FIELD_CODE, AtomRole.FIELD_RESULT, AtomRole.FIELD_END)
BOUNDARY_ROLES = (*FIELD_ROLES, AtomRole.OPEN, AtomRole.CLOSE)

_OPENED_BY = {AtomRole.FIELD_END: AtomRole.FIELD_BEGIN, AtomRole.CLOSE: AtomRole.OPEN}
_EDITABLE_FIELD = re.compile(r"HYPERLINK|FORMTEXT")


class InlineContainer(NamedTuple):
    """A field or a wrapper such as a content control. The range includes the atoms at both ends."""

    start: int
    end: int
    xml: str
    """A wrapper's properties, or a field's code."""
    field: bool

    @property
    def computed(self) -> bool:
        """Whether Word recalculates its text, as for a cross-reference, which would undo a change inside."""
        return self.field and not _EDITABLE_FIELD.search(self.xml)


def find_containers(spans: Sequence[Span]) -> list[InlineContainer]:
    """The containers that start and end in these spans and are not deleted, innermost first."""
    found = []
    opened: dict[str, list[tuple[int, list[str]]]] = {AtomRole.FIELD_BEGIN: [], AtomRole.OPEN: []}
    for at, _, (role, xml, _) in live_atoms(spans):
        if role in opened:
            opened[role].append((at, [xml]))
        elif role == AtomRole.FIELD_CODE and opened[AtomRole.FIELD_BEGIN]:
            opened[AtomRole.FIELD_BEGIN][-1][1].append(xml)
        elif role in _OPENED_BY and opened[opener := _OPENED_BY[AtomRole(role)]]:
            start, parts = opened[opener].pop()
            is_field = opener == AtomRole.FIELD_BEGIN or parts[0].startswith("<w:fldSimple")
            found.append(InlineContainer(start, at + 1, "".join(parts), is_field))
    return found


def attached_nodes(index: NodeIndex, span: Span) -> list[Node]:
    """The notes and text boxes that are anchored at this span."""
    return list(filter(None, map(index.find, span.atom.attached))) if span.atom else []
