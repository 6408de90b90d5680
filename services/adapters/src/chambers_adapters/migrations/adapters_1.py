"""Matters, their members and their walls."""

import sqlalchemy as sa
from alembic import op

revision = "adapters_1"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "matters",
        sa.Column("firm", sa.Text, primary_key=True),
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("title", sa.Text, nullable=False),
        sa.Column("folded_title", sa.Text, nullable=False),
        sa.Column("market", sa.Text, nullable=False),
        sa.Column("jurisdiction", sa.Text, nullable=False),
        sa.Column("state", sa.Text, nullable=False),
        sa.Column("fields", sa.JSON, nullable=False),
        sa.Column("version", sa.Integer, nullable=False),
        sa.Column("opened_by", sa.Text, nullable=False),
        sa.Column("opened_at", sa.Double, nullable=False),
    )
    op.create_table(
        "walls",
        *(sa.Column(name, sa.Text, primary_key=True) for name in ("firm", "person", "matter")),
        sa.ForeignKeyConstraint(["firm", "matter"], ["matters.firm", "matters.id"]),
    )
    op.create_table(
        "members",
        sa.Column("firm", sa.Text, primary_key=True),
        sa.Column("person", sa.Text, primary_key=True),
        sa.Column("matter", sa.Text, primary_key=True),
        sa.ForeignKeyConstraint(["firm", "matter"], ["matters.firm", "matters.id"]),
    )
