"""Injects faults: kills and freezes services, cuts connections and crashes the database."""

import asyncio
import logging
import os
import signal
import time
from collections import Counter
from contextlib import suppress
from operator import itemgetter

import psycopg

from chambers_ops.backups import SCHEMAS
from chambers_ops.services import Service
from tests.ops.faults.workload import TIMEOUT_SECONDS
from tests.support.postgres import postgres_programs, run_postgres_program

log = logging.getLogger(__name__)

_KINDS = ("note", "file", "agentnote", "suggestion", "typing", "decision")
_SERVICES_CONNECTIONS = "FROM pg_stat_activity WHERE datname = current_database() AND pid != pg_backend_pid()"
_WRITING = (
    "application_name = 'chambers/{}/' AND backend_xid IS NOT NULL AND state = 'idle in transaction' "
    "AND state_change < now() - interval '10 ms'"
)
_FREEZE_ATTEMPTS = 50
_FROZEN_PROGRESS_SECONDS = 120


class FaultInjector:
    def __init__(self, workload, random, postgres_folder=None):
        self._workload, self._cluster, self._random, self._folder = (
            workload,
            workload.cluster,
            random,
            postgres_folder,
        )
        self.injected = Counter()
        self.frozen_in_mid_write, self.longest_freeze = 0, 0.0

    async def inject(self, count):
        """Each fault waits only until a few more writes have been acknowledged, so recoveries overlap."""
        remaining = []
        for _ in range(count):
            await self.wait_for_progress(lambda acknowledged: acknowledged.total(), 4)
            await asyncio.sleep(self._random.uniform(0, 0.3))
            remaining = remaining or self._shuffle_faults()
            fault, *arguments = remaining.pop()
            await fault(*arguments)
            self.injected[fault.__name__] += 1
            log.info("Fault %d: %s %s", self.injected.total(), fault.__name__, "".join(arguments))
        await self._cluster.until_up()

    async def wait_for_progress(self, measure, more):
        wanted = measure(self._workload.writes.acknowledged) + more
        async with asyncio.timeout(TIMEOUT_SECONDS):
            while measure(self._workload.writes.acknowledged) < wanted:
                await self._cluster.up()
                await asyncio.sleep(0.1)

    async def until_each_kind_is_acknowledged(self):
        await asyncio.gather(*(self.wait_for_progress(itemgetter(kind), 1) for kind in _KINDS))

    def _shuffle_faults(self):
        """Includes every kind, so that even a short run has them all."""
        faults = [(self.kill, service) for service in Service] + [(self.cut,), (self.drop_responses,)] * 2
        if self._folder:
            faults += [(self.restart_database,), (self.kill_database_process,), (self.cut_database,)]
            faults.append((self.freeze, self._random.choice([Service.DOC_EDIT, *Service])))
        return self._random.sample(faults, len(faults))

    async def kill(self, service):
        async with asyncio.timeout(TIMEOUT_SECONDS):
            while not (serving := [each for each in await self._cluster.up() if each.service is service]):  # noqa: ASYNC110
                await asyncio.sleep(0.1)
        self._random.choice(serving).crash()

    async def freeze(self, service):
        """Stops a replica, in mid-write if possible, and resumes it once every kind of client has gone on."""
        await self._cluster.until_up()
        replica, balancer = self._random.choice(self._cluster.of(service)), self._cluster.balancers[service]
        try:
            for _ in range(_FREEZE_ATTEMPTS):
                replica.process.send_signal(signal.SIGCONT)
                await asyncio.sleep(self._random.uniform(0, 0.02))
                replica.process.send_signal(signal.SIGSTOP)
                await asyncio.sleep(0.01)
                if any(await self._query_connections(_WRITING.format(SCHEMAS[service]))):
                    self.frozen_in_mid_write += 1
                    break
            balancer.unhealthy.add(replica.address)
            started = time.monotonic()
            async with asyncio.timeout(_FROZEN_PROGRESS_SECONDS):
                # Twice, since a response may have been on its way.
                await self.until_each_kind_is_acknowledged()
                await self.until_each_kind_is_acknowledged()
            self.longest_freeze = max(self.longest_freeze, time.monotonic() - started)
        except TimeoutError:
            raise AssertionError(f"A frozen replica of {service} stopped the others.") from None
        finally:
            replica.process.send_signal(signal.SIGCONT)
            balancer.unhealthy.clear()

    async def cut(self):
        self._cluster.balancers[self._random.choice(list(Service))].cut()

    async def drop_responses(self):
        await self._cluster.balancers[self._random.choice(list(Service))].drop_responses(0.5)

    async def restart_database(self):
        arguments = ("pg_ctl", "restart", "--mode=immediate", "-l", f"{self._folder}/log")
        await asyncio.to_thread(run_postgres_program, postgres_programs(), self._folder, *arguments)

    async def kill_database_process(self):
        """PostgreSQL then ends all the others, and recovers from its log."""
        while True:
            with suppress(ProcessLookupError):
                return os.kill(self._random.choice(await self._query_connections("pid")), signal.SIGKILL)

    async def cut_database(self):
        await self._query_connections("pg_terminate_backend(pid)")

    async def _query_connections(self, expression):
        while True:
            with suppress(psycopg.OperationalError):
                async with await psycopg.AsyncConnection.connect(self._cluster.database) as server:
                    cursor = await server.execute(f"SELECT {expression} {_SERVICES_CONNECTIONS}")
                    if rows := await cursor.fetchall():
                        return [each for (each,) in rows]
            await asyncio.sleep(0.1)
