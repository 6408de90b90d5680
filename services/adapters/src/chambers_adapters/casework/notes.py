"""The `notes` namespace."""

from dataclasses import replace
from typing import ClassVar

from pydantic import Field

from chambers_adapters.records.adapter import RecordsWithHistory
from chambers_adapters.records.bodies import RecordBody, Revised, Revision
from chambers_adapters.records.record import Record
from chambers_adapters.records.values import LONGEST_TEXT, Line, Text
from chambers_core.errors import TooLarge
from chambers_vfs.kit import Created, Write
from chambers_vfs.ops import Op


class NewNote(RecordBody):
    title: Line
    text: Text = Field(description="Plain text or Markdown.")


class NoteEdit(Revision):
    title: Line | None = None
    text: Text | None = Field(None, description="Replaces the whole text.")
    append: Text | None = Field(None, description="Goes after the text, as a new paragraph.")


class Notes(RecordsWithHistory):
    name = "notes"
    owner = "casework"
    description = (
        "File notes on a matter: attendance notes, summaries and research. The client does not see them."
    )
    listed = ("author", "created", "edited")
    guidance: ClassVar = {
        Op.READ: "Gives the note's facts as JSON, then its text. `history` names its earlier versions.",
        Op.LIST: "List notes://<matter>, newest first. A query searches titles and text.",
        Op.CREATE: "Create at notes://<matter>. You are recorded as the author.",
        Op.EDIT: "Read the note first, and send its version. To add to it use `append`, since `text` "
        "replaces everything. Earlier versions are kept.",
    }
    examples: ClassVar = {
        Op.CREATE: {"title": "Call with the client", "text": "She would settle, but not yet."},
        Op.EDIT: {"version": "<version>", "append": "She rang again to confirm."},
    }

    async def create(self, call: Write, body: NewNote) -> Created:
        return await self._add(call, body)

    async def edit(self, call: Write, body: NoteEdit) -> Revised:
        def change(note: Record) -> Record:
            text = "\n\n".join(filter(None, (note.text if body.text is None else body.text, body.append)))
            if len(text) > LONGEST_TEXT:
                raise TooLarge(f"The note would pass {LONGEST_TEXT:,} characters; start another.")
            title = body.title or note.title
            return replace(note, title=title, fields={"title": title}, text=text)

        return await self._revise(call, body.version, change)
