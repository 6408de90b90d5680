"""`chambers usage` and `chambers cap`."""

import sys
from typing import Annotated, Literal

import typer

from chambers_cli.connection import call_chambers
from chambers_cli.options import DEFAULT_DATA, DataOption, JsonOption, TokenOption
from chambers_cli.output.terminal import print_json, print_table
from chambers_core.errors import Invalid

_COUNT_HEADINGS = {
    "input_tokens": "INPUT",
    "output_tokens": "OUTPUT",
    "cache_read_input_tokens": "CACHE READ",
    "cache_creation_input_tokens": "CACHE WRITE",
    "total_tokens": "TOTAL",
    "calls": "CALLS",
}
_INCOMPLETE = "The matters that you are walled off from are left out."


def usage(
    by: Annotated[
        list[str] | None,
        typer.Option(help="Group by matter, person, agent, model, day or month. Repeat it, or use commas."),
    ] = None,
    since: Annotated[str | None, typer.Option(help="From this day, in UTC, such as 2027-04-01.")] = None,
    until: Annotated[str | None, typer.Option(help="Before this day.")] = None,
    matter: Annotated[str | None, typer.Option(help="Only this matter, by its id.")] = None,
    person: Annotated[str | None, typer.Option(help="Only this person, by their id.")] = None,
    agent: Annotated[str | None, typer.Option(help="Only this agent, by its slug.")] = None,
    model: Annotated[str | None, typer.Option(help="Only this model.")] = None,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print CSV.")] = False,
    token: TokenOption = "",
    data: DataOption = DEFAULT_DATA,
    as_json: JsonOption = False,
) -> None:
    """Print the tokens that the firm has used. For admins."""
    from chambers_core.spreadsheets import write_csv

    if as_csv and as_json:
        raise Invalid("Give either --csv or --json.")
    groups = list(dict.fromkeys(name.strip() for each in by or () for name in each.split(",")))
    filters = {"matter": matter, "person": person, "agent": agent, "model": model}
    filters |= {"since": since, "until": until}
    report = call_chambers(data, token, lambda c: c.usage.report(groups, **filters))
    names = [*groups, *_COUNT_HEADINGS]
    rows = [{name: getattr(row, name) for name in names} for row in report.rows]
    if as_json:
        print_json(rows=rows, incomplete=report.incomplete)
        return
    if as_csv:
        print(write_csv([names, *(map(str, row.values()) for row in rows)]).decode(), end="")
    elif rows:
        headings = [*map(str.upper, groups), *_COUNT_HEADINGS.values()]
        print_table([headings, *([_format(value) for value in row.values()] for row in rows)])
    else:
        print("No usage matches.", file=sys.stderr)
    if report.incomplete:
        print(_INCOMPLETE, file=sys.stderr)


def cap(
    tokens: Annotated[
        int | None, typer.Argument(min=0, max=2**63 - 1, help="The new cap. Without it, the caps are listed.")
    ] = None,
    matter: Annotated[
        str | None, typer.Option(help="The matter's id. The default is the whole firm.")
    ] = None,
    period: Annotated[
        Literal["month", "total"] | None,
        typer.Option(help="Count each calendar month in UTC, which is the default, or all time."),
    ] = None,
    remove: Annotated[bool, typer.Option("--remove", help="Remove the cap.")] = False,
    token: TokenOption = "",
    data: DataOption = DEFAULT_DATA,
    as_json: JsonOption = False,
) -> None:
    """Set, remove or list the caps on the firm's and its matters' tokens. For admins."""
    if remove and tokens is not None:
        raise Invalid("Give either a number of tokens or --remove.")
    if period and tokens is None:
        raise Invalid("--period needs a number of tokens; give one.")
    if tokens is None and not remove:
        listed = call_chambers(data, token, lambda c: c.usage.caps())
        caps = [each.model_dump() for each in listed if matter in (None, each.matter)]
    else:
        changed = call_chambers(
            data, token, lambda c: c.usage.set_cap(tokens, matter=matter, period=period or "month")
        )
        caps = [changed.model_dump()] if changed else []
    if as_json:
        print_json(caps=caps)
    elif caps:
        lines = [
            list(map(_format, (each | {"matter": each["matter"] or "(firm)"}).values())) for each in caps
        ]
        print_table([("MATTER", "CAP", "PERIOD", "USED", "SET BY"), *lines])
    else:
        print(f"{matter or 'The firm'} has no cap.")


def _format(value: str | int) -> str:
    return f"{value:,}" if isinstance(value, int) else value or "-"
