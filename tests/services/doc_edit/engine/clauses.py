"""Numbered clauses to restructure, the commands for that, and how the result reads."""

from tests.services.doc_edit.engine.checks import check_and_accept, send_all
from tests.support.editing import ReplicaEditor
from tests.support.word_files import paragraph
from tests.support.word_markup import list_property

LEVELS = [("decimal", "%1."), ("decimal", "%1.%2"), ("lowerLetter", "(%3)"), ("lowerRoman", "(%4)")]
NUMBERING = (
    '<w:abstractNum w:abstractNumId="1">'
    + "".join(
        f'<w:lvl w:ilvl="{n}"><w:start w:val="1"/><w:numFmt w:val="{kind}"/><w:lvlText w:val="{text}"/>'
        f'<w:pPr><w:ind w:left="{720 * (n + 1)}" w:hanging="720"/></w:pPr></w:lvl>'
        for n, (kind, text) in enumerate(LEVELS)
    )
    + '</w:abstractNum><w:num w:numId="1"><w:abstractNumId w:val="1"/></w:num>'
)


def style(style_id: str, name: str, properties: str) -> str:
    content = f'<w:name w:val="{name}"/><w:pPr>{properties}</w:pPr>'
    return f'<w:style w:type="paragraph" w:styleId="{style_id}">{content}</w:style>'


STYLES = style("Heading1", "heading 1", list_property(0)) + style("Clause", "Firm Clause", list_property(1))
TITLE, CLAUSE = '<w:pStyle w:val="Heading1"/>', '<w:pStyle w:val="Clause"/>'
OUTLINE = '<w:outlineLvl w:val="0"/>'


def table(*rows: str) -> str:
    cells = "".join(f"<w:tr><w:tc>{paragraph(text)}</w:tc></w:tr>" for text in rows)
    return f'<w:tbl><w:tblPr/><w:tblGrid><w:gridCol w:w="900"/></w:tblGrid>{cells}</w:tbl>'


def clause_editor(*paragraphs: str) -> ReplicaEditor:
    return ReplicaEditor.of(*paragraphs, styles=STYLES, numbering=NUMBERING)


def lines(desk: ReplicaEditor) -> list[str]:
    return [f"{label} {text}".strip() for label, text in zip(desk.labels, desk.texts, strict=True)]


def accept_commands(desk: ReplicaEditor, *commands: dict, **request) -> ReplicaEditor:
    """With the commands accepted. While they are pending, the labels already read as they will."""
    send_all(desk, *commands, **request)
    accepted = check_and_accept(desk, audit=False)
    assert lines(accepted) == lines(desk)
    return accepted


def set_block(block: int, kind: str | None = None, **attrs) -> dict:
    return {"type": "set_block", "block_id": block, "kind": kind, "attrs": attrs}


def list_op(op: str, first: int, last: int | None = None) -> dict:
    return {"type": "list_op", "op": op, "block_id": first, "through_block_id": last}
