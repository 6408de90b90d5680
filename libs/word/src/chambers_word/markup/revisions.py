"""Accepts or rejects the revisions inside XML that the tree carries whole (ECMA-376 Part 1, 17.13.5).

Those are changes to the properties of tables, rows, cells, sections, paragraph marks and styles, numbering
changes, and revisions in equations and comments. Those of text are suggestions in the tree.
"""

import re

from chambers_word.markup.elements import (
    Element,
    W,
    ensure_child,
    new_element,
    parse_fragment,
    remove_attributes,
    remove_children,
    to_xml,
)

INSERTIONS = frozenset(W + tag for tag in ("ins", "moveTo", "cellIns"))
DELETIONS = frozenset(W + tag for tag in ("del", "moveFrom", "cellDel"))
RANGES = ("moveFrom", "moveTo", "customXmlIns", "customXmlDel", "customXmlMoveFrom", "customXmlMoveTo")
RANGE_STARTS = frozenset(f"{W}{name}RangeStart" for name in RANGES)
RANGE_ENDS = frozenset(f"{W}{name}RangeEnd" for name in RANGES)

# A change holds the old properties. These children are not among them, and stay as they are: before, after.
_OUTSIDE_CHANGE: dict[str, tuple[tuple[str, ...], tuple[str, ...]]] = {
    W + "rPrChange": (("ins", "del", "moveFrom", "moveTo"), ()),
    W + "pPrChange": ((), ("rPr", "sectPr")),
    W + "sectPrChange": (("headerReference", "footerReference"), ()),
    W + "trPrChange": ((), ("ins", "del")),
    W + "tcPrChange": ((), ("cellIns", "cellDel", "cellMerge")),
    W + "tblPrChange": ((), ()),
    W + "tblPrExChange": ((), ()),
    W + "tblGridChange": ((), ()),
}
_NOTICES = frozenset({W + "numberingChange", W + "cellMerge"}) | RANGE_STARTS | RANGE_ENDS
REVISION_TAGS = INSERTIONS | DELETIONS | _NOTICES | _OUTSIDE_CHANGE.keys()

_MENTION = re.compile(r"Change\b|Range(?:Start|End)|[<:](?:ins\b|del|move|cell[IDM])")
_HINTS = ("ange", "ins", "del", "move", "cell")
"""Far quicker to look for."""
_CELL_ORDER = ("cnfStyle", "tcW", "gridSpan", "hMerge", "vMerge")
_RESTORED = {W + "delText": W + "t", W + "delInstrText": W + "instrText"}
_MATH_CONTROL = "{http://schemas.openxmlformats.org/officeDocument/2006/math}ctrlPr"


def may_have_revisions(xml: str) -> bool:
    return any(map(xml.__contains__, _HINTS)) and _MENTION.search(xml) is not None


def has_revisions(element: Element) -> bool:
    return next(element.iter(*REVISION_TAGS), None) is not None


def find_revisions(xml: str) -> list[Element]:
    if not may_have_revisions(xml):
        return []
    return [
        revision
        for root in parse_fragment(xml)
        for revision in root.iter(*REVISION_TAGS)
        if next(revision.iterancestors(*_OUTSIDE_CHANGE), None) is None
    ]


def is_by(revision: Element, author: str) -> bool:
    """One that names no author goes with any."""
    return revision.get(W + "author", "") in (author, "")


def resolve_revisions(xml: str, *, accept: bool, author: str) -> str:
    """`xml` with this author's revisions decided."""
    holder = new_element("fragment")
    holder.extend(parse_fragment(xml))
    for revision in list(holder.iter(*REVISION_TAGS)):
        if is_by(revision, author) and _decidable(revision, holder):
            _decide(revision, accept=accept)
    return "".join(map(to_xml, holder))


def accept_all_revisions(xml: str) -> str:
    """`xml` with every revision accepted, for a copy that must not repeat them."""
    for author in {revision.get(W + "author", "") for revision in find_revisions(xml)}:
        xml = resolve_revisions(xml, accept=True, author=author)
    return xml


def _decidable(revision: Element, holder: Element) -> bool:
    ancestors = list(revision.iterancestors())
    return holder in ancestors and not any(each.tag in _OUTSIDE_CHANGE for each in ancestors)


def _decide(revision: Element, *, accept: bool) -> None:
    parent = _parent(revision)
    if revision.tag in _OUTSIDE_CHANGE and not accept:
        _restore(parent, revision)
    elif revision.tag in INSERTIONS | DELETIONS and accept == (revision.tag in INSERTIONS):
        for text in revision.iter(*_RESTORED) if revision.tag in DELETIONS else ():
            text.tag = _RESTORED[str(text.tag)]
        position = parent.index(revision)
        parent[position : position + 1] = list(revision)
    else:
        parent.remove(revision)
        if revision.tag == W + "cellMerge":
            _merge(parent, revision.get(W + ("vMerge" if accept else "vMergeOrig")))
        elif revision.tag == W + "ins" and parent.tag == W + "numPr":
            _parent(parent).remove(parent)
        elif revision.tag in INSERTIONS | DELETIONS and parent.tag == _MATH_CONTROL:
            _dissolve(_parent(_parent(parent)))


def _restore(properties: Element, change: Element) -> None:
    before, after = _OUTSIDE_CHANGE[str(change.tag)]
    old = change[0] if len(change) else new_element("fragment")
    if outside := before + after:
        remove_children(old, *outside)
    leading = remove_children(properties, *before) if before else []
    trailing = remove_children(properties, *after) if after else []
    properties[:] = [*leading, *old, *trailing]


def _merge(cell_properties: Element, state: str | None) -> None:
    remove_children(cell_properties, "vMerge")
    if state:
        merge = ensure_child(cell_properties, _CELL_ORDER, "vMerge", val="restart")
        if state == "cont":
            remove_attributes(merge, "val")


def _dissolve(structure: Element) -> None:
    """A fraction or a root goes with its control character. What its arguments still hold takes its place."""
    parent = structure.getparent()
    if parent is not None:
        arguments = [each for each in structure if not str(each.tag).endswith("Pr")]
        contents = [each for argument in arguments for each in argument if not str(each.tag).endswith("Pr")]
        position = parent.index(structure)
        parent[position : position + 1] = contents


def _parent(element: Element) -> Element:
    return next(element.iterancestors())
