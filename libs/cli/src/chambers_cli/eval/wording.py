"""One spelling for what drafters write in several ways, so that a check needs only one pattern."""

import re

_UNITS = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen"
_TEENS = "sixteen seventeen eighteen nineteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_NUMBERS = {word: n for n, word in enumerate(f"{_UNITS} {_TEENS}".split())} | {
    word: 20 + 10 * n for n, word in enumerate(_TENS.split())
}
_NUMBER = re.compile(rf"\b(?:({_TENS.replace(' ', '|')})[- ])?({'|'.join(_NUMBERS)})\b")
_SPELLINGS = (
    (r"[‘’]", "'"),
    (r"[“”]", '"'),
    (r"(?<=\d),(?=\d{3})|(?<=\d)\.00\b", ""),
    (r"(?<=\d) ?(?:million|m)\b", "000000"),
    (r"(?<=\d)(?:st|nd|rd|th)\b", ""),
    (r" ?per ?cent\b", "%"),
    (r"\bgbp ?", "£"),
    # Words and figures that disagree stay as two numbers.
    (r"(?<!\d)(£?\d+%?) \(\1\)", r"\1"),
    (r"(?<=\d)(?:-| calendar )(?=day|month|year)", " "),
)


def plain(text: str) -> str:
    """In lower case, with straight quotes and numbers in figures: “Thirty (30) days” is "30 days"."""
    text = " ".join(text.lower().split())
    text = _NUMBER.sub(lambda found: str(_NUMBERS.get(found[1], 0) + _NUMBERS[found[2]]), text)
    for pattern, spelling in _SPELLINGS:
        text = re.sub(pattern, spelling, text)
    return text


def has(text: str, *patterns: str) -> bool:
    """Whether its plain form matches all of them."""
    text = plain(text)
    return all(re.search(pattern, text) for pattern in patterns)
