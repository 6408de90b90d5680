import asyncio
import os
import sys
import threading
from contextlib import asynccontextmanager
from pathlib import Path

import pytest

from chambers_core.database import Database
from chambers_core.errors import Invalid, TooLarge
from chambers_core.jobs import Jobs
from chambers_core.passages import Passage, PassageSpan, SpanState, rendered
from chambers_search import MIGRATIONS, embedding, encoder, store
from chambers_search.index import SearchIndex
from chambers_search.segments import build_segments
from chambers_search.settings import SearchSettings

MODEL = SearchSettings.model_fields["search_model"].default
CLAUSES = [
    "The Tenant shall keep the roof and the gutters in good repair.",
    "This lease is governed by the laws of England.",
    "Neither side may disclose the other's trade secrets to anyone.",
    "Overdue sums bear interest at 4% a year above base rate.",
    "The Landlord may terminate on a change of control of the Tenant.",
]


class Matter:
    def __init__(self, database, index, jobs):
        self.database, self.index, self.jobs, self.items = database, index, jobs, set()

    async def put(self, item, *paragraphs, firm="acme", root="m1", title=""):
        spans = [(PassageSpan(each),) if isinstance(each, str) else each for each in paragraphs]
        segments = build_segments([Passage(each, f"b{at}") for at, each in enumerate(spans)], title=title)
        await self.database.write(store.put, firm, root, item, "1", segments)
        self.index.embed_soon(firm, root)
        self.items.add(item)

    async def search(self, query, items=None, limit=10, root="m1"):
        return await self.index.search("acme", root, items or self.items, query, limit)

    async def texts(self, query, **options):
        return [rendered([hit.passage]) for hit in (await self.search(query, **options)).hits]


@pytest.fixture
def open_matter(tmp_path):
    @asynccontextmanager
    async def open_matter(model="none", url=None, **settings):
        with Database(url or f"sqlite:///{tmp_path}/index.sqlite", MIGRATIONS) as database:
            index = SearchIndex(
                database, SearchSettings(search_model=model, **settings), jobs := Jobs(database)
            )
            async with jobs:
                yield Matter(database, index, jobs)

    return open_matter


@pytest.fixture
async def matter(open_matter):
    async with open_matter() as matter:
        yield matter


async def test_words_match_in_any_form_and_a_phrase_only_as_written(matter):
    others = ["Control of any change lies with the Landlord.", "Changes of controller are notified."]
    await matter.put("lease", *CLAUSES, *others, "Le loyer est réglé.", "租金按月支付。")
    assert await matter.texts("TERMINATION") == [CLAUSES[4]]
    assert len(await matter.texts("change of control")) == 3
    for query in ('"change of control"', "landlord “Change of  Control”", '"change of control" "the tenant"'):
        assert await matter.texts(query) == [CLAUSES[4]]
    assert (
        await matter.texts('"change of control" "roof"') == await matter.texts('"of England neither"') == []
    )
    assert await matter.texts('5" gutters or 6" pipes') == [CLAUSES[0]]
    assert await matter.texts('regle "') == ["Le loyer est réglé."]
    assert await matter.texts('"按月"') == ["租金按月支付。"]


async def test_a_phrase_is_found_across_a_page_break(matter):
    pages = [
        Passage((PassageSpan(text),), f"p{at}", "", True)
        for at, text in enumerate(["On a change\n1", "of control."], 1)
    ]
    await matter.database.write(store.put, "acme", "m1", "lease", "1", build_segments(pages))
    found = await matter.search('"change of control"', ["lease"])
    assert {hit.passage.anchor for hit in found.hits} == {"p1", "p2"}


@pytest.mark.parametrize("state", [SpanState.STRUCK, SpanState.HIDDEN, SpanState.DELETED])
async def test_text_that_is_not_in_force_is_neither_matched_nor_shown(matter, state):
    await matter.put("lease", (PassageSpan("Rent is "), PassageSpan("never ", state), PassageSpan("due.")))
    assert await matter.texts(f"never {state}") == []
    assert "never" not in (await matter.texts("rent"))[0]
    assert bool(await matter.texts('"is due"')) == (state is SpanState.DELETED)


@pytest.mark.parametrize(("query", "error"), [("", Invalid), (' "" ?', Invalid), ("rent " * 500, TooLarge)])
async def test_a_query_needs_words_and_has_a_limit(matter, query, error):
    with pytest.raises(error, match="query"):
        await matter.search(query)


async def test_results_say_what_was_not_looked_at(matter):
    await matter.put("lease", *CLAUSES)
    await matter.put("photo")
    found = await matter.search("tenant", ["lease", "photo", "new"], limit=1)
    assert (len(found.hits), found.more, found.pending) == (1, True, ["new"])
    assert found.unsearchable == {"photo": "It has no text."}
    assert "words alone" in found.notice
    assert not (await matter.search("tenant", limit=2)).more


async def test_a_title_tells_like_clauses_apart(matter):
    for name in ("Acme", "Birch", "Cedar"):
        await matter.put(name, *CLAUSES, title=f"{name}_lease.pdf")
    best = (await matter.search("birch interest")).hits[0]
    assert (best.item, best.passage.anchor) == ("Birch", "b3")


async def test_a_lone_note_outranks_a_weaker_match_in_a_large_root(matter):
    await matter.put("note", "Pay the fee.", root="notes")
    await matter.put("lease", *CLAUSES * 100, "Invoiced.")
    [note], [clause] = [
        (await matter.search("pay invoice deposit fee", root=root)).hits for root in ("notes", "m1")
    ]
    assert note.score > clause.score


async def test_a_small_cache_changes_no_result_and_neighbours_cross_segments(open_matter):
    results = []
    for size in (2**20, 20_000, 1):
        async with open_matter(search_cache_bytes=size) as matter:
            await matter.put("lease", *(f"Item {number} is due." for number in range(600)))
            results += [await matter.search("128 due"), await matter.search("128 due")]
    assert all(each == results[0] for each in results)
    best = results[0].hits[0]
    assert [each.anchor for each in (best.before[-1], best.passage, best.after[0])] == [
        "b127",
        "b128",
        "b129",
    ]


async def test_meaning_is_found_and_other_text_changes_no_score(open_matter, either_database):
    async with open_matter(MODEL, either_database) as matter:
        await matter.put("lease", *CLAUSES)
        await matter.jobs.wait_until_idle()
        found = await matter.search("Is there a confidentiality duty?")
        assert (rendered([found.hits[0].passage]), found.pending, found.notice) == (CLAUSES[2], [], "")
        assert (await matter.texts("penalty for late payment"))[0] == CLAUSES[3]
        assert await matter.texts("zebra") == []

        for item, place in (("lease", {"root": "m2"}), ("lease", {"firm": "other"}), ("walled", {})):
            await matter.put(item, *["A duty of confidentiality."] * 3, **place)
        await matter.jobs.wait_until_idle()
        assert await matter.search("Is there a confidentiality duty?", ["lease"]) == found

        await matter.database.write(store.remove, "acme", "m1", "lease")
        assert await matter.texts("roof", items=["lease"]) == []
        await matter.database.erase(store.remove, "acme", "m1")
        assert await matter.database.read(store.versions, "acme", "m1") == {}
        assert await matter.database.read(store.versions, "acme", "m2") == {"lease": "1"}


async def test_words_come_first_and_only_changed_chunks_are_embedded_again(open_matter, monkeypatch):
    embedded, may_embed, encode = [], threading.Event(), encoder.Encoder.encode_for_storage

    def record(self, text):
        may_embed.wait(60)
        embedded.append(text)
        return encode(self, text)

    monkeypatch.setattr(encoder.Encoder, "encode_for_storage", record)
    async with open_matter(MODEL) as matter:
        await matter.put("lease", *CLAUSES)
        found = await matter.search("gutter")
        may_embed.set()
        assert (found.hits[0].passage.anchor, found.pending) == ("b0", ["lease"])
        await matter.jobs.wait_until_idle()
        await matter.put("lease", "Rent is due monthly.", *CLAUSES)
        await matter.jobs.wait_until_idle()
        assert embedded == [*CLAUSES, "Rent is due monthly."]
        assert not (await matter.search("rent")).pending


async def test_a_clause_gains_from_one_beside_it_on_the_same_subject(open_matter):
    notice = "The Tenant shall give the Landlord 30 days' notice of any claim."
    insurance = "The Tenant shall insure the building against fire."
    async with open_matter(MODEL) as matter:
        await matter.put("lease", CLAUSES[0], notice, *CLAUSES[1:], notice, insurance)
        await matter.jobs.wait_until_idle()
        hits = (await matter.search("notice of an insurance claim")).hits
        assert [hit.passage.anchor for hit in hits if rendered([hit.passage]) == notice] == ["b6", "b1"]


async def test_embedding_gives_way_to_other_work(open_matter, monkeypatch):
    seen, before = [], os.nice(0)
    monkeypatch.setattr(encoder.Encoder, "encode_for_storage", lambda *_: seen.append(os.nice(0)) or b"\1")
    async with open_matter(MODEL) as matter:
        await matter.put("lease", CLAUSES[0])
        await matter.jobs.wait_until_idle()
    assert (seen[0] > before, os.nice(0)) == (sys.platform == "linux" and before < 19, before)


async def test_vectors_of_another_model_are_made_again(open_matter):
    async with open_matter(MODEL) as matter:
        await matter.put("lease", *CLAUSES)
        await matter.jobs.wait_until_idle()
        expected = await matter.search("secrecy")
        await matter.put("lease", *CLAUSES)
        [row] = await matter.database.read(store.list_segments, "acme", "m1", ["lease"])
        await matter.database.write(store.set_vectors, row.id, "another", b"\1" * 7 * len(CLAUSES))
        assert (await matter.search("secrecy")).pending == ["lease"]
        await matter.jobs.wait_until_idle()
        assert await matter.search("secrecy") == expected


async def test_without_its_model_search_goes_by_words_until_the_folder_has_one(
    open_matter, tmp_path, monkeypatch
):
    async with open_matter(str(folder := tmp_path / "model")) as matter:
        await matter.put("lease", *CLAUSES)
        while "still loading" in (found := await matter.search("gutter")).notice:  # noqa: ASYNC110
            await asyncio.sleep(0.1)
        assert (len(found.hits), found.pending) == (1, [])
        assert "CHAMBERS_SEARCH_MODEL" in found.notice

        folder.symlink_to(Path(encoder._locate(MODEL, "tokenizer.json")).parent)
        monkeypatch.setattr(embedding, "RETRY_SECONDS", 0)
        await matter.jobs.wait_until_idle()
        assert (await matter.texts("confidentiality"))[0] == CLAUSES[2]
