"""`update_references` corrects what surely cites this document, and reports what may cite another."""

import pytest

from chambers_docedit.engine.model.reference_scope import find_chains
from tests.services.doc_edit.engine.checks import send_all
from tests.services.doc_edit.engine.clauses import CLAUSE, NUMBERING, STYLES, TITLE
from tests.support.editing import Editor
from tests.support.word_files import paragraph

SECOND_LIST = '<w:numPr><w:ilvl w:val="0"/><w:numId w:val="2"/></w:numPr>'
DEFINED = "“Agreement” means these Standard Terms and each order."


def after_deleting_clause_2(citing: str, *, clause: str = DEFINED, front: tuple[str, ...] = ()) -> str | None:
    """The citing text, or `None` if it is left as it was and reported."""
    first, rest = NUMBERING.split("<w:num ")
    second = NUMBERING.replace('Id="1"', 'Id="2"').replace('Id w:val="1"', 'Id w:val="2"').split("<w:num ")
    editor = Editor.of(
        *front,
        paragraph(citing),
        paragraph("General", TITLE),
        paragraph(clause, CLAUSE),
        *(paragraph(each, TITLE) for each in ("Audit", "Fees", "Term")),
        styles=STYLES,
        numbering=f"{first}{second[0]}<w:num {rest}<w:num {second[1]}",
    )
    send_all(editor, {"type": "delete", "block_id": len(front) + 3}, update_references=True)
    text = editor.texts[len(front)]
    assert bool(editor.result.references) == (text == citing)
    return None if text == citing else text


@pytest.mark.parametrize(
    "text",
    [
        "Section 3 of the Standard Terms applies.",
        "Section 3 (Fees) of the Standard Terms, as changed, applies.",
        "Section 1 and Section 3 of the Standard Terms apply.",
        "THIS IS SUBJECT TO SECTION 3 OF THE STANDARD TERMS.",
        "Section 3 of these Standard Terms is deleted.",
        "Under this Agreement, Section 3 applies.",
        "Section 3 hereof applies, with Section 7 of the Lease and Section 8 of the Lease.",
    ],
)
def test_an_internal_reference_is_corrected(text):
    assert after_deleting_clause_2(text) == text.replace("3", "2")


@pytest.mark.parametrize(
    "text",
    [
        "Section 3 of the Agreement applies.",
        "Section 3 of the Hosting Standard Terms applies.",
        "Section 3 of the Standard Terms and Conditions applies.",
        "Section 3 of the Standard Terms of Acme applies.",
        "Section 3 of the Standard Terms dated 1 May applies.",
        "Section 3 (Fees) of the Master Agreement applies.",
        "The Master Agreement (including Section 3) applies.",
        "The Master Agreement and its Section 3 apply.",
        "The Master Agreement’s Section 3 applies.",
        "Section 3 is hereby deleted.",
        "We obey section 3 Pensions Act 2004.",
        "We apply MSA Section 3 to this order.",
        "Add to the Lease the words “subject to Section 3”.",
        'Add to the Lease the words "subject to Section 3".',
        "Section 1 and Section 4.9 hereof yield to Section 3 of the Lease, for as long as Section 3 applies.",
    ],
)
def test_a_reference_that_may_be_external_is_only_reported(text):
    assert after_deleting_clause_2(text) is None


@pytest.mark.parametrize(
    ("front", "clause", "name", "is_own"),
    [
        ("This Supply Agreement (the “Agreement”) binds.", "This Agreement ends.", "Agreement", True),
        ("We make a contract (this “Agreement”).", "This Agreement ends.", "Agreement", True),
        ("Terms of Sale", "These Terms of Sale bind.", "Terms of Sale", True),
        ("Terms of Sale", "This order binds.", "Terms of Sale", False),
        ("AGREEMENT", "Add this to it: This Agreement ends in May.", "Agreement", False),
        ("This Amendment to Supply Agreement (the “Agreement”).", "This Agreement ends.", "Agreement", False),
        ("Supply Agreement", "Add: “This Supply Agreement ends.”", "Supply Agreement", False),
        ("This Order Form (the “Order Form”) binds.", "These terms bind.", "Order Form", False),
    ],
)
def test_a_name_is_the_documents_own_if_it_is_declared_and_its_clauses_use_it(front, clause, name, is_own):
    text = after_deleting_clause_2(f"See Section 3 of the {name}.", clause=clause, front=(paragraph(front),))
    assert text == (f"See Section 2 of the {name}." if is_own else None)


@pytest.mark.parametrize("name", ["the Standard Terms", "these Standard Terms"])
def test_a_name_says_which_list_is_meant(name):
    cover = tuple(paragraph(each, SECOND_LIST) for each in ("Parties", "Price", "Changes"))
    assert after_deleting_clause_2(f"See Section 3 of {name}.", front=cover) == f"See Section 2 of {name}."


def test_a_statutes_number_is_no_reference():
    assert find_chains("See C.R.S. § 3-2-113(4).") == []
