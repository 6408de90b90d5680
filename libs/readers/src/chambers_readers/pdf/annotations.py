"""Reads comments, stamps, form fields and every other annotation, which are no part of a page's text."""

import sys
from collections.abc import Iterator
from functools import partial
from typing import Any

import pypdfium2 as pdfium
from pypdfium2 import raw

from chambers_core.passages import PassageSpan, SpanState, marker
from chambers_readers.pages import PAGE_IMAGE
from chambers_readers.pdf.objects import Area, Box, PageObjects, get_string
from chambers_readers.pdf.text import PageText
from chambers_word.html.content import html_spans

_TEXT_MARKUP = ("Highlight", "Underline", "Squiggly", "StrikeOut", "Redact")
# Their words say all that they show. A page with any other kind goes as an image too.
_FULLY_READ = ("Text", "Popup", "Caret", "FileAttachment", *_TEXT_MARKUP)
_NAMES = {"Text": "Comment", "FreeText": "Comment", "Caret": "Insertion", "Redact": "Marked for redaction"}
_BOXES = (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON)
_TYPED_FIELDS = (raw.FPDF_FORMFIELD_TEXTFIELD, raw.FPDF_FORMFIELD_COMBOBOX, raw.FPDF_FORMFIELD_LISTBOX)
_MAX_EXCERPT = 200


def list_annotations(page: pdfium.PdfPage) -> Iterator["Annotation"]:
    """Each is valid only until the next is given."""
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        if handle := raw.FPDFPage_GetAnnot(page, index):
            # A pop-up only displays its parent's text, and a link's words are the page's.
            kind, has = raw.FPDFAnnot_GetSubtype(handle), partial(raw.FPDFAnnot_HasKey, handle)
            is_repeat = kind == raw.FPDF_ANNOT_POPUP and (has(b"Parent") or not has(b"Contents"))
            if kind != raw.FPDF_ANNOT_LINK and not is_repeat:
                yield Annotation(handle, page.formenv)
            raw.FPDFPage_CloseAnnot(handle)


class Annotation:
    def __init__(self, handle: Any, form: Any) -> None:
        self._handle, self._form = handle, form
        self._kind = self._get(b"Subtype") or "Annotation"
        is_hidden = raw.FPDFAnnot_GetFlags(handle) & (raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW)
        self._state = SpanState.HIDDEN if is_hidden else SpanState.LIVE

    def draw(self, objects: PageObjects) -> None:
        """Adds whatever may strike or cover the page's text."""
        if self._state is SpanState.HIDDEN:
            return
        if self._kind == "StrikeOut":
            objects.strike_boxes += self._boxes()
        elif self._kind not in _FULLY_READ:
            objects.areas += [Area(sys.maxsize, box, None) for box in self._boxes()]
        if raw.FPDFAnnot_GetLine(self._handle, start := raw.FS_POINTF(), end := raw.FS_POINTF()):
            objects.add_stroke([(start.x, start.y), (end.x, end.y)])
        for index in range(raw.FPDFAnnot_GetInkListCount(self._handle)):
            points = (raw.FS_POINTF * raw.FPDFAnnot_GetInkListPath(self._handle, index, None, 0))()
            raw.FPDFAnnot_GetInkListPath(self._handle, index, points, len(points))
            objects.add_stroke([(each.x, each.y) for each in points])

    def spans(self, text: PageText) -> Iterator[PassageSpan]:
        """They include `PAGE_IMAGE` if it shows more than its words say."""
        if self._kind == "Widget":
            yield from self._field_spans()
            return
        author, words = self._get(b"T"), self._get(b"Contents")
        # A common converter draws the rule at the foot of every page in this way.
        if self._kind == "PolyLine" and not words and self._boxes()[0].thickness <= 1:
            return
        is_reply = self._kind == "Text" and raw.FPDFAnnot_HasKey(self._handle, b"IRT")
        label = ["Reply" if is_reply else _NAMES.get(self._kind, self._kind)]
        if attachment := raw.FPDFAnnot_GetFileAttachment(self._handle):
            label = [f"Attached file {get_string(raw.FPDFAttachment_GetName, attachment)}, not read"]
        label += [
            self._get(b"Name") * (self._kind == "Stamp"),
            self._get(b"State"),
            author and f"by {author}",
        ]
        if self._kind in _TEXT_MARKUP and (excerpt := " ".join(map(text.within, self._boxes())).strip()):
            label.append(f'on "{excerpt[:_MAX_EXCERPT]}{"…" * (len(excerpt) > _MAX_EXCERPT)}"')
        yield marker(f"\n[{' '.join(filter(None, label))}] ")
        # Only the rich text says which of its words are struck.
        spans = html_spans(self._get(b"RC"))
        if words and all(each.state is SpanState.LIVE for each in spans):
            spans = [PassageSpan(words)]
        for span in spans:
            state = self._state if self._state is SpanState.HIDDEN else span.state
            yield PassageSpan(span.text, state, author)
        is_read = self._kind in _FULLY_READ or (spans and self._kind == "FreeText")
        if self._state is SpanState.LIVE and not is_read:
            yield PAGE_IMAGE

    def _field_spans(self) -> Iterator[PassageSpan]:
        field = (self._form, self._handle)
        kind = raw.FPDFAnnot_GetFormFieldType(*field) if self._form else -1
        name = get_string(raw.FPDFAnnot_GetFormFieldName, *field) if kind >= 0 else self._get(b"T")
        if kind in _BOXES:
            choice = get_string(raw.FPDFAnnot_GetFormFieldExportValue, *field)
            if raw.FPDFAnnot_IsChecked(*field):
                yield from (marker(f"\n[Field {name}] "), PassageSpan(f"☒ {choice}", self._state))
            else:
                yield marker(f"\n[Field {name}] ☐{f' {choice}' * (kind == raw.FPDF_FORMFIELD_RADIOBUTTON)}")
        elif kind in _TYPED_FIELDS:
            # A list stores a code for each choice, and shows its label.
            options = range(raw.FPDFAnnot_GetOptionCount(*field))
            chosen = (each for each in options if raw.FPDFAnnot_IsOptionSelected(*field, each))
            labels = "; ".join(get_string(raw.FPDFAnnot_GetOptionLabel, *field, each) for each in chosen)
            if value := labels or get_string(raw.FPDFAnnot_GetFormFieldValue, *field):
                yield from (marker(f"\n[Field {name}] "), PassageSpan(value, self._state))
        elif kind == raw.FPDF_FORMFIELD_SIGNATURE:
            is_signed = raw.FPDFAnnot_HasKey(self._handle, b"V")
            yield marker(f"\n[Signature field {name}{', signed' if is_signed else ''}]")
            yield PAGE_IMAGE
        elif self._state is SpanState.LIVE:
            yield from (marker(f"\n[Field {name}] "), PassageSpan(self._get(b"V")), PAGE_IMAGE)

    def _get(self, key: bytes) -> str:
        return get_string(raw.FPDFAnnot_GetStringValue, self._handle, key)

    def _boxes(self) -> list[Box]:
        """One for each line of text that it marks, or else its whole rectangle."""
        boxes = []
        for index in range(raw.FPDFAnnot_CountAttachmentPoints(self._handle)):
            raw.FPDFAnnot_GetAttachmentPoints(self._handle, index, at := raw.FS_QUADPOINTSF())
            boxes.append(Box.around([(at.x1, at.y1), (at.x2, at.y2), (at.x3, at.y3), (at.x4, at.y4)]))
        raw.FPDFAnnot_GetRect(self._handle, whole := raw.FS_RECTF())
        return boxes or [Box.around([(whole.left, whole.bottom), (whole.right, whole.top)])]
