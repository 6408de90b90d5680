"""A chart or a diagram, with what it draws and without the workbook behind it."""

from lxml import etree

from chambers_word.markup.fragments import Element
from chambers_word.scrub.surgery import remove

CHART_PARTS = frozenset({
    "chart", "chartUserShapes", "themeOverride",
    "diagramData", "diagramLayout", "diagramQuickStyle", "diagramColors",
})  # fmt: skip
"""The kinds of part that they are drawn from."""

_UNDRAWN = ("externalData", "pivotSource", "printSettings", "extLst", "hlinkClick", "hlinkHover")


def bare_chart(root: Element) -> Element:
    """A chart keeps the values that it last read, and draws itself from those."""
    etree.strip_tags(root, etree.Comment, etree.ProcessingInstruction)
    for element in list(root.iter(*(f"{{*}}{tag}" for tag in _UNDRAWN))):
        remove(element)
    # A formula names the workbook and its sheets.
    for formula in root.iter("{*}f"):
        formula.text = "Sheet1!" + (formula.text or "").rpartition("!")[2].rstrip(")")
    return root
