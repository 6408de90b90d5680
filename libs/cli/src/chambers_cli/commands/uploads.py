"""`chambers vfs upload` and `chambers vfs delete`."""

import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from chambers_cli.commands.baseline import Origin, describe_baseline
from chambers_cli.connection import call_chambers, call_gateway
from chambers_cli.files import open_input
from chambers_cli.options import DEFAULT_DATA, DataOption, JsonOption, OurAuthorsOption, TokenOption
from chambers_cli.output.terminal import print_json, print_lines, print_table, progress_bar
from chambers_core.errors import Invalid, NotFound

if TYPE_CHECKING:
    from chambers_client import Chambers
    from chambers_vfs.folders import FolderUpload


def upload(
    source: Annotated[Path, typer.Argument(help="A file, a folder or a zip. It is not changed.")],
    path: Annotated[
        str, typer.Argument(help="documents://<matter>, files://inbox, files://<matter> or a folder in that.")
    ],
    request_id: Annotated[
        str,
        typer.Option(
            help="For one file: any id of yours. A repeat has no further effect.", show_default=False
        ),
    ] = "",
    origin: Annotated[
        Origin | None,
        typer.Option(help="For a document: `theirs` if the other side sent it, or `ours` for our own draft."),
    ] = None,
    our_authors: OurAuthorsOption = None,
    token: TokenOption = "",
    data: DataOption = DEFAULT_DATA,
    as_json: JsonOption = False,
) -> None:
    """Upload a file, and print its path and id as JSON. Or upload what is missing of a folder or a zip.

    Exits 1 if any file failed.
    """
    from chambers_vfs.folders import upload_folder
    from chambers_vfs.local_files import is_zip

    if our_authors and not origin:
        raise Invalid("--our-author needs the origin too; say theirs or ours.")
    if source.is_dir() or is_zip(source.name):
        if origin:
            raise Invalid("--origin is for one file; upload each document by itself.")
        with progress_bar("Uploading") as progress:
            # A brief outage must not end a long upload.
            result = call_chambers(
                data, token, lambda c: upload_folder(c.vfs, source, path, progress=progress), retries=3
            )
        _print_folder_upload(result, as_json)
        raise typer.Exit(1 if result.failed else 0)

    async def upload_one(chambers: "Chambers") -> dict[str, Any]:
        with open_input(source) as content, progress_bar("Uploading") as progress:
            created = await chambers.upload(
                path,
                content,
                name=source.name,
                origin=origin,
                our_authors=our_authors or (),
                request_id=request_id,
                progress=progress,
            )
        facts = await describe_baseline(chambers, created.path) if origin else {}
        return created.model_dump(mode="json", exclude_defaults=True) | facts

    print_json(**call_chambers(data, token, upload_one))


def _print_folder_upload(result: "FolderUpload", as_json: bool) -> None:
    if as_json:
        print_json(**result.model_dump(mode="json", exclude_defaults=True))
        return
    if result.files:
        print_table([(str(each.path), each.name) for each in result.files])
    unread = [
        f"Stored, but not read in full: {each.name}: {each.notice}" for each in result.files if each.notice
    ]
    failed = [f"Not uploaded: {each.name}: {each.reason}" for each in result.failed]
    print(
        *unread, *failed, f"{len(result.files):,} stored, {len(failed):,} failed.", sep="\n", file=sys.stderr
    )


def delete(
    path: Annotated[str, typer.Argument(help="files://<matter>/<id> or documents://<matter>/<id>.")],
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Skip the confirmation prompt.")] = False,
    token: TokenOption = "",
    data: DataOption = DEFAULT_DATA,
    as_json: JsonOption = False,
) -> None:
    """Permanently delete one file or document, with its text, search entries and table rows."""
    if not yes and sys.stdin.isatty():
        title = path
        # An item that is gone may still need its deletion finished.
        with suppress(NotFound):
            title = call_gateway(data, token, lambda vfs: vfs.stat(path)).title
        yes = typer.confirm(f"Permanently delete “{title}”?", err=True)
    if not yes:
        raise Invalid("Nothing was deleted; confirm when asked, or give --yes.")
    deletion = call_gateway(data, token, lambda vfs: vfs.delete(path))
    if as_json:
        print_json(path=path, **deletion.model_dump(mode="json"))
        return
    print_lines(f"Deleted {path}. Documents that were made from it stay.")
    for kind, paths in (("threads", deletion.threads), ("originals", deletion.originals)):
        if paths:
            print_lines(f"These {kind} still hold its text:", *(f"  {each}" for each in paths))
