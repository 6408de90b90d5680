"""`chambers run`."""

from functools import partial
from typing import Annotated

import typer

from chambers_cli.connection import TokenOption, address_of, checked_token, naming_logs
from chambers_cli.json_input import object_in
from chambers_cli.options import DEFAULT_DATA, DataOption, JsonOption, known_as
from chambers_core.errors import Invalid
from chambers_ops.services import Service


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
    given = object_in(params, "--params")
    if local := next((each for each in attach or () if "://" not in each), None):
        raise Invalid(
            f"--attach takes a path in Chambers; get one with `chambers vfs upload {local} files://inbox`."
        )
    address, token = address_of(Service.RUNTIME, data), checked_token(token)

    import asyncio

    from chambers_cli.turn.following import follow
    from chambers_cli.turn.report import Report
    from chambers_ops.data_folder import add_log_path

    report = Report(as_json=as_json, explain=partial(add_log_path, data=data))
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
    with naming_logs(data), known_as(scope_ref="--scope", thread_id="--thread"):
        report.conclude_turn(asyncio.run(turn))
