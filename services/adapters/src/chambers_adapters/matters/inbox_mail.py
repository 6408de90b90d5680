"""An email in an inbox outlives an attachment that is erased with a matter, but must not keep its bytes."""

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

import sqlalchemy as sa

from chambers_adapters.cabinet.workshop import Workshop, laid_out
from chambers_adapters.records import contents
from chambers_adapters.records.tables import earlier_versions, records
from chambers_core.database import Database
from chambers_core.errors import Conflict
from chambers_readers.extraction import Extraction
from chambers_readers.mail import without_attachments
from chambers_vfs.namespaces import INBOX

_ERASED = "erased_attachments"


class _Mail(NamedTuple):
    number: int
    content: str
    erased: tuple[int, ...]
    """The attachments that are gone, and the attached emails that have lost one of their own."""


async def cut_erased_attachments(database: Database, workshop: Workshop, firm: str) -> None:
    """It goes by what is missing, so an erasure that is run again finishes what a crash interrupted."""
    if not (uncut := await database.read(_uncut, firm)):
        return
    with workshop.bench() as bench:
        cut = {}
        for mail in uncut:
            whole = await laid_out(contents.pieces_of(database, firm, mail.content), bench)
            await workshop.run(without_attachments, whole, mail.erased, rest := whole.with_suffix(".eml"))
            cut[mail] = await workshop.extract(rest, rest.name, bench)
        await database.erase(_replace, firm, cut)


def _uncut(connection: sa.Connection, firm: str) -> list[_Mail]:
    query = sa.select(*records.c["scope", "id", "number", "content", "fields"]).filter_by(firm=firm)
    in_inboxes = query.where(records.c.scope.startswith(f"{INBOX}/"))
    files = {(row.scope, row.id): row for row in connection.execute(in_inboxes)}
    erased = defaultdict[tuple[str, str], set[int]](set)
    for (inbox, mail), row in files.items():
        for number in range(1, row.fields.get("attachments", 0) + 1):
            if (inbox, missing := f"{mail}/{number}") not in files:
                while "/" in missing:
                    missing, _, place = missing.rpartition("/")
                    erased[inbox, missing].add(int(place))
    return [
        _Mail(kept.number, kept.content, tuple(sorted(numbers)))
        for key, numbers in erased.items()
        if (kept := files.get(key)) and not numbers.issubset(kept.fields.get(_ERASED, ()))
    ]


def _replace(connection: sa.Connection, firm: str, cut: Mapping[_Mail, Extraction]) -> None:
    for mail, found in cut.items():
        unchanged = (records.c.number == mail.number) & (records.c.content == mail.content)
        if (fields := connection.scalar(sa.select(records.c.fields).where(unchanged))) is None:
            raise Conflict("Another erasure has just changed an email in an inbox; erase again.")
        contents.release(connection, firm, records.c.number == mail.number)
        content, facts = contents.keep(connection, firm, found)
        fields |= facts | {_ERASED: list(mail.erased)}
        connection.execute(records.update().where(unchanged).values(content=content, fields=fields))
        earlier = earlier_versions.update().filter_by(firm=firm, number=mail.number)
        connection.execute(earlier.values(content=content))
