"""`chambers audit`."""

import re
import sys
from datetime import datetime
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from chambers_cli.connection import TokenOption, with_vfs
from chambers_cli.options import DEFAULT_DATA, DataOption, JsonOption
from chambers_cli.screen import print_json, say_columns
from chambers_core.errors import Invalid

if TYPE_CHECKING:
    from chambers_vfs.client import Vfs
    from chambers_vfs.oversight import AuditRecord

_HEADINGS = ("TIME (UTC)", "PERSON", "AGENT", "RUN", "OP", "OUTCOME", "PATH")


def audit(
    person: Annotated[str, typer.Option(help="Only this person's calls, and their agents'.")] = "",
    agent: Annotated[str, typer.Option(help="Only this agent's, by its slug.")] = "",
    run: Annotated[str, typer.Option(help="Only this run's.")] = "",
    matter: Annotated[str, typer.Option(help="Only those in this matter.")] = "",
    path: Annotated[str, typer.Option(help="Only those at or under this path.")] = "",
    op: Annotated[str, typer.Option(help="Only this op, such as read or assign.")] = "",
    outcome: Annotated[Literal["allowed", "denied"] | None, typer.Option(help="Only these.")] = None,
    since: Annotated[
        str, typer.Option(help="From this ISO date or time on; local unless it has a zone.")
    ] = "",
    until: Annotated[str, typer.Option(help="Before this date or time.")] = "",
    limit: Annotated[int, typer.Option(min=1, max=10**9, help="How many at most.")] = 100,
    token: TokenOption = "",
    data: DataOption = DEFAULT_DATA,
    as_json: JsonOption = False,
) -> None:
    """Print the firm's audit log, newest first. For admins."""
    from chambers_core.validation import validate_model
    from chambers_vfs.oversight import AuditFilter

    given = {"person": person, "agent": agent, "run": run, "matter": matter, "path": path, "op": op}
    times = {"since": _time(since, "--since"), "until": _time(until, "--until")}
    _check_places(matter, path)
    wanted = validate_model(AuditFilter, {**given, **times, "outcome": outcome or ""}, "filter")

    async def newest(vfs: "Vfs") -> "tuple[list[AuditRecord], bool]":
        records: list[AuditRecord] = []
        following = ""
        while True:
            page = await vfs.audit(wanted, page_size=limit - len(records), page_token=following)
            records += page.records
            if not (following := page.next_page_token) or len(records) >= limit:
                return records, bool(following)

    records, more = with_vfs(data, token, newest)
    if as_json:
        print_json(records=[record.model_dump(mode="json") for record in records], more=more)
    elif records:
        say_columns([_HEADINGS, *map(_row, records)])
    else:
        print("No record matches.", file=sys.stderr)
    if more and not as_json:
        print("There are older records; raise --limit or narrow the search.", file=sys.stderr)


def _check_places(matter: str, path: str) -> None:
    from chambers_vfs.paths import Path

    if "/" in matter:
        raise Invalid("--matter takes a matter's id, not a path; give the id, or use --path.")
    # The record of a grant has its scope for a path, as in `matter:m1`.
    if path and not re.fullmatch(r"\w+:[^/]+", path):
        Path.parse(path)


def _time(text: str, option: str) -> datetime | None:
    try:
        return datetime.fromisoformat(text).astimezone() if text else None
    except (ValueError, OverflowError):
        raise Invalid(f"{option} is not an ISO date; write it as 2027-04-03 or 2027-04-03T09:30Z.") from None


def _row(record: "AuditRecord") -> tuple[str, ...]:
    outcome = record.outcome if record.outcome == record.rule else f"{record.outcome}: {record.rule}"
    what = f"{record.path} ({record.detail})" if record.detail else record.path
    when = f"{record.time:%Y-%m-%d %H:%M:%S}"
    return when, record.person, record.agent or "-", record.run or "-", record.op, outcome, what
