"""The `map` and `outline` views: a line for each block, with what an edit needs to name it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from chambers_docedit.engine.model.document import EditableDocument
from chambers_docedit.engine.views.margin import margin_lines, symbol_lines
from chambers_docedit.engine.views.places import Grid, part_of
from chambers_docedit.engine.views.surroundings import Surroundings
from chambers_word.document.text import SHORT_HASH, heading_level, kind_of, text_hash, text_of
from chambers_word.tree import Node

_OUTLINE_WIDTH = 80


@dataclass(frozen=True)
class MappedBlock:
    id: str
    type: str
    label: str | None
    text: str
    hash: str
    full_label: str | None
    level: int | None
    """Of a heading."""
    part: str
    table_id: str | None
    row: int | None
    column: int | None


def mapped(document: EditableDocument, blocks: Iterable[Node]) -> Iterator[MappedBlock]:
    grid = Grid(document)
    for block in blocks:
        text, label, cell = text_of(block), document.labels.get(block), grid.cell_of(block)
        yield MappedBlock(
            id=document.id_of(block),
            type=kind_of(block),
            label=(label and label.text) or None,
            text=text,
            hash=text_hash(text),
            full_label=(label and label.full) or None,
            level=heading_level(block) or None,
            part=part_of(document, block),
            table_id=cell and document.id_of(cell.table),
            row=cell and cell.row,
            column=cell and cell.column,
        )


def map_entries(
    document: EditableDocument, blocks: list[Node], *, outline: bool = False
) -> Iterator[tuple[Node, str]]:
    surroundings = Surroundings(document)
    part, table = "body", None
    for block, entry in zip(blocks, mapped(document, blocks), strict=True):
        lines = [f"[{entry.part}]"] if entry.part != part else []
        if entry.table_id not in (None, table) and not outline:
            lines.append(f"[table {entry.table_id}]")
        part, table = entry.part, entry.table_id
        kind = entry.type + (f" {entry.level}" if entry.level else "")
        where = f" r{entry.row}c{entry.column}" if entry.table_id else ""
        cut = outline and len(entry.text) > _OUTLINE_WIDTH
        text = entry.text[: _OUTLINE_WIDTH - 1] + "…" if cut else entry.text
        lines.append(f"{entry.id} | {kind}{where} | {entry.label or ''} | {entry.hash[:SHORT_HASH]} | {text}")
        if not outline:
            margin = (*symbol_lines(block), *margin_lines(document, block, surroundings.of(block)))
            lines += [f"  {line}" for line in margin]
        yield block, "\n".join(lines) + "\n"
