import asyncio
import sys

import pytest
import sqlalchemy as sa

from chambers_core.database import Database
from chambers_core.errors import Conflict, Invalid, Unavailable
from chambers_core.settings import ServiceSettings


def add(connection, text):
    connection.execute(sa.text("INSERT INTO notes VALUES (:text)"), {"text": text})


def notes(connection):
    return list(connection.scalars(sa.text("SELECT text FROM notes")))


async def test_a_write_outlives_the_process_that_made_it(url, migrations):
    with Database(url, migrations) as database:
        await database.write(add, "kept")
    with Database(url, migrations) as database:
        assert await database.read(notes) == ["kept"]


async def test_a_write_that_raises_is_rolled_back(database):
    def half(connection):
        add(connection, "lost")
        raise Invalid("No.")

    with pytest.raises(Invalid):
        await database.write(half)

    assert await database.read(notes) == []


async def test_a_failed_commit_is_rolled_back_and_blocks_no_later_write(database):
    def dangling(connection):
        add(connection, "lost")
        connection.execute(sa.text("CREATE TABLE parents (id integer PRIMARY KEY)"))
        late = "REFERENCES parents DEFERRABLE INITIALLY DEFERRED"
        connection.execute(sa.text(f"CREATE TABLE children (parent integer {late})"))
        connection.execute(sa.text("INSERT INTO children VALUES (1)"))

    with pytest.raises(sa.exc.IntegrityError):
        await database.write(dangling)
    await database.write(add, "kept")

    assert await database.read(notes) == ["kept"]


async def test_two_writers_never_act_on_the_same_read(database, url, migrations):
    def number(connection):
        add(connection, str(len(notes(connection))))

    with Database(url, migrations) as other:
        await asyncio.gather(*(each.write(number) for each in [database, other] * 20))

    assert sorted(map(int, await database.read(notes))) == list(range(40))


@pytest.mark.parametrize("either_database", ["sqlite"], indirect=True)
async def test_sqlite_is_durable_and_private(database, tmp_path):
    def pragmas(connection):
        return [connection.scalar(sa.text(f"PRAGMA {name}")) for name in ("journal_mode", "synchronous")]

    assert await database.write(pragmas) == ["wal", 2]
    assert {each.stat().st_mode & 0o077 for each in tmp_path.glob("data/*")} == {0}


async def test_a_failed_statement_does_not_quote_its_values(database):
    await database.write(add, "PRIVILEGED")

    with pytest.raises(sa.exc.IntegrityError) as failure:
        await database.write(add, "PRIVILEGED")

    assert "PRIVILEGED" not in str(failure.value)


def test_a_newer_schema_is_refused(database, url, tmp_path):
    (none := tmp_path / "none").mkdir()

    with pytest.raises(Conflict, match="newer"):
        Database(url, none)


def test_a_file_that_is_no_database_is_left_alone(migrations, tmp_path):
    (file := tmp_path / "letter").write_text(letter := "Dear Sir, " * 100)

    with pytest.raises(Unavailable, match="cannot use its database"):
        Database(f"sqlite:///{file}", migrations)

    assert file.read_text() == letter


@pytest.mark.parametrize("name", ["Smith & Co", "what?", "a%20b", "#1"])
def test_the_database_is_in_the_data_folder_whatever_its_name(migrations, tmp_path, name):
    settings = ServiceSettings(listen="127.0.0.1:0", data=tmp_path / name)

    Database(settings.database_url("notes"), migrations).close()

    assert (tmp_path / name / "notes.sqlite").exists()


async def test_a_read_sees_one_view_while_another_writes(database):
    loop = asyncio.get_running_loop()

    def twice(connection):
        before = notes(connection)
        asyncio.run_coroutine_threadsafe(database.write(add, "meanwhile"), loop).result()
        return before, notes(connection)

    assert await database.read(twice) == ([], [])


async def test_services_and_their_replicas_start_together(either_database, migrations, tmp_path):
    settings = ServiceSettings(listen="127.0.0.1:0", data=tmp_path, database=either_database)
    opening = (
        "import sys, pathlib, chambers_core.database as d; d.Database(sys.argv[1], pathlib.Path(sys.argv[2]))"
    )
    replicas = [
        await asyncio.create_subprocess_exec(
            sys.executable, "-c", opening, settings.database_url("doc-edit"), migrations
        )
        for _ in range(3)
    ]
    assert [await each.wait() for each in replicas] == [0, 0, 0]

    with (
        Database(settings.database_url("doc-edit"), migrations) as one,
        Database(settings.database_url("gateway"), migrations) as other,
    ):
        await one.write(add, "one's own")
        assert await other.read(notes) == []


def test_a_postgres_that_is_down_is_reported_without_its_password(migrations, tmp_path, caplog):
    with pytest.raises(Unavailable, match="cannot use its database"):
        Database(f"postgresql://chambers:SECRET@/none?host={tmp_path}", migrations)

    assert "SECRET" not in caplog.text
