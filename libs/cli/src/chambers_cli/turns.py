"""Runs one turn of an agent and streams it to the terminal, for `run`, `demo` and `redline`."""

import asyncio
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from typing import Any, Unpack

from chambers.agent.v1 import agent_pb2 as pb
from chambers_cli.output.runs import RedlineResult, RunPrinter, ask_approval
from chambers_client import Chambers
from chambers_client.client import TurnOptions
from chambers_core.errors import ChambersError
from chambers_core.rpc.channels import connect
from chambers_ops.services import Service
from chambers_ops.supervisor import LocalServices, temporary_services
from chambers_runtime.runs.events import RunSummary
from chambers_vfs.client import Vfs

_FIRM = "local"


async def stream_turn(
    chambers: Chambers, agent: str, message: str, printer: RunPrinter, **options: Unpack[TurnOptions]
) -> pb.RunResponse:
    summary = RunSummary()
    try:
        async for event in chambers.stream(agent, message, approve=ask_approval, **options):
            summary.add(event)
            printer.print_event(event)
    except asyncio.CancelledError:
        # This is Ctrl-C. Without a cancel, the agent would go on working for another 30 seconds.
        with suppress(ChambersError):
            await chambers.cancel(summary.response().start.run_id)
        raise
    return summary.response()


def redline_file(
    name: str,
    content: bytes,
    instruction: str,
    matter: Mapping[str, Any],
    printer: RunPrinter,
    script: str = "",
) -> RedlineResult:
    """Starts temporary services, uploads a Word file to a new matter, runs Lawrence and downloads the result.

    `script` is a `module:function` that replaces Claude.
    """
    # Shell arguments that are not UTF-8 arrive as lone surrogates, which protobuf rejects.
    instruction = instruction.encode(errors="replace").decode()

    async def run(local: LocalServices) -> RedlineResult:
        token = local.keys.person_token("owner", _FIRM, name="the document’s owner").token
        async with (
            connect(local.addresses[Service.GATEWAY]) as gateway,
            Chambers(local.addresses[Service.RUNTIME], token) as chambers,
        ):
            vfs = Vfs(gateway, token)
            with printer.spinner("Opening the document"):
                matter_id = (await vfs.create(f"matters://{_FIRM}", matter)).id
                path = (await vfs.upload(f"documents://{matter_id}", name, content)).path
                version = (await vfs.stat(path)).version

            printer.print_instruction(instruction)
            message = f"{instruction}\n\nThe document is {path}"
            response = await stream_turn(chambers, "lawrence", message, printer, scope=matter_id)

            changed = (await vfs.stat(path)).version != version
            if not changed and response.finish.finish_reason != pb.FINISH_REASON_DONE:
                return RedlineResult(response, changed, None)
            return RedlineResult(response, changed, (await vfs.download(path)).content)

    with ExitStack() as stack:
        with printer.spinner("Starting the services"):
            local = stack.enter_context(temporary_services({"CHAMBERS_SCRIPT": script}))
        return asyncio.run(run(local))
