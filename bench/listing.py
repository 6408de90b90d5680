"""A page of a listing, or a selective search, costs the same in a large matter as in a small one."""

import asyncio
import time
from collections import defaultdict

from bench.harness.services import databases, firm, lawyer_at, open_matter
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


def contacts(count: int) -> bytes:
    """All are witnesses, and ten of them, spread evenly, are called Quigley."""
    rows = (
        f"{'Quigley' if n % (count // RARE) == 0 else 'Smith'} P{n},witness,p{n}@example.com,{n} Low Rd"
        for n in range(count)
    )
    return "\n".join(["name,role,email,address", *rows]).encode()


async def token_at(vfs: Vfs, root: str, pages: int) -> str:
    token = ""
    for _ in range(pages):
        token = (await vfs.list(root, page_token=token)).next_page_token
    return token


async def measure(small: LocalServices, large: LocalServices) -> tuple[dict[str, dict[int, Timings]], float]:
    timings: dict[str, dict[int, Timings]] = defaultdict(lambda: defaultdict(Timings))
    async with lawyer_at(small) as one, lawyer_at(large) as other:
        matters = []
        for size, vfs in zip(SIZES, (one, other), strict=True):
            root, started = f"contacts://{await open_matter(vfs)}", time.perf_counter()
            assert (await vfs.load(root, "contacts.csv", contacts(size))).details["loaded"] == size
            loading = time.perf_counter() - started
            matters.append((size, vfs, root, await token_at(vfs, root, size // 50 - 1)))
        for name, (query, expected) in CASES.items():
            for size, vfs, root, last in matters * ROUNDS:
                with timings[name][size].lap():
                    listing = await vfs.list(
                        root, query=query, page_token=last if name == "Last page" else ""
                    )
                assert len(listing.entries) == expected
    return timings, loading


def main() -> None:
    for name, server in databases():
        # A database each, so that the large matter's rows cannot slow the small one.
        with firm(server) as small, firm(server) as large:
            timings, loading = asyncio.run(measure(small, large))
        print_table(
            f"Listing contacts on {name}, where loading 100,000 took {loading:.0f} s",
            ["Call", "1,000 records, ms", "100,000 records, ms", "Ratio"],
            [
                (case, small.wall, large.wall, large.wall / small.wall)
                for case, (small, large) in ((case, each.values()) for case, each in timings.items())
            ],
        )


if __name__ == "__main__":
    main()
