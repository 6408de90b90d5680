"""The five verbs."""

import base64
import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from chambers_cli.connection import TokenOption, with_vfs
from chambers_cli.files import read_input
from chambers_cli.json_input import edit_request_in, object_in
from chambers_cli.options import DEFAULT_DATA, DataOption, JsonOption
from chambers_cli.screen import print_json, say, say_columns

if TYPE_CHECKING:
    from chambers_vfs.client import Vfs
    from chambers_vfs.results import Created, Entry, Page

VfsPath = Annotated[str, typer.Argument(metavar="PATH", help="Such as notes://<matter>/<id>.")]
BodyOption = Annotated[str, typer.Option("--body", help="A JSON object, @FILE, or - for standard input.")]
RequestId = Annotated[str, typer.Option(help="Makes the command safe to repeat.", show_default=False)]


def read(
    path: VfsPath,
    options: Annotated[str, typer.Option(help="The namespace's read options, as a JSON object.")] = "{}",
    token: TokenOption = "",
    data: DataOption = DEFAULT_DATA,
    as_json: JsonOption = False,
) -> None:
    """Print something as text, all its pages."""
    chosen = object_in(_text_of(options), "--options")

    async def every_page(vfs: "Vfs") -> "list[Page]":
        pages = [await vfs.read(path, chosen)]
        while following := pages[-1].next_page_token:
            pages.append(await vfs.read(path, chosen, page_token=following))
        return pages

    pages = with_vfs(data, token, every_page)
    text, images = "".join(page.text for page in pages), [image for page in pages for image in page.images]
    if as_json:
        encoded = [
            {"media_type": each.media_type, "data": base64.b64encode(each.data).decode()} for each in images
        ]
        print_json(text=text, version=pages[-1].version, images=encoded)
        return
    say(text.rstrip("\n"))
    if images:
        print(
            f"It also has {len(images)} picture(s); `chambers vfs download` gets the file.", file=sys.stderr
        )


def list_(
    path: VfsPath,
    query: Annotated[str, typer.Option(help="Only entries with these words.", show_default=False)] = "",
    token: TokenOption = "",
    data: DataOption = DEFAULT_DATA,
    as_json: JsonOption = False,
) -> None:
    """Print everything that lies under a path."""

    async def every_entry(vfs: "Vfs") -> "list[Entry]":
        listing = await vfs.list(path, query=query)
        entries = list(listing.entries)
        while listing.next_page_token:
            listing = await vfs.list(path, query=query, page_token=listing.next_page_token)
            entries += listing.entries
        return entries

    entries = with_vfs(data, token, every_entry)
    if as_json:
        print_json(entries=[entry.model_dump(mode="json") for entry in entries])
    elif entries:
        say_columns([(str(entry.path), entry.title) for entry in entries])
    else:
        print("Nothing there matches." if query else "Nothing is there yet.", file=sys.stderr)


def stat(
    path: VfsPath, token: TokenOption = "", data: DataOption = DEFAULT_DATA, as_json: JsonOption = False
) -> None:
    """Print what is known about something, without its content."""
    entry = with_vfs(data, token, lambda vfs: vfs.stat(path)).model_dump(mode="json")
    if as_json:
        print_json(**entry)
    else:
        details = entry.pop("details")
        say_columns([(name, _plain(value)) for name, value in (*entry.items(), *details.items())])


def create(
    path: VfsPath,
    body: BodyOption,
    request_id: RequestId = "",
    token: TokenOption = "",
    data: DataOption = DEFAULT_DATA,
    as_json: JsonOption = False,
) -> None:
    """Make something new, and print its path and id as JSON. `catalogue NAMESPACE` shows the body."""
    fields = object_in(_text_of(body), "--body")
    print_created(with_vfs(data, token, lambda vfs: vfs.create(path, fields, request_id=request_id)))


def edit(
    path: VfsPath,
    body: BodyOption,
    request_id: RequestId = "",
    token: TokenOption = "",
    data: DataOption = DEFAULT_DATA,
    as_json: JsonOption = False,
) -> None:
    """Change something, and print the result. Exits 1 if any of a document's commands failed."""
    is_document = path.startswith("documents://")
    fields = (edit_request_in if is_document else object_in)(_text_of(body), "--body")
    result = with_vfs(data, token, lambda vfs: vfs.edit(path, fields, request_id=request_id))
    say(json.dumps(result) if as_json else json.dumps(result, indent=2, ensure_ascii=False))
    if is_document:
        from chambers_docedit.engine.planner.results import Status

        if any(Status[each["status"].upper()].failed for each in result["results"]):
            raise typer.Exit(1)


def print_created(created: "Created") -> None:
    print_json(**created.model_dump(mode="json", exclude_defaults=True))


def _text_of(given: str) -> str | bytes:
    if given == "-":
        return sys.stdin.buffer.read()
    return read_input(Path(given[1:])) if given.startswith("@") else given


def _plain(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
