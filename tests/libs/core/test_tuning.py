"""Only a process's entry point changes the interpreter's settings, and collection is never disabled."""

import gc
import subprocess
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing, nullcontext
from functools import partial

from chambers_core import serving, tuning
from chambers_core.concurrency.background import background_tasks
from chambers_core.concurrency.processes import ProcessPool
from chambers_docedit import Document, compare
from tests.support.editing import word_file
from tests.support.gateway import eventually, gc_disabled

IMPORT_EVERYTHING = """
import gc, sys

def settings():
    return gc.isenabled(), gc.get_threshold(), gc.get_freeze_count(), sys.getswitchinterval()

before = settings()
import chambers_adapters.app, chambers_cli.main, chambers_client, chambers_docedit.app
import chambers_gateway.app, chambers_runtime.app
assert settings() == before, settings()
"""


class Cycle:
    def __init__(self) -> None:
        self.itself = self


def test_importing_changes_no_setting():
    subprocess.run([sys.executable, "-c", IMPORT_EVERYTHING], check=True)


def test_collection_stays_enabled_while_threads_work_on_documents():
    file = word_file(*(f"Pay invoice {number} within 14 days." for number in range(100)))
    command = {"type": "edit", "find": "invoice 7 ", "replace": "bill 7 ", "explanation": "Why."}

    def work() -> None:
        document = Document(file)
        document.edit({"commands": [command]}, author="Ada")
        document.accept()
        compare(file, document.save())

    before, seen = (True, gc.get_threshold(), gc.get_freeze_count()), set()
    with ThreadPoolExecutor(4) as threads:
        jobs = [threads.submit(work) for _ in range(12)]
        while not all(job.done() for job in jobs):
            seen.add((gc.isenabled(), gc.get_threshold(), gc.get_freeze_count()))
            wait(jobs, timeout=0.001)
    for job in jobs:
        job.result()
    assert seen | {(gc.isenabled(), gc.get_threshold(), gc.get_freeze_count())} == {before}


def test_a_cycle_in_the_oldest_generation_is_freed():
    cycle = Cycle()
    gc.collect(1)
    reference = weakref.ref(cycle)
    del cycle
    tuning.collect_old_garbage()
    assert reference() is None


async def test_a_service_frees_cycles_periodically(monkeypatch):
    monkeypatch.setattr(serving, "FULL_COLLECTION_SECONDS", 0.01)
    with gc_disabled():
        reference = weakref.ref(Cycle())
        async with background_tasks(
            serving._serve_until_stopped(nullcontext("an address"), supervised=False)
        ):
            await eventually(lambda: reference() is None)


async def test_a_worker_process_is_tuned_and_its_parent_is_not(request):
    request.addfinalizer(partial(gc.set_threshold, *gc.get_threshold()))
    gc.set_threshold(700, 10, 10)
    with closing(ProcessPool(1)) as pool:
        assert await pool.run(gc.get_threshold) == (10_000, 1, 1_000) != gc.get_threshold()
        assert await pool.run(gc.isenabled)
