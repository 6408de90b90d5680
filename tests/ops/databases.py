"""Inspects the services' databases directly."""

import subprocess
from contextlib import contextmanager

import sqlalchemy as sa

from chambers_ops.backups import SCHEMAS, sqlite_file


@contextmanager
def open_database(service, data, database):
    """Yields a connection, in one transaction."""
    if database:
        url = sa.make_url(database).set(drivername="postgresql+psycopg")
        engine = sa.create_engine(url, connect_args={"options": f'-c search_path="{SCHEMAS[service]}"'})
    else:
        engine = sa.create_engine(f"sqlite:///{data / sqlite_file(service)}", connect_args={"timeout": 30})
    try:
        with engine.begin() as connection:
            yield connection
    finally:
        engine.dispose()


def read_all_rows(data, database):
    """Returns the rows by service and table."""
    found = {}
    for service in SCHEMAS:
        with open_database(service, data, database) as connection:
            for table in sa.inspect(connection).get_table_names():
                found[service.value, table] = connection.exec_driver_sql(f'SELECT * FROM "{table}"').all()
    return found


def find_word(firm, word):
    """Returns the tables, and the files in the data folder, that contain the word."""
    word = word.lower()
    rows = read_all_rows(firm.data, firm.database)
    files = [each for each in firm.data.rglob("*") if each.is_file()]
    # The repr of a row, unlike that of a tuple, cuts the middle out of a long value.
    return {table for table in rows if word in repr(list(map(tuple, rows[table]))).lower()} | {
        each.name for each in files if word.encode() in read_in_subprocess(each).lower()
    }


def read_in_subprocess(file):
    # Closing a database's file in this process would drop SQLite's locks on it.
    return subprocess.check_output(["cat", file])
