"""`chambers backup` and `chambers restore`."""

from pathlib import Path
from typing import Annotated

import typer

from chambers_cli.options import DEFAULT_DATA, DataOption, JsonOption
from chambers_cli.output.terminal import print_json, print_lines
from chambers_core.errors import Invalid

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
    from chambers_ops.data_folder import is_running, list_own_namespaces
    from chambers_ops.services import Service

    manifest = create_backup(data, database, out)
    own = list_own_namespaces(data)
    if as_json:
        print_json(out=str(out), own_namespaces=own, **manifest.model_dump(mode="json"))
    else:
        source = "PostgreSQL" if database else f"the SQLite files in {data}"
        if not (database or any(is_running(data, service) for service in Service)):
            source += ", which `chambers serve` is not using now"
        print_lines(f"Wrote {out} from {source}. It holds client data, so protect it as you do the original.")
        if own:
            unless = " unless it is in that database" if database else ""
            print_lines(f"The data of your own adapters ({', '.join(own)}) is not included{unless}.")


def restore(
    backup: Annotated[Path | None, typer.Argument(help="A folder written by `chambers backup`.")] = None,
    in_place: Annotated[
        bool, typer.Option("--in-place", help="Finish a restore that the database's own tools have made.")
    ] = False,
    data: DataOption = DEFAULT_DATA,
    database: _DatabaseOption = "",
    as_json: JsonOption = False,
) -> None:
    """Restore a backup into a new data folder or an empty database. It overwrites nothing."""
    from chambers_ops.backups import mark_documents_restored, restore_backup

    if in_place == bool(backup):
        raise Invalid("Give either a backup's folder or --in-place.")
    taken = None
    if backup:
        taken = restore_backup(backup, data, database).taken.isoformat(timespec="seconds")
    else:
        mark_documents_restored(data, database)
    if as_json:
        print_json(taken=taken)
    else:
        done = f"Restored the data as of {taken}" if taken else "Finished the restore"
        print_lines(f"{done}. Before use, repeat any later wall, removal or erasure.")
