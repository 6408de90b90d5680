"""Encodes and decodes the JSON objects in the protos' `_json` fields."""

import json
from collections.abc import Mapping
from itertools import islice
from typing import Any

from pydantic import BaseModel

from chambers_core.errors import Invalid

Body = Mapping[str, Any] | BaseModel

MAX_REPLY_BYTES = 2**20
_MAX_OMISSIONS = 60
# The outermost fields and lists, such as the status of each command, are the last to be cut.
_MIN_OUTER_ITEMS = 64
_MIN_CHARS = 200


def dump_json_object(body: Body) -> str:
    if isinstance(body, BaseModel):
        return body.model_dump_json(by_alias=True)
    # ASCII, because UTF-8 cannot encode a lone surrogate, which must reach the adapter to be refused.
    return json.dumps(dict(body), separators=(",", ":"))


def dump_reply(reply: Body) -> str:
    """Encodes a write's result. The write has committed, so a result that is too large is cut, not refused.

    A reply that was cut has the field `truncated`, which says what is missing from it.
    """
    if len((text := dump_json_object(reply)).encode()) <= MAX_REPLY_BYTES:
        return text
    whole = json.loads(text)
    limits = [(_MIN_OUTER_ITEMS, 4**power) for power in range(7, -1, -1)] + [(8, 1)]
    for outer, limit in limits:
        omissions: list[str] = []
        cut = _truncate(whole, (), outer, limit, omissions)
        if more := len(omissions[_MAX_OMISSIONS:]):
            omissions[_MAX_OMISSIONS:] = [f"parts of {more:,} more fields"]
        notice = f"Only this reply was cut, so do not send the write again. Left out: {'; '.join(omissions)}."
        if len(text := dump_json_object(cut | {"truncated": notice})) <= MAX_REPLY_BYTES:
            break
    return text


def _truncate(value: Any, path: tuple[object, ...], outer: int, limit: int, omissions: list[str]) -> Any:
    if not isinstance(value, str | list | dict):
        return value
    if isinstance(value, str):
        kept = max(limit * 16, _MIN_CHARS)
    else:
        kept = max(limit, outer if len(path) < (3 if isinstance(value, dict) else 2) else 1)
    if len(value) > kept:
        unit = "characters" if isinstance(value, str) else "items"
        where = ".".join(map(str, path))[:_MIN_CHARS] or "the reply"
        omissions.append(f"the last {len(value) - kept:,} of {len(value):,} {unit} in {where}")
    if isinstance(value, str):
        return value if len(value) <= kept else value[:kept] + "…"
    items = islice(value.items() if isinstance(value, dict) else enumerate(value), kept)
    cut = {key: _truncate(each, (*path, key), outer, limit, omissions) for key, each in items}
    return (
        {str(key)[: _MIN_CHARS * 5]: each for key, each in cut.items()}
        if isinstance(value, dict)
        else list(cut.values())
    )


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
