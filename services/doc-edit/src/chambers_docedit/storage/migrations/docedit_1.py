"""Documents, their packages and their versions."""

import sqlalchemy as sa
from alembic import op

revision = "docedit_1"
down_revision = None

_KEY = ("firm", "matter", "document")


def upgrade() -> None:
    _create(
        "documents",
        sa.Column("title", sa.Text, nullable=False),
        sa.Column("file_name", sa.Text, nullable=False),
        sa.Column("version", sa.Integer, nullable=False),
        sa.Column("created_at", sa.Double, nullable=False),
        sa.Column("changed_at", sa.Double, nullable=False),
    )
    _create("packages", sa.Column("data", sa.LargeBinary, nullable=False), _of_document())
    _create(
        "versions",
        sa.Column("version", sa.Integer, primary_key=True),
        sa.Column("action", sa.Text, nullable=False),
        sa.Column("person", sa.Text, nullable=False),
        sa.Column("agent", sa.Text, nullable=False),
        sa.Column("run", sa.Text, nullable=False),
        sa.Column("made_at", sa.Double, nullable=False),
        sa.Column("suggestions", sa.JSON, nullable=False),
        sa.Column("explanations", sa.JSON, nullable=False),
        sa.Column("yjs_update", sa.LargeBinary, nullable=False),
        _of_document(),
    )
    _create(
        "presence",
        sa.Column("person", sa.Text, primary_key=True),
        sa.Column("client_id", sa.BigInteger, primary_key=True),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("state_json", sa.Text, nullable=False),
        sa.Column("seen_at", sa.Double, nullable=False),
        _of_document(),
    )


def _create(name: str, *items: sa.schema.SchemaItem) -> None:
    op.create_table(name, *(sa.Column(each, sa.Text, primary_key=True) for each in _KEY), *items)


def _of_document() -> sa.ForeignKeyConstraint:
    return sa.ForeignKeyConstraint(_KEY, [f"documents.{each}" for each in _KEY])
