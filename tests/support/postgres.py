"""A real PostgreSQL for the whole test session, and a fixture that runs a test on both databases."""

import os
import shutil
import subprocess
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import psycopg
import pytest

DATABASES = ["sqlite", "postgresql"]
on_both_databases = pytest.mark.parametrize("database", DATABASES, indirect=True)


def postgres_programs() -> Path | None:
    # Debian keeps the server's programs off the PATH.
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    return Path(found).resolve().parent if found else None


_USER = "postgres" if os.geteuid() == 0 else None


def run_as_server_user(folder: str, *command: str) -> None:
    # With `user=`, Python would fork in full, and gRPC's fork handlers can crash the child.
    as_user = ["/usr/sbin/runuser", "-u", _USER, "--"] if _USER else []
    subprocess.run([*as_user, *command], cwd=folder, check=True, stdout=subprocess.DEVNULL)


def run_postgres_program(programs: Path, folder: str, program: str, *arguments: str) -> None:
    run_as_server_user(folder, str(programs / program), "-D", f"{folder}/data", *arguments)


@contextmanager
def running_postgres(programs: Path, under: str | None = None) -> Iterator[str]:
    """Yields the folder of its socket. It listens on no port."""
    with tempfile.TemporaryDirectory(prefix="postgres-", dir=under) as folder:
        if _USER:
            shutil.chown(folder, _USER)
        run = partial(run_postgres_program, programs, folder)
        run("initdb", "--username=chambers", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync")
        run("pg_ctl", "start", "-l", f"{folder}/log", "-o", f"-k {folder} -c listen_addresses= -c fsync=off")
        try:
            yield folder
        finally:
            run("pg_ctl", "stop", "--mode=immediate")


def new_database(socket_folder: str) -> str:
    name = f"test_{uuid.uuid4().hex}"
    with psycopg.connect(host=socket_folder, user="chambers", dbname="postgres", autocommit=True) as server:
        server.execute(f"CREATE DATABASE {name}")
    return f"postgresql://chambers@/{name}?host={socket_folder}"


@pytest.fixture(scope="session")
def postgres() -> Iterator[str]:
    if (programs := postgres_programs()) is None:
        pytest.skip("PostgreSQL is not installed.")
    with running_postgres(programs) as socket_folder:
        yield socket_folder


def database_setting(request: pytest.FixtureRequest) -> str | None:
    """Returns a service's `database` setting, for a fixture whose params are `DATABASES`."""
    return new_database(request.getfixturevalue("postgres")) if request.param == "postgresql" else None


@pytest.fixture(params=DATABASES)
def either_database(request: pytest.FixtureRequest) -> str | None:
    return database_setting(request)
