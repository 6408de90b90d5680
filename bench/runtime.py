"""The runtime's CPU for a token, a tool step and a turn, beside three agent frameworks."""

import asyncio
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from statistics import median

from bench.harness.agent_servers import Server, Thread, clients, started
from bench.harness.model_server import NOTE, Cue
from bench.harness.services import cpu_seconds, lawyer_at, open_matter, peak_megabytes
from bench.harness.timing import Timings, print_table
from chambers_ops.supervisor import LocalServices

PACE = 1 / 50
TURNS = 200
SAMPLED_TURNS = 10


@dataclass(frozen=True)
class Work:
    name: str
    cue: Cue
    units: int
    """The tokens or steps in one turn."""
    rounds: int
    warm_ups: int = 0
    at_once: int = 1


@dataclass
class Measured:
    timings: Timings = field(default_factory=Timings)
    arrivals: list[list[float]] = field(default_factory=list)

    async def lap(self, server: Server, cue: Cue, threads: list[Thread]) -> None:
        cpu, begun = cpu_seconds(server.process), time.perf_counter()
        self.arrivals += await asyncio.gather(*(checked_turn(server, cue, each) for each in threads))
        elapsed = time.perf_counter() - begun
        self.timings.add(cpu_seconds(server.process) - cpu, elapsed)


async def checked_turn(server: Server, cue: Cue, thread: Thread) -> list[float]:
    """Gives the milliseconds after which each piece of text and each result arrived."""
    message = cue.model_copy(update={"earlier": thread.replies}).model_dump_json()
    begun, arrivals, events = time.perf_counter(), [], []
    async for event in server.turn(thread, message):
        if any(event.values()):
            arrivals.append((time.perf_counter() - begun) * 1000)
            events.append(event)
    outputs = [event["output"] for event in events if "output" in event]
    assert "".join(event.get("text", "") for event in events) == "".join(cue.pieces), server.name
    assert len(outputs) == cue.reads, server.name
    assert all(NOTE.strip() in output for output in outputs), server.name
    thread.replies += cue.reads + 1
    return arrivals


def works(note: str) -> list[Work]:
    return [
        Work("A token in a burst", Cue(tokens=4000), 4000, rounds=5, warm_ups=2),
        Work("A tool step", Cue(tokens=1, reads=19, path=note), 20, rounds=9, warm_ups=10),
        Work("A token, paced", Cue(tokens=500, pause=PACE), 500, rounds=3),
        Work("A token, 10 paced streams", Cue(tokens=250, pause=PACE), 250, rounds=3, at_once=10),
    ]


async def repeated(servers: list[Server], work: Work) -> list[Measured]:
    results = [Measured() for _ in servers]
    for number in range(-work.warm_ups, work.rounds):
        # They take turns, so that a busy moment falls on all of them.
        for server, measured in zip(servers, results, strict=True):
            threads = [Thread() for _ in range(work.at_once)]
            await (measured if number >= 0 else Measured()).lap(server, work.cue, threads)
    return results


async def long_thread(servers: list[Server]) -> tuple[list[Measured], list[Measured]]:
    """Its first turns, and its last."""
    early, late = [Measured() for _ in servers], [Measured() for _ in servers]
    threads = [Thread() for _ in servers]
    for number in range(TURNS):
        for server, thread, first, last in zip(servers, threads, early, late, strict=True):
            kept = (
                first if number < SAMPLED_TURNS else last if number >= TURNS - SAMPLED_TURNS else Measured()
            )
            await kept.lap(server, Cue(tokens=50), [thread])
    return early, late


def rows(work: str, units: int, servers: list[Server], results: list[Measured]) -> Iterator[list[object]]:
    for server, measured in zip(servers, results, strict=True):
        cpu, wall = measured.timings.cpu, measured.timings.wall
        ratio = cpu / results[0].timings.cpu
        first = median(each[0] for each in measured.arrivals)
        events = round(median(map(len, measured.arrivals)))
        yield [work, server.name, cpu * 1000 / units, ratio, first, wall, events]


async def compare(local: LocalServices, peers: dict[str, str]) -> None:
    async with lawyer_at(local) as vfs:
        matter = await open_matter(vfs)
        note = await vfs.create(f"notes://{matter}", {"title": "Offer", "text": NOTE})
    table: list[list[object]] = []
    async with clients(local, peers, matter) as servers:
        for work in works(str(note.path)):
            table += rows(work.name, work.units * work.at_once, servers, await repeated(servers, work))
        early, late = await long_thread(servers)
        table += rows("An early turn", 1, servers, early)
        table += rows(f"A late turn of {TURNS}", 1, servers, late)
    print_table(
        "The runtime, beside agent frameworks",
        ["Work", "Server", "CPU, µs", "Against ours", "First event, ms", "Whole turn, ms", "Events a turn"],
        table,
    )
    peaks = [(server.name, peak_megabytes(server.process)) for server in servers]
    print_table("Their peak memory over all of that", ["Server", "MB"], peaks)


def main() -> None:
    with started() as (local, peers):
        asyncio.run(compare(local, peers))


if __name__ == "__main__":
    main()
