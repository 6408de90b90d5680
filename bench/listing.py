"""Checks that a page of a listing, or a selective search, costs the same in a large and a small matter."""

import asyncio
import time
from collections import defaultdict

from bench.harness.services import connect_vfs, databases, open_matter, running_services
from bench.harness.timing import Timings, print_table
from chambers_ops.supervisor import LocalServices
from chambers_vfs.client import Vfs

SIZES = (1_000, 100_000)
ROUNDS = 51
RARE = 10
CASES = {
    "First page": ("", 50),
    "Last page": ("", 50),
    "A rare word": ("quigley", RARE),
    "A rare word and one that all have": ("witness quigley", RARE),
    "A word that all have": ("witness", 50),
}


def contacts_csv(count: int) -> bytes:
    """Every contact is a witness, and ten evenly spaced ones are called Quigley."""
    rows = (
        f"{'Quigley' if n % (count // RARE) == 0 else 'Smith'} P{n},witness,p{n}@example.com,{n} Low Rd"
        for n in range(count)
    )
    return "\n".join(["name,role,email,address", *rows]).encode()


async def page_token_after(vfs: Vfs, root: str, pages: int) -> str:
    token = ""
    for _ in range(pages):
        token = (await vfs.list(root, page_token=token)).next_page_token
    return token


async def measure(small: LocalServices, large: LocalServices) -> tuple[dict[str, dict[int, Timings]], float]:
    timings: dict[str, dict[int, Timings]] = defaultdict(lambda: defaultdict(Timings))
    async with connect_vfs(small) as one, connect_vfs(large) as other:
        matters = []
        for size, vfs in zip(SIZES, (one, other), strict=True):
            root, started = f"contacts://{await open_matter(vfs)}", time.perf_counter()
            assert (await vfs.load(root, "contacts.csv", contacts_csv(size))).details["loaded"] == size
            load_seconds = time.perf_counter() - started
            matters.append((size, vfs, root, await page_token_after(vfs, root, size // 50 - 1)))
        for name, (query, expected) in CASES.items():
            for size, vfs, root, last in matters * ROUNDS:
                with timings[name][size].measure():
                    listing = await vfs.list(
                        root, query=query, page_token=last if name == "Last page" else ""
                    )
                assert len(listing.entries) == expected
    return timings, load_seconds


def main() -> None:
    for name, server in databases():
        # Each has its own database, so that the large matter's rows cannot slow the small one.
        with running_services(server) as small, running_services(server) as large:
            timings, load_seconds = asyncio.run(measure(small, large))
        print_table(
            f"Listing contacts on {name}, where loading 100,000 took {load_seconds:.0f} s",
            ["Call", "1,000 records, ms", "100,000 records, ms", "Ratio"],
            [
                (case, small.wall, large.wall, large.wall / small.wall)
                for case, (small, large) in ((case, each.values()) for case, each in timings.items())
            ],
        )


if __name__ == "__main__":
    main()
