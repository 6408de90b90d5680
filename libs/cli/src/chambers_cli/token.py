"""`chambers token`."""

from typing import Annotated, Literal

import typer

from chambers_cli.options import DEFAULT_DATA, DataOption, JsonOption, known_as
from chambers_cli.screen import print_json, say


def token(
    person: Annotated[str, typer.Option(help="The person's id.")],
    firm: Annotated[str, typer.Option(help="Their firm's id.")],
    principal: Annotated[Literal["lawyer", "admin", "service"], typer.Option(help="Their role.")] = "lawyer",
    name: Annotated[str | None, typer.Option(help="Their name on tracked changes, if not their id.")] = None,
    org: Annotated[str | None, typer.Option(help="The firm's organisation, if not the firm itself.")] = None,
    data: DataOption = DEFAULT_DATA,
    as_json: JsonOption = False,
) -> None:
    """Print a person's token for the local services. It lasts 12 hours."""
    from chambers_ops.keys import LocalKeys

    with known_as(sub="--person"):
        signed = LocalKeys.ensure(data).person_token(person, firm, principal=principal, name=name, org=org)
    if as_json:
        print_json(token=signed.token, expires_at=signed.expires_at)
    else:
        say(signed.token)
