"""`chambers run`."""

import json
from typing import Annotated

import typer

from chambers_cli.connection import TokenOption, address_of, checked_token
from chambers_cli.local.services import Service
from chambers_cli.options import DEFAULT_DATA, DataOption, JsonOption
from chambers_core.errors import Invalid


def run(
    slug: Annotated[str, typer.Argument(help="The agent. `chambers agent list` shows them.")],
    message: Annotated[str, typer.Argument(help="What to ask. It may be left out beside --attach.")] = "",
    scope: Annotated[str, typer.Option(metavar="REF", help="The matter or jurisdiction to work in.")] = "",
    attach: Annotated[
        list[str] | None, typer.Option(metavar="PATH", help="Such as an upload in files://inbox. Repeatable.")
    ] = None,
    params: Annotated[str, typer.Option(metavar="JSON", help="The agent's params, as an object.")] = "{}",
    thread: Annotated[str, typer.Option(metavar="ID", help="Continue this thread.")] = "",
    data: DataOption = DEFAULT_DATA,
    token: TokenOption = "",
    as_json: JsonOption = False,
) -> None:
    """Stream one turn of an agent. It asks you before any call that needs approval."""
    try:
        given = json.loads(params)
    except (ValueError, RecursionError):
        given = None
    if not isinstance(given, dict):
        raise Invalid('--params is not a JSON object; write it as \'{"name": "value"}\'.')
    if local := next((each for each in attach or () if "://" not in each), None):
        raise Invalid(
            f"--attach takes a path in Chambers; get one with `chambers vfs upload {local} files://inbox`."
        )
    address, token = address_of(Service.RUNTIME, data), checked_token(token)

    import asyncio

    from chambers_cli.turn.following import follow
    from chambers_cli.turn.report import Report

    report = Report(as_json=as_json)
    turn = follow(
        address,
        token,
        slug,
        message,
        report,
        scope=scope,
        attachments=attach or (),
        params=given,
        thread=thread,
    )
    report.conclude_turn(asyncio.run(turn))
