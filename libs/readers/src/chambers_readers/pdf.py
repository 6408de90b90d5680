"""Reads PDFs. pdfium is not thread-safe, so only a worker process may call this, one job at a time."""

import ctypes
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path

import pypdfium2 as pdfium
from PIL.Image import Image
from pypdfium2 import raw

from chambers_core.errors import Invalid
from chambers_core.passages import Passage, PassageSpan, marker
from chambers_readers.pages import PAGE_IMAGE

PDF = "application/pdf"

# A scan often has a little real text, such as a Bates number or a court's stamp.
_SPARSE_CHARACTERS = 200
_DRAWN_OBJECTS = 50
_CACHED_BYTES = 8 * 2**20
_ENCRYPTED = (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)
_COMMENT_TYPES = (raw.FPDF_ANNOT_TEXT, raw.FPDF_ANNOT_FREETEXT, raw.FPDF_ANNOT_HIGHLIGHT)


def read_pdf(file: Path) -> Iterator[Passage]:
    with closing(_open(file)) as pdf:
        count = len(pdf)
    # pdfium keeps every stream that it has read until the document is closed, so it is reopened regularly.
    step = max(1, count * _CACHED_BYTES // file.stat().st_size)
    for start in range(0, count, step):
        with closing(_open(file)) as pdf:
            for index in range(start, min(start + step, count)):
                with closing(pdf[index]) as page:
                    # pdfium marks a hyphen at the end of a line in this way.
                    text = page.get_textpage().get_text_bounded().replace("\x02", "-")
                    opening = [PAGE_IMAGE] if _is_scan(page, text) else []
                    spans = (*opening, PassageSpan(text), *_annotations(pdf, page))
                yield Passage(spans, f"p{index + 1}")


def render_pdf_page(file: Path, page_number: int, longest_side: int) -> Image:
    with closing(_open(file)) as pdf:
        page = pdf[page_number - 1]
        image: Image = page.render(scale=longest_side / max(page.get_size())).to_pil()
        return image.copy()


def _open(file: Path) -> pdfium.PdfDocument:
    try:
        pdf = pdfium.PdfDocument(file)
    except pdfium.PdfiumError as error:
        if error.err_code in _ENCRYPTED:
            raise Invalid("This PDF is encrypted: upload a copy that opens without a password.") from None
        raise
    pdf.init_forms()
    return pdf


def _is_scan(page: pdfium.PdfPage, text: str) -> bool:
    if len(text.strip()) < _SPARSE_CHARACTERS:
        kinds = [each.type for each in page.get_objects()]
        return raw.FPDF_PAGEOBJ_IMAGE in kinds or kinds.count(raw.FPDF_PAGEOBJ_PATH) > _DRAWN_OBJECTS
    # A scan with an OCR text layer has far more text than this.
    if len(text) >= 4 * _SPARSE_CHARACTERS:
        return False
    # What is left may be a scan with a long stamp: an image then covers most of the page.
    width, height = page.get_size()
    boxes = (each.get_bounds() for each in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]))
    covered = sum((right - left) * (top - bottom) for left, bottom, right, top in boxes)
    return bool(covered > width * height / 2)


def _annotations(pdf: pdfium.PdfDocument, page: pdfium.PdfPage) -> Iterator[PassageSpan]:
    """Form values and comments, which pdfium leaves out of the page's text."""
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, index)
        kind = raw.FPDFAnnot_GetSubtype(annotation)
        if kind == raw.FPDF_ANNOT_WIDGET and pdf.formenv:
            name = _get_string(raw.FPDFAnnot_GetFormFieldName, pdf.formenv, annotation)
            value = _get_string(raw.FPDFAnnot_GetFormFieldValue, pdf.formenv, annotation)
            if value not in ("", "Off"):
                yield from (marker(f"\n[Field {name}] "), PassageSpan(value))
        elif kind in _COMMENT_TYPES and (
            comment := _get_string(raw.FPDFAnnot_GetStringValue, annotation, b"Contents")
        ):
            yield from (marker("\n[Comment] "), PassageSpan(comment))
        raw.FPDFPage_CloseAnnot(annotation)


def _get_string(get: Callable[..., int], *arguments: object) -> str:
    size = get(*arguments, None, 0)
    buffer = ctypes.create_string_buffer(size)
    get(*arguments, ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR)), size)
    return buffer.raw[:-2].decode("utf-16-le", errors="replace")
