"""Checks that calls to other adapters keep their latency while one adapter hangs."""

import asyncio
import tempfile
from contextlib import AsyncExitStack
from pathlib import Path
from typing import ClassVar

from bench.harness.timing import Timings, print_table
from chambers_core.errors import Unavailable
from chambers_core.rpc.channels import connect
from chambers_ops.data_folder import ADAPTERS_FILE
from chambers_ops.services import Service
from chambers_ops.supervisor import LocalServices, local_services
from chambers_vfs.client import Vfs
from chambers_vfs.kit import Adapter, AdapterSettings, Call, Listing, serve
from chambers_vfs.ops import Scope

CALLS = 200
ROUNDS = 5
HUNG_CALLS = (0, 64, 500)
MATTER = {"title": "Smith v Jones", "market": "uk", "jurisdiction": "england-wales"}


class Hung(Adapter):
    name = "hung"
    scope = Scope.FIRM
    owner = "the benchmark"
    description = "Never answers."
    waiting: ClassVar[set[object]] = set()

    async def list(self, call: Call, query: str, page_token: str) -> Listing:
        self.waiting.add(marker := object())
        try:
            return await asyncio.Future[Listing]()
        finally:
            self.waiting.remove(marker)


async def hang(vfs: Vfs) -> None:
    """Keeps one call hanging, as a client that retries would."""
    while True:
        try:
            await vfs.list("hung://acme")
        except Unavailable:
            continue


async def measure(local: LocalServices, data: Path) -> dict[int, Timings]:
    settings = AdapterSettings(
        listen="127.0.0.1:0", data=data, gateway_public_key=local.keys.public("gateway")
    )
    timings = {count: Timings() for count in HUNG_CALLS}
    async with AsyncExitStack() as stack:
        address = await stack.enter_async_context(serve(settings, [Hung()]))
        (data / ADAPTERS_FILE).write_text(f'hung = "{address}"')
        channel = await stack.enter_async_context(connect(local.addresses[Service.GATEWAY]))
        vfs = Vfs(channel, local.keys.person_token("alice", "acme").token)
        matter = await vfs.create("matters://acme", MATTER)
        while "hung" not in (await vfs.catalogue()).namespaces:  # noqa: ASYNC110
            await asyncio.sleep(0.1)
        for count in HUNG_CALLS * ROUNDS:
            stuck = [asyncio.create_task(hang(vfs)) for _ in range(count)]
            await asyncio.sleep(1)
            assert len(Hung.waiting) == min(count, 48)
            for _ in range(CALLS):
                with timings[count].measure():
                    page = await vfs.read(matter.path)
                assert MATTER["title"] in page.text
            for call in stuck:
                call.cancel()
            await asyncio.gather(*stuck, return_exceptions=True)
    return timings


def main() -> None:
    with (
        tempfile.TemporaryDirectory() as folder,
        local_services(Path(folder), [Service.GATEWAY, Service.ADAPTERS]) as local,
    ):
        timings = asyncio.run(measure(local, Path(folder)))
    print_table(
        "Reading a matter while another adapter is hung",
        ["Calls hung", "Latency, ms", "Against none"],
        [(count, each.wall, each.wall / timings[0].wall) for count, each in timings.items()],
    )


if __name__ == "__main__":
    main()
