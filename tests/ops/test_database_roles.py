"""PostgreSQL roles that own their schemas, and may create no other."""

import uuid

import psycopg
import pytest

from chambers_core.database import Database
from chambers_core.errors import Invalid
from chambers_vfs.kit import AdapterSettings, serve
from tests.ops.firm import running_firm
from tests.support.gateway import NEW_MATTER
from tests.support.manual import examples
from tests.support.memos import Memos
from tests.support.postgres import new_database
from tests.support.reviewing import CONSENT, contract, review


def new_role(postgres, statements):
    """Gives the URL of a new role, which the statements call `app`, in a new database."""
    url, role = new_database(postgres), f"app_{uuid.uuid4().hex}"
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(f"CREATE ROLE {role} LOGIN; {statements.replace(' app;', f' {role};')}")
    return url.replace("chambers@", f"{role}@")


async def test_every_service_works_with_the_documented_schemas(postgres, tmp_path, api):
    url = new_role(postgres, *examples("deployment.md", "sql"))
    api.policy = review
    async with running_firm(tmp_path, url, api.environment | {"CHAMBERS_SCRIPT": ""}) as firm:
        matter = (await firm.vfs().create("matters://acme", NEW_MATTER)).id
        file = await firm.vfs().upload(f"files://{matter}", "note.txt", b"Settle. " + contract(1))
        assert "Settle" in (await firm.vfs().read(file.path)).text
        async with firm.agents() as client:
            table = await client.tables.create(matter, [str(file.path)], [CONSENT])
            [row] = (await client.tables.wait(table.path)).rows
        assert row.cells[0].state == "answered"
        assert (await firm.vfs().erase_matter(matter)).failed == {}
    with psycopg.connect(url) as connection:
        found = connection.execute("SELECT schemaname FROM pg_tables WHERE tablename = 'workflow_status'")
        assert {schema for [schema] in found} == {"runtime", "adapters", "doc-edit"}


async def test_a_service_with_its_own_role_keeps_uploads_in_its_own_schema(postgres, trust, tmp_path):
    url = new_role(postgres, "CREATE SCHEMA uploads; CREATE SCHEMA memos_uploads AUTHORIZATION app;")
    settings = AdapterSettings(
        **dict(trust.adapter_settings(tmp_path)) | {"database": url, "uploads_schema": "memos_uploads"}
    )
    async with serve(settings, [Memos()]):
        with psycopg.connect(url) as connection:
            assert connection.execute("SELECT count(*) FROM memos_uploads.alembic_version").fetchone()[0]


@pytest.mark.parametrize(
    ("statements", "problem"),
    [("", "may not create the"), ("CREATE SCHEMA notes", "may not create tables in the")],
)
def test_a_missing_right_is_named(postgres, statements, problem):
    with pytest.raises(Invalid, match=f'{problem} schema "notes"'):
        Database(f"{new_role(postgres, statements)}&schema=notes")
