"""Times an authorised and audited read through the gateway, compared with a bare pass-through proxy."""

import asyncio
import subprocess
import sys
import time
from collections.abc import Iterator

from bench.harness.processes import PEERS, cpu_seconds
from bench.harness.services import connect_vfs, open_matter, running_services
from bench.harness.timing import Timings, print_table
from chambers.vfs.v1 import verbs_pb2, vfs_pb2_grpc
from chambers_core.auth.people import Person, Principal
from chambers_core.auth.tokens import Signer
from chambers_core.rpc.channels import bearer_metadata, connect
from chambers_ops.services import Service
from chambers_ops.supervisor import LocalServices
from chambers_vfs.client import Vfs
from chambers_vfs.ops import Op
from chambers_vfs.paths import Path
from chambers_vfs.tickets import Caller, Ticket

CALLS = 1_000
ROUNDS = 5
IN_FLIGHT = 16
PACED = "One path, at a gateway that paces its firms"
ALICE = Person(
    id="alice", name="alice", firm="acme", org="acme", principal=Principal.LAWYER, actor_identity_id="alice"
)


async def create_contacts(local: LocalServices) -> list[str]:
    async with connect_vfs(local) as vfs:
        root = f"contacts://{await open_matter(vfs)}"
        names = "".join(f"\nWitness {number}" for number in range(CALLS * ROUNDS))
        await vfs.load(root, "contacts.csv", f"name{names}".encode())
        paths: list[str] = []
        token = ""
        while token or not paths:
            listing = await vfs.list(root, page_token=token)
            paths, token = paths + [str(entry.path) for entry in listing.entries], listing.next_page_token
        return paths


async def read_all(address: str, process: str, calls: list[tuple[str, str]], timings: Timings) -> None:
    """Each call is a path and its token."""

    async def reader(queue: Iterator[tuple[str, str]]) -> None:
        for path, token in queue:
            assert (
                "Witness"
                in (await stub.Read(verbs_pb2.ReadRequest(path=path), metadata=bearer_metadata(token))).text
            )

    async with connect(address) as channel:
        stub, queue = vfs_pb2_grpc.VfsServiceStub(channel), iter(calls)
        cpu, started = cpu_seconds(process), time.perf_counter()
        await asyncio.gather(*(reader(queue) for _ in range(IN_FLIGHT)))
        elapsed = time.perf_counter() - started
        # The last audit records are written after the last response.
        await asyncio.sleep(0.2)
        timings.add(cpu_seconds(process) - cpu, elapsed)


async def measure(local: LocalServices, bare: str) -> list[tuple[object, ...]]:
    paths, signer = await create_contacts(local), Signer(local.keys.private("gateway"))
    token, rows = local.keys.person_token("alice", "acme").token, []
    for work, spread in (("One path", 1), ("A new path each time", len(paths)), (PACED, 1)):
        if work == PACED:
            async with connect(local.addresses[Service.GATEWAY]) as channel:
                await Vfs(channel, local.keys.person_token("bob", "rival").token).list("matters://rival")
        ours, theirs = Timings(), Timings()
        for start in range(0, len(paths), CALLS):
            batch = [paths[number % spread] for number in range(start, start + CALLS)]
            tickets = (
                Ticket(caller=Caller(person=ALICE), op=Op.READ, path=Path.parse(path)) for path in batch
            )
            await read_all(
                bare, "bare_proxy", list(zip(batch, map(signer.cached_token, tickets), strict=True)), theirs
            )
            await read_all(
                local.addresses[Service.GATEWAY], "chambers_gateway", [(path, token) for path in batch], ours
            )
        rates = [CALLS / each.wall * 1000 for each in (ours, theirs)]
        costs = [each.cpu * 1000 / CALLS for each in (ours, theirs)]
        rows.append((work, *rates, rates[0] / rates[1], *costs, costs[1] / costs[0]))
    return rows


def main() -> None:
    with running_services(None) as local:
        command = [sys.executable, str(PEERS / "bare_proxy.py"), local.addresses[Service.ADAPTERS]]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as bare:
            try:
                assert bare.stdout
                rows = asyncio.run(measure(local, bare.stdout.readline().strip()))
            finally:
                bare.terminate()
    print_table(
        "Reads through the gateway, beside a bare proxy",
        ["Work", "Reads a second", "Bare", "Ratio", "Its CPU a read, µs", "Bare", "Ratio"],
        rows,
    )


if __name__ == "__main__":
    main()
