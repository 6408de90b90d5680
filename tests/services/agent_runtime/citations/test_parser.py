from itertools import combinations, groupby, pairwise
from random import Random

import pytest

from chambers_runtime.citations.parser import LONGEST, CitationParser, Claim
from tests.support.fuzzing import mutated, seeds

SAID = (
    "Rent is due ❬files://m/f#p3|on the 1st❭, but ❬see ❬documents://m/d#b7|a | b❭ and ❭ ❬notes://m/n|unclosed"
)


def parsed(*chunks):
    parser = CitationParser()
    found = [each for chunk in chunks for each in parser.feed(chunk)] + [parser.close()]
    runs = groupby(filter(None, found), lambda each: isinstance(each, str))
    return [each for is_text, run in runs for each in (["".join(run)] if is_text else run)]


def split(text, cuts):
    return [text[start:end] for start, end in pairwise([0, *sorted(cuts), len(text)])]


@pytest.mark.parametrize(
    ("text", "claim"),
    [
        ("❬files://m/f#p3|the rent❭", ("files://m/f", "p3", "the rent")),
        ("❬ notes://m/n | the rent ❭", ("notes://m/n", "", "the rent")),
        ("❬files://m/No #2.pdf#p1|item #4 | £5❭", ("files://m/No #2.pdf", "p1", "item #4 | £5")),
        ("❬documents://m/d#doc[3]:paragraph|a\nb❭", ("documents://m/d", "doc[3]:paragraph", "a\nb")),
        ("❬files://m/f#p3❭", ("files://m/f", "p3", "")),
    ],
)
def test_a_citation_is_taken_apart(text, claim):
    assert parsed(text) == [Claim(*claim)]


@pytest.mark.parametrize("text", ["❬❭", "❬a note❭", "❬|words❭", "a ❭ b", "❬❬", "❬files://m/f|never closed"])
def test_what_is_no_citation_comes_out_as_it_went_in(text):
    assert parsed(text) == [text]


def test_every_split_in_three_parses_the_same():
    whole = parsed(SAID)
    assert [type(each) for each in whole] == [str, Claim, str, Claim, str]
    for cuts in combinations(range(len(SAID)), 2):
        assert parsed(*split(SAID, cuts)) == whole


@pytest.mark.parametrize(("size", "kind"), [(LONGEST, Claim), (LONGEST + 1, str)])
def test_the_limit_falls_at_the_same_place_however_it_is_split(size, kind):
    text = f"❬{'notes://m/n|'.ljust(size, 'x')}❭"
    assert [type(each) for each in parsed(text)] == [kind]
    assert parsed(*text) == parsed(text)


def test_text_is_held_back_only_inside_a_bracket_and_never_past_the_limit():
    parser = CitationParser()
    assert parser.feed("Now ❬") == ["Now "]
    released = 0
    for count in range(1, 3 * LONGEST):
        released += sum(map(len, parser.feed("x")))
        assert count - released <= LONGEST


def test_damaged_text_parses_the_same_for_any_split_and_loses_nothing():
    for seed in seeds(1500):
        random = Random(seed)
        text = mutated(SAID.encode() * 2, random).decode(errors="replace")
        whole = parsed(text)
        cuts = random.choices(range(len(text)), k=random.randint(1, 80))
        assert parsed(*split(text, cuts)) == whole == parsed(*text), seed
        for each in whole:
            if isinstance(each, Claim):
                inside, _, text = text.partition("❭")
                assert all(part in inside for part in each), seed
            else:
                assert text.startswith(each), seed
                text = text.removeprefix(each)
        assert not text, seed
