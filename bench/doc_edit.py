"""Times the calls on a stored document, with the services as processes."""

import asyncio
import tempfile
import uuid
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable
from contextlib import asynccontextmanager
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import grpc
from pycrdt import Doc, XmlElement, XmlFragment, XmlText

from bench.harness.contracts import EDITS, SIZES, contract, new_words, old_words
from bench.harness.services import connect_vfs, open_matter
from bench.harness.timing import Timings, print_table
from chambers.docedit.v1 import docedit_pb2 as pb
from chambers.docedit.v1.docedit_pb2_grpc import DocEditServiceStub
from chambers_core.rpc.channels import bearer_metadata, connect
from chambers_docedit import Document
from chambers_ops.services import Service
from chambers_ops.supervisor import LocalServices, local_services
from chambers_vfs.client import Vfs
from chambers_vfs.grants import Grants
from chambers_vfs.ops import Op, Scope
from tests.support.trust import ALICE, LAWRENCE

if TYPE_CHECKING:
    from chambers.docedit.v1.docedit_pb2_grpc import DocEditServiceAsyncStub

T = TypeVar("T")

ROUNDS = 5
OFFLINE = "Offline: open, 50 edits and save"

SERVICES = [Service.GATEWAY, Service.ADAPTERS, Service.DOC_EDIT, Service.RUNTIME]


class StoredDocument:
    """Makes calls on one document, and records how long each takes."""

    def __init__(
        self, vfs: Vfs, stub: "DocEditServiceAsyncStub", timings: dict[str, Timings], path: str
    ) -> None:
        self.vfs, self.stub, self.timings, self.path = vfs, stub, timings, path

    async def timed(self, work: str, call: Awaitable[T]) -> T:
        with self.timings[work].measure():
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
        return [block async for page in stream for block in page.blocks]

    async def suggestions(self) -> list[pb.Suggestion]:
        stream = self.stub.ListSuggestions(
            pb.ListSuggestionsRequest(path=self.path), **await self.ticket(Op.READ)
        )
        return [each async for page in stream for each in page.suggestions]

    async def snapshot(self) -> bytes:
        chunks = []
        async for chunk in (
            stream := self.stub.Watch(pb.WatchRequest(path=self.path), **await self.ticket(Op.SYNC))
        ):
            chunks.append(chunk.update)
            if not chunk.continues:
                break
        stream.cancel()
        return b"".join(chunks)


async def time_reads_and_edits(document: StoredDocument) -> None:
    blocks = await document.timed("The whole block map", document.blocks())
    targets = [block for block in blocks if "is due within 14 days" in block.text]
    batch = [
        {"type": "edit", "block_id": block.id, "expected_block_hash": block.hash[:8]}
        | {"find": old_words(number), "replace": new_words(number)}
        for number, block in zip(range(EDITS), targets, strict=True)
    ]
    for view in ("markdown", "map", "outline"):
        await document.timed(f"First page of `{view}`", document.vfs.read(document.path, {"view": view}))
    await document.timed(
        "A read narrowed by `contains`", document.vfs.read(document.path, {"contains": old_words(7)})
    )
    await document.edit("50 commands, committed", "applied", *batch)
    assert len(await document.timed("List 50 suggestions", document.suggestions())) == EDITS
    assert await document.decide_all("Reject 50 suggestions", pb.DECISION_REJECT) == EDITS
    await document.edit(
        "A failing `find`", "not_found", {"type": "delete", "find": "Invoice 7 is overdue by a week"}
    )
    clause = {"type": "insert", "block_id": targets[25].id, "position": "after", "markdown": "A new clause."}
    await document.edit("Insert a clause", "applied", clause)
    rename = {"type": "edit", "find": "Customer", "replace": "Client", "occurrence": "all"}
    await document.edit('Rename a term with `"all"`', "applied", rename)
    await document.decide_all("Reject that", pb.DECISION_REJECT)


async def time_typing(document: StoredDocument) -> None:
    doc: Doc[Any] = Doc()
    doc.apply_update(await document.timed("Open in an editor", document.snapshot()))
    paragraphs = (
        each for each in doc.get("default", type=XmlFragment).children if isinstance(each, XmlElement)
    )
    text = next(child for each in paragraphs for child in each.children if isinstance(child, XmlText))
    # The web provider does the same. `get_update` would add every deletion in the document's history.
    keystrokes: list[bytes] = []
    doc.observe(lambda event: keystrokes.append(event.update))
    for _ in range(ROUNDS):
        text.insert(0, "¤")
        request, ticket = (
            pb.PushRequest(path=document.path, update=keystrokes.pop()),
            await document.ticket(Op.SYNC),
        )
        await document.timed("Push a keystroke", document.stub.Push(request, **ticket))
        page = await document.timed("A read after it", document.vfs.read(document.path, {"view": "map"}))
        assert "¤" in page.text


async def time_bulk_accept(document: StoredDocument, count: int) -> None:
    blocks = [block for block in await document.blocks() if block.text and block.part == "body"]
    spread = [blocks[number * len(blocks) // count] for number in range(count)]
    for start in range(0, count, EDITS):
        added = {"type": "insert", "position": "after", "text": " Agreed.", "explanation": "Why."}
        await document.vfs.edit(
            document.path,
            {"commands": [added | {"block_id": each.id} for each in spread[start : start + EDITS]]},
        )
    assert (
        await document.decide_all("Accept a suggestion in every tenth paragraph", pb.DECISION_ACCEPT) == count
    )


@asynccontextmanager
async def clients(local: LocalServices) -> AsyncIterator[tuple[Vfs, "DocEditServiceAsyncStub"]]:
    async with connect_vfs(local) as vfs, connect(local.addresses[Service.DOC_EDIT]) as channel:
        yield vfs, DocEditServiceStub(channel)


async def measure(local: LocalServices, size: int) -> dict[str, Timings]:
    timings: dict[str, Timings] = defaultdict(Timings)
    async with clients(local) as (vfs, stub):
        root, data = f"documents://{await open_matter(vfs)}", contract(size)
        with timings["Upload"].measure():
            created = await vfs.upload(root, "Contract.docx", data)
        document = StoredDocument(vfs, stub, timings, str(created.path))
        await document.timed("First read", vfs.read(document.path))
        origin = pb.SetOriginRequest(path=document.path, request_id=uuid.uuid4().hex, origin=pb.ORIGIN_THEIRS)
        await stub.SetOrigin(origin, **await document.ticket(Op.REVIEW))
        for _ in range(ROUNDS):
            await time_reads_and_edits(document)
        await time_typing(document)
        await time_bulk_accept(document, size // 10)
        assert (await document.timed("Download", vfs.download(document.path))).content != data
    return timings


async def open_run(channel: grpc.aio.Channel, local: LocalServices, matter: str) -> Vfs:
    granted = await Grants(channel, local.keys.private("runtime")).open(
        ALICE,
        local.keys.person_token("alice", "acme").token,
        run_id=uuid.uuid4().hex,
        agent=LAWRENCE,
        scope=Scope.MATTER,
        scope_ref=matter,
        access={"documents": [Op.READ, Op.EDIT]},
    )
    return granted.vfs


async def measure_beside_offline(local: LocalServices, data: bytes) -> dict[str, Timings]:
    """Each round does the work offline and then on new uploads, so no download repeats an earlier one."""
    edit = {"type": "edit", "explanation": "Why."}
    body = {"commands": [edit | {"find": old_words(n), "replace": new_words(n)} for n in range(EDITS)]}
    async with connect_vfs(local) as vfs, connect(local.addresses[Service.GATEWAY]) as channel:
        matter = await open_matter(vfs)
        editors = {"a person": vfs, "an agent": await open_run(channel, local, matter)}
        # The first round starts the worker processes, and is discarded.
        for rounds in (1, ROUNDS):
            timings: dict[str, Timings] = defaultdict(Timings)
            for _, (who, editor) in product(range(rounds), editors.items()):
                with timings[OFFLINE].measure():
                    offline = Document(data)
                    offline.edit(body, author="Lawrence")
                    saved = offline.save()
                with timings["Upload, then first read"].measure():
                    path = (await vfs.upload(f"documents://{matter}", "Contract.docx", data)).path
                    page = await vfs.read(path)
                assert old_words(0) in page.text
                await editor.edit(path, body)
                with timings[f"Download, after 50 edits by {who}"].measure():
                    file = await vfs.download(path)
                assert len(redline := changed_runs(file.content)) == EDITS
                assert redline == changed_runs(saved)
                # Otherwise it would be indexed for search during a later round.
                await vfs.delete(path)
    return timings


def changed_runs(data: bytes) -> list[object]:
    return [block.runs for block in Document(data).changed_blocks()]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, local_services(Path(folder), SERVICES) as local:
        whole = [asyncio.run(measure_beside_offline(local, contract(size))) for size in SIZES[:2]]
        results = [asyncio.run(measure(local, size)) for size in SIZES]
    print_table(
        "A stored document, beside the same work offline",
        ["Work", "Paragraphs", "Elapsed, ms", "Times the offline work"],
        [
            (work, size, each.wall, each.wall / timings[OFFLINE].wall)
            for size, timings in zip(SIZES, whole, strict=False)
            for work, each in timings.items()
        ],
    )
    print_table(
        "Calls on a stored document, elapsed ms",
        ["Work", *(f"{size:,}" for size in SIZES), "Largest against smallest"],
        [
            (work, *(each[work].wall for each in results), results[-1][work].wall / results[0][work].wall)
            for work in results[0]
        ],
    )


if __name__ == "__main__":
    main()
