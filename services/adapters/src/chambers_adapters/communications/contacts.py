"""The `contacts` namespace."""

from typing import ClassVar

from chambers_adapters.records.adapter import LoadedRecords
from chambers_adapters.records.people import PersonRow
from chambers_vfs.ops import Op


class Contacts(LoadedRecords):
    name = "contacts"
    owner = "communications"
    description = "How to reach the people involved in a matter, such as the client, counsel and experts."
    row = PersonRow
    listed = ("role", "organisation", "email", "phone")
    guidance: ClassVar = {
        Op.READ: "Gives all that is known of one contact, such as their postal address.",
        Op.LIST: "List contacts://<matter>. Query by name, organisation, role or address.",
    }
    examples: ClassVar = {Op.LOAD: {"name": "Mina Lee", "email": "<unique>@example.com"}}
