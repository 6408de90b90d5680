"""`chambers review`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from chambers_cli.connection import call_chambers
from chambers_cli.files import check_not_input, check_writable, read_input, write_output
from chambers_cli.options import DEFAULT_DATA, DataOption, JsonOption, TokenOption
from chambers_core.errors import Invalid

if TYPE_CHECKING:
    from chambers_client import Chambers


def review(
    paths: Annotated[
        list[str] | None,
        typer.Argument(metavar="PATH...", help="Roots, folders or single files, such as files://MATTER."),
    ] = None,
    scope: Annotated[str, typer.Option(metavar="MATTER", help="The matter. The paths name it too.")] = "",
    columns: Annotated[
        Path | None, typer.Option(help="A CSV file with name, question, and optionally type and position.")
    ] = None,
    out: Annotated[Path | None, typer.Option("--out", "-o", help="The .xlsx or .csv file to write.")] = None,
    title: Annotated[str, typer.Option(help="What to call the table.")] = "",
    table: Annotated[
        str, typer.Option(metavar="PATH", help="Continue this table, adding any new paths and columns.")
    ] = "",
    remove_column: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="With --table: remove this column and its cells. Repeatable."),
    ] = None,
    rerun: Annotated[
        bool, typer.Option("--rerun", help="With --table: redo failed, unverified, stale and paused cells.")
    ] = False,
    stop: Annotated[bool, typer.Option("--stop", help="With --table: stop its work.")] = False,
    data: DataOption = DEFAULT_DATA,
    token: TokenOption = "",
    as_json: JsonOption = False,
) -> None:
    """Ask the same questions of many files, and get a table of cited answers."""
    sources = [each.removesuffix("/") for each in paths or ()]
    if local := next((each for each in sources if "://" not in each), None):
        raise Invalid(f"PATH is a path in Chambers; run `chambers vfs upload {local} files://MATTER` first.")
    if not table and (remove_column or rerun or stop or not (sources and columns)):
        raise Invalid("Give paths and --columns to start a table, or --table to continue one.")
    csv = read_input(columns) if columns else b""
    if columns and not csv:
        raise Invalid(f"{columns} is empty; add the headings name,question,type and a row for each question.")
    if out:
        if out.suffix.lower() not in (".xlsx", ".csv"):
            raise Invalid(f"A table is written as .xlsx or .csv; name it {out.with_suffix('.xlsx')}.")
        check_writable(out)
        if columns:
            check_not_input(out, columns)

    async def run(chambers: "Chambers") -> None:
        from chambers_cli.output.tables import print_review, wait_with_progress

        path = table
        if not path:
            matter = scope or sources[0].partition("://")[2].partition("/")[0]
            path = (await chambers.tables.create(matter, sources, csv, title=title)).path
        elif sources or csv or title or remove_column or rerun or stop:
            await chambers.tables.update(
                path, sources, csv, title=title, remove_columns=remove_column or (), rerun=rerun, stop=stop
            )
        if not as_json:
            print(f"The work goes on if you stop waiting. Come back with --table {path}", file=sys.stderr)
        snapshot = await wait_with_progress(chambers.tables, path)
        if out:
            write_output(out, await chambers.tables.export(path, out.suffix.lower()[1:]))
        print_review(snapshot, out, as_json=as_json)

    call_chambers(data, token, run)
