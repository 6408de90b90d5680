"""New tables and rules, in a plain ruled style that needs nothing from the file's own styles."""

from chambers_word.tree import Node

_LINE = 'w:val="single" w:sz="4" w:space="0" w:color="auto"'
_BORDERS = "".join(
    f"<w:{edge} {_LINE}/>" for edge in ("top", "left", "bottom", "right", "insideH", "insideV")
)
_MARGINS = "".join(f'<w:{edge} w:w="108" w:type="dxa"/>' for edge in ("left", "right"))
_FULL_WIDTH = 5000
"""In fiftieths of a percent."""
_PAGE_TWIPS = 9000

RULE = f"<w:pPr><w:pBdr><w:bottom {_LINE}/></w:pBdr></w:pPr>"


def new_table(rows: list[list[Node]]) -> Node:
    """One paragraph for each cell. The first row is a header, which repeats on each page."""
    columns = len(rows[0])
    grid = f'<w:gridCol w:w="{_PAGE_TWIPS // columns}"/>' * columns
    table = (
        f'<w:tbl><w:tblPr><w:tblW w:w="{_FULL_WIDTH}" w:type="pct"/><w:tblBorders>{_BORDERS}</w:tblBorders>'
        f"<w:tblCellMar>{_MARGINS}</w:tblCellMar></w:tblPr><w:tblGrid>{grid}</w:tblGrid></w:tbl>"
    )
    cell = f'<w:tc><w:tcPr><w:tcW w:w="{_FULL_WIDTH // columns}" w:type="pct"/></w:tcPr></w:tc>'
    return Node(
        "table",
        {"word": table},
        [
            Node(
                "tableRow",
                {"word": "<w:tr/>" if number else "<w:tr><w:trPr><w:tblHeader/></w:trPr></w:tr>"},
                [Node("tableCell", {"word": cell}, [block]) for block in row],
            )
            for number, row in enumerate(rows)
        ],
    )
