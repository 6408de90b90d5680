"""`chambers eval`."""

import os
from typing import Annotated

import typer

from chambers_cli.local.api_key import has_api_key
from chambers_cli.options import JsonOption
from chambers_cli.screen import print_json, say_columns
from chambers_core.errors import Invalid


def evaluate(
    names: Annotated[list[str] | None, typer.Argument(help="Which scenarios. By default, all.")] = None,
    only_list: Annotated[bool, typer.Option("--list", help="Show the scenarios, and run none.")] = False,
    langfuse: Annotated[bool, typer.Option("--langfuse", help="Send the scores to Langfuse.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Score Lawrence, with the configured model, on scenarios of legal work. Exits 1 if any fails."""
    if not (only_list or has_api_key() or os.environ.get("CHAMBERS_SCRIPT")):
        raise Invalid("There is no model to score; set ANTHROPIC_API_KEY, and CHAMBERS_MODEL to choose one.")

    import asyncio

    from chambers_cli.eval.scenarios import SCENARIOS
    from chambers_cli.eval.scoring import report, score, send
    from chambers_cli.eval.trial import Scorecard
    from chambers_ops.supervisor import temporary_services
    from chambers_runtime.framework.langfuse.settings import LangfuseSettings

    if unknown := set(names or ()) - SCENARIOS.keys():
        raise Invalid(f"There is no scenario {min(unknown)!r}; `chambers eval --list` shows them.")
    chosen = [SCENARIOS[name] for name in dict.fromkeys(names or SCENARIOS)]
    if only_list:
        if as_json:
            print_json(scenarios=[{"name": each.name, "instruction": each.instruction} for each in chosen])
        else:
            say_columns([[each.name, each.instruction] for each in chosen])
        return
    settings = LangfuseSettings.required() if langfuse else None

    cards: list[Scorecard] = []
    with temporary_services({}) as local:
        try:
            asyncio.run(score(chosen, local, cards))
        finally:
            if cards:
                report(cards, as_json=as_json)
    if settings:
        asyncio.run(send(cards, settings))
    if not all(card.passed for card in cards):
        raise typer.Exit(1)
