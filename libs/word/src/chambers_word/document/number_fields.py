"""Counts the AUTONUM, AUTONUMLGL, AUTONUMOUT and LISTNUM fields, whose numbers a file never stores."""

from collections.abc import Iterator

from chambers_word.display.fields import NUMBER_FIELDS, Field, find_fields
from chambers_word.document.text import heading_level
from chambers_word.formatting.definitions import Definitions, ListPosition
from chambers_word.formatting.number_formats import number_format
from chambers_word.formatting.numbering import LabelCounter
from chambers_word.markup.wml import parse_int
from chambers_word.tree import Node, find_suggestion

_LEVELS = {
    "NumberDefault": ("1)", "a)", "i)", "(1)", "(a)", "(i)", "1.", "a.", "i."),
    "OutlineDefault": ("I.", "A.", "1.", "a)", "(1)", "(a)", "(i)", "(a)", "(i)"),
}
"""The first label at each level of Word's built-in lists. `LegalDefault` is 1., 1.1. and so on."""
_FORMATS = {"1": "decimal", "a": "lowerLetter", "A": "upperLetter", "i": "lowerRoman", "I": "upperRoman"}
_SWITCHES = {"alphabetic": "a", "ALPHABETIC": "A", "roman": "i", "ROMAN": "I", "Roman": "I"}
_DEEPEST = 8


class FieldCounter:
    """Counts through one story. `lists` is the counter of its numbered paragraphs."""

    def __init__(self, definitions: Definitions, lists: LabelCounter) -> None:
        self._numbering, self._lists = definitions.numbering, lists
        self._counts: dict[str, list[int]] = {}
        self._heading = 0
        """The level of the last heading that has an AUTONUM field. Body text is numbered one below it."""
        self._current: tuple[str | int, int] = "NumberDefault", 0
        """The list and the level that a LISTNUM field continues if it names neither."""

    def count(self, block: Node, position: ListPosition | None) -> Iterator[tuple[int, str]]:
        """Yields the index of each field's first span, and its number."""
        if position and not position.bullet:
            self._current = position.num_id, position.level + 1
        counts: list[int] = []
        for field in find_fields(block.spans):
            if field.name not in NUMBER_FIELDS or find_suggestion(block.spans[field.start], "delete"):
                continue
            if field.name == "LISTNUM":
                yield field.start, self._list_number(field)
                continue
            # These three count paragraphs, so a second one in a paragraph repeats the number.
            self._heading = (heading := heading_level(block)) or self._heading
            counts = counts or self._advance("", heading - 1 if heading else self._heading, None)
            yield field.start, _paragraph_number(field, counts)

    def _list_number(self, field: Field) -> str:
        series, level = self._current
        if field.words and not (name := field.words[0]).startswith("\\"):
            named = self._numbering.named(name) or name
            series, level = named, level if named == series else 0
        level = min(max((parse_int(field.switch("l")) or level + 1) - 1, 0), _DEEPEST)
        self._current, start = (series, level), parse_int(field.switch("s"))
        if isinstance(series, int) and self._numbering.list_position(None, series, level):
            return self._lists.next(series, level, start=start).text
        return _built_in(str(series), self._advance(str(series), level, start))

    def _advance(self, series: str, level: int, start: int | None) -> list[int]:
        level, old = min(level, _DEEPEST), self._counts.get(series, [])
        number = old[level] + 1 if level < len(old) else 1
        self._counts[series] = [*(old + [1] * level)[:level], number if start is None else start]
        return self._counts[series]


def _paragraph_number(field: Field, counts: list[int]) -> str:
    if field.name == "AUTONUMOUT":
        return _built_in("OutlineDefault", counts)
    if field.name == "AUTONUMLGL":
        text = ".".join(map(str, counts))
    else:
        text = number_format(_FORMATS[_SWITCHES.get(field.switch("*") or "", "1")])(counts[-1])
    return text if field.switch("e") is not None else text + (field.switch("s") or ".")[:1]


def _built_in(series: str, counts: list[int]) -> str:
    if series == "LegalDefault":
        return "".join(f"{each}." for each in counts)
    sample = _LEVELS.get(series, _LEVELS["NumberDefault"])[len(counts) - 1]
    first = sample.strip("().")
    return sample.replace(first, number_format(_FORMATS[first])(counts[-1]))
