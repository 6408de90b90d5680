import pytest

from chambers_core.errors import Invalid
from chambers_vfs.bodies import dump_json_object, load_json_object


def test_a_body_survives_a_round_trip():
    body = {"large": 2**60 + 1, "text": "“ü”", "half": "\ud800", "nested": [{"a": None}]}

    assert load_json_object(dump_json_object(body).encode().decode()) == body
    assert load_json_object("") == {}


@pytest.mark.parametrize("text", ["[]", "null", "{", '"{}"', "[" * 100_000], ids=lambda text: text[:5])
def test_only_an_object_is_a_body(text):
    with pytest.raises(Invalid, match="not a JSON object"):
        load_json_object(text)


def test_a_field_cannot_be_given_twice():
    with pytest.raises(Invalid, match="twice"):
        load_json_object('{"from_path": "files://mine/a", "from_\\u0070ath": "files://theirs/a"}')
