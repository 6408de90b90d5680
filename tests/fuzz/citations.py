"""Damaged text parses the same however it is split, and loses nothing."""

from itertools import groupby, pairwise
from random import Random

from chambers_runtime.citations.parser import CitationParser, ParsedCitation
from tests.support.fuzzing import mutate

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


def case(seed):
    random = Random(seed)
    text = mutate(SAID.encode() * 2, random).decode(errors="replace")
    whole = parsed(text)
    cuts = random.choices(range(len(text)), k=random.randint(1, 80))
    assert parsed(*split(text, cuts)) == whole == parsed(*text)
    for each in whole:
        if isinstance(each, ParsedCitation):
            inside, _, text = text.partition("❭")
            assert all(part in inside for part in each)
        else:
            assert text.startswith(each)
            text = text.removeprefix(each)
    assert not text
