"""Prints a review table and its progress."""

from collections import Counter
from pathlib import Path
from typing import Any

from google.protobuf.json_format import MessageToDict
from google.protobuf.message import Message

from chambers.agent.v1 import tables_pb2 as pb
from chambers_cli.output.terminal import print_json, print_lines, print_table, progress_bar
from chambers_client.tables import Tables, TableSnapshot
from chambers_core.errors import ChambersError

_MAX_ROWS_SHOWN = 30
_MAX_WIDTH = 36


async def wait_with_progress(tables: Tables, path: str) -> TableSnapshot:
    with progress_bar("Cells", in_bytes=False) as show:

        def report(table: pb.Table) -> None:
            total = table.row_count * len(table.columns)
            show(total - table.pending_cells, total)

        return await tables.wait(path, report)


def print_review(snapshot: TableSnapshot, out: Path | None, *, as_json: bool) -> None:
    """Raises if the table is paused, or if every cell failed."""
    states = Counter(cell.state for row in snapshot.rows for cell in row.cells)
    if as_json:
        print_json(**describe_review(snapshot), out=out and str(out))
    else:
        print_grid(snapshot)
        print_lines(*[f"Wrote {out}"] if out else [])
    if snapshot.table.paused:
        raise ChambersError(f"The work paused after 24 hours; give --table {snapshot.table.path} --rerun.")
    if states.keys() == {"failed"}:
        raise ChambersError(
            f"Every cell failed; fix the cause, and give --table {snapshot.table.path} --rerun."
        )


def describe_review(snapshot: TableSnapshot) -> dict[str, Any]:
    failed = [{"path": row.source, "name": row.title, "reason": why} for row, why in _failures(snapshot)]
    return _to_json(snapshot.table) | {"rows": list(map(_to_json, snapshot.rows)), "failed": failed}


def print_grid(snapshot: TableSnapshot) -> None:
    table, rows = snapshot.table, snapshot.rows
    lines = [["File", *(_shorten(column.name) for column in table.columns)]]
    lines += [[row.title, *map(_describe_cell, row.cells)] for row in rows[:_MAX_ROWS_SHOWN]]
    print_table(lines)
    if len(rows) > _MAX_ROWS_SHOWN:
        print_lines(f"… and {len(rows) - _MAX_ROWS_SHOWN} more rows, which --out and --json give.")
    states = Counter(cell.state.replace("_", " ") for row in rows for cell in row.cells)
    print_lines(
        "", f"Cells: {', '.join(f'{count} {state}' for state, count in states.most_common()) or 'none'}."
    )
    for row in rows[:_MAX_ROWS_SHOWN]:
        for cell in row.cells:
            if cell.reason and cell.state != "failed":
                print_lines(f"Note: {row.title}, {cell.column}. {cell.reason}")
    for row, reason in _failures(snapshot):
        print_lines(f"Failed: {row.title}. {reason}")
    if hidden := table.row_count - len(rows):
        print_lines(f"Rows left out because you may not read their sources, or they are gone: {hidden}.")


def _failures(snapshot: TableSnapshot) -> list[tuple[pb.Row, str]]:
    return [
        (row, " ".join(reasons))
        for row in snapshot.rows
        if (reasons := dict.fromkeys(cell.reason for cell in row.cells if cell.state == "failed"))
    ]


def _describe_cell(cell: pb.Cell) -> str:
    flags = [
        cell.state != "answered" and cell.state.replace("_", " "),
        cell.HasField("meets") and ("meets" if cell.meets else "does not meet"),
        cell.stale and "source changed",
        cell.partial and "partly read",
    ]
    notes = ", ".join(each for each in flags if each)
    return f"{_shorten(cell.value)} {notes and f'({notes})'}".strip()


def _shorten(text: str) -> str:
    return text if len(text) <= _MAX_WIDTH else f"{text[: _MAX_WIDTH - 1]}…"


def _to_json(message: Message) -> dict[str, Any]:
    return MessageToDict(message, always_print_fields_with_no_presence=True, preserving_proto_field_name=True)
