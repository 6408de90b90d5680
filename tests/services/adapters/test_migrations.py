import shutil

import sqlalchemy as sa

from chambers_adapters.app import MIGRATIONS
from chambers_adapters.records.tables import earlier_versions, records
from chambers_core.database import Database

# A record's namespace, whether it has a file, who wrote each version, and the writer that it should get.
CASES = [
    ("notes", False, ["Alice"], "Alice"),
    ("notes", False, ["Alice", "Alice"], "Alice"),
    ("notes", False, ["Alice", "Lawrence"], "Alice; Lawrence"),
    ("notes", False, ["Alice", "Lawrence", "Bob", "Lawrence", "Alice"], "Alice; Bob; Lawrence"),
    ("artifacts", True, ["Lawrence"], "Lawrence"),
    ("files", True, ["Lawrence", "Alice"], ""),
]


def add_records(connection):
    old_records = sa.Table("records", sa.MetaData(), autoload_with=connection)
    for number, (namespace, has_file, names, _) in enumerate(CASES):
        common = {"firm": "acme", "number": number, "title": "", "fields": {}, "text": ""}
        for version, name in enumerate(names, 1):
            stamp = {"author": names[0]} | ({"editor": name} if version > 1 else {})
            row = common | {"version": version, "stamp": stamp, "content": "c" if has_file else None}
            if version < len(names):
                connection.execute(earlier_versions.insert(), row)
        row |= {"namespace": namespace, "scope": "m", "id": str(number), "place": 0}
        connection.execute(old_records.insert(), row)


async def test_a_record_from_before_writers_were_stored_names_everyone_who_wrote_it(
    either_database, tmp_path
):
    url = either_database or f"sqlite:///{tmp_path / 'adapters.sqlite'}"
    (first := tmp_path / "migrations").mkdir()
    shutil.copy(MIGRATIONS / "records_1.py", first)
    with Database(url, first) as database:
        await database.write(add_records)

    with Database(url, MIGRATIONS) as database:
        query = sa.select(records.c.writer).order_by(records.c.number)
        writers = await database.read(lambda connection: connection.scalars(query).all())

    assert writers == [writer for *_, writer in CASES]
