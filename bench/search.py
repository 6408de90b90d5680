"""Measures how many clauses search finds, its speed in a matter of 1,000 contracts, and its memory at 10,000.

Name `quality`, `speed` or `memory` to run one part.
"""

import asyncio
import json
import os
import re
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterator, Sequence
from itertools import cycle, islice, pairwise
from pathlib import Path
from statistics import median, quantiles

import bm25s  # type: ignore[import-untyped]
import numpy as np
import sqlalchemy as sa
import Stemmer

from bench.harness import processes
from bench.harness.data_room import (
    DATA_ROOM,
    LabelledClause,
    contracts,
    held_out,
    is_found,
    labels,
    wait_until_indexed,
)
from bench.harness.services import connect_vfs, databases, open_matter
from bench.harness.timing import print_table
from chambers_core.database import Database
from chambers_core.jobs import Jobs
from chambers_core.passages import rendered
from chambers_ops.services import Service
from chambers_ops.supervisor import LocalServices, local_services
from chambers_readers.pages import PAGE_IMAGE
from chambers_readers.pdf.document import read_pdf
from chambers_search import MIGRATIONS, store
from chambers_search.encoder import Encoder
from chambers_search.index import SearchIndex
from chambers_search.segments import Segment, StoredChunks, build_segments
from chambers_search.settings import SearchSettings
from chambers_search.vectors import normalise
from chambers_vfs.client import Vfs
from tests.support.postgres import new_database

CONTRACTS = 1_000
FILES = (1_000, 10_000)
_SERVICES = (Service.GATEWAY, Service.ADAPTERS)
_vectors: dict[bytes, bytes] = {}


def questions() -> list[str]:
    return sorted({label.question for label in labels()})


def baseline_chunks(text: str) -> Iterator[str]:
    """About 750 characters each, cut at sentence ends."""
    chunk = ""
    for sentence in re.findall(r".{1,750}?(?:[.;:?!] |$)|.{750}", " ".join(text.split())):
        if len(chunk + sentence) > 750 and chunk:
            yield chunk
            chunk = ""
        chunk += sentence
    yield chunk


def run_baseline() -> tuple[list[bool], float]:
    """BM25 and the same encoder, by standardised scores, with the embedding counted twice."""
    encoder, stemmer = Encoder(SearchSettings().search_model), Stemmer.Stemmer("english")
    found, seconds = {}, 0.0

    def tokenize(texts: list[str]) -> list[list[str]]:
        return list(bm25s.tokenize(texts, stemmer=stemmer, return_ids=False, show_progress=False))

    for name, file in contracts().items():
        chunks, started = list(baseline_chunks(rendered(read_pdf(file)))), time.process_time()
        vectors = normalise(np.stack([encoder.encode_tokens(each).mean(axis=0) for each in chunks]))
        seconds += time.process_time() - started
        (words := bm25s.BM25()).index(tokenize(chunks), show_progress=False)
        for question in questions():
            parts = (
                words.get_scores(tokenize([question])[0]),
                vectors @ encoder.encode_tokens(question).mean(axis=0),
            )
            by_words, by_meaning = ((each - each.mean()) / (each.std() + 1e-9) for each in parts)
            found[name, question] = [chunks[at] for at in np.argsort(-by_words - 2 * by_meaning)[:10]]
    return [is_found(label, found[label.file, label.question]) for label in labels()], seconds


async def run_ours(local: LocalServices) -> tuple[list[bool], float, int]:
    """The CPU time is all that the adapters' process used, so it includes storing the files."""
    async with connect_vfs(local) as vfs:
        root, started = f"files://{await open_matter(vfs)}", processes.cpu_seconds("chambers_adapters")
        files = {
            name: await vfs.upload(root, file.name, file.read_bytes()) for name, file in contracts().items()
        }
        await wait_until_indexed(vfs, root)
        seconds = processes.cpu_seconds("chambers_adapters") - started
        results = [(label, await vfs.search(label.question, files[label.file].path)) for label in labels()]
    found = [is_found(label, (hit.text for hit in each.passages)) for label, each in results]
    return found, seconds, sum(each.details["pages"] for each in files.values())


def measure_quality() -> None:
    baseline, baseline_seconds = run_baseline()
    with tempfile.TemporaryDirectory() as folder, local_services(Path(folder), _SERVICES) as local:
        ours, seconds, pages = asyncio.run(run_ours(local))
    files, asked = held_out(label.file for label in labels()), held_out(questions())
    splits: dict[str, Callable[[LabelledClause], bool]] = {
        "All": lambda label: True,
        "Tuned on": lambda label: label.file not in files and label.question not in asked,
        "Held out: either": lambda label: label.file in files or label.question in asked,
        "Held out: the contract": lambda label: label.file in files,
        "Held out: the question": lambda label: label.question in asked,
        "Held out: both": lambda label: label.file in files and label.question in asked,
    }
    rows = []
    for name, includes in splits.items():
        chosen = np.array([includes(label) for label in labels()])
        rows.append(
            (
                name,
                int(chosen.sum()),
                *(100 * float(np.mean(each, where=chosen)) for each in (baseline, ours)),
            )
        )
    print_table("Clauses found", ["Clauses", "Count", "Baseline, %", "Chambers, %"], rows)
    costs = [1000 * each / pages for each in (baseline_seconds, seconds)]
    columns = ["Baseline, ms", "Chambers, ms", "Ratio"]
    print_table(f"CPU to embed a page, over {pages:,} pages", columns, [(*costs, costs[1] / costs[0])])


def embed(encoder: Encoder, chunks: bytes) -> bytes:
    return b"".join(encoder.encode_for_storage(each.text_in_context) for each in StoredChunks(chunks))


def reuse_vectors(url: str) -> None:
    """Embeds each distinct segment that is still waiting once, and gives its copies the same vectors."""
    encoder, table = Encoder(SearchSettings().search_model), store.segments
    copies = defaultdict[bytes, list[str]](list)
    engine = sa.create_engine(url, connect_args={"timeout": 30} if url.startswith("sqlite") else {})
    with engine.connect() as connection:
        for key, keys in connection.execute(sa.select(*table.c["id", "keys"]).where(table.c.needs_vectors)):
            copies[keys].append(key)
        for keys, ids in copies.items():
            if keys not in _vectors:
                _vectors[keys] = embed(encoder, store.load(connection, ids[:1], "chunks")[ids[0]])
            for key in ids:
                store.set_vectors(connection, key, encoder.id, _vectors[keys])
            connection.commit()
    engine.dispose()


def wait_for_words(url: str, root: str) -> None:
    """Asks the database, since `pending` also counts the files that wait for vectors."""
    with (engine := sa.create_engine(url, isolation_level="AUTOCOMMIT")).connect() as connection:
        while len(store.versions(connection, "acme", root)) < CONTRACTS:
            time.sleep(0.5)
    engine.dispose()


def write_copies(folder: Path) -> int:
    """Returns the number of pages. Scans are left out, and each copy has different bytes."""
    pages = {file: list(read_pdf(file)) for file in contracts().values()}
    typed = [file for file, each in pages.items() if not any(page.spans[0] is PAGE_IMAGE for page in each)]
    copies = list(islice(cycle(typed), CONTRACTS))
    for number, file in enumerate(copies):
        (folder / f"{number} {file.name}").write_bytes(file.read_bytes() + b"\n%% %d\n" % number)
    return sum(len(pages[file]) for file in copies)


def upload_folder(local: LocalServices, folder: Path, root: str) -> None:
    environment = {
        "CHAMBERS_GATEWAY": local.addresses[Service.GATEWAY],
        "CHAMBERS_TOKEN": local.keys.person_token("alice", "acme").token,
    }
    command = (processes.OUR_BIN / "chambers", "vfs", "upload", folder, root, "--json")
    result = processes.run(*command, env=os.environ | environment)
    assert len(json.loads(result.stdout)["files"]) == CONTRACTS


async def time_repeatedly(call: Callable[[], Awaitable[object]], pause: float, times: list[float]) -> None:
    while True:
        started = time.perf_counter()
        await call()
        times.append(1000 * (time.perf_counter() - started))
        await asyncio.sleep(pause)


def p95(times: Sequence[float]) -> float:
    return quantiles(times, n=20, method="inclusive")[-1]


async def time_upload(local: LocalServices, vfs: Vfs, url: str, folder: Path, root: str) -> dict[str, float]:
    """Meanwhile, someone reads and searches a contract in another matter."""
    other, file = f"files://{await open_matter(vfs)}", min(contracts().values())
    path = (await vfs.upload(other, file.name, file.read_bytes())).path
    await wait_until_indexed(vfs, other)
    reads, searches, asked = list[float](), list[float](), cycle(questions())
    started = time.perf_counter()
    async with asyncio.TaskGroup() as tasks:
        reader = tasks.create_task(time_repeatedly(lambda: vfs.read(path), 0.2, reads))
        searcher = tasks.create_task(time_repeatedly(lambda: vfs.search(next(asked), other), 3, searches))
        await asyncio.to_thread(upload_folder, local, folder, root)
        uploaded = time.perf_counter()
        await asyncio.to_thread(wait_for_words, url, root)
        reader.cancel()
        searcher.cancel()
    return {
        "Until all are uploaded, s": uploaded - started,
        "Until all their words are searchable, s": time.perf_counter() - started,
        "A read in another matter meanwhile, p95 ms": p95(reads),
        "A search in another matter meanwhile, p95 ms": p95(searches),
    }


async def time_searches(vfs: Vfs, root: str, rounds: int, *, is_embedded: bool) -> list[float]:
    times = []
    for question in questions() * rounds:
        started = time.perf_counter()
        results = await vfs.search(question, root)
        times.append(1000 * (time.perf_counter() - started))
        assert (len(results.passages), results.notices, not results.pending) == (10, [], is_embedded)
    return times


async def time_large_matter(local: LocalServices, url: str, folder: Path) -> dict[str, float]:
    async with connect_vfs(local) as vfs:
        root = f"files://{await open_matter(vfs)}"
        upload = await time_upload(local, vfs, url, folder, root)
        early = await time_searches(vfs, root, 1, is_embedded=False)
        await asyncio.to_thread(reuse_vectors, url)
        times = await time_searches(vfs, root, 3, is_embedded=True)
    return upload | {
        "Search while embedding, p95 ms": p95(early),
        "First search once embedded, ms": times[0],
        "Search, median ms": median(times),
        "Search, p95 ms": p95(times),
        "Peak memory of the adapters, MB": processes.peak_megabytes("chambers_adapters"),
    }


def measure_speed() -> None:
    results = {}
    with tempfile.TemporaryDirectory() as copies:
        pages = write_copies(Path(copies))
        for name, server in databases():
            setting = new_database(server) if server else ""
            with (
                tempfile.TemporaryDirectory() as data,
                local_services(Path(data), _SERVICES, environment={"CHAMBERS_DATABASE": setting}) as local,
            ):
                url = setting.replace("://", "+psycopg://") + "&options=-csearch_path%3Dadapters"
                if not server:
                    url = f"sqlite:///{next(Path(data).rglob('adapters.sqlite'))}"
                results[name] = asyncio.run(time_large_matter(local, url, Path(copies)))
    rows = [(step, *(each[step] for each in results.values())) for step in results["SQLite"]]
    print_table(f"A matter of {CONTRACTS:,} contracts, with {pages:,} pages", ["", *results], rows)


def store_copies(connection: sa.Connection, built: Sequence[list[Segment]], numbers: range) -> None:
    for number in numbers:
        store.put(connection, "acme", "files://m", str(number), "1", built[number % len(built)])


async def search_copies(url: str, count: int) -> None:
    """Runs in a process of its own. Prints the median time of one search, and then sends eight at once."""
    with Database(url, MIGRATIONS) as database:
        index = SearchIndex(database, SearchSettings(), Jobs(database))

        async def search(question: str) -> float:
            started = time.perf_counter()
            results = await index.search("acme", "files://m", list(map(str, range(count))), question, 10)
            assert (len(results.hits), results.pending, results.notice) == (10, [], "")
            return 1000 * (time.perf_counter() - started)

        print(median([await search(each) for each in questions()[:3]]))
        await asyncio.gather(*map(search, questions()[:8]))


def measure_memory() -> None:
    built, rows = [build_segments(read_pdf(file)) for file in contracts().values()], []
    with tempfile.TemporaryDirectory() as folder:
        url = f"sqlite:///{folder}/index.sqlite"
        for stored, count in pairwise((0, *FILES)):
            with Database(url, MIGRATIONS) as database:
                for start in range(stored, count, 1000):
                    asyncio.run(database.write(store_copies, built, range(start, start + 1000)))
            reuse_vectors(url)
            result = processes.run(sys.executable, "-m", "bench.search", "copies", url, count)
            size = Path(folder, "index.sqlite").stat().st_size // 2**20
            rows.append((count, size, result.peak_megabytes, float(result.stdout)))
    columns = ["Contracts", "Index on disk, MB", "Peak memory, MB", "Search, ms"]
    print_table("A process that searches one matter, on SQLite", columns, rows)


def main() -> None:
    parts = {"quality": measure_quality, "speed": measure_speed, "memory": measure_memory}
    if not DATA_ROOM.is_dir():
        print(f"Search was not measured, since {DATA_ROOM} is absent.")
    elif sys.argv[1:2] == ["copies"]:
        asyncio.run(search_copies(sys.argv[2], int(sys.argv[3])))
    else:
        for name in sys.argv[1:] or parts:
            parts[name]()


if __name__ == "__main__":
    main()
