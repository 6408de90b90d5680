"""JSON objects, as they travel in the `_json` fields of the protos."""

import json
from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel

from chambers_core.errors import Invalid

Body = Mapping[str, Any] | BaseModel


def json_of(body: Body) -> str:
    if isinstance(body, BaseModel):
        return body.model_dump_json(by_alias=True)
    # ASCII, because half of a surrogate pair must reach the adapter to be refused, and UTF-8 cannot carry it.
    return json.dumps(dict(body), separators=(",", ":"))


def object_from(text: str) -> dict[str, Any]:
    """Parse an object; empty text is the empty object."""
    try:
        value = json.loads(text or "{}", object_pairs_hook=_without_repeats)
    except (ValueError, RecursionError):
        value = None
    if not isinstance(value, dict):
        raise Invalid("The text is not a JSON object; send one.")
    return value


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    # Parsers differ on which of two values wins, so an adapter might act on a path that was never decided.
    fields = dict(pairs)
    if len(fields) < len(pairs):
        raise Invalid("The JSON names a field twice; send each once.")
    return fields
