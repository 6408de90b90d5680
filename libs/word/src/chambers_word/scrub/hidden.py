"""Removes content that is in a document but not on its pages."""

import re
from collections.abc import Iterator
from itertools import chain

from chambers_word.formatting.numbering import Numbering
from chambers_word.formatting.styles import Styles
from chambers_word.markup import wml
from chambers_word.markup.wml import Element, W
from chambers_word.opc.headers import header_references, printed_references
from chambers_word.scrub.allowlist import VML, M
from chambers_word.scrub.media import remove_picture
from chambers_word.tables import cells_hidden_by_style, is_hidden_row, is_merge_continuation

_INVISIBLE_SHAPE = re.compile(r"visibility:\s*hidden")

_LABEL_TOKEN = re.compile(r"(%[1-9])|\w+\s*")
_ID_OF = {W + tag: f"{tag}Id" for tag in ("style", "num", "abstractNum", "numPicBullet")}
_STYLE_REFERENCES = ["pStyle", "rStyle", "tblStyle", "basedOn", "next", "link", "styleLink", "numStyleLink"]
_REFERS_TO = {
    **{W + tag: "styleId" for tag in _STYLE_REFERENCES},
    W + "numId": "numId",
    W + "abstractNumId": "abstractNumId",
    W + "lvlPicBulletId": "numPicBulletId",
}


def hidden_runs(root: Element, styles: Styles) -> set[Element]:
    cells = _hidden_cells(root, styles)
    runs = root.iter(W + "r", M + "r")
    return {run for run in runs if _is_hidden(run, wml.find_child(run, "rPr"), styles, cells)}


def remove_hidden_elements(root: Element) -> None:
    """Removes hidden rows and drawings, and the text of cells that are merged into others."""
    for row in list(filter(is_hidden_row, root.iter(W + "tr"))):
        wml.remove(row)
    for cell in list(filter(is_merge_continuation, root.iter(W + "tc"))):
        wml.remove_children(cell, "tbl", "sdt")
        for paragraph in cell.iterchildren(W + "p"):
            paragraph[:] = paragraph.findall(W + "pPr")
    for element in list(root.iter("{*}docPr", "{*}cNvPr", VML + "*")):
        if _INVISIBLE_SHAPE.search(element.get("style", "")):
            wml.remove(element)
        elif element.get("hidden") in ("1", "true"):
            _remove_shape(element)


def remove_hidden_text(root: Element, runs: set[Element], styles: Styles) -> None:
    for run in runs:
        wml.remove(run)
    cells = _hidden_cells(root, styles)
    for paragraph in list(root.iter(W + "p")):
        empty = next(paragraph.iter(W + "r", M + "r", W + "sectPr", W + "bookmarkStart"), None) is None
        hidden = empty and _is_hidden(paragraph, wml.find_child(paragraph, "pPr/rPr"), styles, cells)
        if hidden and not _separates_tables(paragraph):
            wml.remove(paragraph)


def remove_unprinted_headers(main: Element, *, even_pages: bool) -> None:
    """Word keeps a first-page or even-page header after it has been switched off."""
    for reference in set(header_references(main)) - printed_references(main, even_pages=even_pages):
        wml.remove(reference)


def remove_orphaned_notes(notes: Element, main: Element, kind: str) -> None:
    referenced = {reference.get(W + "id") for reference in main.iter(f"{W}{kind}Reference")}
    for note in list(notes):
        if note.get(W + "type", "normal") == "normal" and note.get(W + "id") not in referenced:
            wml.remove(note)


def _hidden_cells(root: Element, styles: Styles) -> set[Element]:
    cells: set[Element] = set()
    for table in root.iter(W + "tbl"):
        cells.update(cells_hidden_by_style(table, table_rows(table), styles))
    return cells


def table_rows(table: Element) -> Iterator[Iterator[Element]]:
    """Yields the cells of each row."""
    return (_direct_descendants(row, "tc") for row in _direct_descendants(table, "tr"))


def _direct_descendants(parent: Element, tag: str) -> Iterator[Element]:
    """Yields its rows or cells, excluding those of nested tables."""
    return (each for each in parent.iter(W + tag) if next(each.iterancestors(str(parent.tag))) is parent)


def _remove_shape(properties: Element) -> None:
    """In a group, only this shape is removed. Otherwise the whole drawing is."""
    holders = ("{*}pic", "{*}wsp", "{*}grpSp")
    shape = next(properties.iterancestors(*holders, W + "drawing"), properties)
    if any(str(each.tag).endswith(("}wgp", "}wpc")) for each in shape.iterancestors()):
        wml.remove(shape)
    else:
        remove_picture(properties)


def _is_hidden(element: Element, properties: Element | None, styles: Styles, cells: set[Element]) -> bool:
    if (direct := wml.find_child(properties, "vanish")) is not None:
        return wml.is_on(direct)
    paragraph = element if element.tag == W + "p" else next(element.iterancestors(W + "p"), None)
    style_ids = wml.child_value(paragraph, "pPr/pStyle"), wml.child_value(properties, "rStyle")
    if styles.turns_on("vanish", *style_ids):
        return True
    return next(element.iterancestors(W + "tc"), None) in cells


def _separates_tables(paragraph: Element) -> bool:
    """Without such a paragraph, the two tables would merge."""
    neighbours = paragraph.getprevious(), paragraph.getnext()
    return all(each is not None and each.tag == W + "tbl" for each in neighbours)


def remove_unused_definitions(stories: list[Element], definitions: list[Element]) -> None:
    """Removes unused custom styles and lists. Pasting brings them in from other documents."""
    unused: dict[tuple[str, str | None], list[Element]] = {}
    used = list(stories)
    for element in (each for root in definitions for each in root):
        name = _ID_OF.get(str(element.tag))
        if name is None or _is_standard(element):
            used.append(element)
        else:
            unused.setdefault((name, element.get(W + name)), []).append(element)
    while used:
        for reference in used.pop().iter(*_REFERS_TO):
            used += unused.pop((_REFERS_TO[str(reference.tag)], reference.get(W + "val")), [])
    for element in chain(*unused.values()):
        wml.remove(element)


def blank_unused_levels(stories: list[Element], lists: Element, styles: Styles) -> None:
    """Removes words such as "Acme Schedule" from unused list levels. Numbers and punctuation stay."""
    numbering = Numbering(lists, styles)
    printed = set()
    for paragraph in (each for story in stories for each in story.iter(W + "p")):
        num_id, ilvl = (wml.child_int(paragraph, f"pPr/numPr/{tag}") for tag in ("numId", "ilvl"))
        if position := numbering.list_position(wml.child_value(paragraph, "pPr/pStyle"), num_id, ilvl):
            printed.add(numbering.definition(*position).element)
    for level in set(lists.iter(W + "lvl")) - printed:
        for label in level.iter(W + "lvlText"):
            # A bullet is one character, which may be a letter.
            if len(text := label.get(W + "val", "")) > 1:
                label.set(W + "val", _LABEL_TOKEN.sub(lambda token: token[1] or "", text))


def _is_standard(element: Element) -> bool:
    custom, default = (element.get(W + name) in ("1", "true", "on") for name in ("customStyle", "default"))
    return element.tag == W + "style" and (default or not custom)
