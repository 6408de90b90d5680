"""An upload's memory does not grow with the file."""

import asyncio
import io
import random
import time
import zipfile
from collections.abc import Callable

from PIL import Image

from bench.rig.firm import databases, firm, lawyer_at, open_matter, peak_megabytes
from bench.rig.measuring import print_table
from chambers_cli.local.supervisor import LocalServices
from chambers_cli.sample import agreement
from tests.support import uploads

MEGABYTES = (10, 98)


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
    """Upload, read and download, on processes that have done nothing else."""
    async with lawyer_at(local) as vfs:
        root, started = f"files://{await open_matter(vfs)}", time.perf_counter()
        created = await vfs.upload(root, name, content)
        seconds = time.perf_counter() - started
        assert created.details["pages"]
        assert "[p1]" in (await vfs.read(created.path)).text
        assert (await vfs.download(created.path)).content == content
        gateway, adapters, reader = map(
            peak_megabytes, ("chambers_gateway", "chambers_adapters", "spawn_main")
        )
        return gateway, adapters, reader, seconds


def main() -> None:
    for database_name, server in databases():
        rows = []
        for name, make in KINDS.items():
            for content in (make(size * 2**20) for size in MEGABYTES):
                with firm(server) as local:
                    rows.append(
                        (name, round(len(content) / 2**20), *asyncio.run(measure(local, name, content)))
                    )
        print_table(
            f"Peak memory of an upload on {database_name}",
            ["File", "Size, MB", "Gateway, MB", "Adapters, MB", "Reader, MB", "Upload, s"],
            rows,
        )


if __name__ == "__main__":
    main()
