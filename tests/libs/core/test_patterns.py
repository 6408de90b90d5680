from typing import Annotated

import pytest
from pydantic import BaseModel, Field

from chambers_core.errors import Invalid
from chambers_core.patterns import SLUG
from chambers_core.validation import validate_model


class Matter(BaseModel):
    market: Annotated[str, Field(max_length=8), SLUG] = Field(description="Where.")


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"market": "UK"}, "market: use lower-case letters, digits and hyphens"),
        ({"market": "uk\n"}, "market: use lower-case letters"),
        ({"market": "a" * 9}, "at most 8 characters"),
        ([], "Input should be an object"),
    ],
)
def test_a_mismatch_gives_readable_advice(given, words):
    with pytest.raises(Invalid, match=words):
        validate_model(Matter, given, "matter")


def test_the_schema_still_shows_the_pattern():
    assert Matter.model_json_schema()["properties"]["market"] == {
        "description": "Where.",
        "maxLength": 8,
        "pattern": SLUG.pattern,
        "title": "Market",
        "type": "string",
    }
