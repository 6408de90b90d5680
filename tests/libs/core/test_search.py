import pytest
import sqlalchemy as sa
from hypothesis import given
from hypothesis import strategies as st

from chambers_core import search
from chambers_core.errors import Invalid
from chambers_core.words import query_words, words_in

TEXTS = {
    1: "Zoë Müller-Søren, Straße 5, İSTANBUL",
    2: "東京都の賃貸借契約について 계약서를",
    3: "NEAR the lease AND NOT the sale: 5% of £100",
    4: "The ﬁnal in\u00addemnity of O’Brien, ＡＢＣ",
}
FOUND = {
    "zoe MULLER soren": [1],
    "Zoe\u0308 strasse istanbul": [1],
    "賃貸借": [2],
    "京": [2],
    "京都 契約": [2],
    "契約 大阪": [],
    "계약서": [2],
    "the": [3, 4],
    "lease NOT sale": [3],
    "lease OR indemnity": [],
    'NEAR("lease" sale) * ^ terms: \0': [],
    '"lease': [3],
    "lease & !sale:*": [3],
    "5%": [3],
    "leas": [],
    "final indemnity o'brien abc": [4],
    "*": [],
}


def fill(connection):
    search.create_index(connection)
    connection.exec_driver_sql("CREATE TABLE numbered (n INTEGER PRIMARY KEY)")
    connection.exec_driver_sql("INSERT INTO numbered VALUES (1), (2), (3), (4), (5)")
    search.add(connection, ("acme", "m1"), {row: words_in(text) for row, text in TEXTS.items()})
    search.add(connection, ("acme", "m10"), {5: words_in(" ".join(TEXTS.values()))})


def find(connection, query, partition=("acme", "m1")):
    row = sa.table("numbered", sa.column("n")).c.n
    return sorted(connection.scalars(sa.select(row).where(search.matches(connection, row, partition, query))))


async def test_a_query_is_words_in_any_case_accent_or_script(database):
    await database.write(fill)

    assert {query: await database.read(find, query) for query in FOUND} == FOUND


@pytest.mark.parametrize("rows", [[1, 2, 3, 4, 5], [1, 2, 3, 4, 5, 10**6]], ids=["close", "scattered"])
async def test_the_same_rows_are_kept_as_are_found(database, rows):
    await database.write(fill)

    for query in filter(query_words, FOUND):
        assert sorted(await database.read(search.keep_matching, ("acme", "m1"), query, rows)) == FOUND[query]


async def test_a_search_stays_in_its_partition_and_forgets_what_is_removed(database):
    await database.write(fill)
    await database.write(search.remove, 3)

    assert await database.read(find, "lease") == []
    assert await database.read(find, "lease", ("acme", "m10")) == [5]
    assert await database.read(find, "lease", ("acmem", "10")) == []


@given(st.text(), st.text(max_size=12), st.text())
def test_a_text_is_found_by_any_of_its_space_separated_parts(before, part, after):
    assert query_words(part) <= words_in(f"{before} {part} {after}")


def test_a_query_that_is_too_long_is_refused():
    with pytest.raises(Invalid, match="fewer"):
        query_words(" ".join(map(str, range(100))))
