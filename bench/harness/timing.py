"""Times work, and prints a benchmark's table."""

import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from statistics import median


class Timings:
    """Repeated timings of one task. `cpu` and `wall` are medians, in milliseconds."""

    def __init__(self) -> None:
        self._samples: list[tuple[float, float]] = []

    @contextmanager
    def measure(self) -> Iterator[None]:
        cpu, wall = time.process_time(), time.perf_counter()
        yield
        self.add(time.process_time() - cpu, time.perf_counter() - wall)

    def add(self, cpu_seconds: float, wall_seconds: float) -> None:
        self._samples.append((cpu_seconds, wall_seconds))

    @property
    def cpu(self) -> float:
        return median(cpu for cpu, _ in self._samples) * 1000

    @property
    def wall(self) -> float:
        return median(wall for _, wall in self._samples) * 1000


def print_table(title: str, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Prints Markdown, which can be pasted into the docs."""
    print(f"\n### {title}\n")
    for row in (columns, ["---"] * len(columns), *rows):
        print("| " + " | ".join(map(_cell, row)) + " |", flush=True)


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if value >= 100 else f"{value:.1f}" if value >= 10 else f"{value:.2f}"
    return f"{value:,}" if isinstance(value, int) else str(value)
