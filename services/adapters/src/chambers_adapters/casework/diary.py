"""The `tasks` and `keydates` namespaces."""

from typing import ClassVar, Literal

from pydantic import Field

from chambers_adapters.records.adapter import Records
from chambers_adapters.records.bodies import RecordBody
from chambers_adapters.records.dates import When, seconds_of
from chambers_adapters.records.values import Line, Text
from chambers_vfs.kit import Created, Write
from chambers_vfs.ops import Op


class NewTask(RecordBody):
    title: Line = Field(description="What is to be done, starting with a verb.")
    due: When | None = None
    assignee: Line | None = Field(None, description="Who is to do it, if you were told.")
    priority: Literal["low", "normal", "high"] = "normal"
    text: Text = Field("", description="Whatever else they need to know.")


class Tasks(Records):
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
        return await self._add(call, body)


class NewKeyDate(RecordBody):
    title: Line
    date: When
    kind: Literal["deadline", "hearing", "limitation", "meeting", "other"] = "deadline"
    location: Line | None = None
    text: Text = Field("", description="Where the date comes from, and how you worked it out.")

    def place(self, now: int) -> int:
        return int(seconds_of(self.date))


class KeyDates(Records):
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
        return await self._add(call, body)
