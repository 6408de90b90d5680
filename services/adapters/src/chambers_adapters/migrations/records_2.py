"""Typed passages, the version of the reader that gave them, and who wrote each record."""

from itertools import groupby

import sqlalchemy as sa
from alembic import op

revision = "records_2"
down_revision = "records_1"


def upgrade() -> None:
    # Version 0 is stale, so the service extracts every file again. Until that works, its old text is kept.
    op.alter_column("passages", "text", new_column_name="encoded")
    op.add_column("contents", sa.Column("reader_version", sa.Integer, nullable=False, server_default="0"))
    op.create_index("contents_by_reader_version", "contents", ["reader_version", "firm", "id"])
    has_file = sa.text("content IS NOT NULL")
    op.create_index(
        "records_by_content", "records", ["firm", "content"], sqlite_where=has_file, postgresql_where=has_file
    )
    op.add_column("records", sa.Column("writer", sa.Text, nullable=False, server_default=""))
    op.add_column("records", sa.Column("writer_kind", sa.Text, nullable=False, server_default="unknown"))
    _fill_writers(op.get_bind())


def _fill_writers(connection: sa.Connection) -> None:
    """A stamp has names, but does not say which is an agent's. So all of a record's names are kept."""
    records, earlier = (
        sa.table(name, sa.column("stamp", sa.JSON), *map(sa.column, ("number", *columns)))
        for name, columns in (("records", ("content", "namespace", "writer")), ("earlier_versions", ()))
    )
    # Whoever uploads or renames a file is not the writer of its text.
    is_written_here = records.c.content.is_(None) | (records.c.namespace == "artifacts")
    author = records.c.stamp["author"].as_string()
    connection.execute(records.update().where(is_written_here).values(writer=author))

    versions = sa.union_all(
        *(sa.select(*table.c["number", "stamp"]) for table in (records, earlier))
    ).subquery()
    editor = versions.c.stamp["editor"].as_string().label("editor")
    editors = (
        sa.select(records.c.number, records.c.writer, editor)
        .join_from(records, versions, records.c.number == versions.c.number)
        .where(is_written_here, editor != records.c.writer)
        .order_by(records.c.number)
    )
    for (number, first), rows in groupby(connection.execute(editors).all(), lambda row: row[:2]):
        writers = "; ".join([first, *sorted({row.editor for row in rows})])
        connection.execute(records.update().where(records.c.number == number).values(writer=writers))
