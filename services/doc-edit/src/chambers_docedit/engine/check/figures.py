"""Finds a number whose words and figures disagree, as in "thirty (45) days"."""

import re
from collections.abc import Iterator
from fractions import Fraction

from chambers_docedit.engine.check.findings import Fault, Texts

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_VALUES = {word: n for n, word in enumerate(_SMALL.split())} | {
    word: 10 * n for n, word in enumerate(_TENS.split(), 2)
}
_SCALES = {"thousand": 10**3, "million": 10**6, "billion": 10**9}
_ABBREVIATIONS = {"k": 10**3, "m": 10**6, "mm": 10**6, "bn": 10**9}
_PARTS = {"half": 2, "quarter": 4, "quarters": 4, "tenth": 10, "tenths": 10}

_NUMBER_WORD = rf"(?:{'|'.join([*_VALUES, 'hundred', *_SCALES, *_PARTS, 'point'])})\b"
_WORDS = rf"\b{_NUMBER_WORD}(?:(?:,? (?:and )?(?:a )?|[-‑] ?){_NUMBER_WORD}){{0,20}}"
_UNIT = (
    r"(?: (?:u\.?s\.? |united states |business |working |calendar )?"
    r"(?:per ?cent\.?|dollars?|pounds?(?: sterling)?|euros?|(?:hour|day|week|month|year)s?)['’]?)?"
)
_FIGURE = (
    r"(?:[a-z]{0,3}[$£€] ?|(?:usd|gbp|eur) ?)?"
    r"(?P<digits>\d{1,3}(?:,\d{3}){1,5}(?:\.\d{1,6})?|\d{1,15}(?:\.\d{1,6})?)"
    rf" ?(?P<scale>{'|'.join([*_SCALES, *_ABBREVIATIONS])})? ?%?"
)
_PAIRS = (
    re.compile(rf"(?i)(?P<words>{_WORDS}){_UNIT} ?\({_FIGURE}{_UNIT}\)"),
    re.compile(rf"(?i)(?<![\w.,/]){_FIGURE}{_UNIT} ?\((?P<words>{_WORDS}){_UNIT}(?: only)?\)"),
)
# The words go on from something that is not parsed, such as "one-third of one percent (0.33%)".
_CONTINUED = re.compile(r"(?i)(?:(?:half|quarters?|ths?|thirds?) of (?:a )?|\d )$")


def check_figures(texts: Texts) -> Iterator[Fault]:
    for block, text in texts.items():
        for found in (each for pair in _PAIRS for each in pair.finditer(text)) if "(" in text else ():
            figure = Fraction(found["digits"].replace(",", ""))
            figure *= (_SCALES | _ABBREVIATIONS).get((found["scale"] or "").lower(), 1)
            # In "between five and ten (10)", the figure repeats only the last number.
            readings = (found["words"], re.split(r"(?i)(?<!hundred)(?<!thousand) and ", found["words"])[-1])
            is_continued = _CONTINUED.search(text, max(found.start() - 20, 0), found.start())
            if figure not in map(_value, readings) and not is_continued:
                words, digits = (f"{float(each):,.12g}" for each in (_value(found["words"]), figure))
                message = f"The words say {words}, and the figure says {digits}."
                yield Fault("figure_mismatch", block, *found.span(), message)


def _value(words: str) -> Fraction:
    total, group, last, place = Fraction(0), Fraction(0), 0, Fraction(1)
    for word in re.findall("[a-z]+", words.lower()):
        if word in _VALUES:
            last = _VALUES[word]
            group += last * place
            place = place if place == 1 else place / 10
        elif word == "point":
            place = Fraction(1, 10)
        elif word in _PARTS:
            group += Fraction(last or 1, _PARTS[word]) - last
        elif word == "hundred":
            group = (group or Fraction(1)) * 100
        elif word in _SCALES:
            total, group, place = total + (group or 1) * _SCALES[word], Fraction(0), Fraction(1)
        last = last if word in _VALUES else 0
    return total + group
