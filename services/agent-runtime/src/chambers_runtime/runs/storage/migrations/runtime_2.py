"""Gives each stored reading an empty list of passages.

A reading was `[path, text]`. Its text alone does not say who wrote each word or what was struck out, so it
verifies no new citation. Reading the source again does.
"""

import sqlalchemy as sa
from alembic import op
from pydantic_core import from_json, to_json

revision = "runtime_2"
down_revision = "runtime_1"

_SAVES = sa.table("saves", *map(sa.column, ("firm", "thread", "number", "readings")))


def upgrade() -> None:
    connection = op.get_bind()
    keys = sa.select(_SAVES.c.firm, _SAVES.c.thread, _SAVES.c.number).where(_SAVES.c.readings != b"[]")
    # One row at a time, because all the readings together may not fit in memory.
    for key in connection.execute(keys).mappings().all():
        this_save = [_SAVES.c[name] == value for name, value in key.items()]
        old = from_json(connection.execute(sa.select(_SAVES.c.readings).where(*this_save)).scalar_one())
        new = to_json([[path, text, "[]"] for path, text in old])
        connection.execute(_SAVES.update().where(*this_save).values(readings=new))
