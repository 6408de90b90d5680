import pypdfium2
import pytest
from pypdf import PdfWriter
from pypdf.generic import NameObject, NumberObject, RectangleObject, TextStringObject

from chambers_core.errors import Invalid
from chambers_readers.pdf.forms import fill_form
from tests.support import uploads

NAME = "Wolfeschlegelsteinhausen Holdings Limited"


def fill(folder, value, lines):
    """The edges of each piece of text that is printed in a box 150 points wide."""
    (blank := folder / "blank.pdf").write_bytes(uploads.claim_form())
    writer = PdfWriter(clone_from=blank)
    boxes = (each.get_object() for each in writer.pages[0].annotations)
    box = next(each for each in boxes if each.get("/T") == "claimant")
    box[NameObject("/Rect")] = RectangleObject((100, 100, 250, 100 + 20 * lines))
    box[NameObject("/DA")] = TextStringObject("/Helv 12 Tf 0 g")
    box[NameObject("/Ff")] = NumberObject(4096 * (lines > 1))
    writer.write(blank)
    fill_form(blank, {"claimant": value}, folder / "filled.pdf")
    with pypdfium2.PdfDocument(folder / "filled.pdf") as document:
        document.init_forms()
        pypdfium2.raw.FPDFPage_Flatten(document[0], 1)
        text = document[0].get_textpage()
        return text.get_text_bounded(100, 100, 250, 100 + 20 * lines).split()


@pytest.mark.parametrize(("value", "lines"), [("Ada", 1), (NAME, 1), (f"{NAME} " * 4, 3)])
def test_the_whole_value_is_printed_inside_its_box(tmp_path, value, lines):
    assert fill(tmp_path, value, lines) == value.split()


@pytest.mark.parametrize(
    ("value", "lines"), [(NAME * 2, 1), ("A\nB", 1), (f"{NAME} " * 30, 3), ("W" * 40, 3)]
)
def test_a_value_that_cannot_fit_is_refused(tmp_path, value, lines):
    with pytest.raises(Invalid, match="'claimant' does not fit"):
        fill(tmp_path, value, lines)
