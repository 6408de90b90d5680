"""A tool call's arguments, from the text that the model wrote."""

from pydantic_core import from_json

from chambers_runtime.models.protocol import Json

_STRUCTURES = {"object": dict, "array": list}


def parse_arguments(text: str, schema: Json) -> Json | None:
    """The arguments, or None if they are not a JSON object."""
    arguments = _unquote(_parse(text), {**schema, "type": "object"})
    return arguments if isinstance(arguments, dict) else None


def _unquote(value: object, schema: Json | bool) -> object:
    """Models sometimes send an object or array as a string that holds its JSON.

    The schema says where that can have happened; anywhere else such a string is the model's own text.
    """
    if not isinstance(schema, dict):
        return value
    structure = _STRUCTURES.get(str(schema.get("type")))
    if isinstance(value, str) and structure and isinstance(parsed := _parse(value), structure):
        value = parsed
    if not isinstance(value, dict):
        return value
    return {
        name: _unquote(item, _property(schema, name)) if _may_hold_json(item) else item
        for name, item in value.items()
    }


def _may_hold_json(value: object) -> bool:
    return isinstance(value, dict) or (isinstance(value, str) and value.lstrip().startswith(("{", "[")))


def _property(schema: Json, name: str) -> Json | bool:
    """The schema of a property, unless the alternatives of an `anyOf` disagree about its type."""
    branches = [schema, *schema.get("anyOf", ())]
    found = [branch["properties"][name] for branch in branches if name in branch.get("properties", ())]
    types = {str(option.get("type")) if isinstance(option, dict) else "any" for option in found}
    return found[0] if len(types) == 1 else True


def _parse(text: str) -> object:
    try:
        return from_json(text, allow_inf_nan=False)
    except ValueError:
        return None
