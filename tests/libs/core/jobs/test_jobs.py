import asyncio
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import psycopg
import pytest

from chambers_core import jobs
from chambers_core.db import job_engine
from tests.libs.core.jobs.worker import hang, items, working
from tests.support.postgres import new_database, postgres_programs


@pytest.fixture
def url(tmp_path, either_database):
    return f"{either_database}&schema=shop" if either_database else f"sqlite:///{tmp_path}/shop.sqlite"


@pytest.fixture
def short_leases(monkeypatch):
    monkeypatch.setattr(jobs, "LEASE_SECONDS", 2)


async def until(condition):
    async with asyncio.timeout(60):
        while not condition():  # noqa: ASYNC110
            await asyncio.sleep(0.01)


def stored_jobs(url):
    """Returns every row of the engine's tables, as text."""
    if url.startswith("sqlite"):
        with closing(
            sqlite3.connect(url.removeprefix("sqlite:///").replace(".sqlite", "-jobs.sqlite"))
        ) as db:
            return "\n".join(line for line in db.iterdump() if line.startswith("INSERT"))
    with psycopg.connect(url.removesuffix("&schema=shop")) as db:
        tables = db.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'shop_jobs'").fetchall()
        return str([db.execute(f"SELECT * FROM shop_jobs.{name}").fetchall() for (name,) in tables])


async def test_each_job_runs_once_on_one_of_the_replicas_and_is_then_removed(url):
    names = [f"item-{number}" for number in range(30)]
    async with working(url, concurrency=3) as first, working(url, concurrency=3) as second:
        await first.add(names[0])
        await first.jobs.wait_until_idle()
        await second.add(names[1])
        await second.jobs.wait_until_idle()
        await first.add(*names[2:])
        second.queue.enqueue_pending()
        await first.jobs.wait_until_idle()
        await second.jobs.wait_until_idle()
        assert sorted(first.started + second.started) == sorted(names)
        await until(lambda: "item-" not in stored_jobs(url))


async def test_services_in_one_process_keep_their_jobs_apart(tmp_path):
    async with working(f"sqlite:///{tmp_path}/a.sqlite") as staying:
        async with working(f"sqlite:///{tmp_path}/b.sqlite") as leaving:
            await staying.add("a")
            await leaving.add("b")
            await leaving.jobs.wait_until_idle()
        await staying.add("c")
        await staying.jobs.wait_until_idle()
    assert (sorted(staying.started), leaving.started) == (["a", "c"], ["b"])


async def test_a_service_with_no_jobs_does_not_start_the_engine(tmp_path):
    async with working(f"sqlite:///{tmp_path}/shop.sqlite") as worker:
        await worker.database.erase(lambda _: None)
    assert not list(tmp_path.glob("*jobs*"))


async def test_a_failed_job_is_retried_and_its_error_is_neither_stored_nor_logged(url, caplog):
    seen = []

    async def fail_once(_):
        seen.append(stored_jobs(url))
        if len(seen) == 1:
            raise ValueError("privileged".upper())

    async with working(url, fail_once) as worker:
        await worker.add("item-1")
        await worker.jobs.wait_until_idle()
    assert worker.started == ["item-1", "item-1"]
    assert "item-1" in seen[1]
    assert "ValueError" in caplog.text
    assert "PRIVILEGED" not in seen[1] + caplog.text


async def test_a_row_that_changes_during_its_job_gets_another(tmp_path):
    async def change(item):
        await worker.execute(items.update().values(version=2))
        worker.queue.enqueue("firm", item)

    async with working(f"sqlite:///{tmp_path}/shop.sqlite", change) as worker:
        await worker.add("a")
        await worker.jobs.wait_until_idle()
    assert worker.started == ["a", "a"]


async def test_one_firms_slow_jobs_do_not_hold_up_another_firm(tmp_path):
    async with working(f"sqlite:///{tmp_path}/shop.sqlite", hang, concurrency=4, concurrency_per_firm=2) as w:
        await w.add(*"abcde", firm="slow")
        await until(lambda: len(w.started) == 2)
        await w.add("other", firm="quick")
        await until(lambda: "other" in w.started)
        assert len(w.started) == 3


async def test_erasure_stops_a_job_and_leaves_nothing(url, tmp_path):
    async def hang_if_erased(item):
        if item != "kept":
            await hang(item)

    async with working(url, hang_if_erased) as worker:
        await worker.add("erased-1", "erased-2")
        await until(lambda: worker.started)
        await worker.add("kept")
        await until(lambda: "kept" in stored_jobs(url))
        await worker.database.erase(lambda c: c.execute(items.delete().where(items.c.id != "kept")).close())
        assert "erased-" not in stored_jobs(url)
        assert not [file for file in tmp_path.iterdir() if b"erased-" in file.read_bytes()]
        await worker.jobs.wait_until_idle()
    assert worker.started[1:] == ["kept"]


async def test_a_replica_that_stops_hands_its_job_over(url, monkeypatch):
    monkeypatch.setattr(jobs, "LEASE_SECONDS", 3600)
    async with working(url, hang) as leaving:
        await leaving.add("a")
        await until(lambda: leaving.started)
    async with working(url) as staying:
        await staying.jobs.wait_until_idle()
    assert staying.started == ["a"]


async def test_a_long_job_is_not_taken_from_a_live_replica(tmp_path, short_leases):
    async with working(f"sqlite:///{tmp_path}/shop.sqlite", lambda _: asyncio.sleep(3.5)) as worker:
        await worker.add("a")
        await worker.jobs.wait_until_idle()
    assert worker.started == ["a"]


@pytest.mark.parametrize("version", [job_engine._VERSION, "older-release"])
async def test_any_release_takes_over_from_a_replica_that_never_returns(url, short_leases, version):
    command = [sys.executable, "-m", "tests.libs.core.jobs.worker", url, version]
    old = await asyncio.create_subprocess_exec(*command, stdout=subprocess.PIPE)
    try:
        assert await old.stdout.readline()
    finally:
        old.kill()
        await old.wait()
    assert all(each in stored_jobs(url) for each in ("PENDING", "ENQUEUED", f"'{version}'"))
    async with working(url) as new, asyncio.timeout(30):
        await new.jobs.wait_until_idle()
    assert sorted(new.started) == ["held", "waiting"]


async def test_jobs_resume_from_a_backup_taken_while_they_ran(url, tmp_path, request, short_leases):
    async with working(url, hang) as worker:
        await worker.add("held", "waiting")
        await until(lambda: worker.started)
        restored = await asyncio.to_thread(copy_database, url, tmp_path, request)
    async with working(restored) as worker:
        await worker.jobs.wait_until_idle()
    assert sorted(worker.started) == ["held", "waiting"]


def copy_database(url, folder, request):
    """As a backup does: the service's own SQLite file alone, or all of PostgreSQL's schemas."""
    if url.startswith("sqlite"):
        with closing(sqlite3.connect(folder / "shop.sqlite")) as source:
            source.execute("VACUUM INTO ?", [f"{folder}/restored.sqlite"])
        return f"sqlite:///{folder}/restored.sqlite"
    target, dump = new_database(request.getfixturevalue("postgres")), folder / "dump"
    pg_dump, pg_restore = (shutil.which(each, path=postgres_programs()) for each in ("pg_dump", "pg_restore"))
    subprocess.run([pg_dump, "-Fc", "-f", dump, url.removesuffix("&schema=shop")], check=True)
    subprocess.run([pg_restore, "--single-transaction", "-d", target, dump], check=True)
    return f"{target}&schema=shop"
