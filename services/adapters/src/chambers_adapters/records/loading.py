"""Turns a file of CSV or JSON into rows, however a spreadsheet saved it."""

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
from chambers_adapters.records.record import Record, place_of
from chambers_adapters.records.values import LONGEST_TEXT
from chambers_core.errors import Invalid, TooLarge
from chambers_core.validation import describe_errors
from chambers_readers.decoding import encoding_of
from chambers_vfs.kit import Upload

R = TypeVar("R", bound=Row)
FieldOf = Callable[[str], str | None]
Cells = Iterable[tuple[str, Any]]

MOST_ROWS = 100_000
LARGEST_LOAD_MB = 32
_ROWS_ABOVE_HEADINGS = 20
_PROSE = ("text", "address", "description")
"""The fields in which a cell's line breaks mean something."""
_NOTHING_LOADED = "Nothing was loaded; mend the file and load it again."

csv.field_size_limit(2 * LONGEST_TEXT)


def rows_in(file: Upload, model: type[R]) -> Iterator[R]:
    if file.size > LARGEST_LOAD_MB * 2**20:
        raise TooLarge(f"The file is larger than {LARGEST_LOAD_MB} MB; split it and load each part.")
    if (encoding := encoding_of(file.location)) is None:
        raise Invalid("The file is neither CSV nor JSON; in a spreadsheet, save it as CSV UTF-8.")
    text = unicodedata.normalize("NFC", file.location.read_text(encoding)).lstrip("\ufeff")
    field_of = _headings(model)
    found = (
        _json_rows(text) if re.match(r'\s*(\[\s*[{\]]|\{\s*")', text) else _csv_rows(text, field_of, model)
    )
    for count, (where, cells) in enumerate(found):
        if count == MOST_ROWS:
            raise TooLarge(f"The file has more than {MOST_ROWS:,} records; split it and load each part.")
        try:
            yield model.model_validate(_sorted_out(cells, field_of))
        except ValidationError as error:
            raise Invalid(f"{where} is wrong ({describe_errors(error)}). {_NOTHING_LOADED}") from None


def records_in(rows: Iterable[Row], stamp: dict[str, str]) -> list[Record]:
    """Each is named after what it says, so loading a file again adds only its new rows."""
    records: list[Record] = []
    seen: Counter[str] = Counter()
    now = place_of()
    for position, row in enumerate(rows):
        record = row.record(stamp, now + position)
        written = json.dumps([record.fields, record.text], sort_keys=True)
        said = hashlib.sha256(written.encode()).hexdigest()[:16]
        seen[said] += 1
        records.append(replace(record, id=said if seen[said] == 1 else f"{said}-{seen[said]}"))
    return records


def _headings(model: type[Row]) -> FieldOf:
    fields = {
        _bare(heading): name
        for name, field in model.model_fields.items()
        if name != "other"
        for heading in (field.alias or name, *model.HEADINGS.get(name, "").split(","))
        if heading
    }
    names = {name: field.alias or name for name, field in model.model_fields.items()}
    return cache(lambda heading: names.get(fields.get(_bare(heading), "")))


def _bare(heading: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKD", heading).casefold())


def _sorted_out(cells: Cells, field_of: FieldOf) -> dict[str, Any]:
    row: dict[str, Any] = {"other": {}}
    for heading, given in cells:
        if (value := given.strip() if isinstance(given, str) else given) in (None, ""):
            continue
        if (name := field_of(heading)) and name not in row:
            row[name] = " ".join(value.split()) if isinstance(value, str) and name not in _PROSE else value
        else:
            key = " ".join(heading.split())
            while key in row["other"]:
                key += " (again)"
            row["other"][key] = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return row


def _json_rows(text: str) -> Iterator[tuple[str, Cells]]:
    """From an array of objects, an object that holds only such an array, or objects one after another."""
    values, at, decoder, space = [], 0, json.JSONDecoder(), re.compile(r"\s*")
    try:
        while (gap := space.match(text, at)) and gap.end() < len(text):
            value, at = decoder.raw_decode(text, gap.end())
            if (
                isinstance(value, dict)
                and len(value) == 1
                and isinstance(only := next(iter(value.values())), list)
            ):
                value = only
            values += value if isinstance(value, list) else [value]
    except (ValueError, RecursionError) as error:
        raise Invalid(
            f"The JSON is broken at line {getattr(error, 'lineno', 1)}. {_NOTHING_LOADED}"
        ) from None
    for number, value in enumerate(values, 1):
        if not isinstance(value, dict):
            raise Invalid(f"Record {number} is not a JSON object. {_NOTHING_LOADED}")
        yield f"Record {number}", value.items()


def _csv_rows(text: str, field_of: FieldOf, model: type[Row]) -> Iterator[tuple[str, Cells]]:
    # The headings show both which separator is in use and where the table starts.
    known, above, separator = max(
        (
            (
                len(set(filter(None, map(field_of, next(csv.reader([line[:20_000]], delimiter=each)))))),
                at,
                each,
            )
            for at, line in enumerate(islice(io.StringIO(text), _ROWS_ABOVE_HEADINGS))
            for each in ",;\t|"
        ),
        key=lambda candidate: candidate[0],
        default=(0, 0, ","),
    )
    if not known:
        names = ", ".join(
            field.alias or name for name, field in model.model_fields.items() if name != "other"
        )
        raise Invalid(f"The file has no row of headings; add one that names its columns from: {names}.")
    reader = csv.reader(
        islice(io.StringIO(text), above, None), delimiter=separator, skipinitialspace=True, strict=True
    )
    row = above + 1
    try:
        headings = next(reader)
        for cells in reader:
            row += 1
            if any(map(str.strip, cells[len(headings) :])):
                raise Invalid(f"Row {row} has more cells than there are headings. {_NOTHING_LOADED}")
            if any(map(str.strip, cells)) and cells != headings:
                yield f"Row {row}", _under(headings, cells)
    except csv.Error:
        raise Invalid(f"A quotation mark is out of place after row {row}. {_NOTHING_LOADED}") from None


def _under(headings: Sequence[str], cells: Sequence[str]) -> Cells:
    pairs = enumerate(zip(headings, cells, strict=False), 1)
    return [(heading.strip() or f"column {number}", cell) for number, (heading, cell) in pairs]
