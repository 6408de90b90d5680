"""The `markdown` view: paragraphs, clause labels and tables, with the margin's lines as `{>>notes<<}`."""

from collections.abc import Iterator
from itertools import groupby

from chambers_docedit.engine.model.document import EditableDocument
from chambers_docedit.engine.model.sections import place_of
from chambers_docedit.engine.views.margin import margin_lines
from chambers_docedit.engine.views.markdown_text import as_note, markdown_of
from chambers_docedit.engine.views.surroundings import Surroundings
from chambers_word.document.text import heading_level, kind_of
from chambers_word.tree import Node

_PREFIXES = {"blockquote": "> ", "codeBlock": "    "}


def markdown_entries(document: EditableDocument, blocks: list[Node]) -> Iterator[tuple[Node, str]]:
    """A paragraph at a time, or a row where all of it is asked for."""
    surroundings = Surroundings(document)
    part, open_table = "body", None
    for row, group in groupby(blocks, lambda block: surroundings.of(block).row):
        members = list(group)
        cells = [list(cell.blocks()) for cell in row.flow()] if row else []
        whole_row = sum(map(len, cells)) == len(members)
        for block in members[:1] if whole_row else members:
            around = surroundings.of(block)
            table = around.table if whole_row else None
            text = "\n" if open_table and table is not open_table else ""
            if around.part != part:
                text += f"[{around.part}]\n\n"
            if whole_row:
                lines = [[_paragraph(document, each, surroundings) for each in cell] for cell in cells]
                text += _row(lines, first=table is not open_table)
            elif line := _paragraph(document, block, surroundings):
                text += _prefix(document, block) + line.replace("\n", "\\\n") + "\n\n"
            part, open_table = around.part, table
            yield block, text


def _row(cells: list[list[str]], *, first: bool) -> str:
    texts = ["<br>".join(filter(None, lines)).replace("|", "\\|").replace("\n", "<br>") for lines in cells]
    return f"| {' | '.join(texts)} |\n" + ("|" + " --- |" * len(cells) + "\n" if first else "")


def _prefix(document: EditableDocument, block: Node) -> str:
    if level := heading_level(block):
        return "#" * min(level, 6) + " "
    place = place_of(document, block)
    return _PREFIXES.get(kind_of(block), " " * min(place.level, 3) if place else "")


def _paragraph(document: EditableDocument, block: Node, surroundings: Surroundings) -> str:
    text = markdown_of(block.spans).strip(" \n") if block.content else ""
    for line in margin_lines(document, block, surroundings.of(block), with_text=False):
        text += as_note(line)
    if label := document.labels.get(block):
        return " ".join(filter(None, ["-" if label.bullet else label.text, text]))
    return text
