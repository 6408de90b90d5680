import asyncio
import os
import time
from contextlib import closing

import pytest

from chambers_core.errors import TooLarge
from chambers_readers.pool import ExtractionPool


async def test_a_reader_that_crashes_or_runs_out_of_memory_fails_only_its_own_job(tmp_path):
    with closing(ExtractionPool(tmp_path)) as pool:
        beside = asyncio.create_task(pool.run(time.sleep, 0.5))
        for job in ((os._exit, 1), (bytearray, 3 * 2**30)):
            with pytest.raises(TooLarge, match="too large or complex"):
                await pool.run(*job)

        assert (await beside, await pool.run(abs, -1)) == (None, 1)


def extract_once_it_exists(file, *_):
    while not file.exists():
        time.sleep(0.01)


async def test_other_jobs_do_not_wait_behind_uploads(tmp_path, monkeypatch):
    monkeypatch.setattr("chambers_readers.pool.extract", extract_once_it_exists)
    with closing(ExtractionPool(tmp_path)) as pool:
        uploads = asyncio.gather(*(pool.extract(tmp_path / "late", "a.pdf", tmp_path) for _ in range(8)))
        try:
            await asyncio.sleep(0)
            assert await asyncio.wait_for(pool.run(abs, -1), 60) == 1
            assert not uploads.done()
        finally:
            (tmp_path / "late").touch()
            await uploads


async def test_reading_files_gives_way_to_other_work(tmp_path):
    with closing(ExtractionPool(tmp_path)) as pool:
        assert await pool.run(os.nice, 0) == min(os.nice(0) + 5, 19)
