"""Runs, what their threads opened and were given, and the audit log."""

import sqlalchemy as sa
from alembic import op

revision = "gateway_1"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "runs",
        sa.Column("firm", sa.Text, primary_key=True),
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("terms", sa.Text, nullable=False),
        sa.Column("renewable_until", sa.Double, nullable=False),
    )
    op.create_table(
        "opened_matters",
        *(sa.Column(name, sa.Text, primary_key=True) for name in ("firm", "person", "thread", "matter")),
    )
    op.create_table(
        "attachments",
        *(sa.Column(name, sa.Text, primary_key=True) for name in ("firm", "person", "thread", "path")),
    )
    op.create_table(
        "audit",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True),
        sa.Column("at", sa.Double, nullable=False),
        *(
            sa.Column(name, sa.Text, nullable=False)
            for name in ("firm", "person", "agent", "run", "op", "path", "request_id", "outcome", "rule")
        ),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("matter", "detail")),
    )
    op.create_index("audit_by_firm", "audit", ["firm", "at"])
    for name in ("person", "run", "matter"):
        op.create_index(f"audit_by_{name}", "audit", ["firm", name, "at"])
