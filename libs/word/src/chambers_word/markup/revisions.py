"""Accepts or rejects revisions embedded in XML that the tree stores as text (ECMA-376 Part 1, 17.13.5).

These are property changes on tables, rows, cells, sections, paragraph marks and styles, numbering changes,
and revisions inside equations and comments. Revisions of ordinary text become suggestions in the tree
instead.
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

# A property change contains the old properties, but does not cover these siblings. They stay in place, before
# and after the restored properties.
_PROPERTY_CHANGES: dict[str, tuple[tuple[str, ...], tuple[str, ...]]] = {
    W + "rPrChange": (("ins", "del", "moveFrom", "moveTo"), ()),
    W + "pPrChange": ((), ("rPr", "sectPr")),
    W + "sectPrChange": (("headerReference", "footerReference"), ()),
    W + "trPrChange": ((), ("ins", "del")),
    W + "tcPrChange": ((), ("cellIns", "cellDel", "cellMerge")),
    W + "tblPrChange": ((), ()),
    W + "tblPrExChange": ((), ()),
    W + "tblGridChange": ((), ()),
}
_OTHER_REVISIONS = frozenset({W + "numberingChange", W + "cellMerge"}) | RANGE_STARTS | RANGE_ENDS
REVISION_TAGS = INSERTIONS | DELETIONS | _OTHER_REVISIONS | _PROPERTY_CHANGES.keys()

_REVISION_PATTERN = re.compile(r"Change\b|Range(?:Start|End)|[<:](?:ins\b|del|move|cell[IDM])")
_HINTS = ("ange", "ins", "del", "move", "cell")
"""Substrings that are much faster to search for than the pattern."""
_CELL_ORDER = ("cnfStyle", "tcW", "gridSpan", "hMerge", "vMerge")
_RESTORED = {W + "delText": W + "t", W + "delInstrText": W + "instrText"}
_MATH_CONTROL = "{http://schemas.openxmlformats.org/officeDocument/2006/math}ctrlPr"


def may_have_revisions(xml: str) -> bool:
    return any(map(xml.__contains__, _HINTS)) and _REVISION_PATTERN.search(xml) is not None


def has_revisions(element: Element) -> bool:
    return next(element.iter(*REVISION_TAGS), None) is not None


def find_revisions(xml: str) -> list[Element]:
    if not may_have_revisions(xml):
        return []
    return [
        revision
        for root in parse_fragment(xml)
        for revision in root.iter(*REVISION_TAGS)
        if next(revision.iterancestors(*_PROPERTY_CHANGES), None) is None
    ]


def is_by(revision: Element, author: str) -> bool:
    """A revision with no author matches every author."""
    return revision.get(W + "author", "") in (author, "")


def resolve_revisions(xml: str, *, accept: bool, author: str) -> str:
    """Returns `xml` with this author's revisions accepted or rejected."""
    root = new_element("fragment")
    root.extend(parse_fragment(xml))
    for revision in list(root.iter(*REVISION_TAGS)):
        if is_by(revision, author) and _is_resolvable(revision, root):
            _resolve(revision, accept=accept)
    return "".join(map(to_xml, root))


def accept_all_revisions(xml: str) -> str:
    """Returns `xml` with every revision accepted, for a copy that must not duplicate them."""
    for author in {revision.get(W + "author", "") for revision in find_revisions(xml)}:
        xml = resolve_revisions(xml, accept=True, author=author)
    return xml


def _is_resolvable(revision: Element, root: Element) -> bool:
    ancestors = list(revision.iterancestors())
    return root in ancestors and not any(each.tag in _PROPERTY_CHANGES for each in ancestors)


def _resolve(revision: Element, *, accept: bool) -> None:
    parent = _parent(revision)
    if revision.tag in _PROPERTY_CHANGES and not accept:
        _restore_properties(parent, revision)
    elif revision.tag in INSERTIONS | DELETIONS and accept == (revision.tag in INSERTIONS):
        for text in revision.iter(*_RESTORED) if revision.tag in DELETIONS else ():
            text.tag = _RESTORED[str(text.tag)]
        position = parent.index(revision)
        parent[position : position + 1] = list(revision)
    else:
        parent.remove(revision)
        if revision.tag == W + "cellMerge":
            _set_vertical_merge(parent, revision.get(W + ("vMerge" if accept else "vMergeOrig")))
        elif revision.tag == W + "ins" and parent.tag == W + "numPr":
            _parent(parent).remove(parent)
        elif revision.tag in INSERTIONS | DELETIONS and parent.tag == _MATH_CONTROL:
            _unwrap_math(_parent(_parent(parent)))


def _restore_properties(properties: Element, change: Element) -> None:
    before, after = _PROPERTY_CHANGES[str(change.tag)]
    old = change[0] if len(change) else new_element("fragment")
    if outside := before + after:
        remove_children(old, *outside)
    leading = remove_children(properties, *before) if before else []
    trailing = remove_children(properties, *after) if after else []
    properties[:] = [*leading, *old, *trailing]


def _set_vertical_merge(cell_properties: Element, state: str | None) -> None:
    remove_children(cell_properties, "vMerge")
    if state:
        merge = ensure_child(cell_properties, _CELL_ORDER, "vMerge", val="restart")
        if state == "cont":
            remove_attributes(merge, "val")


def _unwrap_math(structure: Element) -> None:
    """Replaces a fraction or root whose control character is removed with the content of its arguments."""
    parent = structure.getparent()
    if parent is not None:
        arguments = [each for each in structure if not str(each.tag).endswith("Pr")]
        contents = [each for argument in arguments for each in argument if not str(each.tag).endswith("Pr")]
        position = parent.index(structure)
        parent[position : position + 1] = contents


def _parent(element: Element) -> Element:
    return next(element.iterancestors())
