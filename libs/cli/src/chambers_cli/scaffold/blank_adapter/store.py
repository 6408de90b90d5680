"""The database queries. Each function runs in one transaction, and sees only the call's firm and scopeRef."""

import secrets
from typing import Any

import sqlalchemy as sa

from chambers_core import search
from chambers_core.errors import Conflict, Invalid, NotFound
from chambers_core.requests import forget, once
from chambers_core.words import words_in
from chambers_vfs.kit import Call, Created, Entry, Listing, Write

from .bodies import Edited, ItemEdit, NewItem

PAGE_SIZE = 50

items = sa.table(
    "items",
    *map(sa.column, ("number", "firm", "scope_ref", "id", "title", "text", "author", "version")),
)


def find(connection: sa.Connection, call: Call) -> sa.Row[*tuple[Any, ...]]:
    item = connection.execute(_visible(call).where(items.c.id == "/".join(call.path.rest))).first()
    if item is None:
        raise NotFound("Nothing is at that path; list blank://<matter> to find it.")
    return item


def list_page(connection: sa.Connection, call: Call, query: str, page_token: str) -> Listing:
    _require_root(call)
    select = _visible(call).order_by(items.c.number.desc()).limit(PAGE_SIZE + 1)
    if query.strip():
        select = select.where(search.matches(connection, items.c.number, _partition(call), query))
    if page_token:
        last = page_token.isalnum() and connection.execute(_visible(call).filter_by(id=page_token)).first()
        if not last:
            raise Invalid("That page_token is not from this list; start again without one.")
        select = select.where(items.c.number < last.number)
    rows = connection.execute(select).all()
    return Listing(
        entries=[Entry(path=call.path / row.id, title=row.title) for row in rows[:PAGE_SIZE]],
        next_page_token=rows[PAGE_SIZE - 1].id if len(rows) > PAGE_SIZE else "",
    )


def create(connection: sa.Connection, call: Write, body: NewItem) -> Created:
    def insert() -> Created:
        id = secrets.token_hex(8)
        row = {"firm": call.firm, "scope_ref": call.path.scope_ref, "id": id, "author": call.caller.author}
        added = items.insert().values(**row, **body.model_dump(), version=1).returning(items.c.number)
        number = connection.execute(added).scalar_one()
        search.add(connection, _partition(call), {number: words_in(f"{body.title} {body.text}")})
        return Created(path=call.path / id, id=id)

    _require_root(call)
    return once(connection, call.request, Created, insert)


def edit(connection: sa.Connection, call: Write, body: ItemEdit) -> Edited:
    def update() -> Edited:
        item = find(connection, call)
        if body.version != str(item.version):
            raise Conflict("It has changed since you read it; read it again, then edit.")
        # A counter would repeat itself after a restore, and an edit from a lost version would then apply.
        version = secrets.randbits(31)
        changes = {"text": body.text, "author": call.caller.author, "version": version}
        connection.execute(items.update().where(items.c.number == item.number).values(changes))
        search.remove(connection, item.number)
        search.add(connection, _partition(call), {item.number: words_in(f"{item.title} {body.text}")})
        return Edited(version=str(version))

    return once(connection, call.request, Edited, update)


def export(connection: sa.Connection, call: Call) -> list[dict[str, Any]]:
    select = _visible(call).with_only_columns(*items.c["id", "title", "text", "author"])
    return [row._asdict() for row in connection.execute(select.order_by(items.c.number))]


def erase(connection: sa.Connection, call: Call) -> None:
    search.remove_all(connection, _visible(call).with_only_columns(items.c.number))
    connection.execute(items.delete().filter_by(firm=call.firm, scope_ref=call.path.scope_ref))
    forget(connection, call.firm, call.path)


def _visible(call: Call) -> sa.Select[*tuple[Any, ...]]:
    return items.select().filter_by(firm=call.firm, scope_ref=call.path.scope_ref)


def _partition(call: Call) -> tuple[str, str]:
    return call.firm, call.path.scope_ref


def _require_root(call: Call) -> None:
    if call.path.rest:
        raise Invalid(f"There are no folders here; {call.op} at blank://<matter>.")
