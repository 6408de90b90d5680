"""Unfinished uploads and their chunks."""

import sqlalchemy as sa
from alembic import op

revision = "uploads_1"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "uploads",
        sa.Column("id", sa.Text, primary_key=True),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("firm", "person", "root")),
        sa.Column("received", sa.BigInteger, nullable=False),
        sa.Column("touched_at", sa.Double, nullable=False),
        sa.Index("uploads_by_firm", "firm"),
    )
    op.create_table(
        "pieces",
        sa.Column("upload", sa.Text, sa.ForeignKey("uploads.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("start", sa.BigInteger, primary_key=True),
        sa.Column("data", sa.LargeBinary, nullable=False),
    )
