"""Whether the API can hold a reply to an output model's schema. If not, the prompt alone asks for it."""

from collections.abc import Iterator
from functools import cache

import anthropic
from pydantic import BaseModel

from chambers_runtime.models.protocol import Json

# Past these, the API refuses a schema as too complex.
MOST_OPTIONAL_FIELDS = 24
MOST_UNIONS = 16


@cache
def output_format(model: type[BaseModel]) -> Json | None:
    schema = model.model_json_schema()
    try:
        nodes = list(_nodes(schema, schema.get("$defs", {}), ()))
        strict = anthropic.transform_schema(schema)
    except ValueError:
        return None
    objects = [node for node in nodes if node.get("type") == "object"]
    # The API would allow a mapping no keys at all, and a tuple any items.
    if any(node.get("additionalProperties") or "properties" not in node for node in objects):
        return None
    if any("prefixItems" in node for node in nodes):
        return None
    optional = sum(len(node["properties"].keys() - node.get("required", ())) for node in objects)
    if (
        optional > MOST_OPTIONAL_FIELDS
        or sum("anyOf" in node or "oneOf" in node for node in nodes) > MOST_UNIONS
    ):
        return None
    return {"type": "json_schema", "schema": strict}


def _nodes(node: Json, definitions: Json, within: tuple[str, ...]) -> Iterator[Json]:
    if reference := node.get("$ref"):
        if reference in within:
            raise ValueError("the schema is recursive")
        node, within = definitions[reference.rpartition("/")[2]], (*within, reference)
    yield node
    children = [*node.get("properties", {}).values(), *node.get("anyOf", ()), *node.get("oneOf", ())]
    for child in [*children, node.get("items")]:
        if isinstance(child, dict):
            yield from _nodes(child, definitions, within)
