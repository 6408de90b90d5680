"""A batch of commands as a caller sends it, and what they are told of a malformed one."""

from typing import Annotated, Any

from pydantic import Field, ValidationError
from pydantic.json_schema import SkipJsonSchema

from chambers_core.validation import validated
from chambers_docedit.engine.planner.commands import COMMANDS, AnyCommand
from chambers_docedit.engine.planner.commands.base import Sweeping
from chambers_docedit.engine.planner.results import invalid
from chambers_docedit.engine.planner.values import Name, Strict

MAX_EDIT_COMMANDS = 50


class EditRequest(Strict):
    content_version_id: Name | None = None
    """From your last read or edit. If the document has moved on, every command is `stale`."""
    section_node_id: Name | None = None
    """Confines the commands to this heading's section, this clause with its sub-clauses, or this table."""
    commands: Annotated[list[Any], Field(min_length=1, max_length=MAX_EDIT_COMMANDS)]
    """Each succeeds or fails by itself, and all see the document as it was before the batch."""
    dry_run: bool = False
    """Plan and report, and change nothing."""
    # The caller's identity comes from the ticket, and a model never decides whether it is tracked.
    personId: SkipJsonSchema[Any] = None
    direct_structure: SkipJsonSchema[bool] = False


def parse_request(given: Any) -> EditRequest:
    return validated(EditRequest, given, "edit request")


def parse_command(given: Any) -> AnyCommand:
    if not isinstance(given, dict):
        raise invalid("type", "a command is a JSON object with a type")
    if not isinstance(kind := given.get("type"), str) or kind not in COMMANDS:
        raise invalid("type", f"use one of {', '.join(COMMANDS)}")
    try:
        return COMMANDS[kind].model_validate(given)
    except ValidationError as error:
        raise _first_problem(error, COMMANDS[kind]) from None


def _first_problem(error: ValidationError, model: type[Strict]) -> Exception:
    problem = error.errors(include_input=False, include_url=False)[0]
    field = ".".join(map(str, problem["loc"]))[:100] or "type"
    if problem["loc"][:1] == ("occurrence",):
        every = ', or "all"' if issubclass(model, Sweeping) else ""
        return invalid("occurrence", f"give a whole number from 1{every}")
    if problem["loc"][:1] == ("add_marks",) and problem["type"] in ("model_type", "list_type"):
        return invalid(field, 'give a list of objects, such as [{"kind": "bold"}]')
    if problem["type"] == "extra_forbidden" and len(problem["loc"]) == 1:
        known = ", ".join(each.alias or name for name, each in model.model_fields.items())
        return invalid(field, f"this command has no such field, only {known}")
    return invalid(field, problem["msg"])
