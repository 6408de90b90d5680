"""A JSON object that a person has typed, or saved in a file."""

import json
from typing import Any

from chambers_core.errors import Invalid


def object_in(given: str | bytes, source: str, example: str = '{"name": "value"}') -> dict[str, Any]:
    """`source` is the option or the file that it came from."""

    def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(fields := dict(pairs)) < len(pairs):
            raise Invalid(f"{source} names a field twice, so one would be lost; give each once.")
        return fields

    try:
        value = json.loads(given, object_pairs_hook=without_repeats)
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}"
        raise Invalid(
            f"{source} is not JSON ({error.msg}, at {where}); give a JSON object, as {example}."
        ) from None
    except (ValueError, RecursionError):
        raise Invalid(f"{source} is not JSON in UTF-8; save it as that.") from None
    if not isinstance(value, dict):
        raise Invalid(f"{source} is not a JSON object; write it as {example}.")
    return value


def edit_request_in(given: str | bytes, source: str) -> dict[str, Any]:
    example = '{"commands": [{"type": "edit", …}, …]}'
    request = object_in(given, source, example)
    if "type" in request and "commands" not in request:
        raise Invalid(f"{source} is one command, not an edit request; write it as {example}.")
    return request
