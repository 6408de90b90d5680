import asyncio
import json

import pytest

from chambers_adapters.app import MIGRATIONS
from chambers_adapters.matters import adapter
from chambers_adapters.matters.store import metadata
from chambers_adapters.records import tables
from chambers_core.errors import Conflict, Invalid
from chambers_vfs.ops import Op, Scope
from tests.support.gateway import NEW_MATTER, running_gateway
from tests.support.schemas import schema_drift
from tests.support.trust import BOB, RIVAL_ALICE

FIRM = "matters://acme"


@pytest.fixture
async def gateway(trust, tmp_path):
    async with running_gateway(trust, tmp_path) as gateway:
        yield gateway


async def titles(vfs, **options):
    return [entry.title for entry in (await vfs.list(FIRM, **options)).entries]


async def test_a_matter_reads_back_as_it_was_opened_after_a_restart(trust, tmp_path):
    body = NEW_MATTER | {
        "participants": [
            {"name": "Zoë Smith", "role": "client", "email": "z@example.com"},
            {"name": "Jones", "role": "defendant"},
        ],
        "fields": {"value": 12000, "rate": 0.5, "urgent": True, "reference": "007"},
    }
    async with running_gateway(trust, tmp_path) as gateway:
        created = await gateway.vfs().create(FIRM, body)
    async with running_gateway(trust, tmp_path) as gateway:
        shown = json.loads((await gateway.vfs().read(created.path)).text)

    assert str(created.path) == f"{FIRM}/{created.id}"
    assert shown == body | {"id": created.id, "state": "OPENING", "opened": shown["opened"]}


async def test_a_listing_shows_only_the_titles_and_states_of_ones_own(gateway):
    await gateway.open_matter(title="Alice's")
    await gateway.open_matter(BOB, title="Bob's")
    await gateway.open_matter(RIVAL_ALICE, title="A rival's")

    [entry] = (await gateway.vfs().list(FIRM)).entries

    assert (entry.title, entry.details) == ("Alice's", {"state": "OPENING"})


async def test_a_listing_pages_newest_first_without_gaps(gateway, monkeypatch):
    monkeypatch.setattr(adapter, "PAGE_SIZE", 2)
    for title in "abcd":
        await gateway.open_matter(title=title)

    first = await gateway.vfs().list(FIRM)
    await gateway.open_matter(title="opened meanwhile")
    second = await gateway.vfs().list(FIRM, page_token=first.next_page_token)

    assert [entry.title for entry in first.entries + second.entries] == list("dcba")
    assert not second.next_page_token
    with pytest.raises(Invalid, match="page token"):
        await gateway.vfs(BOB).list(FIRM, page_token=first.next_page_token)


async def test_a_query_needs_every_word_in_any_case(gateway):
    for title in ("Ärzte GmbH lease", "Ärzte GmbH sale", "100% sale"):
        await gateway.open_matter(title=title)

    assert await titles(gateway.vfs(), query="SALE ärzte") == ["Ärzte GmbH sale"]
    assert await titles(gateway.vfs(), query="%") == ["100% sale"]


async def test_repeats_of_a_request_open_one_matter(gateway):
    results = await asyncio.gather(
        *(gateway.vfs().create(FIRM, NEW_MATTER, request_id="r") for _ in range(5))
    )

    assert len({created.id for created in results}) == 1
    with pytest.raises(Conflict, match="different request"):
        await gateway.vfs().create(FIRM, NEW_MATTER | {"title": "Another"}, request_id="r")
    assert await titles(gateway.vfs()) == ["Smith v Jones"]


async def test_someone_elses_request_id_does_not_yield_their_matter(gateway):
    hers = await gateway.vfs().create(FIRM, NEW_MATTER, request_id="r")
    run = await gateway.run(Scope.FIRM, "", {"matters": [Op.CREATE]})

    assert (await gateway.vfs(BOB).create(FIRM, NEW_MATTER, request_id="r")).id != hers.id
    with pytest.raises(Conflict):
        await run.vfs.create(FIRM, NEW_MATTER, request_id="r")


@pytest.mark.parametrize(
    "wrong",
    [
        {"title": "  "},
        {"title": "a\0b"},
        {"title": "\ud800"},
        {"jurisdiction": "England & Wales"},
        {"participants": [{"name": "Smith"}]},
        {"fields": {"value": float("nan")}},
        {"personId": "bob"},
    ],
    ids=ascii,
)
async def test_a_wrong_body_is_refused_by_field(gateway, wrong):
    with pytest.raises(Invalid, match=next(iter(wrong))):
        await gateway.vfs().create(FIRM, NEW_MATTER | wrong)

    assert not await titles(gateway.vfs())


async def test_each_op_says_which_path_it_takes(gateway):
    path = f"{FIRM}/{await gateway.open_matter()}"

    for call in (gateway.vfs().read(FIRM), gateway.vfs().list(path), gateway.vfs().create(path, NEW_MATTER)):
        with pytest.raises(Invalid, match="matters://<firm>"):
            await call


async def test_the_migrations_build_the_tables(tmp_path):
    assert await schema_drift([metadata, tables.metadata], MIGRATIONS, tmp_path) == []
