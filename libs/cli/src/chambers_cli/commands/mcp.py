"""`chambers mcp`."""

from typing import Annotated

import typer

from chambers_cli.connection import find_address, log_paths_in_errors, require_token
from chambers_cli.options import DEFAULT_DATA, DataOption, TokenOption, option_names_in_errors
from chambers_ops.services import Service


def mcp(
    scope: Annotated[str, typer.Option(metavar="MATTER", help="The id of the matter to work on.")],
    token: TokenOption = "",
    data: DataOption = DEFAULT_DATA,
) -> None:
    """Let an MCP client work on one matter, over standard input and output."""
    address, token = find_address(Service.GATEWAY, data), require_token(token)

    import asyncio

    from chambers_runtime.mcp.server import serve

    with log_paths_in_errors(data), option_names_in_errors(scope_ref="--scope"):
        asyncio.run(serve(address, token, scope))
