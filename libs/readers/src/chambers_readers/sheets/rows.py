"""Lays out a sheet as a heading and numbered rows."""

from collections.abc import Iterable, Iterator, Sequence

from chambers_core.passages import Passage, PassageSpan, marker
from chambers_word.notation import with_notation

SheetRow = tuple[int, Sequence[tuple[int, Sequence[PassageSpan]]]]
"""A row's number, and the column and content of each of its cells. Both count from 1."""

_SPANS_PER_PASSAGE = 1000
_MAX_EMPTY_CELLS = 30
# A quote cannot cross a marker, so none runs from one row into the next.
_NEW_LINE = marker("\n")


def sheet_heading(name: str, is_hidden: bool) -> Passage:
    return Passage((marker(f"[Sheet {name}{', hidden' if is_hidden else ''}]\n"),), label=name)


def row_passages(rows: Iterable[SheetRow]) -> Iterator[Passage]:
    spans: list[PassageSpan] = []
    for number, cells in rows:
        last = 0
        for column, content in cells:
            if not any(each.text for each in content):
                continue
            if not last:
                spans.append(marker(f"{number}: "))
            if (step := column - (last or 1)) > _MAX_EMPTY_CELLS:
                spans.append(marker(f" | [{step - 1} empty cells] | "))
            else:
                spans.append(PassageSpan(" | " * max(step, bool(last))))
            spans += content
            last = column
        if last:
            spans.append(_NEW_LINE)
        if len(spans) >= _SPANS_PER_PASSAGE:
            yield Passage(tuple(with_notation(spans)))
            spans = []
    yield Passage(tuple(with_notation(spans)))
