"""Runs a workload while a real file system fills: `pytest tests/optional/check_full_disk.py`.

It mounts a tmpfs, so it needs root, and `make test` leaves it out.
"""

import asyncio
import subprocess
import tempfile
from contextlib import nullcontext, suppress
from pathlib import Path
from random import Random

import pytest

from tests.ops.faults.checker import find_violations
from tests.ops.faults.cluster import running_cluster
from tests.ops.faults.injector import FaultInjector
from tests.ops.faults.workload import open_workload
from tests.support.postgres import DATABASES, new_database, postgres_programs, running_postgres


@pytest.fixture
def disk():
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=160m,mode=755", "tmpfs", folder], check=True)
        try:
            yield folder
        finally:
            subprocess.run(["umount", "--lazy", folder], check=True)


def fill(file):
    with suppress(OSError), file.open("ab", buffering=0) as filler:
        while True:
            filler.write(bytes(4096))


@pytest.mark.parametrize("kind", DATABASES)
async def test_a_full_disk_is_reported_and_loses_nothing(kind, disk, tmp_path):
    data, filler = tmp_path if kind == "postgresql" else Path(disk), Path(disk, "filler")
    with running_postgres(postgres_programs(), disk) if kind == "postgresql" else nullcontext() as postgres:
        async with (
            running_cluster(data, postgres and new_database(postgres), 1) as cluster,
            open_workload(cluster, Random(1)) as workload,
        ):
            injector, errors = FaultInjector(workload, Random(1), postgres), workload.writes.errors
            async with workload.running():
                await injector.until_each_kind_is_acknowledged()
                async with asyncio.timeout(120):
                    while sum(count for message, count in errors.items() if "is full" in message) < 30:
                        await asyncio.to_thread(fill, filler)
                        await asyncio.sleep(0.1)
                await asyncio.to_thread(filler.unlink)
                await injector.until_each_kind_is_acknowledged()
            for replica in cluster.replicas:
                replica.crash()
            if postgres:
                await injector.restart_database()
            await cluster.until_up()
            assert await find_violations(workload) == []
