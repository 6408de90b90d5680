"""A doc-edit process is stopped with SIGSTOP in the middle of a write on PostgreSQL."""

import asyncio
import os
import signal
from contextlib import AsyncExitStack, suppress

import psycopg
import pytest

from chambers_core.errors import Unavailable
from chambers_core.probe import is_ready
from chambers_core.rpc.channels import connect
from chambers_core.settings import TransportSettings
from chambers_ops.services import Service
from tests.ops.faults.cluster import Replica
from tests.support.doc_edit import DocEdit, running_doc_edit
from tests.support.editing import edit, word_file
from tests.support.gateway import eventually
from tests.support.postgres import new_database
from tests.support.trust import free_address

FILE = word_file("Pay within 14 days.", "Notice is one month.")
# An edit has locked its document and stored its reply when it comes to this trigger.
PAUSE_EDITS = """
CREATE FUNCTION public.pause() RETURNS trigger LANGUAGE plpgsql SET lock_timeout = 0
    AS 'BEGIN PERFORM pg_advisory_xact_lock_shared(1); RETURN NEW; END';
CREATE TRIGGER pause BEFORE INSERT ON "doc-edit".versions FOR EACH ROW EXECUTE FUNCTION public.pause();
SELECT pg_advisory_lock(1)
"""


async def start_process(stack, trust, data, database):
    environment = {
        "CHAMBERS_DATA": str(data),
        "CHAMBERS_DATABASE": database,
        "CHAMBERS_GATEWAY_PUBLIC_KEY": str(trust.keys.public("gateway")),
    }
    replica = Replica(Service.DOC_EDIT, free_address(), environment, data.with_suffix(".log"))
    stack.callback(replica.kill)
    await eventually(lambda: is_ready(replica.address), 120)
    return replica, DocEdit(replica.address, await stack.enter_async_context(connect(replica.address)), trust)


async def freeze_in_mid_write(replica, database, write):
    """Returns the task of the write, which holds its locks and has not committed."""
    async with await psycopg.AsyncConnection.connect(database, autocommit=True) as server:

        async def is_paused():
            return await (
                await server.execute("SELECT 1 FROM pg_locks WHERE objid = 1 AND NOT granted")
            ).fetchone()

        await server.execute(PAUSE_EDITS)
        task = asyncio.create_task(write)
        await eventually(is_paused, 60)
        replica.process.send_signal(signal.SIGSTOP)
        # A signal takes time to reach every thread, and the write must not commit meanwhile.
        await asyncio.to_thread(os.waitpid, replica.process.pid, os.WUNTRACED)
    return task


async def test_the_others_go_on_and_the_frozen_write_is_applied_once(trust, tmp_path, postgres):
    url = new_database(postgres)
    async with AsyncExitStack() as stack:
        replica, frozen = await start_process(stack, trust, tmp_path / "frozen", url)
        healthy = await stack.enter_async_context(running_doc_edit(trust, tmp_path, database=url))
        path, *others = [await healthy.upload(FILE) for _ in range(5)]
        both = f"ipv4:{frozen.address},{healthy.address}"
        caller = DocEdit(
            both, await stack.enter_async_context(connect(both, TransportSettings(tls_by_mesh=True))), trust
        )
        for _ in range(4):
            await caller.texts(path)
        held = await freeze_in_mid_write(replica, url, frozen.edit(path, edit("14", "30"), request_id="r"))

        async def avoids_the_frozen_replica():
            with suppress(Unavailable):
                return {(await caller.texts(each))[0] for each in others} == {"Pay within 7 days."}

        async with asyncio.timeout(60):
            # One of these two calls goes to the frozen replica.
            spread = asyncio.gather(caller.texts(others[0]), caller.texts(others[1]), return_exceptions=True)
            await asyncio.gather(*(healthy.edit(each, edit("14", "7")) for each in (*others, path)))
            assert await healthy.texts(path) == ["Pay within 7 days.", "Notice is one month."]
            with pytest.raises(Unavailable):
                await held
            assert {type(each) for each in await spread} == {list, Unavailable}
            await eventually(avoids_the_frozen_replica, 60)

        repeat = await healthy.edit(path, edit("one month", "a year"), request_id="r")
        replica.process.send_signal(signal.SIGCONT)
        async with connect(replica.address) as channel:
            thawed = DocEdit(replica.address, channel, trust)
            assert await thawed.edit(path, edit("one month", "a year"), request_id="r") == repeat
            assert await thawed.texts(path) == ["Pay within 7 days.", "Notice is a year."]
        assert len((await healthy.suggestions(path)).suggestions) == 2
