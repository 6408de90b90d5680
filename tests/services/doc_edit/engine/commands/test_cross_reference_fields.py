import pytest

from tests.services.doc_edit.engine.checks import send_all
from tests.support.editing import Editor, edit
from tests.support.word_files import run, unzip_parts
from tests.support.word_markup import LIST, NUMBERED, field, p

BOOKMARK = '<w:bookmarkStart w:id="1" w:name="_Ref1"/><w:bookmarkEnd w:id="1"/>'
FIELDS = [field(r"REF _Ref1 \r \h", "1"), rf'<w:fldSimple w:instr="REF _Ref1 \r">{run("1")}</w:fldSimple>']


@pytest.mark.parametrize("reference", FIELDS, ids=["complex", "simple"])
@pytest.mark.parametrize(("number", "stays"), [("2", True), ("7", False)])
def test_a_cross_reference_stays_a_field_if_word_would_show_its_new_number(reference, number, stays):
    clauses = p("Fees.", style=NUMBERED), p(BOOKMARK, "Term.", style=NUMBERED)
    editor = Editor.of(*clauses, p("See clause ", reference, " above."), numbering=LIST)
    [result] = send_all(editor, edit("clause 1", f"clause {number}"))
    accepted = Editor(editor.export())
    accepted.accept()
    assert accepted.texts[-1] == f"See clause {number} above."
    assert (b"REF _Ref1" in unzip_parts(accepted.export())["word/document.xml"]) == stays
    assert ("“1” is a field" in result.message) != stays
