"""`make faults`: injects faults while two replicas of each service serve a workload on PostgreSQL."""

import argparse
import asyncio
import logging
import secrets
import shutil
import sys
import tempfile
import time
from pathlib import Path
from random import Random

from tests.ops.faults.checker import find_violations
from tests.ops.faults.cluster import running_cluster
from tests.ops.faults.injector import FaultInjector
from tests.ops.faults.workload import open_workload
from tests.support.postgres import new_database, postgres_programs, running_postgres


async def run(data, postgres, arguments):
    async with (
        running_cluster(data, new_database(postgres), replicas=2) as cluster,
        open_workload(cluster, Random(arguments.seed)) as workload,
    ):
        injector = FaultInjector(workload, Random(arguments.seed), postgres)
        async with workload.running():
            await injector.inject(arguments.faults)
        print(
            f"Freezes in mid-write: {injector.frozen_in_mid_write}. "
            f"The longest wait for every kind of write to succeed twice: {injector.longest_freeze:.1f} s"
        )
        print(
            f"Faults: {dict(injector.injected)}\nAcknowledged: {dict(workload.writes.acknowledged)}\nErrors:"
        )
        for message, count in workload.writes.errors.most_common():
            print(f"{count:7} {message}")
        return await find_violations(workload)


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--faults", type=int, default=200)
parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6), help="Sets the faults, not timing.")
arguments = parser.parse_args()
logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
data, started = Path(tempfile.mkdtemp(prefix="chambers-faults-")), time.monotonic()
print(f"Seed {arguments.seed}. The services' logs are in {data}, and stay if the run fails.", flush=True)
with running_postgres(postgres_programs()) as postgres:
    violations = asyncio.run(run(data, postgres, arguments))
print(*violations, f"{len(violations)} violations in {time.monotonic() - started:.0f} s", sep="\n")
if violations:
    sys.exit(1)
shutil.rmtree(data)
