"""Rejecting a comparison gives the first file, and accepting it the second's text."""

from collections import Counter
from random import Random

import pytest

from chambers_docedit.comparison.files import compared
from chambers_docedit.model.text import text_of
from chambers_docedit.offline import OfflineDocument
from chambers_docedit.review.choice import Many
from chambers_word.tree import accepted_text
from tests.support import scenarios
from tests.support.corpus import corpus_paths, needs_corpus
from tests.support.editing import Desk, edit, word_file
from tests.support.word_checks import new_audit_errors, outline, paragraph_texts
from tests.support.word_files import docx, run, unzipped, zipped
from tests.support.word_markup import LIST, NUMBERED, PICTURE, PLACES, field, p, revision, row, table

CONTRACTS = corpus_paths("contracts")


def decided(data, *, accept):
    file = OfflineDocument(data)
    file.decide(Many(), accept=accept)
    return OfflineDocument(file.save()).document


def text(document):
    """The body character for character, and what each other kind of part says."""
    body, *others = document.stories.items()
    rest = Counter(
        (name.rstrip("0123456789"), text_of(block))
        for name, story in others
        for block in story.blocks()
        if text_of(block)
    )
    return [
        (accepted_text(block.spans), any(each.type == "table" for each in document.ancestors(block)))
        for block in body[1].blocks()
    ], rest


def ending_in_a_paragraph(data):
    """As Word opens it. One of the contracts ends in a table, which Word does not allow."""
    parts, body = unzipped(data), "word/document.xml"
    return zipped(parts | {body: parts[body].replace(b"</w:tbl><w:sectPr", b"</w:tbl><w:p/><w:sectPr")})


def exact(old, new, *, audit=False):
    found = compared(old, new)
    assert text(decided(found.data, accept=False)) == text(decided(old, accept=True))
    assert text(decided(found.data, accept=True)) == text(decided(new, accept=True))
    # And by an accept and a reject that share no code with ours.
    assert paragraph_texts(found.data, "reject") == paragraph_texts(old, "accept")
    assert paragraph_texts(found.data, "accept") == paragraph_texts(new, "accept")
    assert not audit or new_audit_errors(old, found.data) == []
    return found


@needs_corpus
@pytest.mark.parametrize("at", range(15))
@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.sweep(5)
def test_it_is_exact_on_pairs_of_contracts(at, step):
    old, new = CONTRACTS[at].read_bytes(), CONTRACTS[(at + step) % len(CONTRACTS)].read_bytes()
    old, new = map(ending_in_a_paragraph, (old, new))
    found = exact(old, new)
    body = "word/document.xml"
    rejected, first = (outline(*each)[body] for each in ((found.data, "reject"), (old, "accept")))
    assert [line for line in rejected if "sectPr" not in line] == [
        line for line in first if "sectPr" not in line
    ]


@pytest.mark.parametrize("seed", range(40))
def test_it_is_exact_on_generated_documents(seed):
    random = Random(seed)
    desk = Desk(scenarios.document(random))
    desk.send(*scenarios.batch(random, desk, 8))
    exact(desk.original, desk.export())
    exact(desk.export(), scenarios.document(random))


@pytest.mark.parametrize("place", PLACES)
def test_a_change_is_found_in_every_place(place):
    old, new = (PLACES[place](p(f"Pay within {days} days."), p("End")) for days in (14, 30))
    assert [each[1:3] for each in exact(old, new, audit=True).changes] == [("14", "30")]


@pytest.mark.parametrize("place", PLACES)
def test_a_part_that_only_one_has_comes_and_goes(place):
    plain, rich = docx(p("See") + p("End")), PLACES[place](p("Only here."), p("End"))
    assert exact(plain, rich, audit=True).not_shown == []
    # The validator faults a row whose only property is its deletion, though Word writes them so.
    exact(rich, plain, audit=place != "cell")


def test_it_reads_word_by_word():
    old = word_file(
        "The Supplier shall pay £12,500.00 within 14 days.", "Gone entirely.", "Risk passes on delivery."
    )
    new = word_file(
        "The Customer shall pay £12,750.00 within 14 days.", "Risk passes on payment in full.", "New."
    )
    assert Desk(exact(old, new).data).redline == [
        "The [-Supplier-]{+Customer+} shall pay £[-12,500.00-]{+12,750.00+} within 14 days.",
        "[-Gone entirely.¶-]",
        "Risk passes on [-delivery-]{+payment in full+}.{+¶+}",
        "{+New.+}",
    ]


def test_a_rewritten_phrase_is_not_shredded_by_the_small_words_that_it_shares():
    old, new = (
        word_file(f"Fees are due on {when} under this agreement.")
        for when in ("receipt of an invoice", "completion of the works")
    )
    assert [each[1:3] for each in exact(old, new).changes] == [
        ("receipt of an invoice", "completion of the works")
    ]


def test_rows_are_compared_cell_by_cell_and_a_new_column_replaces_the_table():
    fees = [row("Set-up fee", "100"), row("Licence fee each year", "200")]
    old = docx(table(*fees) + p("End"))
    changed = exact(old, docx(table(row("Licence fee each year", "250"), row("Support", "50")) + p("End")))
    assert [each.description for each in changed.changes] == ["table row deleted", "", "table row inserted"]
    exact(old, docx(table(row("Set-up fee", "100", "Once")) + p("End")))


def test_a_new_clause_is_numbered_with_the_others_and_a_lost_number_is_a_change():
    old = docx(
        p("First.", style=NUMBERED) + p("Third.", style=NUMBERED) + p("Last.", style=NUMBERED), numbering=LIST
    )
    other = NUMBERED.replace('numId w:val="1"', 'numId w:val="7"')
    clauses = "".join(p(each, style=other) for each in ("First.", "Second.", "Third."))
    new = docx(clauses + p("Last."), numbering=LIST.replace('w:numId="1"', 'w:numId="7"'))
    assert Desk(exact(old, new).data).labels == ["1.", "2.", "3.", ""]


def test_a_field_whose_result_changed_is_replaced_whole():
    old, new = (docx(p("See ", field(" REF a \\r ", label), " above.")) for label in ("1.6", "1.7"))
    assert "fldChar" not in "".join(outline(exact(old, new).data, "accept")["word/document.xml"])


def test_it_tells_the_untracked_changes_from_the_tracked():
    desk = Desk.of("Pay within 14 days.", "The cap is 100.", "English law applies.")
    desk.send(edit("14", "30"))
    ours = (
        unzipped(desk.export())["word/document.xml"].decode().partition("<w:body>")[2].partition("</w:p>")[0]
    )
    counter = p("The cap is ", revision("del", run("100")), revision("ins", run("50")), ".")
    found = exact(desk.export(), docx(f"{ours}</w:p>{counter}{p('French law applies.')}"))
    assert [each[1:3] for each in found.changes] == [("100", "50"), ("English", "French")]
    assert [each[1:3] for each in found.untracked] == [("English", "French")]


def test_equal_files_give_the_first_and_a_picture_that_cannot_come_is_reported():
    old = docx(p("Seal", PICTURE))
    assert compared(old, old)[:2] == (old, [])
    linked = PICTURE.replace("/></w:pict>", '><v:imagedata r:id="x"/></v:rect></w:pict>')
    assert "picture" in compared(docx(p("Seal")), docx(p("Seal", linked))).not_shown[0]
