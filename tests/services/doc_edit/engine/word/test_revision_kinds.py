"""Each kind of revision, beside one of Bob's that must not change."""

from xml.etree.ElementTree import canonicalize

import pytest

from chambers_docedit import Document
from tests.support.editing import Editor, edit
from tests.support.word_checks import new_audit_errors, outline, revision_authors
from tests.support.word_files import docx, run, unzip_parts
from tests.support.word_markup import LIST, LOCATIONS, NUMBERED, p, revision, row, tag
from tests.support.word_revision_kinds import (
    ANYWHERE,
    END,
    IN_THE_BODY,
    RIGHT,
    TALL,
    WHOLE_FILES,
    Case,
    grid,
    ins,
    move,
    property_change,
)
from tests.support.word_rewriting import rewrite_every_block

BOBS = p("Pay ", revision("ins", run("promptly"), by="Bob"))


def _whole(parts):
    return docx(**{**parts, "body": BOBS + parts.get("body", "")})


def _files():
    for place, build in LOCATIONS.items():
        for name, case in (ANYWHERE | IN_THE_BODY if place == "body" else ANYWHERE).items():
            files = [build(xml, BOBS, numbering=LIST) for xml in case[:3]]
            yield pytest.param(Case(*files, case.description), id=f"{name} in a {place}")
    for name, case in WHOLE_FILES.items():
        yield pytest.param(Case(*map(_whole, case[:3]), case.description), id=name)


every_kind = pytest.mark.parametrize("case", list(_files()))


def meaning(data):
    """With the styles and lists too, which an outline leaves out."""
    parts = unzip_parts(data)
    definitions = (parts.get(f"word/{name}.xml", b"").decode() for name in ("styles", "numbering"))
    return outline(data), [canonicalize(xml, rewrite_prefixes=True) for xml in definitions if xml]


@every_kind
def test_it_is_one_suggestion_that_survives_a_rewrite(case):
    saved = rewrite_every_block(case.tracked)
    assert meaning(saved) == meaning(case.tracked)
    for data in (case.tracked, saved):
        assert [card.description for card in Editor(data).cards if card.author != "Bob"] == [case.description]
        assert sorted(card.author for card in Editor(data).cards) == ["Ann", "Bob"]


@every_kind
@pytest.mark.parametrize("accept", [True, False], ids=["accept", "reject"])
def test_it_can_be_decided_by_itself(case, accept):
    editor = Editor(case.tracked)
    [anns] = [card.id for card in editor.cards if card.author == "Ann"]
    (editor.accept if accept else editor.reject)(anns)
    assert meaning(editor.export()) == meaning(case.accepted if accept else case.rejected)
    assert [card.author for card in editor.cards] == ["Bob"]


def test_no_kind_is_written_with_a_new_error():
    tracked = docx(END.join(case.tracked for case in (ANYWHERE | IN_THE_BODY).values()), numbering=LIST)
    accepted, rejected = Editor(tracked), Editor(tracked)
    accepted.accept()
    rejected.reject()
    for saved in (rewrite_every_block(tracked), accepted.export(), rejected.export()):
        assert new_audit_errors(tracked, saved) == []


@pytest.mark.parametrize("inner", ["ins", "del"])
@pytest.mark.parametrize("side", ["From", "To"])
def test_a_change_within_moved_text_keeps_both_authors(side, inner):
    text = revision(f"move{side}", revision(inner, run("A"), by="Bob"))
    tracked = docx(p(move(side, text), mark=revision(inner, by="Bob") + revision(f"move{side}")) + END)
    editor = Editor(tracked)
    saved = rewrite_every_block(tracked)
    assert [card.author for card in Editor(saved).cards] == [card.author for card in editor.cards]
    assert unzip_parts(saved)["word/document.xml"].count(b'w:author="Bob"') == 2
    assert new_audit_errors(tracked, saved) == []
    for decision in ("accept", "reject"):
        assert outline(saved, decision) == outline(tracked, decision)


def test_two_authors_changes_to_one_row_are_decided_apart():
    editor = Editor(docx(grid(row("A", properties=TALL + ins() + property_change("trPr", by="Bob")))))
    editor.reject(author="Bob")
    assert outline(editor.export()) == outline(docx(grid(row("A", properties=ins()))))


def test_neighbouring_notes_and_parts_are_separate_suggestions():
    added = p(ins("A"), mark=ins())
    notes = "".join(tag("footnote", added, id=number) for number in (1, 2))
    assert len(Editor(docx(END, header=added, footer=added, footnotes=notes)).cards) == 4


def test_a_revisions_own_attributes_survive_an_edit_of_its_paragraph():
    stamp = 'w16du:dateUtc="2026-01-01T05:00:00Z"'
    marked = p(
        "Pay ",
        ins("now"),
        run("!", "<w:b/>" + property_change("rPr")),
        style=RIGHT,
        mark=ins(),
        last=property_change("pPr"),
    )
    editor = Editor(docx(marked.replace('w:author="Ann"', f'w:author="Ann" {stamp}') + END))
    assert editor.send_one(edit("Pay", "Repay")).status == "applied"
    assert unzip_parts(editor.export())["word/document.xml"].decode().count(stamp) == 4


def numbered_by_bob_and_aligned_by_ann(before):
    numbering = NUMBERED.replace("</w:numPr>", revision("ins", by="Bob") + "</w:numPr>")
    return Editor(docx(p("A", style=numbering + RIGHT, last=property_change("pPr", before)), numbering=LIST))


def test_a_revision_among_rejected_properties_goes_with_them():
    editor = numbered_by_bob_and_aligned_by_ann("")
    editor.reject(author="Ann")
    assert editor.cards == []


def test_former_properties_survive_a_decision_on_the_present_ones():
    editor = numbered_by_bob_and_aligned_by_ann(NUMBERED)
    editor.reject(author="Bob")
    assert outline(editor.export()) == outline(
        docx(p("A", style=RIGHT, last=property_change("pPr", NUMBERED)))
    )


def test_a_second_export_keeps_the_revisions_in_a_header():
    file = Document(docx(p("Pay now"), header=p("Draft", revision("ins", run(" two")))))
    for command in (edit("Draft", "Final", occurrence="all"), edit("now", "later")):
        file.edit({"commands": [{**command, "explanation": "Because."}]}, author="Lawrence")
        saved = file.save()
    for data in (saved, rewrite_every_block(saved)):
        assert revision_authors(data) == {"Ann", "Lawrence"}
        assert outline(data, "accept") == outline(docx(p("Pay later"), header=p("Final two")))
        assert outline(data, "reject") == outline(docx(p("Pay now"), header=p("Draft")))
