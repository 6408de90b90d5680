"""Where Strict OOXML spells the properties of new tables, lists and styles otherwise than Transitional."""

from chambers_word.markup.fragments import Element
from chambers_word.markup.names import W

_SIDES = {W + "left": W + "start", W + "right": W + "end"}
_FIFTIETHS = 50


def respell(root: Element) -> None:
    for indent in root.iter(W + "ind"):
        for side, spelt in _SIDES.items():
            if side in indent.attrib:
                indent.set(spelt, indent.attrib.pop(side))
    for edges in root.iter(W + "tblBorders", W + "tblCellMar", W + "tcBorders", W + "tcMar"):
        for edge in edges.iterchildren(*_SIDES):
            edge.tag = _SIDES[str(edge.tag)]
    for width in root.iter(W + "tblW", W + "tcW"):
        if width.get(W + "type") == "pct" and (share := width.get(W + "w", "")).isdecimal():
            width.set(W + "w", f"{float(share) / _FIFTIETHS:g}%")
