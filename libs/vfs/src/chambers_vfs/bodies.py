"""Encodes and decodes the JSON objects in the protos' `_json` fields."""

import json
from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel

from chambers_core.errors import Invalid

Body = Mapping[str, Any] | BaseModel


def dump_json_object(body: Body) -> str:
    if isinstance(body, BaseModel):
        return body.model_dump_json(by_alias=True)
    # ASCII, because UTF-8 cannot encode a lone surrogate, which must reach the adapter to be refused.
    return json.dumps(dict(body), separators=(",", ":"))


def load_json_object(text: str) -> dict[str, Any]:
    """Empty text counts as `{}`."""
    try:
        value = json.loads(text or "{}", object_pairs_hook=_reject_duplicate_keys)
    except (ValueError, RecursionError):
        value = None
    if not isinstance(value, dict):
        raise Invalid("The text is not a JSON object; send one.")
    return value


def _reject_duplicate_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    # Parsers differ on which value wins, so an adapter might use a path that the gateway never authorized.
    fields = dict(pairs)
    if len(fields) < len(pairs):
        raise Invalid("The JSON names a field twice; send each once.")
    return fields
