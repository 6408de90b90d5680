import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import TypeAdapter, ValidationError

from chambers_adapters.namespaces.loadable import PersonRow
from chambers_adapters.records.field_types import Amount, DateOrTime
from chambers_adapters.records.loading import parse_rows
from chambers_core.errors import Invalid
from chambers_vfs.kit import Upload

CLEAN = (
    'name,email,phone,address\nZoë Müller,z@example.com,0113 4960000,"1 High St,\nLeeds"\nSeán O’Brien,,,\n'
)
PEOPLE = [
    {"name": "Zoë Müller", "email": "z@example.com", "phone": "0113 4960000", "address": "1 High St,\nLeeds"},
    {"name": "Seán O’Brien"},
]
SEMICOLONS = CLEAN.replace(",", ";").replace("St;", "St,")
SAVED = {
    "clean": CLEAN.encode(),
    "bom and crlf": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "old mac line ends": CLEAN.replace("\n", "\r").encode(),
    "unicode text": SEMICOLONS.replace(";", "\t").encode("utf-16"),
    "cp1252": CLEAN.encode("cp1252"),
    "semicolons": SEMICOLONS.encode(),
    "sep line": f"sep=;\n{SEMICOLONS}".encode(),
    "title and blank rows": f"Contacts,,,\n,,,\n{CLEAN},,,\n\n".encode(),
    "odd headings": CLEAN.replace("name,email,phone", " Full Name ,E-mail Address,TEL.").encode(),
    "wrapped cell": CLEAN.replace("Zoë Müller", '"Zoë\nMüller"').replace("n O", "n\xa0O").encode(),
    "decomposed": CLEAN.replace("ë", "e\u0308").encode(),
    "split names": CLEAN.replace("name", "First Name,Surname")
    .replace("ë M", "ë,M")
    .replace("n O", "n,O")
    .encode(),
    "name and surname": CLEAN.replace("name", "Name,Surname")
    .replace("ë M", "ë,M")
    .replace("n O", "n,O")
    .encode(),
    "json": json.dumps(PEOPLE).encode(),
    "wrapped json": json.dumps({"contacts": PEOPLE}, ensure_ascii=False).encode("utf-16"),
    "json lines": "\n".join(map(json.dumps, PEOPLE)).encode(),
}


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    file = tmp_path_factory.mktemp("load") / "file"

    def load(content):
        file.write_bytes(content)
        rows = parse_rows(Upload("contacts.csv", len(content), "", file), PersonRow)
        return [row.model_dump(exclude_defaults=True) for row in rows]

    return load


@pytest.mark.parametrize("how", SAVED)
def test_contacts_are_the_same_however_they_were_saved(load, how):
    assert load(SAVED[how]) == PEOPLE


def test_no_column_is_lost(load):
    assert load(b"Name,Phone,Mobile,Birthday,\nJo,1,2,May,x") == [
        {"name": "Jo", "phone": "1", "other": {"Mobile": "2", "Birthday": "May", "column 5": "x"}}
    ]


@pytest.mark.parametrize(
    ("content", "why"),
    [
        (b"", "no row of headings"),
        (b"Jo,jo@example.com", "no row of headings"),
        (b"name,phone\nJo,1\n,2", "Row 3.*name"),
        (b"name,phone\nLee, Jo,1", "Row 2 has more cells"),
        (b'name,phone\n"Jo,1\nAl,2', "quotation mark"),
        (b'[{"name": "Jo"},\n{"name"', "line 2"),
        (b'[{"name": "\\ud800"}]', "Record 1"),
        (b"PK\x03\x04" + bytes(range(256)), "CSV UTF-8"),
    ],
)
def test_a_wrong_file_is_refused_with_its_place(load, content, why):
    with pytest.raises(Invalid, match=why):
        load(content)


@given(
    st.sampled_from(sorted(SAVED.values())), st.integers(0, 200), st.integers(0, 20), st.binary(max_size=5)
)
def test_a_damaged_file_is_loaded_or_refused(load, content, at, lost, added):
    with suppress(Invalid):
        assert all(row["name"] for row in load(content[:at] + added + content[at + lost :]))


@pytest.mark.parametrize(
    ("kind", "meant", "spellings"),
    [
        (
            DateOrTime,
            "2027-04-13",
            ["2027-04-13", "2027/4/13", "13/04/2027", "4/13/2027", "13th April 2027", "Apr 13, 2027"],
        ),
        (DateOrTime, "2027-04-04", ["04.04.2027"]),
        (
            DateOrTime,
            "2027-04-03T14:00:00+01:00",
            ["2027-04-03T14:00+01:00", "3 April 2027 2:00 pm Europe/London"],
        ),
        (DateOrTime, "2027-01-03T00:30:00+00:00", ["2027-01-03T00:30:00.000Z", "2027-01-03 12:30am UTC"]),
        (Amount, "1234.50", ["1234.5", 1234.5, "£1,234.50", "1.234,50 €", "1\u202f234,5", "1’234.50"]),
        (Amount, "1234567.00", ["1,234,567", "1.234.567", "12,34,567"]),
    ],
)
def test_each_spelling_means_one_thing(kind, meant, spellings):
    assert {TypeAdapter(kind).validate_python(each) for each in spellings} == {meant}


@pytest.mark.parametrize(
    ("kind", "why", "spellings"),
    [
        (DateOrTime, "ambiguous", ["03/04/2027", "3.4.2027 10:00Z", "13/04/27", "next Friday", "3 April"]),
        (DateOrTime, "zone", ["2027-04-03T10:00", "2027-07-03 10:00 EST", "2027-04-03 10:00 Mars/Base"]),
        (DateOrTime, "clocks change", ["2027-03-28 01:30 Europe/London", "2027-10-31 01:30 Europe/London"]),
        (DateOrTime, "another offset", ["2027-07-03T10:00+00:00[Europe/London]"]),
        (DateOrTime, "no such date", ["2027-02-29", "2027-04-03T25:00Z", "13/13/2027"]),
        (Amount, "1234.50", ["1.234", "-5", "1e3", "about 5", "9" * 50]),
    ],
)
def test_a_doubtful_value_is_refused(kind, why, spellings):
    for each in spellings:
        with pytest.raises(ValidationError, match=why):
            TypeAdapter(kind).validate_python(each)
