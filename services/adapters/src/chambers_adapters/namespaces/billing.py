"""The `quotes` and `feeagreements` namespaces."""

from typing import Annotated, ClassVar, Literal

from chambers_adapters.records.adapter import LoadableRecordAdapter
from chambers_adapters.records.bodies import DatedRow
from chambers_adapters.records.field_types import Amount, Currency, DateOrTime, IgnoreCase, Line, Text
from chambers_vfs.ops import Op


class QuoteRow(DatedRow):
    HEADINGS: ClassVar = {
        "date": "issued",
        "amount": "total, price",
        "valid_until": "expires",
        "text": "scope, notes",
    }

    title: Line
    amount: Amount
    currency: Currency
    status: Annotated[Literal["draft", "sent", "accepted", "declined", "expired"], IgnoreCase] | None = None
    valid_until: DateOrTime | None = None
    text: Text = ""


class Quotes(LoadableRecordAdapter):
    name = "quotes"
    owner = "billing"
    description = "Prices that the firm has quoted for work on a matter. A quote is not an agreement."
    row = QuoteRow
    listed = ("date", "amount", "currency", "status", "valid_until")
    guidance: ClassVar = {
        Op.READ: "Gives the quote's facts as JSON, then what it covers.",
        Op.LIST: "List quotes://<matter>, latest first.",
    }
    examples: ClassVar = {
        Op.LOAD: {"date": "2027-04-03", "title": "Lease <unique>", "amount": "950", "currency": "GBP"}
    }


class FeeAgreementRow(DatedRow):
    HEADINGS: ClassVar = {"date": "signed", "basis": "type", "hourly_rate": "rate", "text": "terms, notes"}

    title: Line
    basis: Annotated[
        Literal["hourly", "fixed", "capped", "conditional", "contingency", "retainer"], IgnoreCase
    ]
    currency: Currency
    amount: Amount | None = None
    hourly_rate: Amount | None = None
    client: Line | None = None
    text: Text = ""


class FeeAgreements(LoadableRecordAdapter):
    name = "feeagreements"
    owner = "billing"
    description = "The terms on which the client has agreed to pay for a matter."
    row = FeeAgreementRow
    listed = ("date", "basis", "amount", "hourly_rate", "currency", "client")
    guidance: ClassVar = {
        Op.READ: "Gives the agreement's facts as JSON, then its terms. `amount` is the "
        "fixed fee, cap or retainer.",
        Op.LIST: "List feeagreements://<matter>, latest first.",
    }
    examples: ClassVar = {
        Op.LOAD: {"date": "2027-04-03", "title": "Lease <unique>", "basis": "hourly", "currency": "GBP"}
    }
