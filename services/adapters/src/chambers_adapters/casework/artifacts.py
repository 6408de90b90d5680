"""The `artifacts` namespace. A form is filled here, so its bytes never pass through an agent."""

import asyncio
import pathlib
from collections.abc import Mapping, Sequence
from typing import Annotated, ClassVar, Self

import sqlalchemy as sa
from pydantic import Field, StrictBool, StringConstraints, model_validator

from chambers_adapters.cabinet.adapter import READ_GUIDANCE, MatterCabinet, created
from chambers_adapters.cabinet.filing import held_here, record_for
from chambers_adapters.cabinet.names import FileName
from chambers_adapters.cabinet.workshop import laid_out
from chambers_adapters.records import contents, store
from chambers_adapters.records.adapter import require_root, shelf_of
from chambers_adapters.records.values import Body, Paragraph, Text, complaint
from chambers_core.errors import Invalid
from chambers_core.patterns import NO_NUL
from chambers_readers.acroforms import FormField, fields_of, fill
from chambers_vfs.kit import Created, Write
from chambers_vfs.ops import Op
from chambers_vfs.paths import Path

Values = Mapping[str, str | bool]
Answer = Annotated[str, StringConstraints(max_length=20_000), Field(coerce_numbers_to_str=True), NO_NUL]

_MOST_PROBLEMS = 10


class NewArtifact(Body):
    name: FileName = Field(description="What the file is called. Its extension is added for you.")
    description: Paragraph | None = None
    text: Text | None = Field(None, description="Markdown, for a report or a table.")
    from_path: Path | None = Field(None, description="A form to fill, in place of `text`.")
    values: dict[str, StrictBool | Answer] = Field(
        default={}, max_length=5000, description="With from_path: each field's value, by its name."
    )

    @model_validator(mode="after")
    def _is_one_shape(self) -> Self:
        if (self.text is None) == (self.from_path is None) or (self.values and not self.from_path):
            raise complaint("give either text, or from_path with values")
        return self


class Artifacts(MatterCabinet):
    name = "artifacts"
    owner = "casework"
    description = "What agents have produced on a matter, such as a filled form, for a person to download."
    guidance: ClassVar = {
        Op.READ: READ_GUIDANCE,
        Op.LIST: "List artifacts://<matter>, newest first.",
        Op.STAT: "Gives an artifact's type, size and author.",
        Op.CREATE: "Create at artifacts://<matter>. {name, text} saves a Markdown file. {name, from_path, "
        "values} fills a form's PDF: read the form first for its fields, and never invent a value. "
        "Nothing is signed, filed or sent. An artifact cannot be changed, so correct one with another.",
    }
    examples: ClassVar = {Op.CREATE: {"name": "Chronology", "text": "- 3 April 2026: the lease was signed."}}

    async def create(self, call: Write, body: NewArtifact) -> Created:
        require_root(call)
        suffix = ".pdf" if body.from_path else ".md"
        name = body.name if body.name.lower().endswith(suffix) else body.name + suffix
        facts = body.model_dump(mode="json", include={"description", "from_path"}, exclude_none=True)
        with self._workshop.bench() as bench:
            if body.from_path:
                await self._fill(call, body.from_path, body.values, bench / "made")
            else:
                await asyncio.to_thread((bench / "made").write_text, body.text or "", "utf-8")
            found = await self._workshop.extract(bench / "made", name, bench)

            def add(connection: sa.Connection) -> Created:
                record = record_for(connection, call.caller, found)
                record.fields.update(facts)
                store.add(connection, shelf_of(call), [record])
                return created(shelf_of(call), record)

            return await self._once(call, Created, add)

    async def _fill(self, call: Write, form: Path, values: Values, target: pathlib.Path) -> None:
        defined = []
        if form in call.files:
            blank = await laid_out(call.files[form], target.parent)
        else:
            held = await self._database.read(held_here, call.caller, form)
            blank = await laid_out(contents.pieces_of(self._database, call.firm, held.content), target.parent)
            defined = [FormField(**each) for each in held.fields.get("fields", ())]
        _check(values, defined or await self._workshop.run(fields_of, blank))
        await self._workshop.run(fill, blank, values, target)


def _check(values: Values, fields: Sequence[FormField]) -> None:
    if not fields:
        raise Invalid("That PDF has no fields to fill; use a form from forms://<jurisdiction>.")
    known = {field.name for field in fields}
    found = [f"{name[:100]!r} is not one of its fields" for name in values if name not in known]
    found += [f"{field.name!r} {why}" for field in fields if (why := _problem(field, values.get(field.name)))]
    if found:
        more = f"; and {len(found) - _MOST_PROBLEMS} more" if found[_MOST_PROBLEMS:] else ""
        raise Invalid(
            f"The values do not fit the form ({'; '.join(found[:_MOST_PROBLEMS])}{more}). Nothing was saved. "
            "Read the form for its fields, and ask for any value that you do not have."
        )


def _problem(field: FormField, value: str | bool | None) -> str:
    if field.required and (value is None or not str(value).strip()):
        return "is required"
    if value is None:
        return ""
    if isinstance(value, bool) or field.type == "checkbox":
        return "" if isinstance(value, bool) == (field.type == "checkbox") else f"is a {field.type} field"
    if field.choices and value not in field.choices:
        return "takes one of its choices"
    if field.max_length and len(value) > field.max_length:
        return f"takes {field.max_length} characters at most"
    return ""
