"""`make faults`: two replicas of each service on PostgreSQL, at work through fault after fault."""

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


async def run(data, postgres, asked):
    async with (
        running_cluster(data, new_database(postgres), replicas=2) as cluster,
        open_workload(cluster, Random(asked.seed)) as office,
    ):
        havoc = FaultInjector(office, Random(asked.seed), postgres)
        async with office.working():
            await havoc.wreak(asked.faults)
        print(f"Faults: {dict(havoc.done)}\nAcknowledged: {dict(office.book.acknowledged)}\nSetbacks:")
        for message, times in office.book.setbacks.most_common():
            print(f"{times:7} {message}")
        return await find_violations(office)


options = argparse.ArgumentParser(description=__doc__)
options.add_argument("--faults", type=int, default=200)
options.add_argument(
    "--seed", type=int, default=secrets.randbelow(10**6), help="Sets the faults, not timing."
)
asked = options.parse_args()
logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
data, started = Path(tempfile.mkdtemp(prefix="chambers-faults-")), time.monotonic()
print(f"Seed {asked.seed}. The services' logs are in {data}, and stay if the run fails.", flush=True)
with running_postgres(postgres_programs()) as postgres:
    found = asyncio.run(run(data, postgres, asked))
print(*found, f"{len(found)} violations in {time.monotonic() - started:.0f} s", sep="\n")
if found:
    sys.exit(1)
shutil.rmtree(data)
