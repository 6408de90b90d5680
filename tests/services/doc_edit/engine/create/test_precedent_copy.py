"""What the copy of a precedent keeps, and what it leaves out."""

import struct

import pytest

from chambers_docedit.engine.create.copies import copy_precedent
from chambers_word.scrub.media import scrub_picture
from chambers_word.scrub.scrubber import scrub_file
from tests.services.doc_edit.hidden_markers import VISIBLE, field, marked_file, markers_in, png
from tests.support.corpus import corpus_files
from tests.support.editing import Editor
from tests.support.word_checks import new_audit_errors, outline, paragraph_texts
from tests.support.word_files import docx, paragraph, run, unzip_parts


def test_the_scrub_alone_leaves_no_marker_and_all_that_shows():
    source = marked_file()

    copy = scrub_file(source).data

    assert len(markers_in(source)) > 60
    assert markers_in(copy) == set()
    assert paragraph_texts(copy) == VISIBLE


def test_what_works_from_the_document_alone_still_works():
    parts = unzip_parts(copy_precedent(marked_file()).data)

    body = parts["word/document.xml"].decode()
    for kept in (">PAGE<", " REF _Ref000000001 \\h ", 'w:name="_Ref000000001"', 'w:anchor="_Ref000000001"'):
        assert kept in body
    assert b"https://www.example.com/terms/" in parts["word/_rels/document.xml.rels"]
    assert parts["word/media/image1.png"] == png()
    assert b"A note." in parts["word/footnotes.xml"]
    assert b"Letterhead" in parts["word/header1.xml"]
    assert b'w:val="567"' in parts["word/settings.xml"]


def test_the_copy_is_valid_and_says_what_a_reader_would_miss():
    copy = copy_precedent(marked_file())

    assert new_audit_errors(docx(paragraph("Sound.")), copy.data) == []
    assert [each.split()[1] for each in copy.omitted] == ["chart,", "picture", "address"]


def test_a_blank_to_click_on_becomes_its_text():
    source = docx(f"<w:p>{run('Dear ')}{field('MACROBUTTON NoMacro [Client name]', '')}</w:p>")

    assert paragraph_texts(scrub_file(source).data) == ["Dear [Client name]"]


def test_a_field_inside_the_code_of_another_does_not_become_visible():
    inner = "</w:instrText></w:r>" + field("MERGEFIELD Client", "zorblax") + "<w:r><w:instrText>"
    copy = scrub_file(docx(f"<w:p>{field(f'IF {inner} = 1 Sir Madam', 'Madam')}</w:p>")).data

    assert paragraph_texts(copy) == ["Madam"]
    assert b"fldChar" not in unzip_parts(copy)["word/document.xml"]


def test_a_first_page_header_stays_for_a_later_section_that_inherits_it():
    first = '<w:sectPr><w:headerReference w:type="first" r:id="header"/></w:sectPr>'
    body = paragraph("Cover", first) + paragraph("Terms", "<w:sectPr><w:titlePg/></w:sectPr>")

    copy = scrub_file(docx(body, header=paragraph("Letterhead"))).data

    assert b'w:type="first"' in unzip_parts(copy)["word/document.xml"]


def _segment(marker: int, data: bytes) -> bytes:
    return bytes([0xFF, marker]) + struct.pack(">H", len(data) + 2) + data


def _emf(note: bytes) -> bytes:
    header = struct.pack("<2L32x4s16x2L20x", 1, 96, b" EMF", 4, 88) + note
    return header + struct.pack("<3L", 70, 20, 8) + note + struct.pack("<2L12x", 14, 20)


SCAN = _segment(0xDB, b"table") + _segment(0xDA, b"scan") + b"\x01\xff\x00\x02\xff\xd0\x03\xff\xd9"
GIF = b"GIF89a\x01\x00\x01\x00\x80\x00\x00\x00\x00\x00\xff\xff\xff"
FRAME = b",\x00\x00\x00\x00\x01\x00\x01\x00\x00\x02\x02D\x01\x00;"


@pytest.mark.parametrize(
    ("picture", "bare"),
    [
        (b"\xff\xd8" + _segment(0xE1, b"Exif \xff\xd9 me") + SCAN + b"more", b"\xff\xd8" + SCAN),
        (GIF + b"!\xfe\x02me\x00" + FRAME, GIF + FRAME),
        (_emf(b"a client"), _emf(bytes(8))),
        (png()[:-20], None),
        (b"II*\0 a TIFF", None),
    ],
    ids=["jpeg", "gif", "emf", "cut short", "tiff"],
)
def test_a_picture_keeps_only_its_pixels(picture, bare):
    found = scrub_picture(picture)

    assert (found and found.data) == bare


@pytest.mark.parametrize("path", corpus_files("contracts"))
def test_a_contract_keeps_its_text_labels_and_formatting(path):
    source = Editor(path.read_bytes())
    source.accept()

    copy = Editor(copy_precedent(source.original).data)

    def formats(editor: Editor) -> list:
        return [
            {k: v for k, v in block.attrs.items() if k not in ("id", "wordSection")}
            for block in editor.mirror.blocks
        ]

    assert (copy.texts, copy.labels, formats(copy)) == (source.texts, source.labels, formats(source))
    assert not copy.cards


@pytest.mark.parametrize("path", corpus_files("features"))
def test_the_copy_of_an_odd_file_has_no_new_error(path):
    copy = copy_precedent(path.read_bytes()).data

    assert new_audit_errors(path.read_bytes(), copy) == []
    assert not any("comment" in name for name in outline(copy))
