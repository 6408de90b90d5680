"""Following one run at the terminal."""

import asyncio
from contextlib import suppress
from typing import Unpack

from chambers.agent.v1 import agent_pb2 as pb
from chambers_cli.turn.approval import ask
from chambers_cli.turn.report import Report
from chambers_client import Chambers
from chambers_client.client import TurnOptions
from chambers_core.errors import ChambersError
from chambers_runtime.runs.summary import RunSummary


async def follow(
    address: str, token: str, agent: str, message: str, report: Report, **options: Unpack[TurnOptions]
) -> pb.RunResponse:
    summary = RunSummary()
    async with Chambers(address, token) as chambers:
        try:
            async for event in chambers.stream(agent, message, approve=ask, **options):
                summary.add(event)
                report.transcript.show(event)
        except asyncio.CancelledError:
            # Ctrl-C. Left alone, the agent would work on unseen for another half minute.
            with suppress(ChambersError):
                await chambers.cancel(summary.response().start.run_id)
            raise
    return summary.response()
