"""`chambers matter`: an admin hands over one matter, or erases it."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from chambers_cli.connection import TokenOption, with_vfs
from chambers_cli.files import output_file
from chambers_cli.formats import check_name
from chambers_cli.options import DEFAULT_DATA, DataOption, JsonOption
from chambers_cli.screen import print_json, say
from chambers_core.errors import Invalid, Unavailable

app = typer.Typer(help="Export or erase one matter, as an admin.", no_args_is_help=True)

Matter = Annotated[str, typer.Argument(help="The matter's id.")]


@app.command()
def export(
    matter: Matter,
    out: Annotated[Path, typer.Option("--out", "-o", help="Where to write the zip file.")],
    token: TokenOption = "",
    data: DataOption = DEFAULT_DATA,
    as_json: JsonOption = False,
) -> None:
    """Write all that is held of a matter to a zip file. It appears whole or not at all."""
    check_name(out, "matter.zip")
    if out.exists():
        raise Invalid(f"{out} exists, and may be all that is left of a matter; give the export another name.")
    with output_file(out) as file:
        os.fchmod(file.fileno(), 0o600)
        not_covered = with_vfs(data, token, lambda vfs: vfs.export_matter(matter, file))
        size = file.tell()
    if as_json:
        print_json(out=str(out), size=size, not_covered=not_covered)
        return
    say(f"Wrote {out} ({size:,} bytes).")
    if not_covered:
        say(f"It has nothing from {', '.join(not_covered)}, which cannot export; ask their owners.")


@app.command()
def erase(
    matter: Matter,
    confirm: Annotated[str, typer.Option(help="The matter's id again, in place of being asked.")] = "",
    token: TokenOption = "",
    data: DataOption = DEFAULT_DATA,
    as_json: JsonOption = False,
) -> None:
    """Erase a matter for good: its documents, files, records and threads. Its audit records stay."""
    if not confirm and sys.stdin.isatty():
        asking = f"This erases {matter} and every thread that touched it, for good. Type its id to go on"
        confirm = typer.prompt(asking, err=True)
    if confirm != matter:
        raise Invalid("Nothing was erased; type the matter's id when asked, or give it again with --confirm.")
    erasure = with_vfs(data, token, lambda vfs: vfs.erase_matter(matter))
    if as_json:
        print_json(**vars(erasure))
    else:
        say(f"Erased from {', '.join(sorted(erasure.erased))}.")
        if erasure.not_covered:
            say(f"Not erased from {', '.join(erasure.not_covered)}, which cannot erase; ask their owners.")
        for name, reason in sorted(erasure.failed.items()):
            say(f"Not erased from {name}: {reason}")
    if erasure.failed:
        raise Unavailable("The erasure is unfinished; mend what failed, and run the same command again.")
