import pytest

from tests.services.doc_edit.engine.clauses import CLAUSE, TITLE, clause_editor
from tests.support.editing import Editor
from tests.support.word_files import paragraph
from tests.support.word_markup import list_property


@pytest.fixture
def editor() -> Editor:
    return clause_editor(
        paragraph("Fees", TITLE),
        paragraph("Pay these:", CLAUSE),
        paragraph("rent; and", list_property(2)),
        paragraph("rates.", list_property(2)),
        paragraph("Pay on time.", CLAUSE),
        paragraph("Term", TITLE),
        paragraph("One year.", CLAUSE),
        "Signed by the parties.",
    )
