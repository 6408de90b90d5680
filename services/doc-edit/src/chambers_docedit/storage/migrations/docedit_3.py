"""Lets a replica reserve a document's next version."""

import sqlalchemy as sa
from alembic import op

revision = "docedit_3"
down_revision = "docedit_2"


def upgrade() -> None:
    op.add_column("documents", sa.Column("reserved_at", sa.Double, nullable=False, server_default="0"))
