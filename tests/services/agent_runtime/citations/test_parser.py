from itertools import combinations

import pytest

from chambers_runtime.citations.parser import MAX_CITATION_LENGTH, CitationParser, ParsedCitation
from tests.fuzz.citations import SAID, parsed, split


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
    assert parsed(text) == [ParsedCitation(*claim)]


@pytest.mark.parametrize("text", ["❬❭", "❬a note❭", "❬|words❭", "a ❭ b", "❬❬", "❬files://m/f|never closed"])
def test_what_is_no_citation_comes_out_as_it_went_in(text):
    assert parsed(text) == [text]


def test_every_split_in_three_parses_the_same():
    whole = parsed(SAID)
    assert [type(each) for each in whole] == [str, ParsedCitation, str, ParsedCitation, str]
    for cuts in combinations(range(len(SAID)), 2):
        assert parsed(*split(SAID, cuts)) == whole


@pytest.mark.parametrize(
    ("size", "kind"), [(MAX_CITATION_LENGTH, ParsedCitation), (MAX_CITATION_LENGTH + 1, str)]
)
def test_the_limit_falls_at_the_same_place_however_it_is_split(size, kind):
    text = f"❬{'notes://m/n|'.ljust(size, 'x')}❭"
    assert [type(each) for each in parsed(text)] == [kind]
    assert parsed(*text) == parsed(text)


def test_text_is_held_back_only_inside_a_bracket_and_never_past_the_limit():
    parser = CitationParser()
    assert parser.feed("Now ❬") == ["Now "]
    released = 0
    for count in range(1, 3 * MAX_CITATION_LENGTH):
        released += sum(map(len, parser.feed("x")))
        assert count - released <= MAX_CITATION_LENGTH
