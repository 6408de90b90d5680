"""`chambers prompts`."""

from pathlib import Path
from typing import Annotated

import typer

from chambers_cli.options import JsonOption
from chambers_cli.output.terminal import print_json, print_table

app = typer.Typer(help="Manage agents' prompts in Langfuse.", no_args_is_help=True)


@app.command()
def push(
    slugs: Annotated[list[str] | None, typer.Argument(help="The agents to push. By default, all.")] = None,
    agents: Annotated[
        Path | None,
        typer.Option(
            envvar="CHAMBERS_AGENTS", exists=True, file_okay=False, help="A folder of your own agents."
        ),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Upload each prompt file that differs from Langfuse's, and move the label to the new version."""
    import asyncio

    from chambers_ops.prompts import push_prompts

    pushed = asyncio.run(push_prompts(agents, slugs or ()))
    if as_json:
        print_json(prompts=[each._asdict() for each in pushed])
    else:
        print_table([[each.name, each.label, f"version {each.version}", each.status] for each in pushed])
