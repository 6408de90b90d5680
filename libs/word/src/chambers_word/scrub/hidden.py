"""Finds and removes what is in a document's text but not on its pages."""

import re
from collections.abc import Iterator

from chambers_word.formatting.styles import Styles
from chambers_word.markup.elements import (
    Element,
    W,
    child_value,
    find_child,
    is_on,
    parse_length,
    remove_children,
)
from chambers_word.scrub.allowlist import VML, M
from chambers_word.scrub.removal import remove, remove_picture
from chambers_word.tables import cells_hidden_by_style, is_hidden_row, is_merged_away

_INVISIBLE_SHAPE = re.compile(r"visibility:\s*hidden")


def hidden_runs(root: Element, styles: Styles) -> set[Element]:
    cells = _hidden_cells(root, styles)
    return {
        run for run in root.iter(W + "r", M + "r") if _is_hidden(run, find_child(run, "rPr"), styles, cells)
    }


def remove_unseen(root: Element) -> None:
    """Hidden rows and drawings, and the text of a cell that is merged into another."""
    for row in list(root.iter(W + "tr")):
        if is_hidden_row(row):
            remove(row)
    for cell in list(filter(is_merged_away, root.iter(W + "tc"))):
        remove_children(cell, "tbl", "sdt")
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
            and _is_hidden(paragraph, find_child(paragraph, "pPr/rPr"), styles, cells)
            and not _is_needed(paragraph)
        ):
            remove(paragraph)


def remove_unprinted_headers(main: Element, *, even_pages: bool) -> None:
    """Word keeps a first-page or even-page header after it has been switched off."""
    printed: set[Element] = set()
    inherited: dict[tuple[object, str], Element] = {}
    for section in main.iter(W + "sectPr"):
        inherited |= {(each.tag, each.get(W + "type", "default")): each for each in _references(section)}
        shown = {"default": True, "first": is_on(find_child(section, "titlePg")), "even": even_pages}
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
        for cell in cells_hidden_by_style(table, (_own(row, "tc") for row in _own(table, "tr")), styles)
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
    if (own := find_child(properties, "vanish")) is not None:
        return is_on(own)
    paragraph = element if element.tag == W + "p" else next(element.iterancestors(W + "p"), None)
    if styles.run_property("vanish", child_value(paragraph, "pPr/pStyle"), child_value(properties, "rStyle")):
        return True
    return next(element.iterancestors(W + "tc"), None) in cells


def _is_needed(paragraph: Element) -> bool:
    """Without it, two tables would become one."""
    return all(
        each is not None and each.tag == W + "tbl" for each in (paragraph.getprevious(), paragraph.getnext())
    )


_NEAR_WHITE = re.compile("(?:F[0-9A-F]){3}", re.IGNORECASE)
MIN_LEGIBLE_SIZE = 4.0
_SHADED = {W + "r": "rPr/shd", W + "p": "pPr/shd", W + "tc": "tcPr/shd"}


def find_barely_visible(root: Element, styles: Styles) -> Iterator[str]:
    for run in root.iter(W + "r"):
        if not (run.findtext(W + "t") or "").strip():
            continue
        if _NEAR_WHITE.fullmatch(_setting(run, "color", styles)) and not _is_shaded(run):
            yield "white text"
        if 0 < (parse_length(_setting(run, "sz", styles), per_point=2) or 0) < MIN_LEGIBLE_SIZE:
            yield "tiny text"
    for picture in root.iter("{*}srcRect", "{*}imagedata"):
        is_frame = str(picture.tag).endswith("srcRect")
        cuts = (text for name, text in picture.items() if is_frame or name.startswith("crop"))
        if any(re.match(r"[0.]*[1-9]", cut) for cut in cuts):
            yield "the cropped edges of a picture"


def _setting(run: Element, name: str, styles: Styles) -> str:
    paragraph_style = child_value(next(run.iterancestors(W + "p"), None), "pPr/pStyle")
    own = child_value(run, f"rPr/{name}")
    return str(own or styles.run_property(name, paragraph_style, child_value(run, "rPr/rStyle")) or "")


def _is_shaded(run: Element) -> bool:
    shadings = (find_child(each, _SHADED[str(each.tag)]) for each in (run, *run.iterancestors(*_SHADED)))
    fills = (each.get(W + "fill", "auto") for each in shadings if each is not None)
    return any(fill != "auto" and not _NEAR_WHITE.fullmatch(fill) for fill in fills)
