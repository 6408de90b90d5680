"""The `parties` namespace."""

from typing import ClassVar

from chambers_adapters.records.adapter import LoadedRecords
from chambers_adapters.records.people import PersonRow
from chambers_adapters.records.values import Line
from chambers_vfs.ops import Op

PARTIES = "parties"


class PartyRow(PersonRow):
    role: Line


class Parties(LoadedRecords):
    name = PARTIES
    owner = "matter management"
    description = "Who has a part in a matter: the client, the other side, witnesses and so on."
    row = PartyRow
    listed = ("role", "organisation", "email")
    guidance: ClassVar = {
        Op.READ: "Read parties://<matter> for all of them, or one party's path for its details.",
        Op.LIST: "List parties://<matter>. Query by name or role.",
    }
    examples: ClassVar = {Op.LOAD: {"name": "Lee <unique> Ltd", "role": "client"}}
