"""The `edit` tool's description and JSON schema, generated from the classes that validate its commands."""

import json
from functools import partial, reduce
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
            "explanation": "A month to pay.",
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
    "Add a clause: `insert` `markdown` after the one at the same level that it is to follow, even a "
    "heading. For a first sub-clause, target its parent and give any sub-clause as like_block_id. Captions "
    "and defined terms are formatted for you. A blank line separates paragraphs; write "
    'sub-clauses as "1." items, never as "(a)".',
    "When you add, move or delete a clause, set `update_references` and fix the punctuation of the one "
    "before it. Then fix each entry left in the reply's `references`.",
    'Rename a term: `edit` with "all" and no block_id, then each plural or other case in `left`.',
    "To correct your own pending work, `refine` or `withdraw` it, or edit it like other text in a later "
    "batch.",
    "Refuse their change so that they see it: `edit` the text back, `delete` their new block, or `insert` "
    "the one they deleted. Give any reason in an external `comment`.",
    "Before you finish, read the view `check` and fix what you caused. If you added blocks or filled cells, "
    "look at `pages`, if offered.",
)
_LIMITS = (
    "You cannot accept or reject a change, tick a Word check box, add a picture, header or "
    "footer, merge or resize cells, or change margins, styles or locked text. "
    "Tell the lawyer what is left to do in Word."
)
_RESULTS = "Each command gets a status, and one that fails changes nothing."
_STATUS_ADVICE = {
    Status.APPLIED: "Do not resend it.",
    Status.NO_CHANGE: "It already reads this way.",
    Status.STALE: "Read again and resend. While someone types, send only hashes.",
    Status.BLOCK_NOT_FOUND: "Read the map again.",
    Status.BLOCK_HASH_MISMATCH: "Decide again from current_text, and send the new block_hash.",
    Status.NOT_FOUND: "Copy the text exactly, from one block.",
    Status.AMBIGUOUS: "Send the block_id and occurrence of one of `matches`.",
    Status.OVERLAP_CONFLICT: "It touches your earlier work. Follow the message.",
    Status.OUT_OF_SECTION: "Widen or drop section_node_id.",
    Status.SUGGESTION_NOT_FOUND: "It was decided or withdrawn.",
    Status.NOT_OWNER: "Leave it, or use `respond`, `comment` or `edit`.",
    Status.INVALID: "Fix that field and resend.",
    Status.UNSUPPORTED: "Do as the message says, or tell the lawyer.",
    Status.SKIPPED: "Fix the command of its group that failed, and resend the group.",
}


def edit_guidance(*, with_types: bool = True) -> str:
    """A reader who also has the schema needs no types."""
    multi_match = ", ".join(name for name, model in COMMANDS.items() if issubclass(model, MultiMatchCommand))
    untargeted = ", ".join(name for name, model in COMMANDS.items() if not issubclass(model, TargetedCommand))
    fields = partial(_list_fields, with_types=with_types)
    sections = [
        f"{_INTRODUCTION}\nFor example: {json.dumps(EXAMPLE, separators=(',', ':'))}",
        f"REQUEST{' (? marks what is optional)' * with_types}{fields(EditRequest)}",
        f"EVERY COMMAND has a `type`, and{fields(Command)}",
        f"TARGETING, for all but {untargeted}. Give block_id, find, or both.{fields(TargetedCommand)}",
        f"Only for {multi_match}:{fields(MultiMatchCommand)}",
        "COMMANDS",
        *(f"{name}: {_one_line(model.__doc__)}{fields(model)}" for name, model in COMMANDS.items()),
        *(f"{each.__name__}:{lines}" for each in (Mark, MarkAttrs, BlockAttrs) if (lines := fields(each))),
        "COMMON TASKS\n" + "\n".join(f"- {task}" for task in _TASKS),
        _LIMITS,
        f"STATUS HANDLING\n{_RESULTS}\n" + "\n".join(f"- {each}: {_STATUS_ADVICE[each]}" for each in Status),
    ]
    return ("\n\n" if with_types else "\n").join(sections)


def edit_schema() -> dict[str, Any]:
    """The request's JSON schema. It has no descriptions, because the guidance has them all."""
    request = EditRequest.model_json_schema()
    commands = TypeAdapter(reduce(or_, COMMANDS.values())).json_schema()
    request["$defs"] = commands.pop("$defs")
    request["properties"]["commands"]["items"] = commands
    schema: dict[str, Any] = _minify(request)
    return schema


def _list_fields(model: type[StrictModel], *, with_types: bool) -> str:
    """A line for each field that the class declares itself, not those that it inherits."""
    schema = model.model_json_schema()
    lines = []
    for name in model.__annotations__:
        field = model.model_fields[name]
        if (key := field.alias or name) in schema["properties"] and name != "type":
            optional = "" if field.is_required() else "?"
            kind = _describe_type(schema["properties"][key])
            if with_types or field.description:
                label = f"{key}{optional} ({kind})" if with_types else f"{key}:"
                lines.append(f"\n- {label} {_one_line(field.description)}".rstrip())
    return "".join(lines)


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
