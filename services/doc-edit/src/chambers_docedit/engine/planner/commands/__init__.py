"""The edit language. These models validate it, and their docstrings teach it to a model."""

from typing import get_args

from chambers_docedit.engine.planner.commands.formats import Format, ListOp, SetBlock
from chambers_docedit.engine.planner.commands.margin import Comment, Respond
from chambers_docedit.engine.planner.commands.rearranging import Join, Move, Split, TableOp
from chambers_docedit.engine.planner.commands.wording import Delete, Edit, Insert, Refine, Withdraw

AnyCommand = (
    Edit | Insert | Delete | Format | Refine | Withdraw | SetBlock | ListOp
    | Move | Split | Join | TableOp | Comment | Respond
)  # fmt: skip
COMMANDS: dict[str, type[AnyCommand]] = {
    get_args(model.model_fields["type"].annotation)[0]: model for model in get_args(AnyCommand)
}
