"""A short fault run, and a test that the checker detects damage. `make faults` is the long run."""

from contextlib import nullcontext
from operator import itemgetter
from random import Random

import pytest

from chambers_ops.services import Service
from tests.ops.databases import open_database
from tests.ops.faults.checker import find_violations
from tests.ops.faults.cluster import running_cluster
from tests.ops.faults.injector import FaultInjector
from tests.ops.faults.workload import TYPIST_ANCHOR, open_workload
from tests.support.postgres import DATABASES, new_database, postgres_programs, running_postgres

COLUMNS = "firm, namespace, scope, place, version, title, stamp, fields, text"
DAMAGE = [
    (Service.ADAPTERS, "DELETE FROM records WHERE title LIKE 'file%%'", "is stored 0 times"),
    (
        Service.ADAPTERS,
        f"INSERT INTO records (id, {COLUMNS}) SELECT id || '2', {COLUMNS} FROM records",
        "x is stored 2 times",
    ),
    (Service.GATEWAY, "DELETE FROM audit WHERE op = 'create' AND agent != ''", "') has no audit record"),
    (Service.GATEWAY, "DELETE FROM audit WHERE op = 'sync'", "Version "),
    (Service.DOC_EDIT, "UPDATE versions SET suggestions = '[]'", "The decision"),
    (Service.RUNTIME, "UPDATE runs SET state = 'paused'", "stored runs"),
]


@pytest.mark.parametrize("kind", DATABASES)
async def test_no_fault_loses_or_repeats_a_write_and_the_checker_would_see_it(kind, tmp_path, request):
    if kind == "postgresql":
        request.getfixturevalue("postgres")
    # This test crashes the server, so it needs its own.
    with running_postgres(postgres_programs()) if kind == "postgresql" else nullcontext() as postgres:
        database, replicas, faults = (new_database(postgres), 2, 12) if postgres else (None, 1, 8)
        async with (
            running_cluster(tmp_path, database, replicas) as cluster,
            open_workload(cluster, Random(1)) as workload,
        ):
            injector = FaultInjector(workload, Random(1), postgres)
            async with workload.running():
                await injector.inject(faults)
                await injector.until_each_kind_is_acknowledged()
            assert workload.writes.errors
            assert await find_violations(workload) == []

            for service, statement, _ in DAMAGE:
                with open_database(service, tmp_path, database) as connection:
                    connection.exec_driver_sql(statement)
            workload.typists[0][1].type_after(TYPIST_ANCHOR, "!")
            violations = "\n".join(await find_violations(workload))
            assert [each for each in ("copies", *map(itemgetter(2), DAMAGE)) if each not in violations] == []
