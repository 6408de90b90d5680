"""`chambers doc`: read, edit and review a Word file, with no server."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from chambers_cli.doc import reports
from chambers_cli.files import read_input, refuse_overwriting_input, write_output
from chambers_cli.formats import as_named
from chambers_cli.json_input import edit_request_in
from chambers_cli.options import JsonOption, known_as
from chambers_cli.screen import print_json, say
from chambers_core.errors import Invalid, NotFound

if TYPE_CHECKING:
    from chambers_docedit.engine.document import Document

app = typer.Typer(help="Read, edit and review a Word file, with no server.", no_args_is_help=True)

File = Annotated[Path, typer.Argument(help="A Word file. It is left as it is.")]
Out = Annotated[Path, typer.Option("--out", "-o", help="Where to write the result.")]
All = Annotated[bool, typer.Option("--all", help="Every suggestion.")]
ByAuthor = Annotated[
    list[str] | None, typer.Option("--author", help="Those by this author. Repeat for more.")
]
ById = Annotated[list[str] | None, typer.Option("--id", help="As `doc read` shows it. Repeat for more.")]
WithInternal = Annotated[
    bool, typer.Option("--with-internal", help="Keep internal comments and explanations, for your own side.")
]
ByRevision = Annotated[
    list[str] | None, typer.Option("--revision", help="Those with this revision_id. Repeat for more.")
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
    from chambers_docedit.engine.review.cards import list_cards
    from chambers_docedit.engine.views.block_map import map_blocks
    from chambers_docedit.engine.views.options import parse_options, select_blocks
    from chambers_docedit.engine.views.pages import render_view

    opened = _opened(file)
    document = opened._tree
    with known_as(section_node_id="--section", contains="--contains"):
        narrowing = {"section_node_id": section, "label": label, "contains": contains}
        options = parse_options({"view": view, **narrowing})
        if not as_json:
            say(render_view(document, options, opened.version).rstrip("\n"))
            return
        blocks = select_blocks(document, options)
    print_json(
        content_version_id=opened.version,
        blocks=[vars(each) for each in map_blocks(document, blocks)],
        suggestions=[asdict(card) for card in list_cards(document)],
        comments=[{"id": key, **comment} for key, comment in document.comments.items()],
    )


@app.command()
def edit(
    file: File,
    request: Annotated[Path, typer.Option(help="A JSON file with the commands. See `doc grammar`.")],
    out: Out,
    author: Annotated[str, typer.Option(help="The name on the tracked changes and comments.")] = "Lawrence",
    with_internal: WithInternal = False,
    as_json: JsonOption = False,
) -> None:
    """Apply a batch of commands as tracked changes. Exits 1 if any failed, and writes the rest."""
    from chambers_docedit.engine.planner.request import parse_request

    batch = parse_request(edit_request_in(read_input(request), str(request)))
    refuse_overwriting_input(request, out)
    opened = _opened(file, out)
    planned = opened.edit(batch.model_dump(), author=author)
    lines = [
        *reports.results(planned.results, batch),
        *reports.renumbering(planned, opened._tree),
    ]
    if not batch.dry_run:
        _write(opened, out, lines, planned.model_dump(), as_json=as_json, with_internal=with_internal)
    elif as_json:
        print_json(**planned.model_dump())
    else:
        say("\n".join([*lines, "Wrote nothing, as this is a dry run."]))
    if any(result.status.failed for result in planned.results):
        raise typer.Exit(1)


@app.command()
def accept(
    file: File,
    out: Out,
    every: All = False,
    author: ByAuthor = None,
    id: ById = None,
    revision: ByRevision = None,
    with_internal: WithInternal = False,
    as_json: JsonOption = False,
) -> None:
    """Accept tracked changes, with those that they are layered on."""
    _decide(file, out, every, author, id, revision, with_internal=with_internal, as_json=as_json, accept=True)


@app.command()
def reject(
    file: File,
    out: Out,
    every: All = False,
    author: ByAuthor = None,
    id: ById = None,
    revision: ByRevision = None,
    with_internal: WithInternal = False,
    as_json: JsonOption = False,
) -> None:
    """Reject tracked changes, with those that are layered on them."""
    _decide(
        file, out, every, author, id, revision, with_internal=with_internal, as_json=as_json, accept=False
    )


@app.command()
def export(file: File, out: Out, as_json: JsonOption = False) -> None:
    """Write a copy for the other side: the tracked changes stay, and internal comments go."""
    _write(_opened(file, out), out, [], {}, as_json=as_json)


@app.command()
def clean(file: File, out: Out, as_json: JsonOption = False) -> None:
    """Write the agreed text with no comments, hidden text or metadata. Exits 1 while changes are pending."""
    from chambers_docedit.engine.create.copies import make_clean_copy

    data, leftovers = make_clean_copy(_input(file, out))
    write_output(out, as_named(out, data))
    if as_json:
        print_json(leftovers=[each._asdict() for each in leftovers])
    else:
        say("\n".join([*reports.leftovers(leftovers), f"Wrote {out}."]))


@app.command()
def compare(
    old: File,
    new: File,
    out: Out,
    author: Annotated[str, typer.Option(help="The name on the tracked changes.")] = "Comparison",
    as_json: JsonOption = False,
) -> None:
    """Write OLD with tracked changes that lead to NEW, and list those that NEW did not track."""
    from chambers_docedit.engine.compare.comparison import compare_files

    found = compare_files(_input(old, out), _input(new, out), author)
    write_output(out, as_named(out, found.redline))
    if as_json:
        changes, untracked = ([each._asdict() for each in some] for some in (found.changes, found.untracked))
        print_json(changes=changes, untracked=untracked, not_shown=found.not_shown)
    else:
        say("\n".join([*reports.comparison(found), f"Wrote {out}."]))


@app.command()
def grammar() -> None:
    """Print the edit language, just as an agent is taught it."""
    from chambers_docedit.engine.planner.guidance import edit_guidance

    say(edit_guidance())


def _decide(
    file: Path,
    out: Path,
    every: bool,
    authors: list[str] | None,
    ids: list[str] | None,
    revisions: list[str] | None,
    *,
    with_internal: bool,
    as_json: bool,
    accept: bool,
) -> None:
    from chambers_docedit.engine.review.selection import SelectMany, SelectOne

    if sum(map(bool, (every, authors, ids, revisions))) != 1:
        raise Invalid("It is not clear what to decide; give one of --all, --author, --id and --revision.")
    opened = _opened(file, out)
    if unknown := [each for each in ids or () if not opened._tree.suggestion_nodes(each)]:
        raise NotFound(f"No pending suggestion has the id {' or '.join(unknown)}; `doc read` shows them.")
    decide = opened.accept if accept else opened.reject
    decided, skipped = decide(ids or None, author=authors or None, revision_id=revisions or None)
    which = f": {', '.join(decided)}" if decided and not every else ""
    line = f"{'Accepted' if accept else 'Rejected'} {len(decided)} suggestion(s){which}."
    _write(
        opened,
        out,
        [line],
        {"decided": decided, "skipped": skipped},
        as_json=as_json,
        with_internal=with_internal,
    )


def _write(
    opened: "Document",
    out: Path,
    lines: list[str],
    fields: dict[str, Any],
    *,
    as_json: bool,
    with_internal: bool = False,
) -> None:
    from chambers_docedit.engine.document import content_version

    write_output(out, data := as_named(out, opened.save(with_internal=with_internal)))
    left_out = [] if with_internal else opened.left_out()
    if as_json:
        print_json(
            **fields | {"content_version_id": content_version(data)},
            left_out=[each._asdict() for each in left_out],
        )
    else:
        say("\n".join([*lines, *reports.left_out(left_out), f"Wrote {out}."]))


def _opened(file: Path, out: Path | None = None) -> "Document":
    from chambers_docedit.engine.document import Document

    return Document(_input(file, out))


def _input(file: Path, out: Path | None) -> bytes:
    if out:
        refuse_overwriting_input(file, out)
    return read_input(file)
