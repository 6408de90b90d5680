"""The `notes`, `tasks` and `keydates` namespaces."""

from dataclasses import replace
from typing import ClassVar, Literal

from pydantic import Field

from chambers_adapters.records.adapter import RecordAdapter, VersionedRecordAdapter
from chambers_adapters.records.bodies import EditBody, RecordBody, Revised
from chambers_adapters.records.field_types import MAX_TEXT_CHARACTERS, DateOrTime, Line, Text, to_timestamp
from chambers_adapters.records.record import Record
from chambers_core.errors import TooLarge
from chambers_vfs.kit import Created, Write
from chambers_vfs.ops import Op


class NewNote(RecordBody):
    title: Line
    text: Text = Field(description="Plain text or Markdown.")


class NoteEdit(EditBody):
    title: Line | None = None
    text: Text | None = Field(None, description="Replaces the whole text.")
    append: Text | None = Field(None, description="Goes after the text, as a new paragraph.")


class Notes(VersionedRecordAdapter):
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
        return await self._create(call, body)

    async def edit(self, call: Write, body: NoteEdit) -> Revised:
        def change(note: Record) -> Record:
            text = "\n\n".join(filter(None, (note.text if body.text is None else body.text, body.append)))
            if len(text) > MAX_TEXT_CHARACTERS:
                raise TooLarge(f"The note would pass {MAX_TEXT_CHARACTERS:,} characters; start another.")
            title = body.title or note.title
            return replace(note, title=title, fields={"title": title}, text=text)

        return await self._update(call, body.version, change)


class NewTask(RecordBody):
    title: Line = Field(description="What is to be done, starting with a verb.")
    due: DateOrTime | None = None
    assignee: Line | None = Field(None, description="Who is to do it, if you were told.")
    priority: Literal["low", "normal", "high"] = "normal"
    text: Text = Field("", description="Whatever else they need to know.")


class Tasks(RecordAdapter):
    name = "tasks"
    owner = "casework"
    description = "Things that someone at the firm must do on a matter."
    listed = ("due", "assignee", "priority", "author")
    guidance: ClassVar = {
        Op.READ: "Gives the task's facts as JSON, then its text.",
        Op.LIST: "List tasks://<matter>, newest first.",
        Op.CREATE: "Create at tasks://<matter>, one task a call. A task cannot be changed afterwards. Leave "
        "out a due date that you were not given. A deadline that binds the client is a key date.",
    }
    examples: ClassVar = {Op.CREATE: {"title": "Ask the client for the lease", "due": "2027-04-03"}}

    async def create(self, call: Write, body: NewTask) -> Created:
        return await self._create(call, body)


class NewKeyDate(RecordBody):
    title: Line
    date: DateOrTime
    kind: Literal["deadline", "hearing", "limitation", "meeting", "other"] = "deadline"
    location: Line | None = None
    text: Text = Field("", description="Where the date comes from, and how you worked it out.")

    def sort_key(self, now: int) -> int:
        return int(to_timestamp(self.date))


class KeyDates(RecordAdapter):
    name = "keydates"
    owner = "casework"
    description = "A matter's deadlines and hearings."
    listed = ("date", "kind", "location", "author")
    guidance: ClassVar = {
        Op.READ: "Gives the key date's facts as JSON, then its text.",
        Op.LIST: "List keydates://<matter>, earliest first.",
        Op.CREATE: "Create at keydates://<matter>, one date a call. It cannot be changed afterwards. A date "
        "such as 03/04/2027 is refused as ambiguous: if its source does not settle the order, ask rather "
        "than guess. A time needs its zone.",
    }
    examples: ClassVar = {
        Op.CREATE: {"title": "Trial", "kind": "hearing", "date": "2027-04-06 10:00 Europe/London"}
    }

    async def create(self, call: Write, body: NewKeyDate) -> Created:
        return await self._create(call, body)
