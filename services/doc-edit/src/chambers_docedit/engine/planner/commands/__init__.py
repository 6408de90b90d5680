"""The edit language. These models validate it, and their docstrings teach it to a model."""

from typing import Any, get_args

from pydantic import ValidationError

from chambers_docedit.engine.planner.commands.formats import Format, ListOp, SetBlock
from chambers_docedit.engine.planner.commands.margin import Comment, Respond
from chambers_docedit.engine.planner.commands.rearranging import Join, Move, Split, TableOp
from chambers_docedit.engine.planner.commands.wording import Delete, Edit, Insert, Refine, Withdraw
from chambers_docedit.engine.planner.results import invalid
from chambers_docedit.engine.planner.schema import MultiMatchCommand, StrictModel

AnyCommand = (
    Edit | Insert | Delete | Format | Refine | Withdraw | SetBlock | ListOp
    | Move | Split | Join | TableOp | Comment | Respond
)  # fmt: skip
COMMANDS: dict[str, type[AnyCommand]] = {
    get_args(model.model_fields["type"].annotation)[0]: model for model in get_args(AnyCommand)
}


def parse_command(given: Any) -> AnyCommand:
    if not isinstance(given, dict):
        raise invalid("type", "a command is a JSON object with a type")
    if not isinstance(kind := given.get("type"), str) or kind not in COMMANDS:
        raise invalid("type", f"use one of {', '.join(COMMANDS)}")
    try:
        return COMMANDS[kind].model_validate(given)
    except ValidationError as error:
        raise _first_problem(error, COMMANDS[kind]) from None


def _first_problem(error: ValidationError, model: type[StrictModel]) -> Exception:
    problem = error.errors(include_input=False, include_url=False)[0]
    field = ".".join(map(str, problem["loc"]))[:100] or "type"
    if problem["loc"][:1] == ("occurrence",):
        every = ', or "all"' if issubclass(model, MultiMatchCommand) else ""
        return invalid("occurrence", f"give a whole number from 1{every}")
    if problem["loc"][:1] == ("add_marks",) and problem["type"] in ("model_type", "list_type"):
        return invalid(field, 'give a list of objects, such as [{"kind": "bold"}]')
    if problem["type"] == "extra_forbidden" and len(problem["loc"]) == 1:
        known = ", ".join(each.alias or name for name, each in model.model_fields.items())
        return invalid(field, f"this command has no such field, only {known}")
    return invalid(field, problem["msg"])
