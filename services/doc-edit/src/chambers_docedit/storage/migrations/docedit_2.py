"""Adds the display names of a version's person and agent, from its ticket. Earlier versions have none."""

import sqlalchemy as sa
from alembic import op

revision = "docedit_2"
down_revision = "docedit_1"


def upgrade() -> None:
    for name in ("person_name", "agent_name"):
        op.add_column("versions", sa.Column(name, sa.Text, nullable=False, server_default=""))
