from random import Random

import pytest

from chambers_core.passages import AuthorKind, Passage, PassageSpan, SpanState, marker, markup, rendered
from chambers_readers.pages import (
    PAGE_IMAGE,
    PART_CHARACTERS,
    decode_passages,
    encode_passages,
    paginate,
    searchable_text,
)


def live(text, **options):
    return Passage((PassageSpan(text),), **options)


def characters(passages):
    """Each character of the source, with everything that is known about it."""
    return [
        (character, *span[1:], passage.label)
        for passage in passages
        for span in passage.spans
        if span.state is not SpanState.MARKUP
        for character in span.text or ["empty"]
    ]


def test_cutting_loses_nothing():
    rng = Random(1)
    texts = [rng.choice(["x", "word ", "line\n"]) * rng.randrange(5000) for _ in range(50)] + ["end"]

    pages = [rendered(part.passages) for part in paginate(map(live, texts))]

    assert "".join(pages) == "".join(texts)
    assert max(map(len, pages)) == PART_CHARACTERS


@pytest.mark.parametrize("seed", range(20))
def test_every_character_keeps_its_state_author_and_label_through_cutting_and_storage(seed):
    rng = Random(seed)

    def span():
        text = rng.choice(["x", "word ", "line\n"]) * rng.choice([0, 1, 3, 40])
        return PassageSpan(
            text, rng.choice(list(SpanState)), rng.choice(["", "Ada"]), rng.choice(list(AuthorKind))
        )

    passages = [Passage(tuple(span() for _ in range(rng.randrange(9))), label=str(n)) for n in range(30)]
    passages.append(live("end"))

    parts = list(paginate(passages, 60))

    assert [part.page for part in parts] == list(range(1, len(parts) + 1))
    assert characters(each for part in parts for each in part.passages) == characters(passages)
    for part in parts:
        assert {(each.anchor, each.continues) for each in part.passages} == {(f"p{part.page}", True)}
        assert decode_passages(encode_passages(part.passages), part.page) == part.passages


def test_a_page_that_starts_inside_struck_text_says_so():
    struck = Passage((markup("~~"), PassageSpan("void " * 31, SpanState.STRUCK), markup("~~")))

    _, *later = paginate([struck], 60)

    assert {rendered(part.passages)[:28] for part in later} == {"[struck text continues] void"}


def test_a_formats_own_pages_keep_their_numbers_even_when_blank_or_long():
    passages = [live("", anchor="p1"), live("word " * 20, anchor="p2"), Passage((PAGE_IMAGE,), "p3")]

    assert [part[:3] for part in paginate(passages, 60)] == [
        (1, 0, False),
        (2, 0, False),
        (2, 1, False),
        (3, 0, True),
    ]


def test_pages_come_before_the_whole_file_has_been_read():
    passages = iter([live("word ")] * 10_000)

    next(paginate(passages))

    assert len(list(passages)) > 8000


def test_a_passage_of_very_many_spans_takes_linear_work():
    class CountedSpan(PassageSpan):
        reads = 0

        @property
        def text(self):
            CountedSpan.reads += 1
            return self[0]

    def reads(count):
        CountedSpan.reads = 0
        list(paginate([Passage((CountedSpan("word "),) * count)], 60))
        return CountedSpan.reads

    assert 4000 <= reads(4000) < 9 * reads(500)


def test_a_search_sees_the_files_own_words_only():
    spans = (
        *(markup("**"), PassageSpan("Un"), markup("**"), PassageSpan("old", SpanState.DELETED)),
        *(PassageSpan("lawful"), marker("[picture]"), PassageSpan("struck", SpanState.STRUCK)),
    )

    assert searchable_text([Passage(spans, label="Rent"), live("next")]).split() == [
        "Unlawful",
        "struck",
        "Rent",
        "next",
    ]
