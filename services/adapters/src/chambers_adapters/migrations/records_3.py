"""The random part of each version's id."""

import sqlalchemy as sa
from alembic import op

revision = "records_3"
down_revision = "records_2"


def upgrade() -> None:
    for table in ("records", "earlier_versions"):
        op.add_column(table, sa.Column("tag", sa.Text, nullable=False, server_default=""))
