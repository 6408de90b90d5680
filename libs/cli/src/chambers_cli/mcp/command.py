"""`chambers mcp`."""

from typing import Annotated

import typer

from chambers_cli.connection import TokenOption, address_of, checked_token, naming_logs
from chambers_cli.options import DEFAULT_DATA, DataOption, known_as
from chambers_ops.services import Service


def mcp(
    scope: Annotated[str, typer.Option(metavar="MATTER", help="The id of the matter to work on.")],
    token: TokenOption = "",
    data: DataOption = DEFAULT_DATA,
) -> None:
    """Let an MCP client work on one matter, over standard input and output."""
    address, token = address_of(Service.GATEWAY, data), checked_token(token)

    import asyncio

    from chambers_cli.mcp.server import serve

    with naming_logs(data), known_as(scope_ref="--scope"):
        asyncio.run(serve(address, token, scope))
