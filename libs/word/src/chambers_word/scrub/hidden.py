"""Finds and removes what is in a document's text but not on its pages."""

import re
from collections.abc import Iterator

from chambers_word.formats.styles import Styles
from chambers_word.markup.fragments import Element, discard
from chambers_word.markup.names import W
from chambers_word.markup.values import child, is_on, value
from chambers_word.scrub.surgery import remove, remove_picture
from chambers_word.scrub.vocabulary import VML, M
from chambers_word.tables.unseen_cells import hidden_by_style, is_hidden_row, is_merged_away

_INVISIBLE_SHAPE = re.compile(r"visibility:\s*hidden")


def hidden_runs(root: Element, styles: Styles) -> set[Element]:
    cells = _hidden_cells(root, styles)
    return {run for run in root.iter(W + "r", M + "r") if _is_hidden(run, child(run, "rPr"), styles, cells)}


def remove_unseen(root: Element) -> None:
    """Hidden rows and drawings, and the text of a cell that is merged into another."""
    for row in list(root.iter(W + "tr")):
        if is_hidden_row(row):
            remove(row)
    for cell in list(filter(is_merged_away, root.iter(W + "tc"))):
        discard(cell, "tbl", "sdt")
        for paragraph in cell.iterchildren(W + "p"):
            paragraph[:] = paragraph.findall(W + "pPr")
    for element in list(root.iter("{*}docPr", "{*}cNvPr", VML + "*")):
        if _INVISIBLE_SHAPE.search(element.get("style", "")):
            remove(element)
        elif element.get("hidden") in ("1", "true"):
            _remove_shape(element)


def remove_hidden_text(root: Element, runs: set[Element], styles: Styles) -> None:
    for run in runs:
        remove(run)
    cells = _hidden_cells(root, styles)
    for paragraph in list(root.iter(W + "p")):
        empty = next(paragraph.iter(W + "r", M + "r", W + "sectPr", W + "bookmarkStart"), None) is None
        if (
            empty
            and _is_hidden(paragraph, child(paragraph, "pPr/rPr"), styles, cells)
            and not _is_needed(paragraph)
        ):
            remove(paragraph)


def remove_unprinted_headers(main: Element, *, even_pages: bool) -> None:
    """Word keeps a first-page or even-page header after it has been switched off."""
    printed: set[Element] = set()
    inherited: dict[tuple[object, str], Element] = {}
    for section in main.iter(W + "sectPr"):
        inherited |= {(each.tag, each.get(W + "type", "default")): each for each in _references(section)}
        shown = {"default": True, "first": is_on(child(section, "titlePg")), "even": even_pages}
        printed.update(each for (_, pages), each in inherited.items() if shown.get(pages))
    for reference in set(_references(main)) - printed:
        remove(reference)


def remove_orphaned_notes(notes: Element, main: Element, kind: str) -> None:
    cited = {reference.get(W + "id") for reference in main.iter(f"{W}{kind}Reference")}
    for note in list(notes):
        if note.get(W + "type", "normal") == "normal" and note.get(W + "id") not in cited:
            remove(note)


def _hidden_cells(root: Element, styles: Styles) -> set[Element]:
    return {
        cell
        for table in root.iter(W + "tbl")
        for cell in hidden_by_style(table, (_own(row, "tc") for row in _own(table, "tr")), styles)
    }


def _own(holder: Element, tag: str) -> Iterator[Element]:
    """Its rows or cells, without those of a table inside it."""
    return (each for each in holder.iter(W + tag) if next(each.iterancestors(str(holder.tag))) is holder)


def _references(root: Element) -> Iterator[Element]:
    return root.iter(W + "headerReference", W + "footerReference")


def _remove_shape(properties: Element) -> None:
    """One shape of a group goes alone."""
    holders = ("{*}pic", "{*}wsp", "{*}grpSp")
    shape = next(properties.iterancestors(*holders, W + "drawing"), properties)
    if any(str(each.tag).endswith(("}wgp", "}wpc")) for each in shape.iterancestors()):
        remove(shape)
    else:
        remove_picture(properties)


def _is_hidden(element: Element, properties: Element | None, styles: Styles, cells: set[Element]) -> bool:
    if (own := child(properties, "vanish")) is not None:
        return is_on(own)
    paragraph = element if element.tag == W + "p" else next(element.iterancestors(W + "p"), None)
    if styles.run_property("vanish", value(paragraph, "pPr/pStyle"), value(properties, "rStyle")):
        return True
    return next(element.iterancestors(W + "tc"), None) in cells


def _is_needed(paragraph: Element) -> bool:
    """Without it, two tables would become one."""
    return all(
        each is not None and each.tag == W + "tbl" for each in (paragraph.getprevious(), paragraph.getnext())
    )
