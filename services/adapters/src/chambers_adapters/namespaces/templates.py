"""The `precedents` and `forms` namespaces: files whose names are their ids, and rows that describe them."""

import asyncio
import io
import textwrap
from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import replace
from itertools import islice
from pathlib import Path, PurePath
from typing import Any, ClassVar

import sqlalchemy as sa
from lxml import etree
from pydantic import Field, TypeAdapter
from pypdf import PdfWriter, generic
from pypdf.generic import NameObject, TextStringObject

from chambers_adapters.files.adapter import WORD_GUIDANCE, DownloadAdapter, FileAdapter, store_content
from chambers_adapters.records import store
from chambers_adapters.records.adapter import decode_page_token, encode_page_token, require_root
from chambers_adapters.records.bodies import Row
from chambers_adapters.records.field_types import Body, FileName, Line, Paragraph, Text
from chambers_adapters.records.loading import parse_rows
from chambers_adapters.records.record import Record, RecordCollection, field_passages, new_tag, to_json
from chambers_core.errors import Invalid, TooLarge
from chambers_readers.extraction import Extraction
from chambers_readers.formats import WORD
from chambers_readers.pages import printable
from chambers_readers.pdf.forms import list_form_fields
from chambers_vfs.kit import Call, Created, NoOptions, Page, Upload, Write
from chambers_vfs.ops import Op, Scope
from chambers_word.markup.wml import XML_SPACE, W
from chambers_word.opc.builder import blank_file
from chambers_word.opc.package import Package

_CheckedFile = tuple[Extraction, dict[str, Any]]
"""A file, and the extra fields of its record."""

_MAX_ROWS = 2000
_ROW_FILE_SUFFIXES = (".csv", ".tsv", ".json", ".jsonl", ".ndjson")
_FIELDS_PER_READ = 200
_OFFSET = TypeAdapter(int)
_WIDTH, _HEIGHT, _MARGIN, _LINE, _BOX = 595, 842, 60, 14, 34
_MULTILINE, _PRINTED = 1 << 12, 4
_SHRINKS_TO_FIT = "/Helv 0 Tf 0 g"
_FONT = {"Type": "/Font", "Subtype": "/Type1", "BaseFont": "/Helvetica", "Encoding": "/WinAnsiEncoding"}


class TemplateRow(Row):
    SUFFIX: ClassVar[str]

    id: FileName
    """Its file's name, without the extension."""
    title: Line | None = None
    description: Paragraph | None = None

    @abstractmethod
    def build_file(self) -> bytes | None:
        """Returns None if the row only describes a file that is already loaded."""

    def record_fields(self, record: Record) -> dict[str, Any]:
        return self.model_dump(include={"description", "other"}, exclude_defaults=True)


class TemplateAdapter(DownloadAdapter):
    row: ClassVar[type[TemplateRow]]
    listed: ClassVar[tuple[str, ...]] = ("description", "pages")

    @abstractmethod
    async def _check_file(self, extraction: Extraction) -> dict[str, Any]:
        """Refuses a file that does not belong in this namespace. Returns extra fields for its record."""

    async def load(self, call: Write, file: Upload) -> Created:
        require_root(call)
        with self._pool.scratch_directory() as scratch:
            if PurePath(file.name).suffix.lower() not in _ROW_FILE_SUFFIXES:
                checked = await self._extract(file.location, file.name, scratch)
                return await self._write_once(call, Created, _save_file, call, checked)

            rows = await asyncio.to_thread(lambda: [*islice(parse_rows(file, self.row), _MAX_ROWS + 1)])
            if len(rows) > _MAX_ROWS:
                raise TooLarge(f"The file has more than {_MAX_ROWS:,} records; split it and load each part.")
            built: dict[int, _CheckedFile] = {}
            for number, row in enumerate(rows, 1):
                if content := await asyncio.to_thread(row.build_file):
                    await asyncio.to_thread((scratch / str(number)).write_bytes, content)
                    built[number] = await self._extract(scratch / str(number), row.id + row.SUFFIX, scratch)
            return await self._write_once(call, Created, _save_rows, call, rows, built)

    async def _extract(self, file: Path, name: str, scratch: Path) -> _CheckedFile:
        extraction = await self._pool.extract(file, name, scratch)
        return extraction, await self._check_file(extraction)


def _save_file(connection: sa.Connection, call: Write, checked: _CheckedFile) -> Created:
    """If there is already a file of that name, this becomes its next version."""
    (extraction, fields), collection = checked, RecordCollection.of(call)
    path = call.path / (name := PurePath(extraction.name).stem)
    record = previous = store.find(connection, collection, name)
    if record is None or record.fields["sha256"] != extraction.sha256():
        record = replace(store_content(connection, call, extraction), id=name, title=name, tag=new_tag())
        record.fields.update(fields)
        if previous is None:
            store.add(connection, collection, [record])
        else:
            # A new edition of a form may use a field's name for something else, so its labels are not kept.
            kept = {
                each: previous.fields[each] for each in ("description", "other") if each in previous.fields
            }
            record = previous.next_version(call.caller, content=record.content, fields=record.fields | kept)
            store.update(connection, collection, record)
    return Created(path=path, id=name, details={"loaded": 1, "version": record.version_id})


def _save_rows(
    connection: sa.Connection, call: Write, rows: list[TemplateRow], built: dict[int, _CheckedFile]
) -> Created:
    collection = RecordCollection.of(call)
    for number, row in enumerate(rows, 1):
        if number in built:
            _save_file(connection, call, built[number])
        if (record := store.find(connection, collection, row.id)) is None:
            raise Invalid(
                f"Record {number} describes a file that is not here. Nothing was loaded; load that file "
                "first, and give its name without the extension as the id."
            )
        fields = record.fields | row.record_fields(record)
        changed = replace(record, title=row.title or record.title, fields=fields)
        if changed != record:
            store.update(connection, collection, changed.next_version(call.caller))
    return Created(path=call.path, id="", details={"loaded": len(rows)})


class PrecedentRow(TemplateRow):
    SUFFIX = ".docx"

    text: Text = ""
    """A standard clause or letter that needs no styles of its own."""

    def build_file(self) -> bytes | None:
        if not self.text:
            return None
        package = Package.open(blank_file())
        root = package.xml(package.main)
        empty = next(root.iter(W + "p"))
        for line in printable(self.text).split("\n"):
            empty.addprevious(paragraph := root.makeelement(W + "p"))
            run = etree.SubElement(paragraph, W + "r")
            etree.SubElement(run, W + "t", {XML_SPACE: "preserve"}).text = line
        root[0].remove(empty)
        draft = package.draft()
        draft.write(package.main, draft.serialize(root))
        return draft.save()


class Precedents(TemplateAdapter, FileAdapter):
    name = "precedents"
    scope = Scope.FIRM
    owner = "knowledge"
    description = "The firm's own templates, as Word files: letterheads, standard letters and agreements."
    row = PrecedentRow
    guidance: ClassVar = {
        Op.READ: "Gives the template's text, with placeholders such as {client} or [Date]. To draft from it, "
        f"create a document with this path as `from_path`, rather than typing it out. {WORD_GUIDANCE}",
        Op.LIST: "List precedents://<firm>. A query searches titles, descriptions and text.",
    }
    examples: ClassVar = {
        Op.LOAD: {"id": "closing-<unique>", "title": "Closing letter", "text": "Dear {client},\nWe are done."}
    }

    async def _check_file(self, extraction: Extraction) -> dict[str, Any]:
        # A letterhead that is only a picture has no text, but is a valid precedent.
        if extraction.media_type != WORD or not extraction.complete:
            raise Invalid(f"A precedent must be a Word file (.docx) that opens. {extraction.notice}".strip())
        return {}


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
        start = decode_page_token(page_token, _OFFSET, call.path, form.version_id) or 0
        fields, end = form.fields["fields"], start + _FIELDS_PER_READ
        shown = {
            "title": form.title,
            "description": form.fields.get("description", ""),
            "fields": fields[start:end],
        }
        token = encode_page_token(end, call.path, form.version_id) if fields[end:] else ""
        passages = list(field_passages(shown))
        return Page(text=to_json(shown), passages=passages, version=form.version_id, next_page_token=token)

    async def _check_file(self, extraction: Extraction) -> dict[str, Any]:
        if not (fields := await self._pool.run(list_form_fields, extraction.location)):
            raise Invalid("The PDF has no fields to fill; load the fillable version of the form.")
        return {"fields": [each.model_dump(exclude_defaults=True) for each in fields]}


def _draw_questionnaire(title: str, labels: Mapping[str, str]) -> bytes:
    """Draws a plain fillable PDF, with a text box under each label."""
    writer, fields = PdfWriter(), generic.ArrayObject()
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
            widget[NameObject("/T")] = TextStringObject(name)
            widget[NameObject("/DA")] = TextStringObject(_SHRINKS_TO_FIT)
            fields.append(writer.add_annotation(page, widget).indirect_reference)
            drawing += f"{question} {_MARGIN} {bottom} {_WIDTH - 2 * _MARGIN} {_BOX} re S "
            top, remaining = bottom - _LINE, remaining[1:]
        (content := generic.ContentStream(None, writer)).set_data(drawing.encode())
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
        case generic.PdfObject():
            return value
        case dict():
            entries = {NameObject(f"/{name}"): _to_pdf_object(each) for name, each in value.items()}
            return generic.DictionaryObject(entries)
        case list():
            return generic.ArrayObject(map(_to_pdf_object, value))
    return generic.NumberObject(value) if isinstance(value, int) else NameObject(value)
