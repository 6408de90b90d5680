"""The faults."""

import asyncio
import logging
import os
import signal
from collections import Counter
from contextlib import suppress
from operator import itemgetter

import psycopg

from chambers_ops.services import Service
from tests.ops.faults.workload import TIMEOUT_SECONDS
from tests.support.postgres import postgres_programs, run_postgres_program

log = logging.getLogger(__name__)

_KINDS = ("note", "file", "agentnote", "suggestion", "typing", "decision")
_SERVICES_CONNECTIONS = "FROM pg_stat_activity WHERE datname = current_database() AND pid != pg_backend_pid()"


class FaultInjector:
    def __init__(self, office, random, postgres_folder=None):
        self._office, self._cluster, self._random, self._folder = (
            office,
            office.cluster,
            random,
            postgres_folder,
        )
        self.done = Counter()

    async def wreak(self, count):
        """Each fault waits only until a few more writes have been acknowledged, so recoveries overlap."""
        hand = []
        for _ in range(count):
            await self.progress(lambda acknowledged: acknowledged.total(), 4)
            await asyncio.sleep(self._random.uniform(0, 0.3))
            hand = hand or self._shuffled()
            fault, *arguments = hand.pop()
            await fault(*arguments)
            self.done[fault.__name__] += 1
            log.info("Fault %d: %s %s", self.done.total(), fault.__name__, "".join(arguments))
        await self._cluster.until_up()

    async def progress(self, measure, more):
        wanted = measure(self._office.book.acknowledged) + more
        async with asyncio.timeout(TIMEOUT_SECONDS):
            while measure(self._office.book.acknowledged) < wanted:
                await self._cluster.up()
                await asyncio.sleep(0.1)

    async def until_each_kind_is_acknowledged(self):
        await asyncio.gather(*(self.progress(itemgetter(kind), 1) for kind in _KINDS))

    def _shuffled(self):
        """One of each, so that even a short run has them all."""
        faults = [(self.kill, service) for service in Service] + [(self.cut,), (self.lose_answers,)] * 2
        if self._folder:
            faults += [(self.restart_database,), (self.kill_database_process,), (self.cut_database,)]
        return self._random.sample(faults, len(faults))

    async def kill(self, service):
        async with asyncio.timeout(TIMEOUT_SECONDS):
            while not (serving := [each for each in await self._cluster.up() if each.service is service]):  # noqa: ASYNC110
                await asyncio.sleep(0.1)
        self._random.choice(serving).crash()

    async def cut(self):
        self._cluster.relays[self._random.choice(list(Service))].cut()

    async def lose_answers(self):
        await self._cluster.relays[self._random.choice(list(Service))].lose_answers(0.5)

    async def restart_database(self):
        arguments = ("pg_ctl", "restart", "--mode=immediate", "-l", f"{self._folder}/log")
        await asyncio.to_thread(run_postgres_program, postgres_programs(), self._folder, *arguments)

    async def kill_database_process(self):
        """PostgreSQL then ends all the others, and recovers from its log."""
        while True:
            with suppress(ProcessLookupError):
                return os.kill(self._random.choice(await self._ask("pid")), signal.SIGKILL)

    async def cut_database(self):
        await self._ask("pg_terminate_backend(pid)")

    async def _ask(self, about_each_connection):
        while True:
            with suppress(psycopg.OperationalError):
                async with await psycopg.AsyncConnection.connect(self._cluster.database) as server:
                    answer = await server.execute(f"SELECT {about_each_connection} {_SERVICES_CONNECTIONS}")
                    if rows := await answer.fetchall():
                        return [each for (each,) in rows]
            await asyncio.sleep(0.1)
