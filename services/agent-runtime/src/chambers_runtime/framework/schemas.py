"""Several adapters' JSON Schemas, nested in the schema of one tool."""

from collections.abc import Mapping
from typing import Any

from chambers_runtime.models.protocol import Json

DEFS = "#/$defs/"


def nest(schemas: Mapping[str, Json], field: str) -> tuple[Json, Json]:
    """The schema for a tool's property `field`, given one per namespace, and the `$defs` that it refers to.

    A reference is relative to the root of the whole schema, so definitions move up to the tool's root. They
    take their namespace as a prefix, because two adapters may use one name.
    """
    branches: list[Json] = []
    definitions: Json = {}
    for index, (namespace, schema) in enumerate(schemas.items()):
        home = f"#/properties/{field}" + (f"/anyOf/{index}" if len(schemas) > 1 else "")
        branch = _repoint(schema, namespace, home)
        definitions |= {f"{namespace}.{name}": body for name, body in branch.pop("$defs", {}).items()}
        # These two would make the branch a root of its own.
        branches.append({key: value for key, value in branch.items() if key not in ("$id", "$schema")})
    if len(branches) == 1:
        return {"type": "object", **branches[0]}, definitions
    titled = [{**branch, "title": f"For {name}://"} for name, branch in zip(schemas, branches, strict=True)]
    return {"type": "object", "anyOf": titled} if titled else {"type": "object"}, definitions


def _repoint(node: Any, namespace: str, home: str, key: str = "") -> Any:
    match node:
        case dict():
            return {name: _repoint(child, namespace, home, name) for name, child in node.items()}
        case list():
            return [_repoint(child, namespace, home) for child in node]
        # Under any key, since pydantic also puts references in a discriminator's mapping.
        case str() if node.startswith(DEFS):
            return f"{DEFS}{namespace}.{node.removeprefix(DEFS)}"
        case str() if key == "$ref" and node.startswith("#"):
            return home + node[1:]
        case _:
            return node
