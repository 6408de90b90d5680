"""`chambers audit`."""

import re
import sys
from datetime import datetime
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from chambers_cli.connection import call_chambers
from chambers_cli.options import DEFAULT_DATA, DataOption, JsonOption, TokenOption
from chambers_cli.output.terminal import print_json, print_table
from chambers_core.errors import Invalid

if TYPE_CHECKING:
    from chambers_client import Chambers
    from chambers_vfs.admin import AuditRecord

_HEADINGS = ("TIME (UTC)", "PERSON", "AGENT", "RUN", "OP", "OUTCOME", "PATH")


def audit(
    person: Annotated[str, typer.Option(help="Only this person's calls, and their agents'.")] = "",
    agent: Annotated[str, typer.Option(help="Only this agent's calls, by its slug.")] = "",
    run: Annotated[str, typer.Option(help="Only this run's calls.")] = "",
    matter: Annotated[str, typer.Option(help="Only calls in this matter.")] = "",
    path: Annotated[str, typer.Option(help="Only calls at or under this path.")] = "",
    op: Annotated[str, typer.Option(help="Only this operation, such as read or assign.")] = "",
    outcome: Annotated[
        Literal["allowed", "denied"] | None, typer.Option(help="Only calls with this outcome.")
    ] = None,
    since: Annotated[
        str, typer.Option(help="From this ISO date or time, which is local unless it has a zone.")
    ] = "",
    until: Annotated[str, typer.Option(help="Before this date or time.")] = "",
    limit: Annotated[int, typer.Option(min=1, max=10**9, help="The most records to print.")] = 100,
    token: TokenOption = "",
    data: DataOption = DEFAULT_DATA,
    as_json: JsonOption = False,
) -> None:
    """Print the firm's audit log, newest first. For admins."""
    from chambers_core.validation import validate_model
    from chambers_vfs.admin import AuditFilter

    given = {"person": person, "agent": agent, "run": run, "matter": matter, "path": path, "op": op}
    times = {"since": _parse_time(since, "--since"), "until": _parse_time(until, "--until")}
    _check_matter_and_path(matter, path)
    filters = {name: value for name, value in given.items() if value}
    audit_filter = validate_model(AuditFilter, {**filters, **times, "outcome": outcome}, "filter")

    async def fetch_records(chambers: "Chambers") -> "tuple[list[AuditRecord], bool]":
        records: list[AuditRecord] = []
        async for record in chambers.audit(audit_filter, page_size=limit + 1):
            if len(records) == limit:
                return records, True
            records.append(record)
        return records, False

    records, more = call_chambers(data, token, fetch_records)
    if as_json:
        print_json(records=[record.model_dump(mode="json") for record in records], more=more)
    elif records:
        print_table([_HEADINGS, *map(_format_record, records)])
    else:
        print("No record matches.", file=sys.stderr)
    if more and not as_json:
        print("There are older records; raise --limit or narrow the search.", file=sys.stderr)


def _check_matter_and_path(matter: str, path: str) -> None:
    from chambers_vfs.paths import Path

    if "/" in matter:
        raise Invalid("--matter takes a matter's id, not a path; give the id, or use --path.")
    # In the record of a grant, the path is its scope, such as `matter:m1`.
    if path and not re.fullmatch(r"\w+:[^/]+", path):
        Path.parse(path)


def _parse_time(text: str, option: str) -> datetime | None:
    try:
        return datetime.fromisoformat(text).astimezone() if text else None
    except (ValueError, OverflowError):
        raise Invalid(f"{option} is not an ISO date; write it as 2027-04-03 or 2027-04-03T09:30Z.") from None


def _format_record(record: "AuditRecord") -> tuple[str, ...]:
    outcome = record.outcome if record.outcome == record.rule else f"{record.outcome}: {record.rule}"
    what = f"{record.path} ({record.detail})" if record.detail else record.path
    when = f"{record.time:%Y-%m-%d %H:%M:%S}"
    return when, record.person, record.agent or "-", record.run or "-", record.op, outcome, what
