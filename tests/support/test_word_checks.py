"""Tests that the checks on Word files are correct, and that they can fail."""

import pytest

from tests.support import libreoffice
from tests.support.corpus import corpus_files
from tests.support.word_checks import (
    changed_parts,
    new_audit_errors,
    outline,
    outline_as_expected,
    paragraph_texts,
    revision_authors,
)
from tests.support.word_files import docx, paragraph, run, unzip_parts, zip_parts

BY_ANN = 'w:id="1" w:author="Ann" w:date="2026-01-01T00:00:00Z"'
REDLINE = (
    f"<w:p>{run('Pay in ')}<w:del {BY_ANN}><w:r><w:delText>14</w:delText></w:r></w:del>"
    f'<w:ins w:id="2" w:author="Bob">{run("30")}</w:ins>{run(" days")}</w:p>'
)

# What each of these expected files does that the oracle does not.
ORACLE_DIFFERS = {
    "RP015-MoveFrom-MoveTo-Accepted": "it keeps a moved paragraph mark, which LibreOffice also removes",
    "RP015-MoveFrom-MoveTo-Rejected": "it keeps a moved paragraph mark, which LibreOffice also removes",
    "RP045-One-and-Half-Deleted-Lines-at-End-Accepted": "it keeps the deleted mark's properties",
}


@pytest.mark.parametrize(
    "expected", corpus_files("revisions", "*-Accepted") + corpus_files("revisions", "*-Rejected")
)
def test_decisions_match_the_expected_files(expected):
    source, _, outcome = expected.stem.rpartition("-")
    decided = outline_as_expected(expected.with_stem(source).read_bytes(), outcome.lower().removesuffix("ed"))
    assert (decided == outline_as_expected(expected.read_bytes())) != (expected.stem in ORACLE_DIFFERS)


@pytest.mark.parametrize(("decision", "text"), [("accept", "Pay in 30 days"), ("reject", "Pay in 14 days")])
def test_deciding_reaches_every_story(decision, text):
    def everywhere(xml):
        return docx(xml, header=xml, footer=xml, footnotes=f'<w:footnote w:id="1">{xml}</w:footnote>')

    assert outline(everywhere(REDLINE), decision) == outline(everywhere(paragraph(text)))
    assert len(outline(everywhere(REDLINE))) == 4


def test_rejecting_restores_former_properties():
    change = f"<w:b/><w:rPrChange {BY_ANN}><w:rPr><w:i/></w:rPr></w:rPrChange>"
    section = '<w:sectPr><w:type w:val="continuous"/></w:sectPr>'
    tracked = docx(
        f'<w:p><w:pPr><w:jc w:val="center"/>{section}<w:pPrChange {BY_ANN}><w:pPr/></w:pPrChange></w:pPr>'
        f"{run('a', change)}</w:p>"
    )
    assert outline(tracked, "reject") == outline(
        docx(f"<w:p><w:pPr>{section}</w:pPr>{run('a', '<w:i/>')}</w:p>")
    )


def test_the_outline_ignores_how_word_happened_to_save():
    split = (
        f'<w:p w:rsidR="00A1" w14:paraId="0000000A"><w:pPr/>{run("Pay ")}<w:proofErr w:type="spellStart"/>'
        "<w:r><w:rPr/><w:lastRenderedPageBreak/><w:t>now</w:t></w:r></w:p>"
    )
    assert outline(docx(split)) == outline(docx(paragraph("Pay now")))


RICH = (
    '<w:tbl><w:tblPr><w:tblW w:w="5000" w:type="pct"/></w:tblPr><w:tr><w:tc>'
    f'<w:p><w:pPr><w:jc w:val="center"/></w:pPr>{run("Pay ", "<w:b/>")}'
    '<w:bookmarkStart w:id="0" w:name="terms"/><w:bookmarkEnd w:id="0"/>'
    f'<w:hyperlink r:id="site">{run("here")}</w:hyperlink>'
    f'<w:sdt><w:sdtPr><w:tag w:val="party"/></w:sdtPr><w:sdtContent>{run("Acme")}</w:sdtContent></w:sdt>'
    '<w:r><w:fldChar w:fldCharType="begin"/><w:instrText>PAGE</w:instrText>'
    '<w:fldChar w:fldCharType="end"/></w:r>'
    f'<w:r><w:pict><v:shape id="box"><v:textbox><w:txbxContent>{paragraph("Boxed")}</w:txbxContent>'
    "</v:textbox></v:shape></w:pict></w:r></w:p></w:tc></w:tr></w:tbl>"
)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Pay ", "Pay\u00a0"),
        (' xml:space="preserve"', ""),
        ("<w:b/>", "<w:i/>"),
        ("center", "right"),
        ("5000", "4000"),
        ("terms", "other"),
        ('<w:bookmarkEnd w:id="0"/>', ""),
        ("example.com", "example.org"),
        (f"{run('here')}</w:hyperlink>", f"</w:hyperlink>{run('here')}"),
        (f"{run('Acme')}</w:sdtContent></w:sdt>", f"</w:sdtContent></w:sdt>{run('Acme')}"),
        ("party", "date"),
        ("PAGE", "DATE"),
        ('<w:fldChar w:fldCharType="end"/>', ""),
        ('id="box"', 'id="oval"'),
        ("Boxed", "Lost"),
        ("Draft", "Final"),
    ],
)
def test_the_outline_sees_each_kind_of_damage(old, new):
    before = docx(RICH, header=paragraph("Draft"), links={"site": "https://example.com"})
    after = zip_parts(
        {name: xml.replace(old.encode(), new.encode()) for name, xml in unzip_parts(before).items()}
    )
    assert outline(after) != outline(before)


def test_revision_authors_come_from_every_story():
    assert revision_authors(docx(paragraph("Clean"), footer=REDLINE)) == {"Ann", "Bob"}
    assert revision_authors(docx(paragraph("Clean"))) == set()


def test_changed_parts_are_those_added_removed_or_changed():
    before = zip_parts({"same": "1", "changed": "1", "removed": "1"})
    after = zip_parts({"same": "1", "changed": "2", "added": "1"})
    assert changed_parts(before, after) == {"changed", "removed", "added"}


def test_an_audit_error_is_new_only_if_its_kind_is():
    invalid = paragraph("Faulty", '<w:jc w:val="sideways"/>')
    assert new_audit_errors(docx(paragraph("Valid")), docx(invalid))
    assert not new_audit_errors(docx(invalid), docx(paragraph("Valid") + invalid))
    assert new_audit_errors(
        docx(invalid), docx(f'{invalid}<w:p><w:ins w:id="1">{run("No author")}</w:ins></w:p>')
    )


@libreoffice.needs_libreoffice
@pytest.mark.parametrize(("decision", "text"), [("accept", "Pay in 30 days"), ("reject", "Pay in 14 days")])
def test_libreoffice_decides_tracked_changes(tmp_path, decision, text):
    (tmp_path / "redline.docx").write_bytes(docx(REDLINE))
    [decided] = libreoffice.decide_all([tmp_path / "redline.docx"], decision, tmp_path / "decided")
    assert paragraph_texts(decided.read_bytes()) == [text]
    assert revision_authors(decided.read_bytes()) == set()
