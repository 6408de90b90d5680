"""A minimal, independent Accept All and Reject All, used as an oracle for the real ones."""

from typing import Literal

from lxml import etree

Decision = Literal["accept", "reject"]

W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
M = "{http://schemas.openxmlformats.org/officeDocument/2006/math}"


def tags(names: str) -> tuple[str, ...]:
    return tuple(W + name for name in names.split())


_ADDED = tags("ins moveTo cellIns")
_REMOVED = tags("del moveFrom cellDel")
_CHANGES = tags(
    "rPrChange pPrChange sectPrChange tblPrChange tblPrExChange tblGridChange trPrChange tcPrChange"
)
_RANGES = tags("moveFrom moveTo customXmlIns customXmlDel customXmlMoveFrom customXmlMoveTo")
_MARKERS = (*(tag + end for tag in _RANGES for end in ("RangeStart", "RangeEnd")), W + "numberingChange")
REVISIONS = (*_ADDED, *_REMOVED, *_CHANGES, *_MARKERS, W + "cellMerge")

# These are children of a properties element, but a property change does not cover them.
_OUTSIDE_A_CHANGE = (*_ADDED, *_REMOVED, *tags("rPr sectPr headerReference footerReference"))
_RESTORED = {W + "delText": W + "t", W + "delInstrText": W + "instrText"}


def decide_all(root: etree._Element, decision: Decision) -> None:
    removed, kept = (_REMOVED, _ADDED) if decision == "accept" else (_ADDED, _REMOVED)
    _decide_properties(root, decision)
    _unwrap_controls(
        root, W + ("customXmlDelRangeStart" if decision == "accept" else "customXmlInsRangeStart")
    )
    unmarked = _remove_revised(root, removed)
    for deletion in root.iter(W + "del"):
        for text in deletion.iter(*_RESTORED):
            text.tag = _RESTORED[text.tag]
    etree.strip_tags(root, *kept)
    etree.strip_elements(root, *_MARKERS, with_tail=False)
    _remove_stray_field_codes(root)
    for paragraph in unmarked:
        _join_to_next(paragraph)


def _decide_properties(root: etree._Element, decision: Decision) -> None:
    for change in list(root.iter(*_CHANGES)):
        properties = change.getparent()
        properties.remove(change)
        if decision == "reject":
            former = [old for old in change.iterfind("*/*") if old.tag not in _OUTSIDE_A_CHANGE]
            properties[:] = former + [kept for kept in properties if kept.tag in _OUTSIDE_A_CHANGE]


def _unwrap_controls(root: etree._Element, removed: str) -> None:
    for start in list(root.iter(removed)):
        control = start.getnext()
        if control is not None and control.tag == W + "sdt":
            for content in control.findall(f"{W}sdtContent/*"):
                control.addprevious(content)
            _remove(control)


def _remove_revised(root: etree._Element, removed: tuple[str, ...]) -> list[etree._Element]:
    """Returns the paragraphs that have lost their mark."""
    unmarked = []
    for revision in list(root.iter(*removed)):
        parent = revision.getparent()
        if parent.tag in (W + "trPr", W + "tcPr"):
            _remove(parent.getparent())
        elif parent.tag == W + "numPr":
            _remove(parent)
        elif parent.tag == M + "ctrlPr":
            _remove(parent.getparent().getparent())
        elif parent.tag == W + "rPr" and parent.getparent().tag == W + "pPr":
            unmarked.append(parent.getparent().getparent())
        _remove(revision)
    for table in list(root.iter(W + "tbl")):
        if table.find(f".//{W}tr") is None:
            _remove(table)
    return list(dict.fromkeys(unmarked))


def _remove_stray_field_codes(root: etree._Element) -> None:
    """Word leaves a switch such as MERGEFORMAT unmarked when it tracks the deletion of its field."""
    depth = 0
    for element in list(root.iter(W + "fldChar", W + "instrText")):
        depth += {"begin": 1, "end": -1}.get(element.get(W + "fldCharType"), 0)
        if element.tag == W + "instrText" and depth == 0:
            _remove(element)


def _join_to_next(paragraph: etree._Element) -> None:
    """A paragraph's properties live in its mark, so the joined paragraph has those of the second."""
    content = [element for element in paragraph if element.tag != W + "pPr"]
    blocks = tags("p tbl sdt")
    following = next(paragraph.itersiblings(*blocks), None)
    if following is not None and following.tag == W + "sdt":
        following = next(following.iter(W + "p", W + "tbl"), None)
    if following is not None and following.tag == W + "p":
        start = len(following.findall(W + "pPr"))
        following[start:start] = content
        _remove(paragraph)
    elif paragraph.find(".//{*}r") is None:
        previous = next(paragraph.itersiblings(*blocks, preceding=True), None)
        # A cell or a story has to end with a paragraph.
        if following is not None or (previous is not None and previous.tag != W + "tbl"):
            for marker in content:
                paragraph.addprevious(marker)
            _remove(paragraph)


def _remove(element: etree._Element) -> None:
    if element.getparent() is not None:
        element.getparent().remove(element)
