"""Running the chosen scenarios on one set of services, and reporting their scores."""

from collections.abc import Sequence

from rich.console import Console

from chambers_cli.eval.scenario import Scenario
from chambers_cli.eval.trial import FIRM, Scorecard, attempt
from chambers_cli.screen import print_json, say, say_columns
from chambers_client import Chambers
from chambers_core.rpc.channels import connect
from chambers_ops.services import Service
from chambers_ops.supervisor import LocalServices
from chambers_runtime.framework.langfuse.settings import LangfuseSettings
from chambers_vfs.client import Vfs


async def score(scenarios: Sequence[Scenario], local: LocalServices, cards: list[Scorecard]) -> None:
    """Adds to `cards` as it goes, so that what has been paid for outlives a failure."""
    token = local.keys.person_token("ada", FIRM, name="Ada Whitlock").token
    async with (
        connect(local.addresses[Service.GATEWAY]) as gateway,
        Chambers(local.addresses[Service.RUNTIME], token) as chambers,
    ):
        with Console(stderr=True).status("") as status:
            for number, scenario in enumerate(scenarios, 1):
                status.update(f"{scenario.name} ({number} of {len(scenarios)})")
                cards.append(await attempt(scenario, Vfs(gateway, token), chambers))


def report(cards: Sequence[Scorecard], *, as_json: bool) -> None:
    model, passed = cards[0].model, sum(card.passed for card in cards)
    if as_json:
        print_json(model=model, passed=passed, total=len(cards), scenarios=list(map(_as_json, cards)))
        return
    say_columns([["Scenario", "Result", "Checks", "Steps"], *map(_as_row, cards)])
    faults = [f"{card.scenario}: {name}: {why}" for card in cards for name, why in card.faults.items() if why]
    say(
        "\n".join([*([""] if faults else []), *faults, f"\n{passed} of {len(cards)} passed. Model: {model}."])
    )


async def send(cards: Sequence[Scorecard], settings: LangfuseSettings) -> None:
    from chambers_runtime.framework.langfuse.client import open_langfuse_client

    async with open_langfuse_client(settings) as langfuse:
        for card in cards:
            checks = {name: not why for name, why in card.faults.items()}
            labels = {"scenario": card.scenario, "model": card.model}
            await langfuse.score(card.run_id, {"passed": card.passed, **checks}, labels)


def _as_row(card: Scorecard) -> list[str]:
    checks = f"{sum(not why for why in card.faults.values())}/{len(card.faults)}"
    return [card.scenario, "pass" if card.passed else "FAIL", checks, str(card.steps)]


def _as_json(card: Scorecard) -> dict[str, object]:
    checks = [{"name": name, "passed": not why, "fault": why or None} for name, why in card.faults.items()]
    run = {"run_id": card.run_id, "steps": card.steps, "usage": card.usage}
    return {"name": card.scenario, "passed": card.passed, "checks": checks, **run}
