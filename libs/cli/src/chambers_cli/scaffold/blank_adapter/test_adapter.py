import asyncio
from pathlib import Path

from chambers_vfs.conformance import on_trial

from .app import start


def test_it_passes_the_conformance_suite(tmp_path: Path) -> None:
    async def run() -> None:
        async with on_trial(start, tmp_path) as trial:
            report = await trial.check()
        assert report.passed, str(report)

    asyncio.run(run())


def test_a_search_finds_the_edited_text_and_not_the_old(tmp_path: Path) -> None:
    async def run() -> None:
        async with on_trial(start, tmp_path) as trial:
            lawyer = await trial.visitor("blank")
            path = (await lawyer.create({"title": "Counsel", "text": "Unpaid"})).path
            await lawyer.edit(path, {"version": (await lawyer.read(path)).version, "text": "Settled"})

            assert await lawyer.paths(query="settled") == [path]
            assert await lawyer.paths(query="unpaid") == []

    asyncio.run(run())
