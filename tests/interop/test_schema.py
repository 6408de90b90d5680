"""The TypeScript schema is the one that Python declares, and both languages hash text and marks alike."""

import json

import pytest

from chambers_docedit.yjs.schema import MARKS, NODES, SUGGESTION, overlapping_key
from chambers_word.document.text import normalise_spaces, text_hash
from chambers_word.tree import BODY
from tests.interop.agreement import read_yjs
from tests.support.corpus import CORPUS

VECTORS = CORPUS.parent / "vectors" / "text-hash.json"
OPTIONAL = {"default": None}


@pytest.fixture
def vectors():
    if not VECTORS.is_file():
        pytest.skip("the text-hash vectors are absent")
    return json.loads(VECTORS.read_text())


def test_the_editor_has_the_declared_nodes(node):
    found = {each.pop("name"): each for each in node.call("schema")["nodes"]}
    assert found.pop("doc")["content"] == "block+"
    assert found.pop("text")["group"] == "inline"
    assert found == {
        name: {
            "attrs": dict.fromkeys(declared.attrs, OPTIONAL),
            "content": declared.content and f"{declared.content}*",
            "group": "inline" if declared.inline else "block",
            "allowsEveryMark": declared.content == "inline",
        }
        for name, declared in NODES.items()
    }


def test_the_editor_has_the_declared_marks_with_their_attributes_in_order(node):
    marks = node.call("schema")["marks"]
    assert {each["name"]: (list(each["attrs"].items()), each["excludes"]) for each in marks} == {
        name: ([(attr, OPTIONAL) for attr in declared.attrs], [] if declared.overlaps else [name])
        for name, declared in MARKS.items()
    }


def test_python_passes_the_vectors(vectors):
    found = [(normalise_spaces(each["text"]), text_hash(each["text"])) for each in vectors]
    assert found == [(each["normalised"], each["sha256"]) for each in vectors]


def test_typescript_passes_the_vectors(node, vectors):
    found = [node.call("computeTextHash", each["text"]) for each in vectors]
    assert found == [each["sha256"] for each in vectors]


def test_the_languages_agree_on_which_characters_are_whitespace(node):
    text = "x".join(chr(code) for code in range(0x10000) if not 0xD800 <= code < 0xE000)
    assert node.call("computeTextHash", text) == text_hash(text)


@pytest.mark.parametrize(
    "value",
    [
        "",
        "é😀" * 200,
        None,
        True,
        False,
        0,
        63,
        64.0,
        -8193,
        2**31 - 1,
        2**31,
        1.5,
        0.1,
        1e300,
        [{"b": 1, "a": []}],
    ],
    ids=lambda value: ascii(value)[:20],
)
def test_an_overlapping_mark_gets_the_key_that_the_editor_gives_it(node, value):
    attrs = dict.fromkeys(MARKS[SUGGESTION].attrs) | {"formatChange": {"z": value, "a": value}}
    text = {"type": "text", "text": "x", "marks": [{"type": SUGGESTION, "attrs": attrs}]}
    tab = node.write({"type": "doc", "content": [{"type": "paragraph", "content": [text]}]})
    [(_, _, [(_, formats)])] = read_yjs(tab.copy(), [BODY])[BODY]
    assert list(formats) == [overlapping_key(SUGGESTION, attrs)]
