"""`chambers agent`."""

import json
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from chambers_cli.connection import TokenOption, address_of, checked_token, naming_logs
from chambers_cli.options import DEFAULT_DATA, DataOption, JsonOption
from chambers_cli.screen import print_json, say, say_columns
from chambers_ops.services import Service

if TYPE_CHECKING:
    from chambers_client import Chambers

T = TypeVar("T")

app = typer.Typer(help="See what agents there are, and write your own.", no_args_is_help=True)

_NEXT_STEPS = """\
Wrote {folder}/. Start with agent.py and prompt.md.

Test it:
  python -m pytest {folder}
Serve it:
  CHAMBERS_AGENTS={parent} chambers serve
Run it:
  chambers run {slug} "What did the client say?" --scope MATTER"""


@app.command("list")
def list_agents(
    data: DataOption = DEFAULT_DATA, token: TokenOption = "", as_json: JsonOption = False
) -> None:
    """List the agents that you may run."""
    agents = _with_runtime(data, token, lambda chambers: chambers.agents())
    if as_json:
        fields = ("slug", "name", "scope", "disabled_reason")
        print_json(agents=[{name: getattr(each, name) for name in fields} for each in agents])
    else:
        say_columns([[each.slug, each.name, f"{each.scope} scope", each.disabled_reason] for each in agents])


@app.command()
def show(
    slug: Annotated[str, typer.Argument(help="The agent. `chambers agent list` shows them.")],
    data: DataOption = DEFAULT_DATA,
    token: TokenOption = "",
    as_json: JsonOption = False,
) -> None:
    """Show what an agent can reach now, and its prompt and tools just as the model gets them."""
    found = _with_runtime(data, token, lambda chambers: chambers.describe(slug))
    agent, tools = found.agent, json.loads(found.tools_json)
    access = {each.namespace: list(each.verbs) for each in found.access}
    schemas = {"params": agent.params_schema_json, "output": agent.output_schema_json}
    if as_json:
        print_json(
            slug=agent.slug,
            name=agent.name,
            scope=agent.scope,
            access=access,
            prompt=found.prompt,
            prompt_version=found.prompt_version or None,
            tools=tools,
            **{name: json.loads(schema or "null") for name, schema in schemas.items()},
        )
        return
    say(f"{agent.name} ({agent.slug}), {agent.scope} scope\n\n== Access ==")
    say_columns([[name, ", ".join(verbs)] for name, verbs in access.items()] or [["none"]])
    source = f", version {found.prompt_version} in Langfuse" if found.prompt_version else ""
    say(f"\n== Prompt{source} ==\n{found.prompt.rstrip()}")
    for tool in tools:
        say(f"\n== Tool: {tool['name']} ==\n{tool['description']}\n\n{json.dumps(tool['input_schema'])}")
    for name, schema in schemas.items():
        if schema:
            say(f"\n== {name.title()} ==\n{schema}")


@app.command()
def new(
    slug: Annotated[str, typer.Argument(help="What callers will ask for, such as `lease-review`.")],
    agents: Annotated[Path, typer.Option(envvar="CHAMBERS_AGENTS", help="The folder of your agents.")] = Path(
        "agents"
    ),
    as_json: JsonOption = False,
) -> None:
    """Write a working agent, with its prompt and its test, in a new folder."""
    from chambers_cli.scaffold import write_agent

    folder = write_agent(slug, agents)
    if as_json:
        print_json(slug=slug, folder=str(folder), files=sorted(map(str, folder.iterdir())))
    else:
        say(_NEXT_STEPS.format(slug=slug, folder=folder, parent=folder.parent))


def _with_runtime(data: Path, token: str, work: Callable[["Chambers"], Awaitable[T]]) -> T:
    address, token = address_of(Service.RUNTIME, data), checked_token(token)

    import asyncio

    from chambers_client import Chambers

    async def connected() -> T:
        async with Chambers(address, token) as chambers:
            return await work(chambers)

    with naming_logs(data):
        return asyncio.run(connected())
