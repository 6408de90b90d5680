"""`chambers adapter`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from chambers_cli.options import DEFAULT_DATA, DataOption, JsonOption
from chambers_cli.output.terminal import print_json, print_lines
from chambers_core.errors import Invalid

app = typer.Typer(
    help="Create and check adapters, which add a team's data to the virtual file system.",
    no_args_is_help=True,
)

_NEXT_STEPS = """\
Wrote {folder}/, which serves {name}://. Start with adapter.py.

Test it:
  pip install pytest
  python -m pytest {folder}
Run it beside `chambers serve`:
  CHAMBERS_LISTEN=127.0.0.1:7500 CHAMBERS_DATA={name}-data \\
    CHAMBERS_GATEWAY_PUBLIC_KEY=.chambers/keys/gateway.pub python -m {folder}
Give it to agents:
  echo '{name} = "127.0.0.1:7500"' >> .chambers/adapters.toml"""


@app.command()
def new(
    name: Annotated[str, typer.Argument(help="The namespace, such as `expenses`.")],
    as_json: JsonOption = False,
) -> None:
    """Create a working adapter, with its database and tests, in a new folder."""
    from chambers_cli.scaffold import write_adapter

    folder = write_adapter(name)
    if as_json:
        files = sorted(str(file) for file in folder.rglob("*") if file.is_file())
        print_json(namespace=name, folder=str(folder), files=files)
    else:
        print_lines(_NEXT_STEPS.format(name=name, folder=folder))


@app.command()
def check(
    address: Annotated[str, typer.Argument(help="Where the adapter listens, as host:port.")],
    data: DataOption = DEFAULT_DATA,
    key: Annotated[
        Path | None, typer.Option(help="A private key that the adapter trusts, if not the local gateway's.")
    ] = None,
    sample: Annotated[
        Path | None,
        typer.Option(help="The file to send for a path in an example.", exists=True, dir_okay=False),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Run the conformance suite on a running adapter. It writes only under firms named conformance-…"""
    import asyncio

    from chambers_core.addresses import split
    from chambers_ops.keys import LocalKeys
    from chambers_vfs import conformance

    split(address)
    if key is None and not LocalKeys.of(data).folder.exists():
        raise Invalid(
            f"{data} has no gateway key; set --data to the folder of `chambers serve`, or give --key."
        )
    key = key or LocalKeys.of(data).private("gateway")
    headings: set[str] = set()

    def print_result(result: conformance.CheckResult) -> None:
        if result.heading not in headings:
            headings.add(result.heading)
            print(result.heading)
        print(result, flush=True)

    report = asyncio.run(conformance.check(address, key, None if as_json else print_result, sample=sample))
    if as_json:
        print_json(passed=report.passed, **asdict(report))
    else:
        print(report.summary)
    raise typer.Exit(0 if report.passed else 1)
