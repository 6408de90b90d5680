"""`chambers doc`: read, edit and review a Word file, with no server."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from chambers_cli.files import read_input, refuse_overwriting_input, write_output
from chambers_cli.options import JsonOption
from chambers_cli.screen import print_json, say
from chambers_core.errors import Invalid

if TYPE_CHECKING:
    from chambers_docedit.offline import OfflineDocument
    from chambers_docedit.planner.results import Result

app = typer.Typer(help="Read, edit and review a Word file, with no server.", no_args_is_help=True)

File = Annotated[Path, typer.Argument(help="A Word file. It is left as it is.")]
Out = Annotated[Path, typer.Option("--out", "-o", help="Where to write the result.")]
All = Annotated[bool, typer.Option("--all", help="Every suggestion.")]
ByAuthor = Annotated[str | None, typer.Option("--author", help="Those by this author.")]
ById = Annotated[str | None, typer.Option("--id", help="This one, as `doc read` shows it.")]
ByRevision = Annotated[
    str | None, typer.Option("--revision", help="Those made together, by their revision_id.")
]


@app.command()
def read(
    file: File,
    view: Annotated[
        Literal["markdown", "map", "outline"], typer.Option(help="`map` has ids and hashes.")
    ] = "markdown",
    section: Annotated[str | None, typer.Option(help="Only the section that this block heads.")] = None,
    label: Annotated[str | None, typer.Option(help="Only this clause, such as 8.1(a).")] = None,
    contains: Annotated[str | None, typer.Option(help="Only the blocks that contain this text.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Print the text, with its pending suggestions and comments."""
    from chambers_docedit.review.cards import cards
    from chambers_docedit.views.block_map import mapped
    from chambers_docedit.views.narrowing import blocks_for, parse_options
    from chambers_docedit.views.pages import whole_view

    options = parse_options({"view": view, "section_node_id": section, "label": label, "contains": contains})
    opened = _opened(file)
    if not as_json:
        say(whole_view(opened.document, options, opened.version).rstrip("\n"))
        return
    document = opened.document
    print_json(
        content_version_id=opened.version,
        blocks=[vars(each) for each in mapped(document, blocks_for(document, options))],
        suggestions=[vars(card) for card in cards(document)],
        comments=[{"id": key, **comment} for key, comment in document.comments.items()],
    )


@app.command()
def edit(
    file: File,
    request: Annotated[Path, typer.Option(help="A JSON file with the commands. See `doc grammar`.")],
    out: Out,
    author: Annotated[str, typer.Option(help="The name on the tracked changes.")] = "Lawrence",
    with_explanations: Annotated[
        bool,
        typer.Option("--with-explanations", help="Put the explanations in the margin, for your own side."),
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Apply a batch of commands as tracked changes. Exits 1 if any failed, and writes the rest."""
    from chambers_docedit.planner.commands import parse_request

    batch = parse_request(_json_in(request))
    refuse_overwriting_input(request, out)
    opened = _opened(file, out)
    results = opened.edit(batch, author, with_explanations=with_explanations)
    if not batch.dry_run:
        write_output(out, opened.save())
    if as_json:
        print_json(content_version_id=opened.version, results=[each.model_dump() for each in results])
    else:
        lines = [_account(each, batch.commands[each.index], dry_run=batch.dry_run) for each in results]
        say("\n".join([*lines, "Wrote nothing, as this is a dry run." if batch.dry_run else f"Wrote {out}."]))
    if any(result.status.failed for result in results):
        raise typer.Exit(1)


@app.command()
def accept(
    file: File,
    out: Out,
    every: All = False,
    author: ByAuthor = None,
    id: ById = None,
    revision: ByRevision = None,
    as_json: JsonOption = False,
) -> None:
    """Accept tracked changes, with those that they are layered on."""
    _decide(file, out, every, author, id, revision, as_json=as_json, accept=True)


@app.command()
def reject(
    file: File,
    out: Out,
    every: All = False,
    author: ByAuthor = None,
    id: ById = None,
    revision: ByRevision = None,
    as_json: JsonOption = False,
) -> None:
    """Reject tracked changes, with those that are layered on them."""
    _decide(file, out, every, author, id, revision, as_json=as_json, accept=False)


@app.command()
def grammar() -> None:
    """Print the edit language, just as an agent is taught it."""
    from chambers_docedit.planner.guidance import edit_guidance

    say(edit_guidance())


def _decide(
    file: Path,
    out: Path,
    every: bool,
    author: str | None,
    id: str | None,
    revision: str | None,
    *,
    as_json: bool,
    accept: bool,
) -> None:
    from chambers_docedit.review.choice import Many, One

    if every + sum(each is not None for each in (author, id, revision)) != 1:
        raise Invalid("It is not clear what to decide; give one of --all, --author, --id and --revision.")
    opened = _opened(file, out)
    ruling = opened.decide(Many(revision, author) if id is None else One(id, None), accept=accept)
    write_output(out, opened.save())
    if as_json:
        print_json(content_version_id=opened.version, decided=ruling.decided, skipped=ruling.skipped)
    else:
        which = f": {', '.join(ruling.decided)}" if ruling.decided and not every else ""
        done = "Accepted" if accept else "Rejected"
        say(f"{done} {len(ruling.decided)} suggestion(s){which}.\nWrote {out}.")


def _opened(file: Path, out: Path | None = None) -> "OfflineDocument":
    from chambers_docedit.offline import OfflineDocument

    if out:
        refuse_overwriting_input(file, out)
    return OfflineDocument(read_input(file))


def _json_in(path: Path) -> Any:
    try:
        return json.loads(read_input(path))
    except json.JSONDecodeError as error:
        raise Invalid(f"{path} is not JSON ({error.msg}, at line {error.lineno}); mend it.") from None
    except (ValueError, RecursionError):
        raise Invalid(f"{path} is not JSON in UTF-8; save it as that.") from None


def _account(result: "Result", command: Any, *, dry_run: bool) -> str:
    made = result.diff_suggestion_id and command["type"] != "withdraw"
    outcome = f"{result.status} as {result.diff_suggestion_id}. " if made else f"{result.status}. "
    if dry_run and result.status == "applied":
        outcome = ""
    lines = [f"{result.index}: {outcome}{result.message}".removesuffix(" Applied.")]
    if result.current_text is not None:
        lines.append(f"   {result.block_id} now reads: {result.current_text}")
    for each in result.matches or result.nearest or result.left or ():
        which = f" occurrence {each.occurrence}" if each.occurrence else ""
        why = f" ({each.reason})" if each.reason else ""
        lines.append(
            f"   {each.block_id}{which}: {each.context_before}«{each.text}»{each.context_after}{why}"
        )
    return "\n".join(lines)
