"""Checks that an upload's memory is independent of its size, and a PDF's time is linear in its pages."""

import asyncio
import io
import random
import time
import zipfile
from collections.abc import Awaitable, Callable

from PIL import Image

from bench.harness.processes import cpu_seconds, peak_megabytes
from bench.harness.services import connect_vfs, databases, open_matter, running_services
from bench.harness.timing import Timings, print_table
from chambers_ops.demo.sample import agreement
from chambers_ops.supervisor import LocalServices
from tests.support import uploads

MEGABYTES = (10, 98)
PAGES = (500, 5000)
_PROCESSES = ("chambers_gateway", "chambers_adapters", "spawn_main")


def noise(size: int) -> bytes:
    return random.Random(size).randbytes(size)


def scan(size: int) -> bytes:
    def page(number: int) -> bytes:
        picture = Image.frombytes("L", (1240, 1754), random.Random(number).randbytes(1240 * 1754))
        picture.save(saved := io.BytesIO(), "JPEG", quality=30)
        return saved.getvalue()

    return uploads.pdf(*map(page, range(size // len(uploads.pdf(page(0))))))


def text(size: int) -> bytes:
    return b"".join(b"%09d,The tenant shall pay the rent on quarter days\n" % n for n in range(size // 56))


def word(size: int) -> bytes:
    with zipfile.ZipFile(saved := io.BytesIO(agreement()), "a") as archive:
        archive.writestr("word/media/plan.png", noise(size))
    return saved.getvalue()


def mail(size: int) -> bytes:
    return uploads.mail("Recording", "Attached.", {"call.mp3": noise(size * 57 // 77)}).as_bytes()


KINDS: dict[str, Callable[[int], bytes]] = {
    "scan.pdf": scan,
    "ledger.csv": text,
    "deed.docx": word,
    "mail.eml": mail,
}


async def measure(local: LocalServices, name: str, content: bytes) -> tuple[int, int, int, float]:
    """Uploads, reads and downloads one file, on fresh processes."""
    async with connect_vfs(local) as vfs:
        root, started = f"files://{await open_matter(vfs)}", time.perf_counter()
        created = await vfs.upload(root, name, content)
        seconds = time.perf_counter() - started
        assert created.details["pages"]
        assert "[p1]" in (await vfs.read(created.path)).text
        assert (await vfs.download(created.path)).content == content
        gateway, adapters, reader = map(peak_megabytes, _PROCESSES)
        return gateway, adapters, reader, seconds


def bundle(pages: int) -> bytes:
    """Builds a PDF. Each page has fifty lines of twelve words, out of 20,000, and one unique word."""
    rng = random.Random(1)
    words = ["".join(rng.choices("aeioubdlmnrst", k=rng.randint(2, 8))) for _ in range(20_000)]

    def page(number: int) -> str:
        return "\n".join([f"Exhibit{number}", *(" ".join(rng.choices(words, k=12)) for _ in range(50))])

    return uploads.pdf(*map(page, range(1, pages + 1)))


async def timed(work: Callable[[], Awaitable[None]], repeats: int) -> tuple[float, float]:
    """Returns the elapsed time, and the total CPU time of the gateway, the adapters and the readers."""
    timings = Timings()
    for _ in range(repeats):
        cpu, wall = sum(map(cpu_seconds, _PROCESSES)), time.perf_counter()
        await work()
        wall = time.perf_counter() - wall
        timings.add(sum(map(cpu_seconds, _PROCESSES)) - cpu, wall)
    return timings.wall, timings.cpu


async def time_bundle(local: LocalServices, pages: int, content: bytes) -> dict[str, tuple[float, float]]:
    async with connect_vfs(local) as vfs:
        root, paths = f"files://{await open_matter(vfs)}", []
        # This starts a reader.
        await vfs.upload(root, "letter.pdf", uploads.pdf("Dear Sirs"))

        async def upload() -> None:
            created = await vfs.upload(root, "bundle.pdf", content)
            assert created.details["pages"] == pages
            paths.append(created.path)

        async def first_read() -> None:
            assert "[p1]\nExhibit1\n" in (await vfs.read(paths[0])).text

        async def last_page() -> None:
            assert f"Exhibit{pages}\n" in (await vfs.read(paths[0], {"page": pages})).text

        async def search() -> None:
            assert len((await vfs.list(root, query=f"exhibit{pages}")).entries) == len(paths)

        async def last_image() -> None:
            assert (await vfs.read(paths[0], {"page": pages, "images": True})).images

        return {
            "Upload": await timed(upload, 3),
            "First read": await timed(first_read, 21),
            "Last page": await timed(last_page, 21),
            "Search for a word on the last page": await timed(search, 21),
            "Last page as an image": await timed(last_image, 5),
        }


def time_long_pdfs() -> None:
    bundles = {pages: bundle(pages) for pages in PAGES}
    for database_name, server in databases():
        results = []
        for pages, content in bundles.items():
            with running_services(server) as local:
                results.append(asyncio.run(time_bundle(local, pages, content)))
        sizes = " and ".join(f"{len(each) / 2**20:.1f}" for each in bundles.values())
        print_table(
            f"A text PDF of {sizes} MB on {database_name}",
            ["Step", *(f"{pages:,} pages, {unit}" for pages in PAGES for unit in ("ms", "CPU ms"))],
            [(step, *(figure for each in results for figure in each[step])) for step in results[0]],
        )


def measure_memory() -> None:
    for database_name, server in databases():
        rows = []
        for name, make in KINDS.items():
            for content in (make(size * 2**20) for size in MEGABYTES):
                with running_services(server) as local:
                    rows.append(
                        (name, round(len(content) / 2**20), *asyncio.run(measure(local, name, content)))
                    )
        print_table(
            f"Peak memory of an upload on {database_name}",
            ["File", "Size, MB", "Gateway, MB", "Adapters, MB", "Reader, MB", "Upload, s"],
            rows,
        )


def main() -> None:
    time_long_pdfs()
    measure_memory()


if __name__ == "__main__":
    main()
