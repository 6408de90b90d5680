"""A database runs out of disk space. `tests/optional/check_full_disk.py` fills a real file system."""

import asyncio
import random
import resource
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path

import psycopg
import pytest

from chambers_core.errors import Unavailable
from chambers_ops.backups import sqlite_file
from tests.ops.faults.checker import find_violations
from tests.ops.faults.cluster import running_cluster
from tests.ops.faults.injector import FaultInjector
from tests.ops.faults.workload import open_workload
from tests.ops.firm import running_firm
from tests.support.gateway import NEW_MATTER, eventually
from tests.support.postgres import (
    new_database,
    postgres_programs,
    run_as_server_user,
    run_postgres_program,
    running_postgres,
)

# Too long for its row, and too random to compress, so PostgreSQL puts it in a file of its own.
LONG = random.Random(1).randbytes(20_000).hex()
OVERFLOW = "SELECT pg_relation_filepath(reltoastrelid) FROM pg_class WHERE oid = 'adapters.records'::regclass"


def query_column(database, query):
    with psycopg.connect(database, autocommit=True) as server:
        return [each for (each,) in server.execute(query)]


def restart(folder):
    options = f"-k {folder} -c listen_addresses= -c fsync=off -c restart_after_crash=off"
    arguments = ("restart", "--mode=immediate", "-l", f"{folder}/log", "-o", options)
    run_postgres_program(postgres_programs(), folder, "pg_ctl", *arguments)


@contextmanager
def no_space_for_long_rows(folder, database):
    overflow = Path(folder, "data", *query_column(database, OVERFLOW))
    empty = overflow.rename(overflow.with_name("empty"))
    overflow.symlink_to("/dev/full")
    restart(folder)
    yield
    empty.replace(overflow)
    restart(folder)


@asynccontextmanager
async def no_space_in_the_log(folder, database):
    pid_file, log = Path(folder, "data", "postmaster.pid"), Path(folder, "log")
    server = (await asyncio.to_thread(pid_file.read_text)).split()[0]
    # Some of these will have ended already.
    limit = 'for each in "$@"; do prlimit --pid $each --fsize=65536: || true; done'
    processes = map(str, query_column(database, "SELECT pid FROM pg_stat_activity"))
    run_as_server_user(folder, "sh", "-c", limit, "sh", server, *processes)
    yield
    await eventually(lambda: not pid_file.exists(), 60)
    assert "PANIC:  could not write to log file" in await asyncio.to_thread(log.read_text)
    restart(folder)


@pytest.mark.usefixtures("postgres")
async def test_postgresql_on_a_full_disk_gives_a_clear_error_loses_nothing_and_recovers(tmp_path):
    # The server stops when it cannot write its log, so this test needs its own.
    with running_postgres(postgres_programs()) as folder:
        async with running_firm(tmp_path, database := new_database(folder)) as firm:
            vfs = firm.vfs()
            root = f"notes://{(await vfs.create('matters://acme', NEW_MATTER)).id}"

            async def note(title, text="Rang."):
                await vfs.create(root, {"title": title, "text": text}, request_id=title)

            await note("first")
            with no_space_for_long_rows(folder, database):
                with pytest.raises(Unavailable, match="disk of the service's database is full"):
                    await note("long", LONG)
                await note("second")
            await note("long", LONG)
            async with no_space_in_the_log(folder, database):
                with pytest.raises(Unavailable, match="disk"):
                    await vfs.create("matters://acme", NEW_MATTER)
            await note("last")

            entries = (await vfs.list(root)).entries
            assert [each.title for each in entries] == ["last", "long", "second", "first"]
            assert (await vfs.read(entries[1].path)).text.endswith(LONG[:24_000])


async def test_sqlite_on_a_full_disk_gives_a_clear_error_loses_nothing_and_recovers(tmp_path):
    async with (
        running_cluster(tmp_path, None, 1) as cluster,
        open_workload(cluster, random.Random(1)) as workload,
    ):
        injector, errors = FaultInjector(workload, random.Random(1)), workload.writes.errors
        async with workload.running():
            for replica in cluster.replicas:
                # No file can grow past this, which falls in the middle of a page of the log.
                log = tmp_path / f"{sqlite_file(replica.service)}-wal"
                size_limit = min(log.stat().st_size, 2**20) + 6000
                resource.prlimit(
                    replica.process.pid, resource.RLIMIT_FSIZE, (size_limit, resource.RLIM_INFINITY)
                )
                errors.clear()
                async with asyncio.timeout(120):
                    while not any("disk" in message for message in errors):  # noqa: ASYNC110
                        await asyncio.sleep(0.05)
                resource.prlimit(replica.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
                await injector.until_each_kind_is_acknowledged()
                assert replica.process.poll() is None
        for replica in cluster.replicas:
            replica.crash()
        await cluster.until_up()
        assert await find_violations(workload) == []
