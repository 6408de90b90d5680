"""The results of writes, by request id. Every service's database has this table."""

import sqlalchemy as sa
from alembic import op

revision = "requests_1"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "requests",
        sa.Column("firm", sa.Text, primary_key=True),
        sa.Column("person", sa.Text, primary_key=True),
        sa.Column("op", sa.Text, primary_key=True),
        sa.Column("path", sa.Text, primary_key=True),
        sa.Column("request_id", sa.Text, primary_key=True),
        sa.Column("digest", sa.Text, nullable=False),
        sa.Column("result", sa.Text, nullable=False),
        sa.Column("made_at", sa.Double, nullable=False),
        sa.Index("requests_by_age", "made_at"),
    )
