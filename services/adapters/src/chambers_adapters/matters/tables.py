"""The tables behind `matters`, as the migrations leave them."""

import sqlalchemy as sa

metadata = sa.MetaData()

matters = sa.Table(
    "matters",
    metadata,
    sa.Column("firm", sa.Text, primary_key=True),
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("title", sa.Text, nullable=False),
    # The title's normalised words, each between spaces.
    sa.Column("folded_title", sa.Text, nullable=False),
    sa.Column("market", sa.Text, nullable=False),
    sa.Column("jurisdiction", sa.Text, nullable=False),
    sa.Column("state", sa.Text, nullable=False),
    sa.Column("fields", sa.JSON, nullable=False),
    sa.Column("version", sa.Integer, nullable=False),
    sa.Column("opened_by", sa.Text, nullable=False),
    sa.Column("opened_at", sa.Double, nullable=False),
    sa.Column("writer", sa.Text, nullable=False, server_default=""),
    sa.Column("writer_kind", sa.Text, nullable=False, server_default="unknown"),
)

members = sa.Table(
    "members",
    metadata,
    sa.Column("firm", sa.Text, primary_key=True),
    sa.Column("person", sa.Text, primary_key=True),
    sa.Column("matter", sa.Text, primary_key=True),
    sa.ForeignKeyConstraint(["firm", "matter"], [matters.c.firm, matters.c.id]),
)

walls = sa.Table(
    "walls",
    metadata,
    *(sa.Column(name, sa.Text, primary_key=True) for name in ("firm", "person", "matter")),
    sa.ForeignKeyConstraint(["firm", "matter"], [matters.c.firm, matters.c.id]),
)
