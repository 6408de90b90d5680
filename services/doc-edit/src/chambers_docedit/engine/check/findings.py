"""What each of the proofreader's checks is given, and what it gives."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from chambers_word.tree import Node

FindingKind = Literal[
    "missing_reference",
    "wrong_caption",
    "figure_mismatch",
    "duplicate_definition",
    "undefined_term",
    "unused_term",
    "drafting_note",
    "placeholder",
]
"""The most serious first."""

Texts = Mapping[Node, str]
"""The text of each block that has any, in reading order, as if every suggestion were accepted."""


class Fault(NamedTuple):
    kind: FindingKind
    block: Node
    start: int
    end: int
    message: str


class Finding(NamedTuple):
    kind: FindingKind
    block_id: str
    label: str | None
    """The block's full label, such as 8.1(a)."""
    text: str
    """The words at fault, as they are in the block."""
    message: str
