"""One turn in a throw-away matter: start the services, upload the file, run Lawrence, download the result."""

import asyncio
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

from chambers.agent.v1 import agent_pb2 as pb
from chambers_cli.turn.following import follow
from chambers_cli.turn.outcome import Outcome
from chambers_cli.turn.report import Report
from chambers_core.rpc.channels import connect
from chambers_ops.services import Service
from chambers_ops.supervisor import LocalServices, temporary_services
from chambers_vfs.client import Vfs

_FIRM = "local"


@dataclass(frozen=True)
class Assignment:
    matter: Mapping[str, Any]
    file_name: str
    word_file: bytes
    instruction: str


def carry_out(assignment: Assignment, report: Report, *, script: str = "") -> Outcome:
    """`script` names one for the scripted model to follow, in place of Claude."""
    with ExitStack() as stack:
        with report.waiting("Starting the services"):
            local = stack.enter_context(temporary_services({"CHAMBERS_SCRIPT": script}))
        return asyncio.run(_in_new_matter(assignment, local, report))


async def _in_new_matter(assignment: Assignment, local: LocalServices, report: Report) -> Outcome:
    token = local.keys.person_token("owner", _FIRM, name="the document’s owner").token
    async with connect(local.addresses[Service.GATEWAY]) as gateway:
        vfs = Vfs(gateway, token)
        with report.waiting("Opening the document"):
            matter = (await vfs.create(f"matters://{_FIRM}", assignment.matter)).id
            path = (
                await vfs.upload(f"documents://{matter}", assignment.file_name, assignment.word_file)
            ).path
            version = (await vfs.stat(path)).version

        # Bytes that are not UTF-8 reach us from the shell as lone surrogates, which protobuf refuses.
        instruction = assignment.instruction.encode(errors="replace").decode()
        report.transcript.ask(instruction)
        message = f"{instruction}\n\nThe document is {path}"
        run = await follow(local.addresses[Service.RUNTIME], token, "lawrence", message, report, scope=matter)

        changed = (await vfs.stat(path)).version != version
        if not changed and run.finish.finish_reason != pb.FINISH_REASON_DONE:
            return Outcome(run, changed, None)
        return Outcome(run, changed, (await vfs.download(path)).content)
