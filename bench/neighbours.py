"""Measures how one firm's heavy work affects the latency of another firm's calls."""

import asyncio
import tempfile
import time
from collections.abc import Awaitable
from contextlib import closing
from itertools import count
from pathlib import Path
from statistics import quantiles

from bench.harness.contracts import contract
from bench.harness.processes import peak_megabytes
from bench.harness.services import databases
from bench.harness.timing import print_table
from chambers_core.concurrency.processes import ProcessPool
from chambers_core.rpc.channels import connect
from chambers_ops.services import Service
from chambers_ops.supervisor import LocalServices, local_services
from chambers_vfs.client import Vfs
from chambers_vfs.paths import Path as VfsPath
from tests.support.postgres import new_database

PARAGRAPHS = 20_000
ROUNDS = 3
FLOOD = 500
INTERVAL_SECONDS = 0.02
MATTER = {"title": "Smith v Jones", "market": "uk", "jurisdiction": "england-wales"}


async def latencies_during(work: Awaitable[object], vfs: Vfs, letter: VfsPath) -> list[float]:
    """Sends calls at a fixed rate, and times each from when it was due, so a stall counts for every call."""

    async def call(number: int, due: float) -> float:
        if number % 5:
            await vfs.read(letter)
        else:
            command = {"type": "edit", "find": "14", "replace": "14", "explanation": "No change."}
            await vfs.edit(letter, {"commands": [command]})
        return (time.perf_counter() - due) * 1000

    job, started, calls = asyncio.ensure_future(work), time.perf_counter(), []
    for number in count():
        await asyncio.sleep((due := started + number * INTERVAL_SECONDS) - time.perf_counter())
        calls.append(asyncio.create_task(call(number, due)))
        if job.done():
            break
    await job
    return await asyncio.gather(*calls)


def flood(address: str, token: str, letter: VfsPath, seconds: float) -> list[float]:
    """Runs in a separate process, or the other firm's calls would queue behind these in the client."""
    latencies: list[float] = []

    async def keep_reading(vfs: Vfs, until: float) -> None:
        while (started := time.perf_counter()) < until:
            await vfs.read(letter)
            latencies.append((time.perf_counter() - started) * 1000)

    async def all_at_once() -> None:
        async with connect(address) as channel:
            until = time.perf_counter() + seconds
            await asyncio.gather(*(keep_reading(Vfs(channel, token), until) for _ in range(FLOOD)))

    asyncio.run(all_at_once())
    return latencies


async def create_letter(vfs: Vfs, firm: str) -> VfsPath:
    matter = (await vfs.create(f"matters://{firm}", MATTER)).id
    body = {"title": "Letter", "markdown": "Please pay within 14 days."}
    return (await vfs.create(f"documents://{matter}", body)).path


async def measure(local: LocalServices, large: bytes) -> dict[str, list[float]]:
    address = local.addresses[Service.GATEWAY]
    token = local.keys.person_token("alice", "busy").token
    async with connect(address) as one, connect(address) as another:
        busy = Vfs(one, token)
        quiet = Vfs(another, local.keys.person_token("bob", "quiet").token)
        theirs, ours = await create_letter(busy, "busy"), await create_letter(quiet, "quiet")

        async def import_and_open() -> None:
            for _ in range(ROUNDS):
                created = await busy.upload(f"documents://{theirs.scope_ref}", "Large.docx", large)
                await busy.read(created.path)

        await latencies_during(asyncio.sleep(1), quiet, ours)
        idle = await latencies_during(asyncio.sleep(5), quiet, ours)
        importing = await latencies_during(import_and_open(), quiet, ours)
        with closing(ProcessPool(1)) as pool:
            await pool.run(flood, address, token, theirs, 0.0)
            flooding = asyncio.create_task(pool.run(flood, address, token, theirs, 5.0))
            flooded = await latencies_during(flooding, quiet, ours)
        return {
            "Nothing": idle,
            f"Imports and opens {PARAGRAPHS:,} paragraphs": importing,
            f"Keeps {FLOOD} reads in flight": flooded,
            "(Those reads themselves)": flooding.result(),
        }


def main() -> None:
    large = contract(PARAGRAPHS)
    services = [Service.GATEWAY, Service.ADAPTERS, Service.DOC_EDIT]
    for name, server in databases():
        environment = {"CHAMBERS_DATABASE": new_database(server) if server else ""}
        with (
            tempfile.TemporaryDirectory() as folder,
            local_services(Path(folder), services, environment=environment) as local,
        ):
            rows = [
                (
                    work,
                    len(latencies),
                    *quantiles(latencies, n=100, method="inclusive")[49::49],
                    max(latencies),
                )
                for work, latencies in asyncio.run(measure(local, large)).items()
            ]
            print_table(
                f"One firm's reads and edits of a letter, through the gateway, on {name}",
                ["Meanwhile, another firm", "Calls", "Median, ms", "99th percentile, ms", "Slowest, ms"],
                rows,
            )
            processes = ("chambers_gateway", "chambers_adapters", "chambers_docedit", "spawn_main")
            columns = ["Gateway", "Adapters", "doc-edit", "Conversion worker"]
            print_table("Peak memory, MB", columns, [list(map(peak_megabytes, processes))])


if __name__ == "__main__":
    main()
