"""Numbered clauses to restructure, the commands for that, and how the result reads."""

from tests.services.doc_edit.engine.checks import check_and_accept, send_all
from tests.support.editing import Editor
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


def clause_editor(*paragraphs: str) -> Editor:
    return Editor.of(*paragraphs, styles=STYLES, numbering=NUMBERING)


def lines(editor: Editor) -> list[str]:
    return [f"{label} {text}".strip() for label, text in zip(editor.labels, editor.texts, strict=True)]


def accept_commands(editor: Editor, *commands: dict, **request) -> Editor:
    """Sends and accepts the commands. The labels must already be the same while they are pending."""
    send_all(editor, *commands, **request)
    accepted = check_and_accept(editor, audit=False)
    assert lines(accepted) == lines(editor)
    return accepted


def set_block(block: int, kind: str | None = None, **attrs) -> dict:
    return {"type": "set_block", "block_id": block, "kind": kind, "attrs": attrs}


def list_op(op: str, first: int, last: int | None = None) -> dict:
    return {"type": "list_op", "op": op, "block_id": first, "through_block_id": last}
