"""The checks on an output file's path and extension."""

import os
from pathlib import Path

import pytest

from chambers_cli.files import check_extension, convert_for_extension, write_output
from chambers_core.errors import Invalid
from chambers_word.opc.package import Package
from tests.support.word_checks import changed_parts, new_audit_errors
from tests.support.word_files import docx, paragraph

FILE = docx(paragraph("Pay."))


@pytest.mark.parametrize(
    ("name", "real"),
    [("a.tmp", "b.docx"), ("a", "b.pdf"), ("a.JPEG", "b.jpg"), ("a.txt", "b.eml"), ("a.pdf", "scan")],
)
def test_an_unknown_or_matching_extension_is_accepted(name, real):
    check_extension(Path(name), real)


@pytest.mark.parametrize("name", ["a.PDF", "a.doc", "a.txt", "a.docx.zip"])
def test_a_word_file_cannot_have_another_formats_extension(name):
    with pytest.raises(Invalid, match=r"name it a.*\.docx"):
        convert_for_extension(Path(name), FILE)


@pytest.mark.parametrize("extension", ["dotx", "docm", "dotm"])
def test_the_extension_decides_between_a_document_and_a_template(extension):
    other = convert_for_extension(Path(f"a.{extension}"), FILE)
    back = convert_for_extension(Path("a.docx"), other)

    assert (Package.open(other).extension, Package.open(back).extension) == (extension, "docx")
    assert (changed_parts(FILE, other), new_audit_errors(FILE, back)) == ({"[Content_Types].xml"}, [])


def test_macros_are_neither_dropped_nor_disguised():
    draft = Package.open(convert_for_extension(Path("a.docm"), FILE)).draft()
    kind = "http://schemas.microsoft.com/office/2006/relationships/vbaProject"
    draft.add_part(
        "word/document.xml", kind, "word/vbaProject.bin", "application/vnd.ms-office.vbaProject", b""
    )

    with pytest.raises(Invalid, match=r"has macros.*name it \.docm"):
        convert_for_extension(Path("a.docx"), draft.save())


def test_a_pipe_is_never_replaced_and_a_link_is_written_through(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    (target := tmp_path / "v3.docx").write_bytes(b"old")
    (link := tmp_path / "latest.docx").symlink_to(target)

    write_output(link, b"new")
    with pytest.raises(Invalid, match="not an ordinary file"):
        write_output(pipe, b"new")

    assert (pipe.is_fifo(), link.is_symlink(), target.read_bytes()) == (True, True, b"new")
