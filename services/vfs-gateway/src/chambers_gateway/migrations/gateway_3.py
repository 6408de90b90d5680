"""The inbox files that were named by writes whose outcome is not known."""

import sqlalchemy as sa
from alembic import op

revision = "gateway_3"
down_revision = "gateway_2"

_COLUMNS = ("firm", "person", "upload", "path", "matter", "write")


def upgrade() -> None:
    op.create_table("pending_filings", *(sa.Column(name, sa.Text, primary_key=True) for name in _COLUMNS))
    op.create_index("pending_filings_by_matter", "pending_filings", ["firm", "matter"])
