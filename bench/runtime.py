"""Measures the runtime's latency and CPU for a token, a tool step and a turn, beside three frameworks."""

import asyncio
import time
from collections.abc import Callable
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
SAMPLED_TURNS = 20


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
    units: int = 1
    timings: Timings = field(default_factory=Timings)
    first_events: list[float] = field(default_factory=list)

    async def measure(self, server: Server, spec: ReplySpec, threads: list[Thread]) -> None:
        cpu, started = cpu_seconds(server.process), time.perf_counter()
        self.first_events += await asyncio.gather(*(run_turn(server, spec, each) for each in threads))
        elapsed = time.perf_counter() - started
        self.timings.add(cpu_seconds(server.process) - cpu, elapsed)


async def run_turn(server: Server, spec: ReplySpec, thread: Thread) -> float:
    """Checks a turn's events, and returns the milliseconds until its first text or tool result."""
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
    return arrivals[0]


def cases(note: str) -> list[Case]:
    paced = ReplySpec(tokens=250, pause=TOKEN_SECONDS)
    return [
        Case("A token in a burst", ReplySpec(tokens=4000), 4000, rounds=7, warm_ups=2),
        Case("A tool step", ReplySpec(tokens=1, reads=19, path=note), 20, rounds=21, warm_ups=10),
        Case("A thread's first turn", ReplySpec(tokens=50), 1, rounds=41),
        Case("A token, paced", paced, 250, rounds=3),
        Case("A token, 10 paced streams", paced, 250, rounds=2, at_once=10),
    ]


async def run_case(servers: list[Server], case: Case) -> list[Measurement]:
    results = [Measurement(case.units * case.at_once) for _ in servers]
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


def print_results(servers: list[Server], results: dict[str, list[Measurement]]) -> None:
    names = [server.name for server in servers]
    figures: dict[str, Callable[[Measurement], float]] = {
        "First text or tool result, ms": lambda each: median(each.first_events),
        "Whole turn, ms": lambda each: each.timings.wall,
        "The server's CPU for each, µs": lambda each: each.timings.cpu * 1000 / each.units,
    }
    for title, figure in figures.items():
        print_table(title, ["Work", *names], ([work, *map(figure, row)] for work, row in results.items()))
    print_table("Peak memory, MB", names, [[peak_megabytes(server.process) for server in servers]])


async def compare(local: LocalServices, peers: dict[str, str]) -> None:
    async with connect_vfs(local) as vfs:
        matter = await open_matter(vfs)
        note = await vfs.create(f"notes://{matter}", {"title": "Offer", "text": NOTE})
    async with clients(local, peers, matter) as servers:
        results = {case.name: await run_case(servers, case) for case in cases(str(note.path))}
        results["An early turn"], results[f"A late turn of {TURNS}"] = await run_long_thread(servers)
    print_results(servers, results)


def main() -> None:
    with running_servers() as (local, peers):
        asyncio.run(compare(local, peers))


if __name__ == "__main__":
    main()
