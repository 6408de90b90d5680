"""A PDF as a real word processor prints it."""

from tests.libs.readers.reading import Reading
from tests.support.libreoffice import convert, needs_libreoffice
from tests.support.word_files import docx, run
from tests.support.word_markup import p, revision

pytestmark = needs_libreoffice


def test_a_printed_redline_keeps_its_deletions_apart(tmp_path):
    gone = " ".join(["and nothing else"] * 12)
    borders = "".join(f'<w:{each} w:val="single" w:sz="8"/>' for each in ("top", "bottom", "insideH"))
    row = f"<w:tr><w:tc>{p('Rent')}</w:tc></w:tr>"
    body = (
        p("Pay within ", revision("del", run("14")), revision("ins", run("30")), " days.")
        + p("Only ", revision("del", run(gone)), " this.")
        + p(run("Twice", "<w:dstrike/>"), run(" kept", '<w:u w:val="double"/>'))
        + p("$320", run("1", '<w:vertAlign w:val="superscript"/>'), run(" a month "))
        + p(run("white", '<w:color w:val="FFFFFF"/>'))
        + f"<w:tbl><w:tblPr><w:tblBorders>{borders}</w:tblBorders></w:tblPr>{row}{row}</w:tbl>{p('End')}"
    )
    (file := tmp_path / "redline.docx").write_bytes(docx(body))

    found = Reading("a.pdf", convert([file], "pdf", tmp_path)[0].read_bytes())

    assert " ".join(found.text.split()) == (
        f"Pay within ~~14~~30 days. Only ~~{gone}~~ this. ~~Twice~~ kept $320<sup>1</sup> a month "
        "<hidden>white</hidden> Rent Rent End"
    )
