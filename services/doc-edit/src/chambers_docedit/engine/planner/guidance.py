"""The `edit` tool's description and JSON schema, generated from the classes that validate its commands."""

import json
from functools import reduce
from inspect import cleandoc
from operator import or_
from typing import Any

from pydantic import TypeAdapter

from chambers_docedit.engine.planner.commands import COMMANDS
from chambers_docedit.engine.planner.commands.format import Mark, MarkAttrs
from chambers_docedit.engine.planner.commands.paragraph_format import BlockAttrs
from chambers_docedit.engine.planner.request import MAX_EDIT_COMMANDS, EditRequest
from chambers_docedit.engine.planner.results import Status
from chambers_docedit.engine.planner.schema import Command, MultiMatchCommand, StrictModel, TargetedCommand

EXAMPLE = {
    "content_version_id": "v4-9c1e",
    "commands": [
        {
            "type": "edit",
            "block_id": "k3x9ab",
            "expected_block_hash": "5d41402a",
            "find": "within 14 days",
            "replace": "within 30 days",
            "explanation": "Gives the Customer a month to pay.",
        }
    ],
}
_INTRODUCTION = (
    "Proposes tracked changes, which a lawyer accepts or rejects. Read the document's map first, then send "
    f"up to {MAX_EDIT_COMMANDS} commands in one batch. Text is matched as it would read with every pending "
    "suggestion accepted. New text takes the formatting of what it replaces or follows."
)
_TASKS = (
    "Fill a placeholder: `edit` with its brackets in `find`.",
    "Add a clause: `insert` `markdown` after the one at the same level that it is to follow, even where the "
    "map calls that a heading. For a first sub-clause, target its parent and give any sub-clause as "
    'like_block_id. A caption such as "Exit Plan." is formatted like its neighbours\'. A blank line '
    'separates paragraphs; write sub-clauses as a list of "1." items, never as "(a)".',
    "After adding or deleting a clause, fix the punctuation of the one before it. Cross-references do not "
    "update automatically: fix each in the reply's `references` with an `edit`. Use `dry_run` to see them "
    "first, and send the fixes in one group with the change.",
    'Rename a term: `edit` with "all" and no block_id. Then look through `left`, and send a command for each '
    "plural or other letter case that should change too.",
    "Change your own pending formatting or new blocks: `withdraw` the suggestion, and in the next batch send "
    "all that you now want.",
)
_RESULTS = (
    "The reply has the new content_version_id and, for each command, its index, status, diff_suggestion_id, "
    "block_id, block_hash and message. A command that fails changes nothing. `renumbered` has the labels "
    "that the batch changes, and `references` the blocks that cite them. `new` is null for a removed clause."
)
_STATUS_ADVICE = {
    Status.APPLIED: "It is now a pending suggestion, a comment or a recommendation. Do not send it again.",
    Status.NO_CHANGE: "Nothing to do: the document already reads this way.",
    Status.STALE: "Read again and resend. While someone is typing, send block hashes and no version.",
    Status.BLOCK_NOT_FOUND: "Read the map again.",
    Status.BLOCK_HASH_MISMATCH: "The block has changed. Decide again from its new text, and send its new "
    "block_hash.",
    Status.NOT_FOUND: "Copy the text exactly, from within one block.",
    Status.AMBIGUOUS: "Pick one, and send both its block_id and its occurrence.",
    Status.OVERLAP_CONFLICT: "It touches your own pending suggestion, or an earlier command of this batch. "
    "`refine` or `withdraw` that one, unless the message says otherwise.",
    Status.OUT_OF_SECTION: "Widen or drop section_node_id.",
    Status.SUGGESTION_NOT_FOUND: "It was decided or withdrawn. Leave it.",
    Status.NOT_OWNER: "It is someone else's. Leave it, or answer it with `respond`, `comment` or `edit`.",
    Status.INVALID: "Fix that field as the message says, and resend.",
    Status.UNSUPPORTED: "It cannot be done, for the reason in the message. Tell the lawyer.",
    Status.SKIPPED: "Another command of its group failed. Fix it and resend the group.",
}


def edit_guidance() -> str:
    multi_match = ", ".join(name for name, model in COMMANDS.items() if issubclass(model, MultiMatchCommand))
    untargeted = ", ".join(name for name, model in COMMANDS.items() if not issubclass(model, TargetedCommand))
    sections = [
        f"{_INTRODUCTION}\nFor example: {json.dumps(EXAMPLE)}",
        f"REQUEST (? marks what is optional)\n{_list_fields(EditRequest)}",
        f"EVERY COMMAND has a `type`, and\n{_list_fields(Command)}",
        f"TARGETING, for all but {untargeted}. Give block_id, find, or both.\n"
        + _list_fields(TargetedCommand),
        f"Only for {multi_match}:\n{_list_fields(MultiMatchCommand)}",
        "COMMANDS",
        *(f"{name}: {_one_line(model.__doc__)}\n{_list_fields(model)}" for name, model in COMMANDS.items()),
        *(f"{model.__name__}:\n{_list_fields(model)}" for model in (Mark, MarkAttrs, BlockAttrs)),
        "COMMON TASKS\n" + "\n".join(f"- {task}" for task in _TASKS),
        f"STATUS HANDLING\n{_RESULTS}\n" + "\n".join(map(_describe_status, Status)),
    ]
    return "\n\n".join(sections)


def edit_schema() -> dict[str, Any]:
    """The request's JSON schema. It has no descriptions, because the guidance has them all."""
    request = EditRequest.model_json_schema()
    commands = TypeAdapter(reduce(or_, COMMANDS.values())).json_schema()
    request["$defs"] = commands.pop("$defs")
    request["properties"]["commands"]["items"] = commands
    schema: dict[str, Any] = _minify(request)
    return schema


def _list_fields(model: type[StrictModel]) -> str:
    """A line for each field that the class declares itself, not those that it inherits."""
    schema = model.model_json_schema()
    lines = []
    for name in model.__annotations__:
        field = model.model_fields[name]
        if (key := field.alias or name) in schema["properties"] and name != "type":
            optional = "" if field.is_required() else "?"
            kind = _describe_type(schema["properties"][key])
            lines.append(f"- {key}{optional} ({kind}) {_one_line(field.description)}".rstrip())
    return "\n".join(lines)


def _describe_type(schema: dict[str, Any]) -> str:
    if "anyOf" in schema:
        return " | ".join(_describe_type(each) for each in schema["anyOf"] if each.get("type") != "null")
    if "enum" in schema or "const" in schema:
        return " | ".join(map(json.dumps, schema.get("enum") or [schema["const"]]))
    if "items" in schema:
        return f"list of {_describe_type(schema['items'])}"
    if schema.get("type") == "integer" and "maximum" in schema:
        return f"{schema['minimum']} to {schema['maximum']}"
    return str(schema.get("type") or schema.get("$ref", "command").rpartition("/")[2])


def _describe_status(status: Status) -> str:
    advice, fields = _STATUS_ADVICE[status], status.fields
    return f"- {status} (with {', '.join(fields)}): {advice}" if fields else f"- {status}: {advice}"


def _one_line(text: str | None) -> str:
    return cleandoc(text or "").replace("\n", " ")


def _minify(schema: Any) -> Any:
    """Drops annotations, and the `null` of each optional field, which would double the schema's length."""
    if isinstance(schema, list):
        return list(map(_minify, schema))
    if not isinstance(schema, dict):
        return schema
    kept = {
        key: _minify(value) for key, value in schema.items() if key not in ("description", "title", "default")
    }
    choices = [each for each in kept.pop("anyOf", ()) if each != {"type": "null"}]
    return kept | (choices[0] if len(choices) == 1 else {"anyOf": choices} if choices else {})
