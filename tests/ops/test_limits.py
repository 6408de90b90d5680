"""Input past each limit on size is refused within five seconds, by services that may have only 1 GB each.

The limits on how much runs at once are in test_shares.py.
"""

import asyncio
import io
import re
import resource
import zipfile
from dataclasses import dataclass

import pytest
from pycrdt import XmlElement, XmlFragment

from chambers.agent.v1.agent_pb2_grpc import AgentServiceStub
from chambers.docedit.v1 import docedit_pb2
from chambers_core.errors import Invalid, TooLarge
from chambers_core.rpc.channels import connect
from chambers_ops.services import Service
from chambers_ops.supervisor import local_services
from chambers_vfs.client import Vfs
from chambers_vfs.ops import Op
from chambers_word.tree import BODY
from tests.support.doc_edit import DocEdit
from tests.support.editing import edit
from tests.support.gateway import NEW_MATTER
from tests.support.runtime import Runtime
from tests.support.trust import Trust
from tests.support.typists import Typist
from tests.support.word_files import docx, paragraph

SECONDS, MEMORY = 5, 2**30
LETTER = docx(paragraph("Pay within 14 days."))


@pytest.fixture(scope="module")
def local(tmp_path_factory):
    with local_services(tmp_path_factory.mktemp("limits")) as local:
        for child in local.children:
            # Their worker processes inherit it.
            resource.prlimit(child._process.pid, resource.RLIMIT_DATA, (MEMORY, MEMORY))
        yield local


@dataclass(frozen=True)
class Firm:
    vfs: Vfs
    editor: DocEdit
    runtime: Runtime
    matter: str
    letter: str

    def upload(self, content: bytes):
        return self.vfs.upload(f"documents://{self.matter}", "Deed.docx", content)

    async def edit(self, *commands: dict) -> None:
        """One command's refusal is a status, so it is raised here like the others."""
        for result in (await self.editor.edit(self.letter, *commands, caller=None))["results"]:
            if result["status"] == "invalid":
                raise Invalid(result["message"])

    async def push(self, nodes: int, *, nested: bool = False):
        typist = Typist((await self.editor.watch(self.letter).read()).update)
        holder = typist.doc.get(BODY, type=XmlFragment)
        with typist.doc.transaction():
            for _ in range(nodes):
                added = holder.children.insert(0, XmlElement("contentControl" if nested else "paragraph"))
                holder = added if nested else holder
            holder.children.insert(0, XmlElement("paragraph"))
        await self.editor.push(self.letter, typist.push())


@pytest.fixture
async def firm(local):
    trust, at = Trust(local.keys), local.addresses
    async with (
        connect(at[Service.GATEWAY]) as gateway,
        connect(at[Service.DOC_EDIT]) as editor,
        connect(at[Service.RUNTIME]) as runtime,
    ):
        vfs = Vfs(gateway, trust.token())
        matter = (await vfs.create("matters://acme", NEW_MATTER)).id
        # Long enough to start a worker process, which is no part of a refusal's time.
        await vfs.upload(f"documents://{matter}", "Long.docx", docx(paragraph("word " * 500_000)))
        letter = str((await vfs.upload(f"documents://{matter}", "Letter.docx", LETTER)).path)
        yield Firm(
            vfs, DocEdit("", editor, trust), Runtime("", AgentServiceStub(runtime), trust), matter, letter
        )


def with_parts(count: int, megabytes: int = 0) -> bytes:
    with zipfile.ZipFile(saved := io.BytesIO(LETTER), "a", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for number in range(count):
            with archive.open(f"word/media/{number}.bin", "w") as part:
                for _ in range(megabytes):
                    part.write(bytes(2**20))
    return saved.getvalue()


def refusals(firm: Firm):
    """Each call, not yet made, and what its refusal says."""
    vfs, matter = firm.vfs, firm.matter
    yield vfs.read(firm.letter, {"padding": "x" * 5 * 2**20}), "4 MiB"
    yield vfs.read(f"files://{matter}/{'a/' * 100_000}"), "1024 bytes"
    yield vfs.list(f"notes://{matter}", query=" ".join(map(str, range(100_000)))), "query"
    yield vfs.create(f"notes://{matter}", {"text": "x" * 200_001}), "200,?000"
    yield vfs.matters(map(str, range(501))), "500 matters"
    yield vfs.upload(f"files://{matter}", "scan.bin", bytes(100 * 2**20 + 1)), "100 MB"
    yield firm.upload(with_parts(1, megabytes=501)), "500 MB"
    yield firm.upload(with_parts(20_001)), "20,000 parts"
    yield firm.upload(docx("<w:p/>" * 3_000_000)), "50,000 paragraphs"
    yield firm.upload(docx("<w:tbl/>" * 200_001)), "200,000 tables"
    yield firm.upload(docx(paragraph("A"), styles="<a/>" * 10_000_001)), "10,000,000 XML tags"
    yield (
        firm.upload(docx("<w:sdt><w:sdtContent>" * 5000 + "</w:sdtContent></w:sdt>" * 5000)),
        "nested too deeply",
    )
    yield firm.edit(*[edit("14", "30")] * 51), "50"
    yield firm.edit(edit("14", "x" * 100_001)), "100,?000"
    nested = docedit_pb2.EditRequest(path=firm.letter, request_id="r", body_json='{"a":' + "[" * 1_000_000)
    yield firm.editor.call("Edit", Op.EDIT, nested), "not a JSON object"
    yield firm.push(10_001), "10,000 elements"
    yield firm.push(200, nested=True), "60 deep"
    yield firm.editor.push(firm.letter, presence={"state_json": " " * 2001}), "2,000 characters"
    yield firm.runtime.turn(matter, "x" * 240_001, agent="lawrence"), "240 KB"


async def test_oversized_input_is_refused_in_time_and_the_services_keep_running(firm, local):
    wrong = []
    for call, says in refusals(firm):
        [outcome] = await asyncio.gather(asyncio.wait_for(call, SECONDS), return_exceptions=True)
        if not (isinstance(outcome, TooLarge | Invalid) and re.search(says, outcome.message)):
            wrong.append(f"{says}: {outcome!r}")
    assert not wrong, "\n".join(wrong)
    assert await firm.editor.texts(firm.letter) == ["Pay within 14 days."]
    for child in local.children:
        child.check_running()
