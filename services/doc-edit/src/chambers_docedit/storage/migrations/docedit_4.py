"""The fingerprints of what agents wrote in each document, and the random part of each version's id."""

import sqlalchemy as sa
from alembic import op

revision = "docedit_4"
down_revision = "docedit_3"

_KEY = ("firm", "matter", "document")


def upgrade() -> None:
    for table in ("documents", "versions"):
        op.add_column(table, sa.Column("tag", sa.Text, nullable=False, server_default=""))
    op.create_table(
        "fingerprints",
        *(sa.Column(each, sa.Text, primary_key=True) for each in _KEY),
        sa.Column("data", sa.JSON, nullable=False),
        sa.ForeignKeyConstraint(_KEY, [f"documents.{each}" for each in _KEY]),
    )
