"""The reference adapters, served together."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from pathlib import Path

from chambers.adapter.v1.membership_pb2_grpc import add_MembershipServiceServicer_to_server
from chambers_adapters.billing.fees import FeeAgreements, Quotes
from chambers_adapters.cabinet.workshop import Workshop
from chambers_adapters.casework.artifacts import Artifacts
from chambers_adapters.casework.diary import KeyDates, Tasks
from chambers_adapters.casework.notes import Notes
from chambers_adapters.communications.contacts import Contacts
from chambers_adapters.communications.emails import Emails
from chambers_adapters.communications.logs import Calls, Messages
from chambers_adapters.knowledge.forms import Forms
from chambers_adapters.knowledge.precedents import Precedents
from chambers_adapters.matters.adapter import Matters
from chambers_adapters.matters.files import Files
from chambers_adapters.matters.membership import MembershipServicer
from chambers_adapters.matters.parties import Parties
from chambers_core.database import Database
from chambers_core.serving import Api
from chambers_vfs.kit import AdapterSettings, serve

MIGRATIONS = Path(__file__).with_name("migrations")

_OF_RECORDS = (Calls, Contacts, Emails, FeeAgreements, KeyDates, Messages, Notes, Parties, Quotes, Tasks)
_OF_FILES = (Artifacts, Files, Forms, Matters, Precedents)


@asynccontextmanager
async def start(settings: AdapterSettings) -> AsyncIterator[str]:
    """Serve until the block ends, and yield the address."""
    with (
        Database(settings.database_url("adapters"), MIGRATIONS) as database,
        closing(Workshop(settings.data / "workshop")) as workshop,
    ):
        membership = Api(
            "chambers.adapter.v1.MembershipService",
            add_MembershipServiceServicer_to_server,
            MembershipServicer(database, settings.gateway_public_key),
        )
        adapters = [
            *(each(database) for each in _OF_RECORDS),
            *(each(database, workshop) for each in _OF_FILES),
        ]
        async with serve(settings, adapters, membership, database=database) as address:
            yield address
