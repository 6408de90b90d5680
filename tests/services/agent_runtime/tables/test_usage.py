"""A table's tokens, its stop at a cap, and what export and erasure do with them."""

import asyncio
import io
import json
import threading
import zipfile
from functools import partial

import pytest

from chambers_ops.services import Service
from tests.support.commands import run_chambers
from tests.support.messages_api import reply, text
from tests.support.reviewing import CONSENT, contract, params_of, review

pytestmark = pytest.mark.asyncio(loop_scope="module")


def run_command(firm, *arguments):
    env = {"CHAMBERS_RUNTIME": firm.addresses[Service.RUNTIME]}
    return asyncio.to_thread(run_chambers, firm.data, firm.token(), *arguments, "--json", env=env)


async def test_rows_filled_after_their_turn_has_ended_count_in_the_firms_usage_and_caps(room):
    run, release = partial(run_command, room.firm), threading.Event()
    for number in range(10):
        await room.add(f"{number}.txt", contract(number))

    def policy(request):
        if params_of(request):
            return release.wait(60) and review(request)
        return reply(text("It has started.")) if request.step else review(request)

    room.api.policy = policy
    result = await room.client.run("lawrence", "Which need consent?", scope=room.matter)
    while len(room.api.requests) < 2 + 8:  # noqa: ASYNC110
        await asyncio.sleep(0.05)
    # The turn's own tokens leave room under this cap, so only its rows can reach it.
    await run("cap", str(sum(result.usage.values()) + 1), "--matter", room.matter)
    release.set()
    [table] = await room.client.tables.list(room.matter)
    cells = (await room.cells(table.path)).values()

    assert ["has reached its cap" in cell.reason for cell in cells].count(True) == 2
    [usage] = (await run("usage", "--matter", room.matter))["rows"]
    assert (result.usage["output_tokens"], usage["output_tokens"]) == (20, 100)
    await room.firm.vfs().erase_matter(room.matter)


async def test_a_table_stops_at_the_cap_and_goes_on_when_it_is_raised(room):
    firm, matter, run = room.firm, room.matter, partial(run_command, room.firm)
    for number in range(20):
        await room.add(f"{number}.txt", contract(number))
    await run("cap", "1", "--matter", matter)
    cells = (await room.cells(table := await room.start(CONSENT))).values()
    failed = [cell for cell in cells if cell.state == "failed"]
    # Only the calls that were already under way go past the cap.
    assert 12 <= len(failed) == 20 - len(room.api.requests) < 20
    assert all("has reached its cap" in cell.reason for cell in failed)

    await run("cap", "1000000", "--matter", matter)
    await room.client.tables.update(table, rerun=True)
    assert {cell.state for cell in (await room.cells(table)).values()} == {"answered"}
    assert len(room.api.requests) == 20

    await firm.vfs().export_matter(matter, archive := io.BytesIO())
    rows = json.loads(zipfile.ZipFile(archive).read("threads/usage.json"))["rows"]
    assert {(row["person"], row["agent"]) for row in rows} == {("ada", "tabular-review")}
    assert sum(row["output_tokens"] for row in rows) == 200
    assert (await firm.vfs().erase_matter(matter)).failed == {}
    assert (await run("usage", "--matter", matter))["rows"][0]["output_tokens"] == 200
    assert (await run("cap"))["caps"] == []
