import pytest

from tests.services.doc_edit.drafting.clauses import CLAUSE, TITLE, desk_of
from tests.support.editing import Desk
from tests.support.word_files import paragraph
from tests.support.word_markup import listed


@pytest.fixture
def desk() -> Desk:
    return desk_of(
        paragraph("Fees", TITLE),
        paragraph("Pay these:", CLAUSE),
        paragraph("rent; and", listed(2)),
        paragraph("rates.", listed(2)),
        paragraph("Pay on time.", CLAUSE),
        paragraph("Term", TITLE),
        paragraph("One year.", CLAUSE),
        "Signed by the parties.",
    )
