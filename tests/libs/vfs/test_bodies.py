import pytest

from chambers_core.errors import Invalid
from chambers_vfs.bodies import json_of, object_from


def test_a_body_comes_back_as_it_went():
    body = {"large": 2**60 + 1, "text": "“ü”", "half": "\ud800", "nested": [{"a": None}]}

    assert object_from(json_of(body).encode().decode()) == body
    assert object_from("") == {}


@pytest.mark.parametrize("text", ["[]", "null", "{", '"{}"', "[" * 100_000], ids=lambda text: text[:5])
def test_only_an_object_is_a_body(text):
    with pytest.raises(Invalid, match="not a JSON object"):
        object_from(text)


def test_a_field_cannot_be_given_twice():
    with pytest.raises(Invalid, match="twice"):
        object_from('{"from_path": "files://mine/a", "from_\\u0070ath": "files://theirs/a"}')
