"""A table as the text that a model reads.

Only verified quotes are live text. Each has its source's path in its anchor, so that it can be cited as the
source's. Every other word is a marker, so a cell's value never verifies as a quote.
"""

from collections.abc import Iterator, Mapping, Sequence

from chambers_core.errors import Invalid
from chambers_core.passages import Passage, PassageSpan, SpanState, marker
from chambers_runtime.citations.parser import CLOSE, OPEN
from chambers_runtime.tables.model import Cell, CellState, Column, ColumnType, ReviewRow, ReviewTable
from chambers_vfs.paths import Path


def note(text: str) -> Passage:
    return Passage((marker(text),))


def render_heading(table: ReviewTable, columns: Sequence[Column]) -> Passage:
    lines = [f"# {table.title}", f"{table.row_count} rows. {describe_progress(table)}"]
    for column in columns:
        position = f" Position: {column.position}" if column.position else ""
        lines.append(
            f"- {column.name} ({' | '.join(column.choices) or column.type}): {column.question}{position}"
        )
    others = [each.name for each in table.columns if each not in columns]
    return note("\n".join(lines + [f"Columns not shown: {'; '.join(others)}"] * bool(others)))


def render_missing(counts: Mapping[Path, int]) -> Iterator[Passage]:
    """A table does not follow its folders, so an answer from it could overlook a later upload."""
    for root, count in counts.items():
        yield note(
            f"\nItems in {root} that have no row: {count}. If the question covers them, add them with `edit`."
        )


def render_totals(shown: int, ruled_out: int, hidden: int) -> Passage:
    totals = [
        f"Rows shown on this page: {shown}.",
        ruled_out and f"Rows ruled out by `where`, for another value or none: {ruled_out}.",
        describe_hidden(hidden),
    ]
    return note("\n\n" + " ".join(each for each in totals if each))


def describe_progress(table: ReviewTable) -> str:
    if table.paused:
        return f"{table.pending_cells} cells are pending, and the work is paused until it is run again."
    return f"{table.pending_cells} cells are still pending." if table.pending_cells else "No cell is pending."


def describe_hidden(count: int) -> str:
    return (
        f"Rows left out because you may not read their sources, or they are gone: {count}." if count else ""
    )


def parse_filter(column: Column, value: str) -> str:
    """Free text and amounts have many spellings, so a comparison would rule out rows that do match."""
    if not value.strip():
        return ""
    if column.type in (ColumnType.TEXT, ColumnType.AMOUNT):
        raise Invalid(
            "`where` cannot compare text or amounts; name the column in `columns`, and read it all."
        )
    return column.parse_value(value)


def may_match(row: ReviewRow, wanted: Mapping[str, str]) -> bool:
    """Only a verified, current answer with no qualification rules a row out."""

    def is_ruled_out(cell: Cell, value: str) -> bool:
        is_settled = cell.state in (CellState.ANSWERED, CellState.NOT_FOUND)
        return (
            is_settled and cell.value != value and not (row.is_stale(cell) or cell.is_partial or cell.reason)
        )

    return not any(is_ruled_out(row.cells[name], value) for name, value in wanted.items())


def render_row(row: ReviewRow, columns: Sequence[Column]) -> Iterator[Passage]:
    yield note(f"\n\n## {row.title}")
    cells = [row.cells[column.name] for column in columns]
    if not any(each.verified for cell in cells for each in cell.citations) or any(map(row.is_stale, cells)):
        yield note(f" ({row.source})")
    for column, cell in zip(columns, cells, strict=True):
        flags = [
            cell.state is not CellState.ANSWERED and str(cell.state),
            cell.meets is not None and ("meets the position" if cell.meets else "does not meet the position"),
            any(each.recognised for each in cell.citations) and "quoted from a scan",
            row.is_stale(cell) and "the source has changed since",
            cell.reviewed_by and f"{'corrected' if cell.is_corrected else 'confirmed'} by {cell.reviewed_by}",
        ]
        reason = f"Note: {cell.reason}" if cell.value and cell.reason else cell.reason
        words = [f"\n{column.name}:", cell.value, *(f"[{each}]" for each in flags if each), reason]
        yield note(" ".join(filter(None, words)))
        for citation in cell.citations:
            if citation.verified and not row.is_stale(cell):
                state = SpanState.RECOGNISED if citation.recognised else SpanState.LIVE
                place = f"{row.source}#{citation.anchor}"
                spans = (
                    marker(f" {OPEN}{place.rstrip('#')}|"),
                    PassageSpan(citation.quote, state),
                    marker(CLOSE),
                )
                yield Passage(spans, place, citation.label)
