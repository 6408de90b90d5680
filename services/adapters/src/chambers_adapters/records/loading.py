"""Parses a CSV or JSON file into rows, in whatever way a spreadsheet saved it."""

import csv
import hashlib
import io
import json
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import islice
from typing import Any, TypeVar

from pydantic import ValidationError

from chambers_adapters.records.bodies import Row
from chambers_adapters.records.field_types import MAX_TEXT_CHARACTERS
from chambers_adapters.records.record import Record, new_stamp, newest_first
from chambers_core.errors import Invalid, TooLarge
from chambers_core.validation import describe_errors
from chambers_vfs.kit import Upload
from chambers_vfs.tickets import Caller
from chambers_word.charsets import detect_encoding

R = TypeVar("R", bound=Row)
_HeadingMatcher = Callable[[str], str | None]
_Cells = Iterable[tuple[str, Any]]

_MAX_ROWS = 100_000
_MAX_LOAD_MB = 32
_MAX_ROWS_ABOVE_HEADINGS = 20
_MULTILINE_FIELDS = ("text", "address", "description")
"""The fields that keep a cell's line breaks."""
_NOTHING_LOADED = "Nothing was loaded; fix the file and load it again."

csv.field_size_limit(2 * MAX_TEXT_CHARACTERS)


def parse_rows(file: Upload, model: type[R]) -> Iterator[R]:
    if file.size > _MAX_LOAD_MB * 2**20:
        raise TooLarge(f"The file is larger than {_MAX_LOAD_MB} MB; split it and load each part.")
    if (encoding := detect_encoding(file.location)) is None:
        raise Invalid("The file is neither CSV nor JSON; in a spreadsheet, save it as CSV UTF-8.")
    text = unicodedata.normalize("NFC", file.location.read_text(encoding)).lstrip("\ufeff")
    field_of = _heading_matcher(model)
    rows = _json_rows(text) if re.match(r'\s*(\[\s*[{\]]|\{\s*")', text) else _csv_rows(text, field_of, model)
    for count, (where, cells) in enumerate(rows):
        if count == _MAX_ROWS:
            raise TooLarge(f"The file has more than {_MAX_ROWS:,} records; split it and load each part.")
        try:
            yield model.model_validate(_assign_fields(cells, field_of))
        except ValidationError as error:
            raise Invalid(f"{where} is wrong ({describe_errors(error)}). {_NOTHING_LOADED}") from None


def rows_to_records(rows: Iterable[Row], caller: Caller) -> list[Record]:
    """A record's id is a hash of its values, so loading a file again adds only its new rows."""
    records: list[Record] = []
    seen: Counter[str] = Counter()
    now, stamp = newest_first(), new_stamp(caller)
    for position, row in enumerate(rows):
        record = row.to_record(caller, now + position, stamp)
        serialized = json.dumps([record.fields, record.text], sort_keys=True)
        digest = hashlib.sha256(serialized.encode()).hexdigest()[:16]
        seen[digest] += 1
        records.append(replace(record, id=digest if seen[digest] == 1 else f"{digest}-{seen[digest]}"))
    return records


def _heading_matcher(model: type[Row]) -> _HeadingMatcher:
    names = {
        _normalize_heading(heading): column
        for name, column in _column_names(model).items()
        for heading in (column, *model.HEADINGS.get(name, "").split(","))
        if heading
    }
    return cache(lambda heading: names.get(_normalize_heading(heading)))


def _column_names(model: type[Row]) -> dict[str, str]:
    return {name: field.alias or name for name, field in model.model_fields.items() if name != "other"}


def _normalize_heading(heading: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKD", heading).casefold())


def _assign_fields(cells: _Cells, field_of: _HeadingMatcher) -> dict[str, Any]:
    row: dict[str, Any] = {"other": {}}
    for heading, cell in cells:
        if (value := cell.strip() if isinstance(cell, str) else cell) in (None, ""):
            continue
        if (name := field_of(heading)) and name not in row:
            is_one_line = isinstance(value, str) and name not in _MULTILINE_FIELDS
            row[name] = " ".join(value.split()) if is_one_line else value
        else:
            key = " ".join(heading.split())
            while key in row["other"]:
                key += " (again)"
            row["other"][key] = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return row


def _json_rows(text: str) -> Iterator[tuple[str, _Cells]]:
    """Accepts an array of objects, an object that holds only such an array, or JSON lines."""
    values, at, decoder, space = [], 0, json.JSONDecoder(), re.compile(r"\s*")
    try:
        while (gap := space.match(text, at)) and gap.end() < len(text):
            value, at = decoder.raw_decode(text, gap.end())
            if isinstance(value, dict) and [type(each) for each in value.values()] == [list]:
                [value] = value.values()
            values += value if isinstance(value, list) else [value]
    except (ValueError, RecursionError) as error:
        raise Invalid(
            f"The JSON is broken at line {getattr(error, 'lineno', 1)}. {_NOTHING_LOADED}"
        ) from None
    for number, value in enumerate(values, 1):
        if not isinstance(value, dict):
            raise Invalid(f"Record {number} is not a JSON object. {_NOTHING_LOADED}")
        yield f"Record {number}", value.items()


def _csv_rows(text: str, field_of: _HeadingMatcher, model: type[Row]) -> Iterator[tuple[str, _Cells]]:
    # The headings show both which separator is in use and where the table starts.
    known, above, separator = 0, 0, ","
    for index, line in enumerate(islice(io.StringIO(text), _MAX_ROWS_ABOVE_HEADINGS)):
        for candidate in ",;\t|":
            fields = set(map(field_of, next(csv.reader([line[:20_000]], delimiter=candidate)))) - {None}
            if len(fields) > known:
                known, above, separator = len(fields), index, candidate
    if not known:
        names = ", ".join(_column_names(model).values())
        raise Invalid(f"The file has no row of headings; add one that names its columns from: {names}.")
    lines = islice(io.StringIO(text), above, None)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    row = above + 1
    try:
        headings = next(reader)
        for cells in reader:
            row += 1
            if any(map(str.strip, cells[len(headings) :])):
                raise Invalid(f"Row {row} has more cells than there are headings. {_NOTHING_LOADED}")
            if any(map(str.strip, cells)) and cells != headings:
                yield f"Row {row}", _pair_with_headings(headings, cells)
    except csv.Error:
        raise Invalid(f"A quotation mark is out of place after row {row}. {_NOTHING_LOADED}") from None


def _pair_with_headings(headings: Sequence[str], cells: Sequence[str]) -> _Cells:
    pairs = enumerate(zip(headings, cells, strict=False), 1)
    return [(heading.strip() or f"column {number}", cell) for number, (heading, cell) in pairs]
