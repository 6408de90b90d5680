"""The `forms` namespace. Each firm loads its own forms for a jurisdiction."""

from typing import Any, ClassVar

from pydantic import Field, TypeAdapter

from chambers_adapters.knowledge.library import Description, Library
from chambers_adapters.knowledge.questionnaires import questionnaire
from chambers_adapters.records.adapter import as_json
from chambers_adapters.records.page_tokens import position_in, token_for
from chambers_adapters.records.record import Record
from chambers_adapters.records.values import Body, Line, Paragraph
from chambers_core.errors import Invalid
from chambers_readers.acroforms import fields_of
from chambers_readers.extraction import Extraction
from chambers_vfs.kit import Call, NoOptions, Page
from chambers_vfs.ops import Op, Scope

_FIELDS_PER_READ = 200
_OFFSET = TypeAdapter(int)


class FieldDescription(Body):
    name: Line
    label: Paragraph | None = None
    required: bool | None = None


class FormRow(Description):
    SUFFIX = ".pdf"

    fields: list[FieldDescription] = Field(default=[], max_length=5000)
    """More about the fields of a PDF that is already here."""
    questions: list[FieldDescription] = Field(default=[], max_length=500)
    """For a form of the firm's own that has no PDF."""

    def file(self) -> bytes | None:
        labels = {each.name: each.label or each.name for each in self.questions}
        return questionnaire(self.title or self.id, labels) if labels else None

    def facts(self, record: Record) -> dict[str, Any]:
        fields = {each["name"]: each for each in record.fields["fields"]}
        for number, said in enumerate([*self.questions, *self.fields], 1):
            if said.name not in fields:
                raise Invalid(f"Field {number} of a record is not in its PDF; read the form for the names.")
            fields[said.name] = fields[said.name] | said.model_dump(exclude_none=True)
        return super().facts(record) | {"fields": list(fields.values())}


class Forms(Library):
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
        start = position_in(page_token, _OFFSET, call.path, form.version) or 0
        fields, end = form.fields["fields"], start + _FIELDS_PER_READ
        shown = {
            "title": form.title,
            "description": form.fields.get("description", ""),
            "fields": fields[start:end],
        }
        token = token_for(end, call.path, form.version) if fields[end:] else ""
        return Page(text=as_json(shown), version=str(form.version), next_page_token=token)

    async def _inspect(self, found: Extraction) -> dict[str, Any]:
        if not (fields := await self._workshop.run(fields_of, found.location)):
            raise Invalid("The PDF has no fields to fill; load the fillable version of the form.")
        return {"fields": [each.model_dump(exclude_defaults=True) for each in fields]}
