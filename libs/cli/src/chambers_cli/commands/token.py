"""`chambers token`."""

from typing import Annotated, Literal

import typer

from chambers_cli.options import DEFAULT_DATA, DataOption, JsonOption, option_names_in_errors
from chambers_cli.output.terminal import print_json, print_lines


def token(
    person: Annotated[str, typer.Option(help="The person's id.")],
    firm: Annotated[str, typer.Option(help="Their firm's id.")],
    principal: Annotated[Literal["lawyer", "admin", "service"], typer.Option(help="Their role.")] = "lawyer",
    name: Annotated[
        str | None, typer.Option(help="Their name on tracked changes. By default, their id.")
    ] = None,
    org: Annotated[str | None, typer.Option(help="The firm's organisation. By default, the firm.")] = None,
    data: DataOption = DEFAULT_DATA,
    as_json: JsonOption = False,
) -> None:
    """Print a person's token for the local services. It lasts 12 hours."""
    from chambers_ops.keys import LocalKeys

    with option_names_in_errors(sub="--person"):
        signed = LocalKeys.ensure(data).person_token(person, firm, principal=principal, name=name, org=org)
    if as_json:
        print_json(token=signed.token, expires_at=signed.expires_at)
    else:
        print_lines(signed.token)
