"""A small service with one queue.

As a program, it runs under the given version, takes one job, says so, and never finishes it.
"""

import asyncio
import sys
from contextlib import asynccontextmanager
from pathlib import Path

import sqlalchemy as sa

from chambers_core.database import Database
from chambers_core.db import job_engine
from chambers_core.jobs import Jobs

MIGRATIONS = Path(__file__).with_name("migrations")
items = sa.table("items", *map(sa.column, ("firm", "id", "version", "done")))


class Worker:
    def __init__(self, database, during=None, **limits):
        self.database, self.during, self.started = database, during, []
        self.jobs = Jobs(database)
        pending = sa.select(items.c.firm, items.c.id).where(items.c.done < items.c.version)
        self.queue = self.jobs.add_queue("work", pending=pending, run=self.run, **limits)

    async def run(self, firm, item):
        query = sa.select(items.c.version).filter_by(firm=firm, id=item)
        version = await self.database.read(lambda connection: connection.scalar(query))
        self.started.append(item)
        if self.during:
            await self.during(item)
        await self.execute(items.update().filter_by(firm=firm, id=item).values(done=version))

    async def execute(self, statement):
        await self.database.write(lambda connection: connection.execute(statement).rowcount)

    async def add(self, *ids, firm="firm"):
        await self.execute(items.insert().values([{"firm": firm, "id": each} for each in ids]))
        for each in ids:
            self.queue.enqueue(firm, each)


@asynccontextmanager
async def working(url, during=None, **limits):
    with Database(url, MIGRATIONS) as database:
        worker = Worker(database, during, **limits)
        async with worker.jobs:
            yield worker


async def hang(_):
    await asyncio.Event().wait()


async def main(url):
    async def announce(item):
        print(item, flush=True)
        await hang(item)

    async with working(url, announce) as worker:
        await worker.add("held", "waiting")
        await hang(None)


if __name__ == "__main__":
    job_engine._VERSION = sys.argv[2]
    asyncio.run(main(sys.argv[1]))
