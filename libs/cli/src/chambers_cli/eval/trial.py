"""Putting Lawrence through one scenario, in a matter of its own."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from chambers_cli.eval.scenario import Scenario
from chambers_cli.eval.work import Exchange, Work, exchanges_in
from chambers_client import Chambers
from chambers_client.result import to_result
from chambers_core.errors import Unavailable
from chambers_runtime.runs.summary import RunSummary
from chambers_vfs.client import Vfs

FIRM = "acme"


@dataclass(frozen=True)
class Scorecard:
    scenario: str
    model: str
    run_id: str
    steps: int
    usage: dict[str, int]
    faults: dict[str, str]
    """By check. Empty for one that passed."""

    @property
    def passed(self) -> bool:
        return not any(self.faults.values())


async def attempt(scenario: Scenario, vfs: Vfs, chambers: Chambers) -> Scorecard:
    """Raises `Unavailable` if the model gives no answer at all, which says nothing of its skill."""
    matter, path = await _set_up(scenario, vfs)
    original = (await vfs.download(path)).content
    turn = chambers.stream("lawrence", scenario.instruction, scope=matter, attachments=[path])
    events, summary = [event async for event in turn], RunSummary()
    for event in events:
        summary.add(event)
    response, exchanges = summary.response(), list(exchanges_in(events))
    result = to_result(response)
    if result.finish_reason == "error" and not (exchanges or result.text):
        raise Unavailable(f"The model did not answer in {scenario.name}. {result.shortfall}")
    made = {each: (await vfs.read(each)).text for each in _written(exchanges) if each != path}
    work = Work(result, exchanges, path, original, (await vfs.download(path)).content, made)
    faults = {check.name: check.fault(work) for check in scenario.checks}
    return Scorecard(scenario.name, response.start.model, result.run_id, result.steps, result.usage, faults)


async def _set_up(scenario: Scenario, vfs: Vfs) -> tuple[str, str]:
    # The model may see the title, so it gives no hint of what is tested.
    opened = {"title": "Contract review", "market": "uk", "jurisdiction": "england-wales"}
    matter = (await vfs.create(f"matters://{FIRM}", opened)).id
    if scenario.email:
        rows = [{"date": "2026-11-02", "status": "received", **scenario.email}]
        await vfs.load(f"emails://{matter}", "mail.json", json.dumps(rows).encode())
    return matter, str((await scenario.paper(vfs, f"documents://{matter}")).path)


def _written(exchanges: Iterable[Exchange]) -> Iterator[str]:
    for tool, arguments, output in exchanges:
        if output and tool == "create":
            yield json.loads(output)["path"]
        elif output and tool == "edit":
            yield arguments["path"]
