"""Who wrote each matter's title and fields."""

import sqlalchemy as sa
from alembic import op

revision = "adapters_2"
down_revision = "adapters_1"


def upgrade() -> None:
    op.add_column("matters", sa.Column("writer", sa.Text, nullable=False, server_default=""))
    op.add_column("matters", sa.Column("writer_kind", sa.Text, nullable=False, server_default="unknown"))
