import pytest

from chambers_word.formatting.number_formats import bullet_to_unicode, number_format

EXPECTED = {
    "decimal": {0: "0", 12: "12"},
    "decimalZero": {7: "07", 112: "112"},
    "lowerLetter": {0: "", 26: "z", 27: "aa", 28: "bb", 53: "aaa", 781: "a"},
    "upperLetter": {1: "A", 52: "ZZ"},
    "lowerRoman": {4: "iv", 49: "xlix"},
    "upperRoman": {1994: "MCMXCIV", 2_000_000_000: "2000000000", -1: "-1"},
    "ordinal": {1: "1st", 2: "2nd", 13: "13th", 23: "23rd", 111: "111th"},
    "cardinalText": {1: "One", 40: "Forty", 121: "One hundred twenty-one", 2005: "Two thousand five"},
    "ordinalText": {1: "First", 4: "Fourth", 12: "Twelfth", 20: "Twentieth", 29: "Twenty-ninth"},
    "none": {3: ""},
    "chicago": {2: "†", 5: "**"},
    "decimalEnclosedCircle": {20: "⑳", 21: "21"},
    "decimalFullWidth": {12: "１２"},
    "ideographDigital": {10: "一〇"},
    "ideographTraditional": {2: "乙"},
    "chineseCounting": {10: "十", 12: "十二", 21: "二十一", 101: "一〇一"},
    "chineseCountingThousand": {10: "十", 105: "一百〇五", 110: "一百一十", 1001: "一千〇一"},
    "chineseLegalSimplified": {12: "壹拾贰"},
    "japaneseCounting": {1: "一", 11: "十一", 105: "百五", 2000: "二千"},
    "koreanCounting": {12: "십이"},
    "ganada": {3: "다"},
    "001, 002, 003, ...": {7: "007"},
    "α, β, γ, ...": {3: "γ"},
    "neverHeardOf": {5: "5"},
}


@pytest.mark.parametrize("name", EXPECTED)
def test_numbers_are_formatted_as_in_word(name):
    assert {number: number_format(name)(number) for number in EXPECTED[name]} == EXPECTED[name]


@pytest.mark.parametrize(
    ("text", "font", "shown"),
    [
        ("\uf0b7", "Symbol", "•"),
        ("\uf0a7", "Wingdings", "▪"),
        ("§", "Wingdings", "▪"),
        ("§", "Arial", "§"),
        ("\uf0a7", "", "•"),
        ("–", "Symbol", "–"),
        ("o", "Courier New", "o"),
    ],
)
def test_a_bullet_needs_no_symbol_font(text, font, shown):
    assert bullet_to_unicode(text, font) == shown
