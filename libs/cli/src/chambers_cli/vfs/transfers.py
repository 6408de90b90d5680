"""Files in and out, a piece at a time."""

from pathlib import Path
from typing import Annotated

import typer

from chambers_cli.connection import TokenOption, with_vfs
from chambers_cli.doc import WithInternal, reports
from chambers_cli.files import open_input, output_file
from chambers_cli.formats import check_name
from chambers_cli.options import DEFAULT_DATA, DataOption, JsonOption
from chambers_cli.screen import print_json, say, transfer
from chambers_cli.vfs.verbs import RequestId, print_created

File = Annotated[Path, typer.Argument(help="It is left as it is.")]


def upload(
    file: File,
    path: Annotated[str, typer.Argument(help="documents://<matter>, files://<matter> or files://inbox.")],
    request_id: RequestId = "",
    token: TokenOption = "",
    data: DataOption = DEFAULT_DATA,
    as_json: JsonOption = False,
) -> None:
    """Bring a file in, and print its path and id as JSON."""
    with open_input(file) as content, transfer("Uploading") as progress:
        created = with_vfs(
            data,
            token,
            lambda vfs: vfs.upload(path, file.name, content, request_id=request_id, progress=progress),
        )
    print_created(created)


def load(
    file: File,
    path: Annotated[str, typer.Argument(help="Such as contacts://<matter>.")],
    request_id: RequestId = "",
    token: TokenOption = "",
    data: DataOption = DEFAULT_DATA,
    as_json: JsonOption = False,
) -> None:
    """Bring in records that agents cannot create, from CSV or JSON."""
    with open_input(file) as content, transfer("Loading") as progress:
        loaded = with_vfs(
            data,
            token,
            lambda vfs: vfs.load(path, file.name, content, request_id=request_id, progress=progress),
        )
    if as_json:
        print_json(path=str(loaded.path), details=loaded.details)
    else:
        counts = ", ".join(f"{name}: {count}" for name, count in loaded.details.items())
        say(f"Loaded {file.name} into {loaded.path}" + (f" ({counts})." if counts else "."))


def download(
    path: Annotated[str, typer.Argument(help="Such as documents://<matter>/<id> or files://<matter>/<id>.")],
    out: Annotated[Path, typer.Option("--out", "-o", help="Where to write the file.")],
    author: Annotated[
        str, typer.Option(help="One name for a document's changes and comments that were made in Chambers.")
    ] = "",
    with_internal: WithInternal = False,
    clean: Annotated[
        bool,
        typer.Option("--clean", help="A document's agreed text, with no comments, hidden text or metadata."),
    ] = False,
    token: TokenOption = "",
    data: DataOption = DEFAULT_DATA,
    as_json: JsonOption = False,
) -> None:
    """Take a file out. It appears whole or not at all."""
    leftovers: list[tuple[str, str, str]] = []
    with output_file(out) as file, transfer("Downloading") as progress:
        if author or with_internal or clean:
            from chambers_cli.vfs.exporting import export_to

            about = with_vfs(
                data,
                token,
                lambda vfs: export_to(
                    vfs, path, file, data, author=author, with_internal=with_internal, clean=clean
                ),
            )
            name, media_type = about.name, about.media_type
            leftovers = [(each.kind, each.text, each.where) for each in about.leftovers]
        else:
            name, media_type = with_vfs(
                data, token, lambda vfs: vfs.download_to(path, file, progress=progress)
            )
        check_name(out, name)
        size = file.tell()
    if as_json:
        listed = [{"kind": kind, "text": text, "where": where} for kind, text, where in leftovers]
        more = {"leftovers": listed} if clean else {}
        print_json(out=str(out), name=name, media_type=media_type, size=size, **more)
    else:
        say("\n".join([*reports.leftovers(leftovers), f"Wrote {out} ({size:,} bytes)."]))
