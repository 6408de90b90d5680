"""The commands that rearrange clauses and rows."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from chambers_docedit.engine.planner.results import invalid
from chambers_docedit.engine.planner.schema import ShortText, TargetedCommand, Text


class Move(TargetedCommand):
    """Move the target block, with its sub-clauses, formatting and bookmarks, as one suggestion. It keeps its
    level. Its text cannot be changed until a lawyer has decided the move."""

    type: Literal["move"]
    to_block_id: ShortText
    """A clause moved after a clause goes after its sub-clauses."""
    position: Literal["before", "after"]


class Split(TargetedCommand):
    """Break the block before the match. Both parts keep its format, so a clause becomes two clauses."""

    type: Literal["split"]

    @model_validator(mode="after")
    def _has_match(self) -> Self:
        if self.find is None:
            raise invalid("find", "give the words that are to open the second block")
        return self


class Join(TargetedCommand):
    """Join the next block on to the target, with a space if they need one. The target's format stays."""

    type: Literal["join"]


class TableOp(TargetedCommand):
    """Add a row beside the one that the target is in, in that row's format, or delete that row."""

    type: Literal["table_op"]
    op: Literal["insert_row_before", "insert_row_after", "delete_row"]
    cells: Annotated[list[Text], Field(max_length=63)] | None = None
    """Plain text for each cell of the new row. Without it, they are empty."""

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        if self.cells and self.op == "delete_row":
            raise invalid("cells", "it goes only with a new row")
        return self
