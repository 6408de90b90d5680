import pytest

from chambers_core.passages import SpanState, rendered
from chambers_readers import text
from chambers_readers.text import read_text, text_passage


def in_state(passages, state):
    return "".join(span.text for passage in passages for span in passage.spans if span.state is state)


@pytest.mark.parametrize(
    ("source", "live", "struck"),
    [
        ("She **will** settle, ~~at *once*~~.", "She will settle, .", "at *once*"),
        ("_a_ `b` ***c*** __d__", "a b c d", ""),
        ("Pay {--14--} days", "Pay  days", "14"),
        ("~~two\nlines~~ and ~~more", " and ~~more", "two\nlines"),
        *(
            (same, same, "")
            for same in ("2*3*4", "a * b * c", "first_name_only", "~5 to ~6", "* item\n* item")
        ),
    ],
)
def test_markdown_in_plain_text_is_typed_and_renders_unchanged(source, live, struck):
    passages = [text_passage(source)]

    assert rendered(passages) == source
    assert (in_state(passages, SpanState.LIVE), in_state(passages, SpanState.STRUCK)) == (live, struck)


def test_struck_text_stays_struck_across_the_blocks_of_a_long_file(tmp_path, monkeypatch):
    monkeypatch.setattr(text, "_BLOCK_SIZE", 20)
    (file := tmp_path / "file").write_text(source := "kept ~~gone\ngone\ngone~~ kept\n" * 20)

    passages = list(read_text(file, "utf-8"))

    assert (rendered(passages), len(passages) > 5) == (source, True)
    assert set(in_state(passages, SpanState.LIVE).split()) == {"kept"}
