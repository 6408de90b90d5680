"""The `map` and `outline` views: a line for each block, with what an edit needs to name it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import groupby, islice

from chambers_core.passages import Passage, markup
from chambers_docedit.engine.model.cells import cell_around, narrow_width
from chambers_docedit.engine.model.document import EditableDocument
from chambers_docedit.engine.model.locations import CellPosition, LocationDescriber
from chambers_docedit.engine.model.moves import is_live
from chambers_word.document.context import part_of
from chambers_word.document.text import SHORT_HASH, heading_level, kind_of, text_hash, text_of
from chambers_word.rendering.annotations import block_annotations, text_annotations
from chambers_word.rendering.blocks import label_spans, label_text, opaque_spans, plain_spans
from chambers_word.rendering.displays import Displays
from chambers_word.tree import Node

_OUTLINE_WIDTH = 80
_BLOCKS_PER_LINE = 20
_LARGE_TABLE_CELLS = 100
_SHORT_CELL = 40
_ROW_LEGEND = "[Short cells are `row: |column id text`. For a cell's hash, read with `contains`.]\n"
_LINE_END, _INDENTED_LINE = markup("\n"), markup("\n  ")


@dataclass(frozen=True)
class MappedBlock:
    id: str
    type: str
    label: str | None
    text: str
    hash: str
    full_label: str | None
    level: int | None
    """A heading's level."""
    part: str
    table_id: str | None
    row: int | None
    column: int | None


def map_blocks(document: EditableDocument, blocks: Iterable[Node]) -> Iterator[MappedBlock]:
    locations = LocationDescriber(document)
    # Siblings are in the same part and cell.
    places: dict[Node, tuple[str, CellPosition | None]] = {}
    for block in blocks:
        if (parent := document.parent(block)) not in places:
            places[parent] = part_of(document, block), locations.cell_of(block)
        text, label, (part, cell) = text_of(block), document.labels.get(block), places[parent]
        yield MappedBlock(
            id=document.id_of(block),
            type=kind_of(block),
            label=(label and label.text) or None,
            text=text,
            hash=text_hash(text),
            full_label=(label and label.full) or None,
            level=heading_level(block) or None,
            part=part,
            table_id=cell and document.id_of(cell.table),
            row=cell and cell.row,
            column=cell and cell.column,
        )


def map_entries(
    document: EditableDocument,
    displays: Displays,
    blocks: list[Node],
    *,
    outline: bool = False,
    compact: bool = False,
) -> Iterator[tuple[Node, list[Passage]]]:
    """Nothing in an outline can be quoted, because it does not show who wrote each word.

    `compact` puts the short cells of a large table's row on one line, without their hashes.
    """
    part, table, explained = "body", None, False
    entries = zip(blocks, map_blocks(document, blocks), strict=True)
    for line, is_row in _group_lines(document, displays, entries, compact=compact and not outline):
        block, entry = line[0]
        heading = f"[{entry.part}]\n" if entry.part != part else ""
        if entry.table_id not in (None, table) and not outline:
            heading += f"[table {entry.table_id}]\n"
        if is_row and not explained:
            heading, explained = heading + _ROW_LEGEND, True
        part, table = entry.part, entry.table_id
        if is_row:
            cells = (_short_cell(document, displays, *each) for each in line)
            yield block, [Passage((markup(f"{heading}r{entry.row}:"),)), *cells, Passage((_LINE_END,))]
            continue
        if len(line) > 1:
            names = (f"{each.id}{_describe_cell(document, node, each)}" for node, each in line)
            yield block, [Passage((markup(f"{heading}empty: {', '.join(names)}\n"),))]
            continue
        kind = entry.type + (f" {entry.level}" if entry.level else "")
        cell = _describe_cell(document, block, entry) + ("" if outline else _highlight_note(block))
        before_label = f"{heading}{entry.id} | {kind}{cell} | "
        after_label = f"| {entry.hash[:SHORT_HASH]} | "
        label = f"{label_text(displays, block)} "
        if outline:
            text = entry.text[: _OUTLINE_WIDTH - 1] + "…" if len(entry.text) > _OUTLINE_WIDTH else entry.text
            yield block, [Passage((markup(f"{before_label}{label}{after_label}{text}\n"),))]
            continue
        classifier = displays.classifier(block)
        if block.content is None:
            shown = opaque_spans(classifier)
            spans = [markup(f"{heading}  not in any block, so it cannot be edited: ")]
            spans += (each._replace(text=each.text.replace("\n", "\n    ")) for each in shown)
        else:
            labelled = label_spans(displays, block, classifier, " ") if entry.full_label else [markup(label)]
            spans = [markup(before_label), *labelled, markup(after_label)]
            spans += plain_spans(classifier)
        annotations = block_annotations(displays, block, classifier, changes_shown=False)
        for annotation in (*text_annotations(classifier), *annotations):
            spans += [_INDENTED_LINE, *annotation]
        passage = document.passage(block, [*spans, _LINE_END])
        yield block, [_in_part(passage, part)]


def _in_part(passage: Passage, part: str) -> Passage:
    return passage if passage.label or part == "body" else passage._replace(label=part)


def _short_cell(document: EditableDocument, displays: Displays, block: Node, entry: MappedBlock) -> Passage:
    notes = _width_note(document, block) + _highlight_note(block)
    name = markup(f" |c{entry.column} {entry.id}{notes}{' ' * bool(entry.text)}")
    return _in_part(document.passage(block, [name, *plain_spans(displays.classifier(block))]), entry.part)


def _describe_cell(document: EditableDocument, block: Node, entry: MappedBlock) -> str:
    if not entry.table_id:
        return ""
    return f" r{entry.row}c{entry.column}{_width_note(document, block)}"


def _width_note(document: EditableDocument, block: Node) -> str:
    return " (too narrow for text)" if narrow_width(document, cell_around(document, block)) else ""


def _highlight_note(block: Node) -> str:
    """A template highlights what is to be completed, and the colour can outlast the placeholder."""
    found = (span for span in block.spans if "highlight" in span.marks)
    return " (has highlight)" if any(is_live(span) and span.plain_text.strip() for span in found) else ""


def _group_lines(
    document: EditableDocument,
    displays: Displays,
    entries: Iterable[tuple[Node, MappedBlock]],
    *,
    compact: bool,
) -> Iterator[tuple[list[tuple[Node, MappedBlock]], bool]]:
    """Yields the blocks of each line, and whether they are short cells. Empty neighbours share a line too.

    A form is mostly such blocks, and a line for each would make its map many times as long as its text.
    """

    @cache
    def is_large(table_id: str) -> bool:
        table = document.find(table_id)
        return table is not None and sum(len(row.children) for row in table.flow()) > _LARGE_TABLE_CELLS

    def has_notes(block: Node) -> bool:
        classifier = displays.classifier(block)
        notes = block_annotations(displays, block, classifier, changes_shown=False)
        return any((*text_annotations(classifier), *notes))

    def line_of(each: tuple[Node, MappedBlock]) -> tuple[bool, object]:
        block, entry = each
        if block.content is None or entry.type != "paragraph" or entry.label:
            return False, block
        is_short = len(entry.text) <= _SHORT_CELL and "|" not in entry.text
        in_row = bool(compact and is_short and entry.table_id and is_large(entry.table_id))
        if (block.content and not in_row) or block.has_suggestions or has_notes(block):
            return False, block
        return in_row, (entry.part, entry.table_id, entry.row)

    for (in_row, _), group in groupby(entries, line_of):
        while line := list(islice(group, _BLOCKS_PER_LINE)):
            yield line, in_row and len(line) > 1
