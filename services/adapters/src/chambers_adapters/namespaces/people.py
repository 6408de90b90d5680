"""The `contacts` and `parties` namespaces. Each row names a person or an organisation."""

from typing import Any, ClassVar

from pydantic import ConfigDict, Field, model_validator

from chambers_adapters.records.adapter import LoadableRecordAdapter
from chambers_adapters.records.bodies import Row
from chambers_adapters.records.field_types import Line, Paragraph, Text
from chambers_vfs.ops import Op

PARTIES = "parties"


class PersonRow(Row):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    TITLE = "name"
    HEADINGS: ClassVar = {
        "name": "full name, display name, contact, contact name, party, party name",
        "first_name": "row name, forename, first",
        "last_name": "family name, surname, last",
        "role": "relationship, capacity, type",
        "organisation": "organization, organization name, company, company name, firm",
        "email": "email address, mail, email 1 value",
        "phone": "phone number, telephone, telephone number, tel, mobile, mobile phone, business phone, "
        "phone 1 value",
        "address": "postal address, mailing address",
        "text": "notes, note, comments",
    }

    name: Line
    first_name: Line | None = Field(None, exclude=True)
    middle_name: Line | None = Field(None, exclude=True)
    last_name: Line | None = Field(None, exclude=True)
    role: Line | None = None
    organisation: Line | None = None
    email: Line | None = None
    phone: Line | None = None
    address: Paragraph | None = None
    text: Text = ""

    @model_validator(mode="before")
    @classmethod
    def _fill_name(cls, row: dict[str, Any]) -> dict[str, Any]:
        parts = [str(row[part]) for part in ("first_name", "middle_name", "last_name") if row.get(part)]
        # Next to a surname column, a column headed Name has either the first name or the full name.
        if "name" in row and "first_name" not in row and not all(part in str(row["name"]) for part in parts):
            return row | {"name": " ".join([str(row["name"]), *parts])}
        name = " ".join(parts) or row.get("organisation") or row.get("email")
        return {"name": name} | row if name else row


class Contacts(LoadableRecordAdapter):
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


class PartyRow(PersonRow):
    role: Line


class Parties(LoadableRecordAdapter):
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
