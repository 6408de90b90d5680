"""The first schema. To change it once it holds data, add a file whose `down_revision` is "items_1"."""

import sqlalchemy as sa
from alembic import op

from chambers_core import search

revision = "items_1"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "items",
        sa.Column("number", sa.Integer, primary_key=True),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("firm", "scope_ref", "id")),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("title", "text", "author")),
        sa.Column("version", sa.Integer, nullable=False),
        sa.UniqueConstraint("firm", "scope_ref", "id"),
    )
    op.create_index("items_in_order", "items", ["firm", "scope_ref", "number"])
    search.create_index(op.get_bind())
