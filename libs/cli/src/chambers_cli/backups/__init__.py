"""`chambers backup` and `chambers restore`."""

from pathlib import Path
from typing import Annotated

import typer

from chambers_cli.options import DEFAULT_DATA, DataOption, JsonOption
from chambers_cli.screen import print_json, say

DatabaseOption = Annotated[
    str,
    typer.Option(
        envvar="CHAMBERS_DATABASE", show_default=False, help="The services' postgresql:// URL, if any."
    ),
]


def backup(
    out: Annotated[Path, typer.Argument(help="A folder to make.")],
    data: DataOption = DEFAULT_DATA,
    database: DatabaseOption = "",
    as_json: JsonOption = False,
) -> None:
    """Copy every service's data, and any local keys, while the services run."""
    from chambers_ops.backups import create_backup

    manifest = create_backup(data, database, out)
    if as_json:
        print_json(out=str(out), **manifest.model_dump(mode="json"))
    else:
        say(f"Wrote {out}. It holds client data, so guard it as you do the original.")


def restore(
    backup: Annotated[Path, typer.Argument(help="A folder that `chambers backup` made.")],
    data: DataOption = DEFAULT_DATA,
    database: DatabaseOption = "",
    as_json: JsonOption = False,
) -> None:
    """Put a backup in a new data folder, or an empty database. Nothing is ever overwritten."""
    from chambers_ops.backups import restore_backup

    taken = restore_backup(backup, data, database).taken.isoformat(timespec="seconds")
    if as_json:
        print_json(taken=taken)
    else:
        say(f"Restored the data as of {taken}. Repeat any wall, removal or erasure made since, before use.")
