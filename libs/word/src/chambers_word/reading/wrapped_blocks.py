"""Rewrites blocks that a program has wrapped whole in `w:ins` or `w:del` into the form that Word writes.

Word tracks each run, paragraph mark and row instead. The part is rewritten only if it is edited.
"""

from collections.abc import Iterator
from itertools import groupby

from chambers_word.markup import wml
from chambers_word.markup.containers import WRAPPERS, content_element
from chambers_word.markup.revisions import DELETIONS, UNNUMBERED
from chambers_word.markup.wml import Element, W

TRACKED = wml.tag_set("ins del moveFrom moveTo")

_BLOCKS = wml.tag_set("p tbl tr tc")
_MARK_ORDER = ("ins", "del", "moveFrom", "moveTo")
_DELETED = {W + "t": W + "delText", W + "instrText": W + "delInstrText"}
_MATH = wml.tag_set("oMath oMathPara", "{http://schemas.openxmlformats.org/officeDocument/2006/math}")


def wraps_blocks(element: Element) -> bool:
    return element.tag in TRACKED and any(map(_is_block, element))


def _is_block(element: Element) -> bool:
    if element.tag in WRAPPERS:
        return any(map(_is_block, content_element(element)))
    return element.tag in _BLOCKS or wraps_blocks(element)


def unwrap_blocks(wrapper: Element, numbers: Iterator[int]) -> None:
    """Replaces the wrapper with its blocks. `numbers` keeps the ids of the new revisions apart."""
    for inner in [each for each in wrapper if wraps_blocks(each)]:
        unwrap_blocks(inner, numbers)
    name = str(wrapper.tag).removeprefix(W)
    ids = [wrapper.get(W + "id", "0")]

    def tracked(revision: Element) -> Element:
        revision.attrib.update(wrapper.attrib)
        # The revision that is read first keeps the wrapper's id, which names the suggestion.
        revision.set(W + "id", ids.pop() if ids else f"{UNNUMBERED}wrapped{next(numbers)} ")
        return revision

    def mark(parent: Element, order: tuple[str, ...], name: str) -> None:
        if wml.find_child(parent, name) is None:
            tracked(wml.ensure_child(parent, order, name))

    def track(parent: Element) -> None:
        for is_content, group in groupby(list(parent), lambda each: each.tag in (W + "r", *_MATH)):
            elements = list(group)
            if is_content:
                elements[0].addprevious(revision := tracked(wml.new_element(name)))
                revision.extend(elements)
                for text in revision.iterfind(f"{W}r/*") if name == "del" else ():
                    text.tag = _DELETED.get(str(text.tag), text.tag)
            for each in () if is_content else elements:
                track_block(each)

    def track_block(element: Element) -> None:
        if element.tag == W + "tr":
            properties = wml.ensure_child(element, ("tblPrEx", "trPr"), "trPr")
            if not len(properties):
                # Validators reject a row whose only property is a revision.
                properties.append(wml.new_element("hidden", val="0"))
            row_name = "del" if wrapper.tag in DELETIONS else "ins"
            mark(properties, (*_names_before(properties, "del", "trPrChange"), row_name), row_name)
        if wraps_blocks(element):
            unwrap_blocks(element, numbers)
        elif not str(element.tag).endswith("Pr") and element.tag != wrapper.tag:
            track(element)
        if element.tag == W + "p":
            properties = wml.ensure_child(element, ("pPr",), "pPr")
            order = (*_names_before(properties, "rPr", "sectPr", "pPrChange"), "rPr")
            mark(wml.ensure_child(properties, order, "rPr"), _MARK_ORDER, name)

    track(wrapper)
    wml.unwrap(wrapper)


def _names_before(properties: Element, *later: str) -> Iterator[str]:
    names = (str(each.tag).removeprefix(W) for each in properties)
    return (name for name in names if name not in later)
