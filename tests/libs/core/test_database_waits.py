"""Every wait for the database ends, whatever another process does."""

import asyncio
import os
import signal
import socket
import struct
import threading
import time
from contextlib import ExitStack, contextmanager
from itertools import count

import pytest
import sqlalchemy as sa

from chambers_core import database as database_module
from chambers_core.auth.people import current_firm
from chambers_core.database import Database
from chambers_core.db import backends
from chambers_core.errors import Unavailable
from tests.libs.core.test_database import add, notes
from tests.support.gateway import eventually

on_postgres = pytest.mark.parametrize("either_database", ["postgresql"], indirect=True)


@contextmanager
def frozen_write(url, work, mode=backends.TransactionMode.WRITE):
    """Begins a transaction as another replica would, and leaves it open after `work`."""
    backend = backends.create_backend(sa.make_url(url))
    connection = backend.engine.connect()
    try:
        backend.begin(connection, mode, "acme", time.monotonic() + 600)
        work(connection)
        yield connection
    finally:
        connection.invalidate()
        backend.engine.dispose()


def send(connection, data):
    with socket.socket(fileno=os.dup(connection.connection.fileno())) as raw:
        raw.sendall(data)


def message(kind, body):
    return kind + struct.pack(">I", len(body) + 4) + body


STALLS = {
    "between statements": b"",
    "while sending": message(b"P", b"\0SELECT 1\0\0\0") + message(b"B", bytes(100))[:20],
    "while receiving": message(b"Q", b"SELECT repeat('x', 20000000)\0"),
}


async def write_for(firm, database, *arguments):
    current_firm.set(firm)
    return await database.write(*arguments)


@on_postgres
@pytest.mark.parametrize("stall", STALLS)
async def test_a_frozen_writer_is_rolled_back_when_it_is_in_the_way(
    database, url, migrations, stall, monkeypatch
):
    monkeypatch.setattr(backends, "STALLED_SECONDS", 0.3)
    with frozen_write(url, lambda each: [add(each, "same"), add(each, "lost")]) as connection:
        send(connection, STALLS[stall])
        await database.write(add, "same")
    assert await database.read(notes) == ["same"]


@on_postgres
@pytest.mark.parametrize("mode", [backends.TransactionMode.WRITE, backends.TransactionMode.EXCLUSIVE_WRITE])
async def test_another_firm_never_waits_for_a_frozen_writer(database, url, migrations, mode, monkeypatch):
    monkeypatch.setattr(backends, "STALLED_SECONDS", 600)
    with frozen_write(url, lambda each: add(each, "same"), mode):
        # There are more of these than there are threads.
        waiting = [asyncio.create_task(write_for("acme", database, add, "same")) for _ in range(6)]
        await asyncio.create_task(write_for("other", database, add, "other"))
        assert not any(each.done() for each in waiting)
        for each in waiting:
            each.cancel()


@on_postgres
async def test_a_long_write_finishes_while_every_firm_keeps_conflicting_with_it(database):
    numbers, loop = count(), asyncio.get_running_loop()

    def read_then_add(connection):
        notes(connection)
        add(connection, str(next(numbers)))

    def long_write(connection):
        notes(connection)
        asyncio.run_coroutine_threadsafe(write_for("other", database, read_then_add), loop).result()
        add(connection, "long")

    await asyncio.create_task(write_for("acme", database, long_write))
    assert "long" in await database.read(notes)


@on_postgres
async def test_a_firms_writes_stay_serializable_when_some_run_alone(database, url, migrations, monkeypatch):
    monkeypatch.setattr(database_module, "_OPTIMISTIC_ATTEMPTS", 1)

    def number(connection):
        connection.execute(sa.text("INSERT INTO counts SELECT count(*) FROM counts"))

    await database.write(lambda connection: connection.exec_driver_sql("CREATE TABLE counts (n int)"))
    with Database(url, migrations) as other:
        writers = [("acme", database), ("acme", other), ("", other)] * 20
        await asyncio.gather(*(write_for(firm, each, number) for firm, each in writers))

    query = sa.text("SELECT n FROM counts ORDER BY n")
    assert await database.read(lambda connection: connection.scalars(query).all()) == list(range(60))


@on_postgres
def test_a_replica_starts_although_another_froze_while_migrating(url, migrations, monkeypatch):
    monkeypatch.setattr(backends, "STALLED_SECONDS", 0.3)
    with frozen_write(url, lambda _: None, backends.TransactionMode.MIGRATION):
        Database(url, migrations).close()


async def test_a_lock_that_cannot_be_taken_away_gives_an_error(database, url, migrations, monkeypatch):
    monkeypatch.setattr(backends, "STALLED_SECONDS", 600)
    monkeypatch.setattr(database_module, "LOCK_WAIT_SECONDS", 0)
    with (
        frozen_write(url, lambda each: add(each, "same")),
        pytest.raises(Unavailable, match="holds a lock"),
    ):
        await database.write(add, "same")
    await database.write(add, "same")


async def test_an_endless_statement_is_stopped(database, monkeypatch):
    endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT count(*) FROM n"
    with monkeypatch.context() as patch, pytest.raises(Unavailable):  # noqa: PT012
        patch.setattr(database_module, "TIMEOUT_SECONDS", 0.2)
        await database.write(lambda connection: connection.exec_driver_sql(endless).all())
    # This waits for the statement's thread.
    database.close()


async def test_a_write_that_resumes_after_its_timeout_is_not_committed(url, migrations, monkeypatch):
    resume = threading.Event()
    with Database(url, migrations) as database, monkeypatch.context() as patch:
        patch.setattr(database_module, "TIMEOUT_SECONDS", 0.3)
        with pytest.raises(Unavailable, match="in time"):
            await database.write(lambda connection: [add(connection, "late"), resume.wait()])
        resume.set()
    with Database(url, migrations) as database:
        assert await database.read(notes) == []


@contextmanager
def read_only(database, url):
    engine = database._backend.engine
    change = "ALTER DATABASE {} SET default_transaction_read_only = {}".format
    with engine.connect().execution_options(isolation_level="AUTOCOMMIT") as admin:
        admin.exec_driver_sql(change(engine.url.database, "on"))
        engine.dispose()
        yield
        admin.exec_driver_sql(change(engine.url.database, "off"))
        admin.invalidate()
        engine.dispose()


@contextmanager
def frozen_server(database, url):
    with database._backend.engine.connect() as connection:
        pids = connection.scalars(
            sa.text("SELECT pid FROM pg_stat_activity WHERE datname = current_database()")
        ).all()
    with ExitStack() as stack:
        for pid in pids:
            os.kill(pid, signal.SIGSTOP)
            stack.callback(os.kill, pid, signal.SIGCONT)
        yield


def locked_file(database, url):
    return frozen_write(url, lambda _: None)


@pytest.mark.parametrize(
    ("either_database", "fault"),
    [("postgresql", read_only), ("postgresql", frozen_server), ("sqlite", locked_file)],
    indirect=["either_database"],
)
async def test_health_says_when_the_database_takes_no_writes(database, url, fault, monkeypatch):
    monkeypatch.setattr(database_module, "CHECK_SECONDS", 0.02)
    reports = asyncio.Queue()

    async def is_healthy():
        return await reports.get()

    with fault(database, url), monkeypatch.context() as patch:
        patch.setattr(database_module, "CHECK_TIMEOUT_SECONDS", 0.5)
        async with database.maintenance(reports.put):
            assert not await is_healthy()
    async with database.maintenance(reports.put):
        await eventually(is_healthy, 30)
