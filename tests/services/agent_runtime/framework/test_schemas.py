"""Nesting adapters' schemas in a tool's schema, and parsing arguments against it."""

import json

import pytest
from jsonschema import Draft202012Validator

from chambers_runtime.framework.tools import parse_arguments
from chambers_runtime.framework.verbs import nest_schemas


def body_with(field: str, item_type: str) -> dict:
    properties = {field: {"type": "array", "items": {"$ref": "#/$defs/Item"}}, "child": {"$ref": "#"}}
    return {"properties": properties, "required": [field], "$defs": {"Item": {"type": item_type}}}


def tool_schema(**bodies: dict) -> dict:
    body, definitions = nest_schemas(bodies, "body")
    return {"properties": {"path": {"type": "string"}, "body": body}, "$defs": definitions}


SCHEMA = tool_schema(notes=body_with("lines", "string"), quotes=body_with("sums", "integer"))


@pytest.mark.parametrize(
    ("body", "is_valid"),
    [
        ({"lines": ["a"], "child": {"lines": []}}, True),
        ({"sums": [1]}, True),
        ({"lines": [1]}, False),
        ({"sums": ["a"]}, False),
        ({"lines": [], "child": {"sums": []}}, False),
    ],
)
def test_each_namespaces_references_keep_their_meaning(body, is_valid):
    assert Draft202012Validator(SCHEMA).is_valid({"body": body}) is is_valid


def test_json_in_a_string_is_unwrapped_only_where_the_schema_wants_a_structure():
    sent = json.dumps({"path": "[1]", "body": json.dumps({"lines": '["[2]"]'})})
    expected = {"path": "[1]", "body": {"lines": ["[2]"]}}
    assert parse_arguments(sent, SCHEMA) == parse_arguments(json.dumps(sent), SCHEMA) == expected


@pytest.mark.parametrize("text", ['{"path": "a', "[]", "null", '{"path": NaN}', '{"path": "\\ud800"}'])
def test_anything_but_a_complete_object_parses_as_none(text):
    assert parse_arguments(text, SCHEMA) is None
