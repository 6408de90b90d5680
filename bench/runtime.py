"""Measures the runtime's CPU for a token, a tool step and a turn, compared with three agent frameworks."""

import asyncio
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from statistics import median

from bench.harness.agent_servers import Server, Thread, clients, running_servers
from bench.harness.model_server import NOTE, ReplySpec
from bench.harness.processes import cpu_seconds, peak_megabytes
from bench.harness.services import connect_vfs, open_matter
from bench.harness.timing import Timings, print_table
from chambers_ops.supervisor import LocalServices

TOKEN_SECONDS = 1 / 50
TURNS = 200
SAMPLED_TURNS = 10


@dataclass(frozen=True)
class Case:
    name: str
    spec: ReplySpec
    units: int
    """The tokens or steps in one turn."""
    rounds: int
    warm_ups: int = 0
    at_once: int = 1


@dataclass
class Measurement:
    timings: Timings = field(default_factory=Timings)
    arrivals: list[list[float]] = field(default_factory=list)

    async def measure(self, server: Server, spec: ReplySpec, threads: list[Thread]) -> None:
        cpu, started = cpu_seconds(server.process), time.perf_counter()
        self.arrivals += await asyncio.gather(*(run_turn(server, spec, each) for each in threads))
        elapsed = time.perf_counter() - started
        self.timings.add(cpu_seconds(server.process) - cpu, elapsed)


async def run_turn(server: Server, spec: ReplySpec, thread: Thread) -> list[float]:
    """Checks a turn's events, and returns when each delta and result arrived, in milliseconds."""
    message = spec.model_copy(update={"earlier_replies": thread.replies}).model_dump_json()
    started, arrivals, events = time.perf_counter(), [], []
    async for event in server.turn(thread, message):
        if any(event.values()):
            arrivals.append((time.perf_counter() - started) * 1000)
            events.append(event)
    outputs = [event["output"] for event in events if "output" in event]
    assert "".join(event.get("text", "") for event in events) == "".join(spec.deltas), server.name
    assert len(outputs) == spec.reads, server.name
    assert all(NOTE.strip() in output for output in outputs), server.name
    thread.replies += spec.reads + 1
    return arrivals


def cases(note: str) -> list[Case]:
    return [
        Case("A token in a burst", ReplySpec(tokens=4000), 4000, rounds=5, warm_ups=2),
        Case("A tool step", ReplySpec(tokens=1, reads=19, path=note), 20, rounds=9, warm_ups=10),
        Case("A token, paced", ReplySpec(tokens=500, pause=TOKEN_SECONDS), 500, rounds=3),
        Case(
            "A token, 10 paced streams", ReplySpec(tokens=250, pause=TOKEN_SECONDS), 250, rounds=3, at_once=10
        ),
    ]


async def run_case(servers: list[Server], case: Case) -> list[Measurement]:
    results = [Measurement() for _ in servers]
    for number in range(-case.warm_ups, case.rounds):
        # The servers alternate, so that other load on the machine affects them equally.
        for server, measurement in zip(servers, results, strict=True):
            threads = [Thread() for _ in range(case.at_once)]
            await (measurement if number >= 0 else Measurement()).measure(server, case.spec, threads)
    return results


async def run_long_thread(servers: list[Server]) -> tuple[list[Measurement], list[Measurement]]:
    """Returns the measurements of the thread's first turns, and of its last."""
    early, late = [Measurement() for _ in servers], [Measurement() for _ in servers]
    threads = [Thread() for _ in servers]
    for number in range(TURNS):
        for server, thread, first, last in zip(servers, threads, early, late, strict=True):
            target = (
                first
                if number < SAMPLED_TURNS
                else last
                if number >= TURNS - SAMPLED_TURNS
                else Measurement()
            )
            await target.measure(server, ReplySpec(tokens=50), [thread])
    return early, late


def rows(case: str, units: int, servers: list[Server], results: list[Measurement]) -> Iterator[list[object]]:
    for server, measurement in zip(servers, results, strict=True):
        cpu, wall = measurement.timings.cpu, measurement.timings.wall
        ratio = cpu / results[0].timings.cpu
        first = median(each[0] for each in measurement.arrivals)
        events = round(median(map(len, measurement.arrivals)))
        yield [case, server.name, cpu * 1000 / units, ratio, first, wall, events]


async def compare(local: LocalServices, peers: dict[str, str]) -> None:
    async with connect_vfs(local) as vfs:
        matter = await open_matter(vfs)
        note = await vfs.create(f"notes://{matter}", {"title": "Offer", "text": NOTE})
    table: list[list[object]] = []
    async with clients(local, peers, matter) as servers:
        for case in cases(str(note.path)):
            table += rows(case.name, case.units * case.at_once, servers, await run_case(servers, case))
        early, late = await run_long_thread(servers)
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
    with running_servers() as (local, peers):
        asyncio.run(compare(local, peers))


if __name__ == "__main__":
    main()
