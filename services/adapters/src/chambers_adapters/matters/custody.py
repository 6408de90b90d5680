"""A matter's own record, handed over and erased."""

from datetime import UTC, datetime

import sqlalchemy as sa

from chambers_adapters.matters.files import FILES
from chambers_adapters.matters.staffing import ERASED, require_overseer
from chambers_adapters.matters.tables import matters, members
from chambers_adapters.records.record import Shelf
from chambers_adapters.records.tables import records
from chambers_core import requests
from chambers_vfs.kit import MatterCall, Path
from chambers_vfs.namespaces import MATTERS


def described(connection: sa.Connection, call: MatterCall) -> dict[str, object]:
    require_overseer(connection, call, call.matter)
    row = connection.execute(sa.select(matters).filter_by(firm=call.firm, id=call.matter)).one()._asdict()
    people = sa.select(members.c.person).filter_by(firm=call.firm, matter=call.matter)
    return {
        name: row[name] for name in ("id", "title", "state", "market", "jurisdiction", "fields", "opened_by")
    } | {
        "opened": datetime.fromtimestamp(row["opened_at"], UTC).isoformat(timespec="seconds"),
        "members": sorted(connection.scalars(people)),
    }


def opened_with(connection: sa.Connection, firm: str, matter: str) -> list[tuple[str, Path]]:
    """Its files' originals in its opener's inbox, each after the opener's id. A copy shares its content."""
    opener = connection.scalar(sa.select(matters.c.opened_by).filter_by(firm=firm, id=matter)) or ""
    inbox = Shelf.inbox(firm, FILES, opener)
    held = sa.select(records.c.content).filter_by(**Shelf(firm, FILES, matter)._asdict()).correlate(None)
    originals = sa.select(records.c.id).filter_by(**inbox._asdict()).where(records.c.content.in_(held))
    return [(opener, inbox.path_to(each)) for each in connection.scalars(originals)]


def erase(connection: sa.Connection, call: MatterCall) -> None:
    """Its id and its walls stay, so that they go on guarding its audit records."""
    require_overseer(connection, call, call.matter)
    blank = dict.fromkeys(("title", "folded_title", "market", "jurisdiction"), "")
    matter = matters.update().filter_by(firm=call.firm, id=call.matter)
    connection.execute(matter.values(**blank, fields={}, state=ERASED))
    connection.execute(members.delete().filter_by(firm=call.firm, matter=call.matter))
    requests.forget(connection, call.firm, Path(MATTERS, call.firm, (call.matter,)))
