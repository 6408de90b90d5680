"""A row that names a person or an organisation."""

from typing import Any, ClassVar

from pydantic import ConfigDict, Field, model_validator

from chambers_adapters.records.bodies import Row
from chambers_adapters.records.values import Line, Paragraph, Text


class PersonRow(Row):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    TITLE = "name"
    HEADINGS: ClassVar = {
        "name": "full name, display name, contact, contact name, party, party name",
        "first_name": "given name, forename, first",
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
    def _named(cls, given: dict[str, Any]) -> dict[str, Any]:
        parts = [str(given[part]) for part in ("first_name", "middle_name", "last_name") if given.get(part)]
        # With a surname beside it, a column headed Name holds either the first name or the whole.
        if (
            "name" in given
            and "first_name" not in given
            and not all(part in str(given["name"]) for part in parts)
        ):
            return given | {"name": " ".join([str(given["name"]), *parts])}
        name = " ".join(parts) or given.get("organisation") or given.get("email")
        return {"name": name} | given if name else given
