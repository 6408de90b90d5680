"""A stand-in for the database that a billing team already has."""

from pathlib import Path

import sqlalchemy as sa

from chambers_core.requests import requests

entries = sa.Table(
    "time_entries",
    sa.MetaData(),
    sa.Column("firm", sa.Text, primary_key=True),
    sa.Column("matter", sa.Text, primary_key=True),
    sa.Column("number", sa.Integer, primary_key=True),
    sa.Column("fee_earner", sa.Text, nullable=False),
    sa.Column("recorded_by", sa.Text, nullable=False),
    sa.Column("day", sa.Date, nullable=False),
    sa.Column("minutes", sa.Integer, nullable=False),
    sa.Column("narrative", sa.Text, nullable=False),
    sa.Column("folded_narrative", sa.Text, nullable=False),
)


def open_database(folder: Path) -> sa.Engine:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    (file := folder / "ledger.sqlite").touch(mode=0o600)
    url = sa.URL.create("sqlite", database=str(file))
    engine = sa.create_engine(url, connect_args={"isolation_level": None, "timeout": 30})
    # Calls run concurrently in threads, so each must hold the lock from its first read.
    sa.event.listen(engine, "begin", lambda connection: connection.exec_driver_sql("BEGIN IMMEDIATE"))
    for table in (entries, requests):
        table.create(engine, checkfirst=True)
    return engine
