"""Each call on a stored document, through the gateway and doc-edit as processes, at three lengths."""

import asyncio
import tempfile
import uuid
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable
from contextlib import asynccontextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from pycrdt import Doc, XmlElement, XmlFragment, XmlText

from bench.harness.contracts import EDITS, SIZES, contract, new_words, old_words
from bench.harness.services import lawyer_at, open_matter
from bench.harness.timing import Timings, print_table
from chambers.docedit.v1 import docedit_pb2 as pb
from chambers.docedit.v1.docedit_pb2_grpc import DocEditServiceStub
from chambers_core.rpc.channels import bearer_metadata, connect
from chambers_ops.services import Service
from chambers_ops.supervisor import LocalServices, local_services
from chambers_vfs.client import Vfs
from chambers_vfs.ops import Op

if TYPE_CHECKING:
    from chambers.docedit.v1.docedit_pb2_grpc import DocEditServiceAsyncStub

T = TypeVar("T")

ROUNDS = 5

SERVICES = [Service.GATEWAY, Service.ADAPTERS, Service.DOC_EDIT]


class Bench:
    """One document, and how long each piece of work on it has taken."""

    def __init__(
        self, vfs: Vfs, stub: "DocEditServiceAsyncStub", timings: dict[str, Timings], path: str
    ) -> None:
        self.vfs, self.stub, self.timings, self.path = vfs, stub, timings, path

    async def timed(self, work: str, call: Awaitable[T]) -> T:
        with self.timings[work].lap():
            return await call

    async def ticket(self, op: Op) -> dict[str, Any]:
        return {"metadata": bearer_metadata((await self.vfs.ticket(self.path, op)).token)}

    async def edit(self, work: str, status: str, *commands: dict[str, Any]) -> None:
        body = {"commands": [each | {"explanation": "Why."} for each in commands]}
        reply = await self.timed(work, self.vfs.edit(self.path, body))
        assert {each["status"] for each in reply["results"]} == {status}, reply

    async def decide_all(self, work: str, decision: "pb.Decision.ValueType") -> int:
        many = pb.DecideRequest.Many(content_version_id=(await self.vfs.stat(self.path)).version)
        request = pb.DecideRequest(path=self.path, request_id=uuid.uuid4().hex, decision=decision, many=many)
        return len(
            (await self.timed(work, self.stub.Decide(request, **await self.ticket(Op.REVIEW)))).decided
        )

    async def blocks(self) -> list[pb.Block]:
        stream = self.stub.GetBlockMap(pb.GetBlockMapRequest(path=self.path), **await self.ticket(Op.READ))
        return [block async for some in stream for block in some.blocks]

    async def suggestions(self) -> list[pb.Suggestion]:
        stream = self.stub.ListSuggestions(
            pb.ListSuggestionsRequest(path=self.path), **await self.ticket(Op.READ)
        )
        return [each async for some in stream for each in some.suggestions]

    async def snapshot(self) -> bytes:
        pieces = []
        async for piece in (
            stream := self.stub.Watch(pb.WatchRequest(path=self.path), **await self.ticket(Op.SYNC))
        ):
            pieces.append(piece.update)
            if not piece.continues:
                break
        stream.cancel()
        return b"".join(pieces)


async def reads_and_edits(bench: Bench) -> None:
    blocks = await bench.timed("The whole block map", bench.blocks())
    targets = [block for block in blocks if "is due within 14 days" in block.text]
    batch = [
        {"type": "edit", "block_id": block.id, "expected_block_hash": block.hash[:8]}
        | {"find": old_words(number), "replace": new_words(number)}
        for number, block in zip(range(EDITS), targets, strict=True)
    ]
    for view in ("markdown", "map", "outline"):
        await bench.timed(f"First page of `{view}`", bench.vfs.read(bench.path, {"view": view}))
    await bench.timed("A read narrowed by `contains`", bench.vfs.read(bench.path, {"contains": old_words(7)}))
    await bench.edit("50 commands, committed", "applied", *batch)
    assert len(await bench.timed("List 50 suggestions", bench.suggestions())) == EDITS
    assert await bench.decide_all("Reject 50 suggestions", pb.DECISION_REJECT) == EDITS
    await bench.edit(
        "A failing `find`", "not_found", {"type": "delete", "find": "Invoice 7 is overdue by a week"}
    )
    clause = {"type": "insert", "block_id": targets[25].id, "position": "after", "markdown": "A new clause."}
    await bench.edit("Insert a clause", "applied", clause)
    rename = {"type": "edit", "find": "Customer", "replace": "Client", "occurrence": "all"}
    await bench.edit('Rename a term with `"all"`', "applied", rename)
    await bench.decide_all("Reject that", pb.DECISION_REJECT)


async def typing_in(bench: Bench) -> None:
    doc: Doc[Any] = Doc()
    doc.apply_update(await bench.timed("Open in an editor", bench.snapshot()))
    paragraphs = (
        each for each in doc.get("default", type=XmlFragment).children if isinstance(each, XmlElement)
    )
    text = next(child for each in paragraphs for child in each.children if isinstance(child, XmlText))
    # As the web provider does. `get_update` would add every deletion that the document has ever had.
    keystrokes: list[bytes] = []
    doc.observe(lambda event: keystrokes.append(event.update))
    for _ in range(ROUNDS):
        text.insert(0, "¤")
        request, ticket = (
            pb.PushRequest(path=bench.path, update=keystrokes.pop()),
            await bench.ticket(Op.SYNC),
        )
        await bench.timed("Push a keystroke", bench.stub.Push(request, **ticket))
        page = await bench.timed("A read after it", bench.vfs.read(bench.path, {"view": "map"}))
        assert "¤" in page.text


async def many_suggestions(bench: Bench, count: int) -> None:
    blocks = [block for block in await bench.blocks() if block.text and block.part == "body"]
    spread = [blocks[number * len(blocks) // count] for number in range(count)]
    for start in range(0, count, EDITS):
        added = {"type": "insert", "position": "after", "text": " Agreed.", "explanation": "Why."}
        await bench.vfs.edit(
            bench.path,
            {"commands": [added | {"block_id": each.id} for each in spread[start : start + EDITS]]},
        )
    assert await bench.decide_all("Accept a suggestion in every tenth paragraph", pb.DECISION_ACCEPT) == count


@asynccontextmanager
async def clients(local: LocalServices) -> AsyncIterator[tuple[Vfs, "DocEditServiceAsyncStub"]]:
    async with lawyer_at(local) as vfs, connect(local.addresses[Service.DOC_EDIT]) as channel:
        yield vfs, DocEditServiceStub(channel)


async def measure(local: LocalServices, size: int) -> dict[str, Timings]:
    timings: dict[str, Timings] = defaultdict(Timings)
    async with clients(local) as (vfs, stub):
        root, data = f"documents://{await open_matter(vfs)}", contract(size)
        with timings["Upload"].lap():
            created = await vfs.upload(root, "Contract.docx", data)
        bench = Bench(vfs, stub, timings, str(created.path))
        await bench.timed("First read of a cold document", vfs.read(bench.path))
        for _ in range(ROUNDS):
            await reads_and_edits(bench)
        await typing_in(bench)
        await many_suggestions(bench, size // 10)
        assert (await bench.timed("Download", vfs.download(bench.path))).content != data
    return timings


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, local_services(Path(folder), SERVICES) as local:
        sized = [asyncio.run(measure(local, size)) for size in SIZES]
    print_table(
        "Calls on a stored document, elapsed ms",
        ["Work", *(f"{size:,}" for size in SIZES), "Largest against smallest"],
        [
            (work, *(each[work].wall for each in sized), sized[-1][work].wall / sized[0][work].wall)
            for work in sized[0]
        ],
    )


if __name__ == "__main__":
    main()
