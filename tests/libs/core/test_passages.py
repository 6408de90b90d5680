from random import Random

from chambers_core.passages import Passage, PassageSpan, SpanState, markup, rendered, sliced, without_markup
from tests.support.fuzzing import seeds


def typed_characters(passages):
    return [
        (character, *span[1:], passage.anchor)
        for passage in without_markup(passages)
        for span in passage.spans
        for character in span.text
    ]


def test_cutting_passages_anywhere_keeps_the_state_author_and_anchor_of_each_character():
    for seed in seeds(300):
        random = Random(seed)

        def span(random=random):
            text = "".join(random.choices("ab ", k=random.randrange(6)))
            return PassageSpan(text, random.choice(list(SpanState)), random.choice(["", "Ada"]))

        passages = [Passage(tuple(span() for _ in range(4)), f"b{number}") for number in range(4)]
        length = len(rendered(passages))
        cut = random.randint(0, length)
        head, tail = list(sliced(passages, 0, cut)), list(sliced(passages, cut, length))

        assert rendered(head) == rendered(passages)[:cut], seed
        assert rendered(tail).count("]") <= 1, seed
        assert typed_characters(head + tail) == typed_characters(passages), seed


def test_a_part_that_starts_inside_struck_text_says_so():
    passages = [Passage((markup("~~"), PassageSpan("not liable", SpanState.STRUCK), markup("~~")))]

    assert rendered(sliced(passages, 6, 14)) == "[struck text continues] liable~~"
    assert rendered(sliced(passages, 0, 6)) == "~~not "
