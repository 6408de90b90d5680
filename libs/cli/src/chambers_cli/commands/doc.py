"""`chambers doc`: reads, edits and reviews a Word file, with no server."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import asdict
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from chambers_cli.files import check_not_input, convert_for_extension, read_input, write_output
from chambers_cli.options import (
    JsonOption,
    OurAuthorsOption,
    WithInternalOption,
    option_names_in_errors,
    parse_edit_request,
)
from chambers_cli.output.documents import format_comparison, format_edit, format_left_out, format_leftovers
from chambers_cli.output.terminal import print_json, print_lines
from chambers_core.errors import Invalid

if TYPE_CHECKING:
    from chambers_docedit import Document, DocumentComment

app = typer.Typer(help="Read, edit and review a Word file, with no server.", no_args_is_help=True)

_WordFile = Annotated[Path, typer.Argument(help="A Word file. It is not changed.")]
_Out = Annotated[Path, typer.Option("--out", "-o", help="Where to write the result.")]


@app.command()
def read(
    file: _WordFile,
    view: Annotated[
        Literal["markdown", "map", "outline"], typer.Option(help="`map` shows block ids and hashes.")
    ] = "markdown",
    section: Annotated[
        str | None, typer.Option(help="Only the section that starts at this block id.")
    ] = None,
    label: Annotated[str | None, typer.Option(help="Only this clause, such as 8.1(a).")] = None,
    contains: Annotated[str | None, typer.Option(help="Only the blocks that contain this text.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Print the text, with its pending suggestions and comments."""
    document = _open(file)
    filters = {"section_node_id": section, "label": label, "contains": contains}
    with option_names_in_errors(section_node_id="--section", contains="--contains"):
        if as_json:
            print_json(
                content_version_id=document.version,
                blocks=[vars(block) for block in document.blocks(view, **filters)],
                suggestions=[asdict(card) for card in document.suggestions()],
                comments=[_comment_json(comment) for comment in document.comments()],
            )
        else:
            print_lines(document.read(view, **filters).rstrip("\n"))


@app.command()
def check(file: _WordFile, as_json: JsonOption = False) -> None:
    """Proofread references, defined terms, figures and placeholders. Exits 1 if there are findings."""
    document = _open(file)
    findings = document.check()
    if as_json:
        print_json(findings=[each._asdict() for each in findings])
    else:
        for kind, group in groupby(findings, lambda each: each.kind):
            places: dict[tuple[str, str], list[str]] = defaultdict(list)
            for each in group:
                places[each.text, each.message].append(each.block_id)
            print_lines(f"{kind.replace('_', ' ').capitalize()} ({sum(map(len, places.values()))})")
            for (text, message), ids in places.items():
                if kind in ("drafting_note", "placeholder"):
                    more = f", and {len(ids) - 1} more" * (len(ids) > 1)
                    print_lines(f"  “{text}”: {document.locate(ids[0])}{more}")
                else:
                    print_lines(*(f"  {document.locate(each)}: “{text}”. {message}" for each in ids))
        print_lines(f"{len(findings)} finding(s).")
    if findings:
        raise typer.Exit(1)


@app.command()
def edit(
    file: _WordFile,
    request: Annotated[Path, typer.Option(help="A JSON file with the commands. See `doc grammar`.")],
    out: _Out,
    author: Annotated[str, typer.Option(help="The name on the tracked changes and comments.")] = "Lawrence",
    with_internal: WithInternalOption = False,
    as_json: JsonOption = False,
) -> None:
    """Apply a batch of commands as tracked changes. If any fails, writes the others and exits 1."""
    batch = parse_edit_request(_read(request, out), str(request))
    document = _open(file, out)
    result = document.edit(batch, author=author, read_source=lambda path: _read(Path(path), out))
    lines = format_edit(result, batch["commands"], document)
    if not result.dry_run:
        _save(document, out, lines, result.model_dump(), with_internal=with_internal, as_json=as_json)
    elif as_json:
        print_json(**result.model_dump())
    else:
        print_lines(*lines, "Wrote nothing, as this is a dry run.")
    if result.failed:
        raise typer.Exit(1)


@app.command("reject", help="Reject tracked changes, and any that depend on them.")
@app.command("accept", help="Accept tracked changes, and any that they depend on.")
def accept_or_reject(
    context: typer.Context,
    file: _WordFile,
    out: _Out,
    select_all: Annotated[bool, typer.Option("--all", help="Every suggestion.")] = False,
    authors: Annotated[
        list[str] | None, typer.Option("--author", help="The suggestions by this author. Repeatable.")
    ] = None,
    ids: Annotated[
        list[str] | None, typer.Option("--id", help="A suggestion's id, from `doc read`. Repeatable.")
    ] = None,
    revisions: Annotated[
        list[str] | None,
        typer.Option("--revision", help="The suggestions with this revision_id. Repeatable."),
    ] = None,
    with_internal: WithInternalOption = False,
    as_json: JsonOption = False,
) -> None:
    if sum(map(bool, (select_all, authors, ids, revisions))) != 1:
        raise Invalid("Say which suggestions, with exactly one of --all, --author, --id and --revision.")
    document = _open(file, out)
    decide, verb = (
        (document.accept, "Accepted") if context.info_name == "accept" else (document.reject, "Rejected")
    )
    result = decide(ids or None, author=authors or None, revision_id=revisions or None)
    listed = f": {', '.join(result.decided)}" if result.decided and not select_all else ""
    line = f"{verb} {len(result.decided)} suggestion(s){listed}."
    _save(document, out, [line], result._asdict(), with_internal=with_internal, as_json=as_json)


@app.command()
def export(
    file: _WordFile,
    out: _Out,
    our_authors: OurAuthorsOption = None,
    author: Annotated[str, typer.Option(help="Put this name on what our authors wrote.")] = "",
    as_json: JsonOption = False,
) -> None:
    """Write a copy for the other side, without internal comments or proposals that our authors replaced."""
    if author and not our_authors:
        raise Invalid("--author renames our authors; name each with --our-author.")
    _save(
        _open(file, out),
        out,
        [],
        {},
        with_internal=False,
        as_json=as_json,
        our_authors=our_authors or None,
        author=author,
    )


@app.command()
def clean(file: _WordFile, out: _Out, as_json: JsonOption = False) -> None:
    """Write the agreed text with no comments, hidden text or metadata. Exits 1 while changes are pending."""
    from chambers_docedit import clean_copy

    data, leftovers = clean_copy(_read(file, out))
    write_output(out, convert_for_extension(out, data))
    if as_json:
        print_json(leftovers=[each._asdict() for each in leftovers])
    else:
        print_lines(*format_leftovers(leftovers), f"Wrote {out}.")


@app.command("compare")
def compare_files(
    old: _WordFile,
    new: _WordFile,
    out: _Out,
    author: Annotated[str, typer.Option(help="The name on the tracked changes.")] = "Comparison",
    as_json: JsonOption = False,
) -> None:
    """Write a redline from OLD to NEW, and list the changes that were not tracked in NEW."""
    from chambers_docedit import compare

    comparison = compare(_read(old, out), _read(new, out), author=author)
    write_output(out, convert_for_extension(out, comparison.redline))
    if as_json:
        print_json(
            changes=[each._asdict() for each in comparison.changes],
            untracked=[each._asdict() for each in comparison.untracked],
            not_shown=comparison.not_shown,
        )
    else:
        print_lines(*format_comparison(comparison), f"Wrote {out}.")


@app.command()
def grammar() -> None:
    """Print the guide to the edit commands that an agent is given."""
    from chambers_docedit import edit_guidance

    print_lines(edit_guidance())


def _read(file: Path, out: Path | None) -> bytes:
    if out:
        check_not_input(out, file)
    return read_input(file)


def _open(file: Path, out: Path | None = None) -> "Document":
    from chambers_docedit import Document

    return Document(_read(file, out))


def _save(
    document: "Document",
    out: Path,
    lines: Iterable[str],
    fields: dict[str, Any],
    *,
    with_internal: bool,
    as_json: bool,
    our_authors: list[str] | None = None,
    author: str = "",
) -> None:
    """Writes the document, then prints `lines`, or `fields` as JSON, with what the file leaves out."""
    from chambers_docedit import content_version

    saved = (
        document.save(with_internal=True) if with_internal else document.export(our_authors, author=author)
    )
    write_output(out, data := convert_for_extension(out, saved))
    left_out = [] if with_internal else document.left_out()
    if as_json:
        fields |= {"content_version_id": content_version(data)}
        print_json(**fields, left_out=[each._asdict() for each in left_out])
    else:
        print_lines(*lines, *format_left_out(left_out), f"Wrote {out}.")


def _comment_json(comment: "DocumentComment") -> dict[str, Any]:
    always = {"id": comment.id, "author": comment.author, "date": comment.date, "text": comment.text}
    if_set = {
        "audience": comment.internal and "internal",
        "replyTo": comment.reply_to,
        "resolved": comment.resolved,
    }
    return always | {name: value for name, value in if_set.items() if value}
