"""Shows a cell's value as its number format says (ECMA-376 part 1, 18.8.31), in English."""

import calendar
import operator
import re
from contextlib import suppress
from datetime import datetime, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction
from functools import lru_cache

from chambers_core.passages import PassageSpan, SpanState

# Those that depend on the viewer's country are given in a form that reads the same everywhere.
BUILT_IN_FORMATS = {
    1: "0", 2: "0.00", 3: "#,##0", 4: "#,##0.00", 9: "0%", 10: "0.00%", 11: "0.00E+00", 12: "# ?/?",
    13: "# ??/??", 15: "d-mmm-yy", 16: "d-mmm", 17: "mmm-yy", 18: "h:mm AM/PM", 19: "h:mm:ss AM/PM",
    20: "h:mm", 21: "h:mm:ss", 22: "yyyy-mm-dd hh:mm", 45: "mm:ss", 46: "[h]:mm:ss", 47: "mm:ss.0",
    48: "##0.0E+0", 32: "h:mm", 33: "h:mm:ss",
    **dict.fromkeys((5, 6, 37, 38, 41, 42), "#,##0;(#,##0)"),
    **dict.fromkeys((7, 8, 39, 40, 43, 44), "#,##0.00;(#,##0.00)"),
    **dict.fromkeys((14, *range(27, 32), *range(34, 37), *range(50, 59)), "yyyy-mm-dd"),
}  # fmt: skip

_TOKEN = re.compile(
    r'(?is)"[^"]*"|[\\_*].|\[[^\]]*\]|general|am/pm|a/p|e[+-]|y+|m+|d+|h+|s+(?:\.0+)?|.',
)
_DATE_TOKEN = re.compile(r"(?i)y+|m+|d+|h+|s+(\.0+)?|\[(h+|m+|s+)\]")
_ERA_YEAR = re.compile(r'(?i)("[^"]*"|[\\_*].|\[[^\]]*\]|general|e[+-])|g*e+(?=.*[md])|bb+')
_CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=)(-?\d+\.?\d*)\]")
_FRACTION = re.compile(r"([#0] +)?[#0?]+/(?:([1-9]\d*)|([#0?]+))")
COMPARISONS = {
    "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "=": operator.eq,
    "<>": operator.ne,
}  # fmt: skip
_PLACEHOLDERS = {"0": "0", "#": "", "?": ""}
"""What each shows where the number has no digit."""
_ROUNDING = Context(prec=1000, rounding=ROUND_HALF_UP)


def general(number: float) -> str:
    """The 15 digits that a spreadsheet keeps, so that 0.1 + 0.2 reads as it did there."""
    return f"{number:.15g}"


class CellFormat:
    def __init__(self, code: str, is_from_1904: bool = False) -> None:
        self._epoch = datetime.fromisoformat("1904-01-01" if is_from_1904 else "1899-12-30")
        self._is_general = code.lower() in ("", "general", "@")
        self._sections: list[list[str]] = [[]]
        # The year of an era, such as Japan's or the Buddhist one, is given as the common year.
        code = _ERA_YEAR.sub(lambda found: found[1] or "yyyy", code[:255])
        for token in _TOKEN.findall(code):
            if token == ";":
                self._sections.append([])
            else:
                self._sections[-1].append(token)
        self._conditions = [_CONDITION.search("".join(each)) for each in self._sections[:2]]
        # The same dates and amounts recur down a column.
        self.number = general if self._is_general else lru_cache(256)(self._number)
        self._dates = [each for each in self._sections if any(map(_DATE_TOKEN.fullmatch, each))]

    def span(self, value: str | float, state: SpanState) -> PassageSpan:
        """A value that its format does not show is hidden."""
        if shown := (self.text(value) if isinstance(value, str) else self.number(value)).strip():
            return PassageSpan(shown, state)
        return PassageSpan(value.strip() if isinstance(value, str) else general(value), SpanState.HIDDEN)

    def text(self, value: str) -> str:
        last = self._sections[-1]
        if self._is_general or (len(self._sections) < 4 and "@" not in last):
            return value
        return "".join(value if each == "@" else _literal(each) for each in last)

    def _number(self, value: float) -> str:
        # A date that is out of range shows as ####.
        with suppress(ArithmeticError, ValueError):
            tokens, sign = self._section_for(value)
            if tokens in self._dates:
                return _format_date(tokens, value, self._epoch)
            shown = _format_number(tokens, Decimal(general(abs(value))))
            # What rounds to zero has no sign, and nor has a word such as "Yes".
            return shown if sign and shown == _format_number(tokens, Decimal(0)) else sign + shown
        return general(value)

    def _section_for(self, value: float) -> tuple[list[str], str]:
        """And the sign to put before it."""
        sections = [each for each in self._sections[:3] if "@" not in each] or [["General"]]
        sign = "-" if value < 0 else ""
        if any(self._conditions):
            for section, test in zip(sections, self._conditions, strict=False):
                if not test or COMPARISONS[test[1]](value, float(test[2])):
                    is_for_negatives = test and test[1] in ("<", "<=") and float(test[2]) <= 0
                    return section, "" if is_for_negatives else sign
            return sections[2] if len(sections) > 2 else ["General"], sign
        if value < 0 and len(sections) > 1:
            # If only its colour says that a number is negative, it needs its sign here.
            first, second = ("".join(map(_literal, each)).replace(" ", "") for each in sections[:2])
            return sections[1], sign if first == second != "" else ""
        return sections[2 if value == 0 and len(sections) > 2 else 0], sign


def _literal(token: str) -> str:
    if token.startswith("[$"):
        return token[2:-1].partition("-")[0]
    return {'"': token[1:-1], "\\": token[1:], "_": " ", "*": "", "[": ""}.get(token[0], token)


def _format_number(tokens: list[str], value: Decimal) -> str:
    value *= 100 ** tokens.count("%")
    places = [index for index, each in enumerate(tokens) if each in _PLACEHOLDERS]
    if not places:
        return "".join(
            general(float(value)) if each.lower() == "general" else _literal(each) for each in tokens
        )
    shown = "".join(map(_literal, tokens))
    if "/" in tokens and (fraction := _FRACTION.search(shown)):
        whole, rest = divmod(Fraction(value), 1) if fraction[1] else (0, Fraction(value))
        below = int(fraction[2] or rest.limit_denominator(10 ** len(fraction[3]) - 1).denominator)
        above = round(rest * below)
        if fraction[1] and above == below:
            whole, above = whole + 1, 0
        return shown.replace(fraction[0], f"{whole or ''} {f'{above}/{below}' * bool(above)}".strip() or "0")
    if marks := [index for index, each in enumerate(tokens) if each.lower() in ("e+", "e-")]:
        mantissa, power = tokens[: marks[0]], tokens[marks[0] + 1 :]
        step = sum(each in _PLACEHOLDERS for each in "".join(mantissa).partition(".")[0]) or 1
        exponent = value.adjusted() // step * step if value else 0
        precision = sum(each in _PLACEHOLDERS for each in mantissa) - step
        if _ROUNDING.quantize(value.scaleb(-exponent), Decimal(1).scaleb(-precision)) >= 10**step:
            exponent += step
        digits, sign = _format_number(mantissa, value.scaleb(-exponent)), tokens[marks[0]][1].strip("-")
        return f"{digits}E{'-' if exponent < 0 else sign}{_format_number(power, Decimal(abs(exponent)))}"
    point = tokens.index(".") if "." in tokens else len(tokens)
    before, after = [each for each in places if each < point], [each for each in places if each > point]
    commas = [index for index, each in enumerate(tokens) if each == "," and index > places[0]]
    is_grouped = any(before and each < before[-1] for each in commas)
    # Each comma after the digits divides by a thousand.
    value = value.scaleb(
        -3 * sum(not before or each > before[-1] for each in commas if each > places[-1] or each < point)
    )
    whole_digits, _, decimals = f"{_ROUNDING.quantize(value, Decimal(1).scaleb(-len(after))):f}".partition(
        "."
    )
    parts = ["" if index in commas else _literal(each) for index, each in enumerate(tokens)]
    decimals, whole_digits = decimals.rstrip("0"), whole_digits.lstrip("0")
    for number, index in enumerate(after):
        parts[index] = decimals[number : number + 1] or _PLACEHOLDERS[tokens[index]]
    if is_grouped:
        whole_digits = whole_digits.zfill(sum(tokens[each] == "0" for each in before))
        whole_digits = re.sub(r"(?<=\d)(?=(\d{3})+$)", ",", whole_digits)
    for index in reversed(before):
        parts[index], whole_digits = whole_digits[-1:] or _PLACEHOLDERS[tokens[index]], whole_digits[:-1]
    parts.insert(before[0] if before else point, whole_digits)
    return "".join(parts)


def _format_date(tokens: list[str], days: float, epoch: datetime) -> str:
    if days < 0 and epoch.year < 1900:
        raise ValueError
    places = max(len(each.partition(".")[2]) for each in tokens if _DATE_TOKEN.fullmatch(each))
    elapsed = timedelta(seconds=round(days * 86_400, places))
    # Excel counts a 29 February 1900, which there never was.
    moment = epoch + elapsed + timedelta(days=epoch.year < 1900 and days < 61)
    codes = [each.lower() for each in tokens]
    fields = [(index, each.strip("[")[0]) for index, each in enumerate(codes) if _DATE_TOKEN.fullmatch(each)]
    parts = [_literal(each) for each in tokens]
    hour = moment.hour
    for index, code in enumerate(codes):
        if code in ("am/pm", "a/p"):
            parts[index], hour = tokens[index].split("/")[moment.hour >= 12], moment.hour % 12 or 12
    letters = "".join(letter for _, letter in fields)
    for number, (index, letter) in enumerate(fields):
        code, _, decimals = codes[index].partition(".")
        is_minute = letter == "m" and (
            letters[:number].endswith("h") or letters[number + 1 :].startswith("s")
        )
        if code[0] == "[":
            units = int(elapsed.total_seconds() / {"h": 3600, "m": 60, "s": 1}[letter])
            parts[index] = str(units).zfill(len(code) - 2)
        elif letter == "y":
            parts[index] = f"{moment.year:04}"[0 if len(code) > 2 else 2 :]
        elif letter in "dm" and len(code) > 2:
            name = calendar.day_name[moment.weekday()] if letter == "d" else calendar.month_name[moment.month]
            parts[index] = name[: {"ddd": 3, "mmm": 3, "mmmmm": 1}.get(code)]
        else:
            values = {"d": moment.day, "m": moment.minute if is_minute else moment.month, "h": hour}
            parts[index] = str(values.get(letter, moment.second)).zfill(min(len(code), 2))
            parts[index] += f".{moment.microsecond:06}"[: len(decimals) + 1] if decimals else ""
    return "".join(parts)
