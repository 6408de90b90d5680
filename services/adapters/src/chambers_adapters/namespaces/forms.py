"""The `forms` namespace. Each firm loads its own forms for a jurisdiction."""

import io
import textwrap
from collections.abc import Mapping
from typing import Any, ClassVar

from pydantic import Field, TypeAdapter
from pypdf import PdfWriter
from pypdf.generic import (
    ArrayObject,
    ContentStream,
    DictionaryObject,
    NameObject,
    NumberObject,
    PdfObject,
    TextStringObject,
)

from chambers_adapters.files.templates import TemplateAdapter, TemplateRow
from chambers_adapters.records.field_types import Body, Line, Paragraph
from chambers_adapters.records.page_tokens import decode_page_token, encode_page_token
from chambers_adapters.records.record import Record
from chambers_adapters.records.rendering import field_passages, to_json
from chambers_core.errors import Invalid
from chambers_readers.extraction import Extraction
from chambers_readers.pdf_forms import list_form_fields
from chambers_vfs.kit import Call, NoOptions, Page
from chambers_vfs.ops import Op, Scope

_FIELDS_PER_READ = 200
_OFFSET = TypeAdapter(int)
_WIDTH, _HEIGHT, _MARGIN, _LINE, _BOX = 595, 842, 60, 14, 34
_MULTILINE, _PRINTED = 1 << 12, 4
_SHRINKS_TO_FIT = "/Helv 0 Tf 0 g"
_FONT = {"Type": "/Font", "Subtype": "/Type1", "BaseFont": "/Helvetica", "Encoding": "/WinAnsiEncoding"}


class FieldDescription(Body):
    name: Line
    label: Paragraph | None = None
    required: bool | None = None


class FormRow(TemplateRow):
    SUFFIX = ".pdf"

    fields: list[FieldDescription] = Field(default=[], max_length=5000)
    """Describes the fields of a PDF that is already loaded."""
    questions: list[FieldDescription] = Field(default=[], max_length=500)
    """For a form of the firm's own that has no PDF."""

    def build_file(self) -> bytes | None:
        labels = {each.name: each.label or each.name for each in self.questions}
        return _draw_questionnaire(self.title or self.id, labels) if labels else None

    def record_fields(self, record: Record) -> dict[str, Any]:
        fields = {each["name"]: each for each in record.fields["fields"]}
        for number, described in enumerate([*self.questions, *self.fields], 1):
            if described.name not in fields:
                raise Invalid(f"Field {number} of a record is not in its PDF; read the form for the names.")
            fields[described.name] = fields[described.name] | described.model_dump(exclude_none=True)
        return super().record_fields(record) | {"fields": list(fields.values())}


class Forms(TemplateAdapter):
    name = "forms"
    scope = Scope.JURISDICTION
    owner = "knowledge"
    description = "Court and government forms for a jurisdiction, each with the fields that it asks for."
    row = FormRow
    guidance: ClassVar = {
        Op.READ: "Gives the form's definition as JSON. Each field has a `name` to fill it by, and a `type`: "
        "text, checkbox (true or false), or choice (one of its `choices`).",
        Op.LIST: "List forms://<jurisdiction>. Query by a form's number, title or words.",
    }
    examples: ClassVar = {
        Op.LOAD: {
            "id": "client-<unique>",
            "title": "Client details",
            "questions": [{"name": "surname", "label": "Your surname", "required": True}],
        }
    }

    async def read(self, call: Call, options: NoOptions, page_token: str) -> Page:
        form = await self._get(call)
        start = decode_page_token(page_token, _OFFSET, call.path, form.version) or 0
        fields, end = form.fields["fields"], start + _FIELDS_PER_READ
        shown = {
            "title": form.title,
            "description": form.fields.get("description", ""),
            "fields": fields[start:end],
        }
        token = encode_page_token(end, call.path, form.version) if fields[end:] else ""
        return Page(
            text=to_json(shown),
            passages=list(field_passages(shown)),
            version=str(form.version),
            next_page_token=token,
        )

    async def _check_file(self, extraction: Extraction) -> dict[str, Any]:
        if not (fields := await self._pool.run(list_form_fields, extraction.location)):
            raise Invalid("The PDF has no fields to fill; load the fillable version of the form.")
        return {"fields": [each.model_dump(exclude_defaults=True) for each in fields]}


def _draw_questionnaire(title: str, labels: Mapping[str, str]) -> bytes:
    """Draws a plain fillable PDF, with a text box under each label."""
    writer, fields = PdfWriter(), ArrayObject()
    resources = {"Font": {"Helv": _FONT}}
    remaining = list(labels.items())
    while remaining:
        page = writer.add_blank_page(_WIDTH, _HEIGHT)
        page[NameObject("/Resources")] = _to_pdf_object(resources)
        drawing, top = _draw_text(title, _HEIGHT - _MARGIN, 14)
        while remaining:
            name, label = remaining[0]
            question, below = _draw_text(label, top - _LINE, 10)
            if (bottom := below - _BOX + _LINE // 2) < _MARGIN:
                break
            box = {"Subtype": "/Widget", "FT": "/Tx", "F": _PRINTED, "Ff": _MULTILINE}
            widget = _to_pdf_object(box | {"Rect": [_MARGIN, bottom, _WIDTH - _MARGIN, bottom + _BOX]})
            widget |= {
                NameObject("/T"): TextStringObject(name),
                NameObject("/DA"): TextStringObject(_SHRINKS_TO_FIT),
            }
            fields.append(writer.add_annotation(page, widget).indirect_reference)
            drawing += f"{question} {_MARGIN} {bottom} {_WIDTH - 2 * _MARGIN} {_BOX} re S "
            top, remaining = bottom - _LINE, remaining[1:]
        (content := ContentStream(None, writer)).set_data(drawing.encode())
        page.replace_contents(content)
    writer.root_object[NameObject("/AcroForm")] = _to_pdf_object({"Fields": fields, "DR": resources})
    writer.write(saved := io.BytesIO())
    return saved.getvalue()


def _draw_text(text: str, top: int, size: int) -> tuple[str, int]:
    """Returns the PDF operators that draw the text, and the position of the next line."""
    try:
        lines = [line.encode("cp1252").hex() for line in textwrap.wrap(text, 850 // size)]
    except UnicodeError:
        raise Invalid(
            "A form drawn from `questions` takes only Western letters; load a fillable PDF."
        ) from None
    shown = " T* ".join(f"<{line}> Tj" for line in lines)
    return f"BT /Helv {size} Tf {_LINE} TL {_MARGIN} {top} Td {shown} ET ", top - _LINE * len(lines)


def _to_pdf_object(value: Any) -> Any:
    match value:
        case PdfObject():
            return value
        case dict():
            return DictionaryObject(
                {NameObject(f"/{name}"): _to_pdf_object(each) for name, each in value.items()}
            )
        case list():
            return ArrayObject(map(_to_pdf_object, value))
    return NumberObject(value) if isinstance(value, int) else NameObject(value)
