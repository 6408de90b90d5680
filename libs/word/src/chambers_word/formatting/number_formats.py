"""Formats list numbers and bullets as Word does (ECMA-376 Part 1, 17.18.59)."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache, partial

from chambers_word.formatting.symbols import is_symbol_font, symbol_to_unicode

NumberFormat = Callable[[int], str]

_ROMAN = (
    *((1000, "M"), (900, "CM"), (500, "D"), (400, "CD"), (100, "C"), (90, "XC"), (50, "L")),
    *((40, "XL"), (10, "X"), (9, "IX"), (5, "V"), (4, "IV"), (1, "I")),
)
_UNITS = (
    *("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven"),
    *("twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen"),
)
_TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
_ORDINAL_ENDINGS = {
    "one": "first",
    "two": "second",
    "three": "third",
    "five": "fifth",
    "eight": "eighth",
    "nine": "ninth",
    "twelve": "twelfth",
    "ty": "tieth",
    "": "th",
}
WORDED_FORMATS = frozenset({"ordinal", "ordinalText", "cardinalText"})
"""The formats that depend on the language."""
_WORDS = {
    ("ordinalText", "de"): "erste zweite dritte vierte fünfte sechste siebte achte neunte zehnte",
    ("ordinalText", "es"): "primero segundo tercero cuarto quinto sexto séptimo octavo noveno décimo",
    ("ordinalText", "fr"): "premier deuxième troisième quatrième cinquième sixième septième huitième "
    "neuvième dixième",
    ("ordinalText", "ru"): "первый второй третий четвертый пятый шестой седьмой восьмой девятый десятый",
    ("cardinalText", "de"): "eins zwei drei vier fünf sechs sieben acht neun zehn",
    ("cardinalText", "es"): "uno dos tres cuatro cinco seis siete ocho nueve diez",
    ("cardinalText", "fr"): "un deux trois quatre cinq six sept huit neuf dix",
    ("cardinalText", "ru"): "один два три четыре пять шесть семь восемь девять десять",
}
_IDEOGRAPHS = "〇一二三四五六七八九"
_AIUEO = "アイウエオカキクケコサシスセソタチツテトナニヌネノハヒフヘホマミムメモヤユヨラリルレロワヲン"
_IROHA = "イロハニホヘトチリヌルヲワカヨタレソツネナラムウヰノオクヤマケフコエテアサキユメミシヱヒモセスン"
_LATIN = "abcdefghijklmnopqrstuvwxyz"
_GREEK = "αβγδεζηθικλμνξοπρστυφχψω"
_RUSSIAN = "абвгдежзиклмнопрстуфхцчшщыэюя"


def _roman(number: int) -> str:
    numeral = ""
    for value, letters in _ROMAN:
        times, number = divmod(number, value)
        numeral += letters * times
    return numeral


def _letters(alphabet: str, number: int) -> str:
    """After z come aa, bb and cc, not a spreadsheet's aa, ab and ac. Word starts again after 30 rounds."""
    rounds, index = divmod(number - 1, len(alphabet))
    return alphabet[index] * (rounds % 30 + 1) if number else ""


def _ordinal(number: int) -> str:
    last_digit = 0 if number % 100 in (11, 12, 13) else number % 10
    return str(number) + {1: "st", 2: "nd", 3: "rd"}.get(last_digit, "th")


def _words(number: int) -> str:
    if number < 20:
        return _UNITS[number]
    if number < 100:
        head, separator, rest = _TENS[number // 10 - 2], "-", number % 10
    elif number < 1000:
        head, separator, rest = f"{_words(number // 100)} hundred", " ", number % 100
    else:
        head, separator, rest = f"{_words(number // 1000)} thousand", " ", number % 1000
    return head + separator + _words(rest) if rest else head


def _ordinal_words(number: int) -> str:
    words = _words(number)
    ending = next(ending for ending in _ORDINAL_ENDINGS if words.endswith(ending))
    return words.removesuffix(ending) + _ORDINAL_ENDINGS[ending]


def _digits(digits: str, number: int) -> str:
    return "".join(digits[int(digit)] for digit in str(number))


def _series(symbols: Sequence[str], number: int) -> str:
    return symbols[number - 1] if 1 <= number <= len(symbols) else str(number)


def _series_from(first: str, length: int) -> NumberFormat:
    return partial(_series, [chr(ord(first) + offset) for offset in range(length)])


def _positional(digits: str, powers: str, number: int) -> str:
    """Writes each digit with its power of ten, and one zero for each gap: 105 is 一百〇五."""
    named = zip(reversed(str(number)), ("", *powers), strict=False)
    places = [digits[0] if digit == "0" else digits[int(digit)] + power for digit, power in named]
    return re.sub(f"{digits[0]}+", digits[0], "".join(reversed(places))).rstrip(digits[0]) or digits[0]


def _chinese(number: int) -> str:
    return re.sub("^一十", "十", _positional(_IDEOGRAPHS, "十百千万", number))


def _short_chinese(number: int) -> str:
    return _chinese(number) if number < 100 else _digits(_IDEOGRAPHS, number)


def _compact(digits: str, powers: str, number: int) -> str:
    """Japanese and Korean leave out the zeros, and a one before a power: 105 is 百五."""
    return re.sub(f"(?<=.){digits[0]}|{digits[1]}(?=[{powers[:3]}])", "", _positional(digits, powers, number))


_FORMATS: dict[str, NumberFormat] = {
    "none": lambda number: "",
    "bullet": lambda number: "",
    "decimalZero": "{:02}".format,
    "numberInDash": "- {} -".format,
    "upperRoman": _roman,
    "lowerRoman": lambda number: _roman(number).lower(),
    "upperLetter": partial(_letters, _LATIN.upper()),
    "lowerLetter": partial(_letters, _LATIN),
    "russianUpper": partial(_letters, _RUSSIAN.upper()),
    "russianLower": partial(_letters, _RUSSIAN),
    "chicago": partial(_letters, "*†‡§"),
    "ordinal": _ordinal,
    "cardinalText": lambda number: _words(number).capitalize(),
    "ordinalText": lambda number: _ordinal_words(number).capitalize(),
    "decimalEnclosedCircle": _series_from("①", 20),
    "decimalEnclosedCircleChinese": _series_from("①", 10),
    "decimalEnclosedParen": _series_from("⑴", 20),
    "decimalEnclosedFullstop": _series_from("⒈", 20),
    "decimalFullWidth": partial(_digits, "０１２３４５６７８９"),
    "ideographDigital": partial(_digits, _IDEOGRAPHS),
    "ideographTraditional": partial(_series, "甲乙丙丁戊己庚辛壬癸"),
    "ideographZodiac": partial(_series, "子丑寅卯辰巳午未申酉戌亥"),
    "ideographLegalTraditional": partial(_positional, "零壹貳參肆伍陸柒捌玖", "拾佰仟萬"),
    "chineseLegalSimplified": partial(_positional, "零壹贰叁肆伍陆柒捌玖", "拾佰仟万"),
    "chineseCounting": _short_chinese,
    "taiwaneseCounting": _short_chinese,
    "chineseCountingThousand": _chinese,
    "taiwaneseCountingThousand": _chinese,
    "japaneseCounting": partial(_compact, _IDEOGRAPHS, "十百千万"),
    "aiueoFullWidth": partial(_series, _AIUEO),
    "irohaFullWidth": partial(_series, _IROHA),
    "koreanCounting": partial(_compact, "영일이삼사오육칠팔구", "십백천만"),
    "koreanDigital": partial(_digits, "영일이삼사오육칠팔구"),
    "ganada": partial(_series, "가나다라마바사아자차카타파하"),
    "chosung": partial(_series, "ㄱㄴㄷㄹㅁㅂㅅㅇㅈㅊㅋㅌㅍㅎ"),
    # A custom format is identified by the first item of its sample, as in "001, 002, 003, ...".
    "001": "{:03}".format,
    "0001": "{:04}".format,
    "00001": "{:05}".format,
    "α": partial(_letters, _GREEK),
    "Α": partial(_letters, _GREEK.upper()),
}


@lru_cache(maxsize=256)
def number_format(name: str, language: str = "en") -> NumberFormat:
    """Returns the format for a `w:numFmt` name or custom sample. An unknown one is decimal.

    So is a format in words, where the words of that language are not known.
    """
    format_number = _FORMATS.get(name.partition(",")[0], str)
    if name in WORDED_FORMATS and language != "en":
        format_number = partial(_series, _WORDS.get((name, language), "").title().split())
    # Word counts no further than this, and a start of two billion must not become two million Ms.
    return lru_cache(256)(lambda number: format_number(number) if 0 <= number <= 32767 else str(number))


def bullet_to_unicode(text: str, font: str) -> str:
    """Converts a bullet to Unicode, so that it displays correctly without its symbol font."""
    return "".join(
        symbol_to_unicode(font, ord(character)) or "•"
        if "\uf000" <= character <= "\uf0ff" or (is_symbol_font(font) and character <= "ÿ")
        else character
        for character in text
    )
