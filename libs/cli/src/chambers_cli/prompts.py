"""`chambers prompts`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from chambers_cli.options import JsonOption
from chambers_cli.screen import print_json, say_columns
from chambers_core.errors import Invalid

if TYPE_CHECKING:
    from chambers_runtime import AgentDefinition
    from chambers_runtime.framework.langfuse.settings import LangfuseSettings

app = typer.Typer(help="Manage agents' prompts in Langfuse.", no_args_is_help=True)


@app.command()
def push(
    slugs: Annotated[list[str] | None, typer.Argument(help="Which agents. By default, all.")] = None,
    agents: Annotated[
        Path | None,
        typer.Option(
            envvar="CHAMBERS_AGENTS", exists=True, file_okay=False, help="A folder of your own agents."
        ),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Upload each prompt file that differs from what Langfuse serves, and move its label to it."""
    import asyncio

    from chambers_runtime.framework.langfuse.connection import managed_prompts
    from chambers_runtime.framework.langfuse.settings import LangfuseSettings
    from chambers_runtime.framework.registry import load_agents

    settings = LangfuseSettings.required()
    found = load_agents(agents)
    known = {agent.slug: agent for agent, _ in managed_prompts(found)}
    if unknown := set(slugs or ()) - known.keys():
        raise Invalid(
            f"No agent called {min(unknown)!r} has a Langfuse prompt; choose from {', '.join(known)}."
        )
    pushed = asyncio.run(_push(settings, [known[slug] for slug in slugs or known]))
    if as_json:
        print_json(prompts=pushed)
    else:
        say_columns(
            [[each["name"], each["label"], f"version {each['version']}", each["status"]] for each in pushed]
        )


async def _push(settings: "LangfuseSettings", agents: list["AgentDefinition"]) -> list[dict[str, Any]]:
    from chambers_runtime.framework.langfuse.client import open_langfuse_client
    from chambers_runtime.framework.langfuse.connection import managed_prompts

    # All are read first, so that a missing file stops the push before any label has moved.
    files = [(prompt, prompt.read_fallback(agent.folder).text) for agent, prompt in managed_prompts(agents)]
    pushed = []
    async with open_langfuse_client(settings) as langfuse:
        for prompt, text in files:
            current = await langfuse.fetch(prompt)
            if current and current.text == text:
                outcome = {"version": current.version, "status": "unchanged"}
            else:
                outcome = {"version": await langfuse.publish(prompt, text), "status": "pushed"}
            pushed.append({"name": prompt.name, "label": prompt.label, **outcome})
    return pushed
