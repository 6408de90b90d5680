"""`chambers backup` and `chambers restore`."""

from pathlib import Path
from typing import Annotated

import typer

from chambers_cli.options import DEFAULT_DATA, DataOption, JsonOption
from chambers_cli.output.terminal import print_json, print_lines

_DatabaseOption = Annotated[
    str,
    typer.Option(
        envvar="CHAMBERS_DATABASE", show_default=False, help="The services' postgresql:// URL, if any."
    ),
]


def backup(
    out: Annotated[Path, typer.Argument(help="A new folder for the backup.")],
    data: DataOption = DEFAULT_DATA,
    database: _DatabaseOption = "",
    as_json: JsonOption = False,
) -> None:
    """Back up every service's data and any local keys. The services can keep running."""
    from chambers_ops.backups import create_backup
    from chambers_ops.data_folder import is_running
    from chambers_ops.services import Service

    manifest = create_backup(data, database, out)
    if as_json:
        print_json(out=str(out), **manifest.model_dump(mode="json"))
    else:
        source = "PostgreSQL" if database else f"the SQLite files in {data}"
        if not (database or any(is_running(data, service) for service in Service)):
            source += ", which `chambers serve` is not using now"
        print_lines(f"Wrote {out} from {source}. It holds client data, so protect it as you do the original.")


def restore(
    backup: Annotated[Path, typer.Argument(help="A folder written by `chambers backup`.")],
    data: DataOption = DEFAULT_DATA,
    database: _DatabaseOption = "",
    as_json: JsonOption = False,
) -> None:
    """Restore a backup into a new data folder or an empty database. It overwrites nothing."""
    from chambers_ops.backups import restore_backup

    taken = restore_backup(backup, data, database).taken.isoformat(timespec="seconds")
    if as_json:
        print_json(taken=taken)
    else:
        print_lines(
            f"Restored the data as of {taken}. Before use, repeat any later wall, removal or erasure."
        )
