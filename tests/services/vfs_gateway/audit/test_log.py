import asyncio
import sqlite3
from contextlib import closing, suppress

import pytest

from chambers_core.errors import ChambersError, Invalid, Unavailable
from chambers_gateway.app import MIGRATIONS
from chambers_gateway.tables import metadata
from chambers_vfs.client import Vfs
from chambers_vfs.ops import VERBS, Op, Scope
from tests.support.gateway import eventually, running_gateway
from tests.support.postgres import on_both_databases
from tests.support.schemas import schema_drift
from tests.support.trust import ADMIN, ALICE, LAWRENCE


def records(gateway, columns: str, where: str = "1") -> list[tuple]:
    return [
        tuple(row.values()) for row in gateway.sql(f"SELECT {columns} FROM audit WHERE {where} ORDER BY id")
    ]


async def test_every_decision_is_recorded_with_its_rule(gateway, matter, other_matter):
    mine, other = f"memos://{matter}/advice", f"memos://{other_matter}/advice"
    run = await gateway.run(Scope.MATTER, matter, {"memos": [Op.READ, Op.EDIT]}, run_id="run-1")

    for call in (
        run.vfs.read(mine),
        run.vfs.read(other),
        run.vfs.stat(mine),
        run.vfs.read(f"{mine}/../x"),
        run.vfs.edit(mine, {"text": "!", "from_path": other}),
        Vfs(gateway.channel, "forged").list("matters://acme"),
    ):
        with suppress(ChambersError):
            await call

    await eventually(lambda: records(gateway, "id", "rule = 'bad-credential'"))
    assert records(gateway, "op, path, outcome, rule", "op != 'create'") == [
        ("open-grant", f"matter:{matter}", "allowed", "allowed"),
        ("read", mine, "allowed", "allowed"),
        ("read", other, "denied", "out-of-reach"),
        ("stat", mine, "denied", "not-in-config"),
        ("read", "", "denied", "bad-path"),
        ("read", other, "denied", "out-of-reach"),
        ("edit", mine, "denied", "bad-source"),
        ("list", "", "denied", "bad-credential"),
    ]
    assert set(records(gateway, "firm, person, agent, run", "op = 'read'")) == {
        ("acme", "alice", "lawrence", "run-1")
    }


async def test_a_write_is_recorded_before_the_adapter_sees_it(gateway, matter, memos):
    store, seen = memos._store, []

    def watch(*arguments):
        seen.extend(records(gateway, "op", "request_id = 'r-1'"))
        return store(*arguments)

    memos._store = watch
    await gateway.vfs().create(f"memos://{matter}", {"name": "new"}, request_id="r-1")

    assert seen == [("create",)]


async def test_neither_content_nor_tokens_are_stored(gateway, matter, trust):
    token = trust.token()
    run = await gateway.grants.open(
        ALICE,
        token,
        run_id="run-1",
        agent=LAWRENCE,
        scope=Scope.MATTER,
        scope_ref=matter,
        access={"memos": VERBS},
    )

    await run.vfs.list(f"memos://{matter}", query="PRIVILEGED")
    await run.vfs.edit(f"memos://{matter}/advice", {"text": "PRIVILEGED"})

    stored = b"".join(file.read_bytes() for file in gateway.data.glob("gateway.sqlite*"))
    assert b"run-1" in stored
    assert b"PRIVILEGED" not in stored
    assert token.rpartition(".")[2].encode() not in stored


async def test_calls_are_refused_while_the_log_cannot_be_written(gateway, matter, memos):
    advice = f"memos://{matter}/advice"
    gateway.sql("ALTER TABLE audit RENAME TO broken")

    # The gateway cannot know yet, so this one is served, and its record must not be lost.
    await gateway.vfs().stat(advice)
    memos.calls.clear()
    for call in (gateway.vfs().edit(advice, {"text": "!"}), gateway.vfs().read(advice)):
        with pytest.raises(Unavailable, match="audit log"):
            await call
    assert not memos.calls

    gateway.sql("ALTER TABLE broken RENAME TO audit")
    await gateway.vfs().list(f"memos://{matter}")
    await eventually(lambda: records(gateway, "op", "op != 'create'") == [("stat",), ("list",)])


async def test_reads_wait_for_a_log_that_has_stalled(gateway, matter):
    advice = f"memos://{matter}/advice"
    with closing(sqlite3.connect(gateway.data / "gateway.sqlite", isolation_level=None)) as blocker:
        blocker.execute("BEGIN IMMEDIATE")
        await gateway.vfs().read(advice)
        await asyncio.sleep(0.15)
        late = asyncio.create_task(gateway.vfs().read(advice))
        await asyncio.sleep(0.3)
        assert not late.done()

    assert (await late).text == "Settle."


async def test_stopping_writes_what_is_still_queued(trust, tmp_path):
    async with running_gateway(trust, tmp_path) as gateway:
        await asyncio.gather(*(gateway.vfs().list("matters://acme") for _ in range(20)))

    assert records(gateway, "op") == [("list",)] * 20


async def test_the_migrations_build_the_tables(tmp_path):
    assert await schema_drift(metadata, MIGRATIONS, tmp_path) == []


@on_both_databases
async def test_no_request_id_can_stop_the_log(gateway, matter):
    with pytest.raises(Invalid):
        await gateway.vfs().create(f"memos://{matter}", {"name": "new"}, request_id="a\0b")

    assert (await gateway.vfs(ADMIN).audit()).records[1].request_id == "a\ufffdb"
