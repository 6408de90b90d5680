import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from pydantic import TypeAdapter, ValidationError

from chambers_core.errors import Invalid
from chambers_vfs.paths import MAX_PATH_BYTES, Path
from tests.fuzz.paths import TRICKY_FRAGMENTS, check

tails = st.lists(st.sampled_from([*TRICKY_FRAGMENTS, "m1", "ü", " ", "\0", "://"]), max_size=8).map("".join)
names = st.sampled_from(["m", "m1", "m10", "m1 ", "M1", "a..b"])
paths = st.builds(Path, st.sampled_from(["note", "notes"]), names, st.lists(names, max_size=2).map(tuple))


@pytest.mark.parametrize(
    "name",
    ["Smith..final v2 (ü).pdf", "...", "..a", "a..", ".hidden", "100% owned", "a%20b", "a:b?c#d", "契約"],
)
def test_an_ordinary_name_is_kept_as_written(name):
    assert Path.parse(f"files://m1/{name}") == Path("files", "m1", (name,))


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("", "not a path"),
        ("files:/m1", "not a path"),
        ("://m1", "namespace"),
        ("Files://m1", "namespace"),
        ("files\n://m1", "namespace"),
        ("files://", "empty"),
        ("files://m1/", "empty"),
        ("files://m1//a", "empty"),
        ("files://../m2", "`..`"),
        ("files://m1/./a", "`..`"),
        ("files://m1/.%2E/m2", "`..`"),
        ("files://m1/a%2Fb", "slash"),
        ("files://m1%2fm2", "slash"),
        ("files://m1/a%252Fb", "slash"),
        ("files://m1/a%%32%46b", "slash"),
        ("files://m1/a\\b", "slash"),
        ("files://m1/a\0", "control"),
        ("files://m1/a\n", "control"),
        ("files://m1/\x85", "control"),
        ("files://m1/\ud800", "control"),
        ("files://m1/" + "ü" * (MAX_PATH_BYTES // 2), "longer"),
        ("files://m1" + "/a" * 100_000, "longer"),
    ],
    ids=lambda value: ascii(value)[:40],
)
def test_a_malformed_path_is_refused_with_its_reason(text, reason):
    with pytest.raises(Invalid, match=reason):
        Path.parse(text)


@settings(max_examples=2000)
@given(tails)
@example("%%32e%%32e")
def test_an_accepted_path_keeps_its_shape_however_often_it_is_decoded(tail):
    check(f"files://m1/{tail}")


@settings(max_examples=1000)
@given(
    st.text(st.characters() | st.sampled_from("/%.:\\\ud800")),
    st.sampled_from(["", "files://", "files://m1/"]),
)
def test_any_text_is_refused_plainly_or_kept_exactly(tail, head):
    check(head + tail)


@given(paths, paths)
@example(Path("notes", "m1"), Path("notes", "m10"))
@example(Path("notes", "m1", ("m1",)), Path("notes", "m1", ("m10",)))
def test_a_path_covers_whole_segments_only(root, other):
    assert root.covers(other) == f"{other}/".startswith(f"{root}/")


def test_joining_checks_the_name():
    assert str(Path("files", "m1") / "a") == "files://m1/a"
    with pytest.raises(Invalid):
        Path("files", "m1") / "../m2"


def test_a_path_is_a_string_in_json():
    field = TypeAdapter(Path)

    assert field.dump_json(field.validate_json('"files://m1/a"')) == b'"files://m1/a"'
    for wrong in ('"files://m1/.."', "7", '{"namespace": "files", "scope_ref": "m1"}'):
        with pytest.raises(ValidationError):
            field.validate_json(wrong)
