"""Removing a table's columns, and replacing their questions."""

import asyncio
import threading

import pytest

from chambers_core.errors import Denied, Invalid
from chambers_ops.services import Service
from chambers_vfs.grants import open_own_grant
from chambers_vfs.ops import Op
from tests.ops.databases import read_all_rows
from tests.support.reviewing import CONSENT, EXPIRY, FEE, contract, review

pytestmark = pytest.mark.asyncio(loop_scope="module")


async def test_a_replaced_column_is_answered_afresh_and_the_others_stay(room):
    tables, source = room.client.tables, await room.add("a.txt", contract(1))
    await room.cells(table := await room.start(CONSENT | {"question": "Mistyped?"}, FEE, EXPIRY))
    await tables.review(table, source, "Consent", "No")
    room.take_requests()

    for _ in range(2):
        await tables.update(table, columns=[CONSENT], remove_columns=["consent", "Expiry"], request_id="1")

    cells = (await room.cells(table)).values()
    assert [(c.column, c.value, c.reviewed_by) for c in cells] == [
        ("Fee", "£ 2000.50", ""),
        ("Consent", "Yes", ""),
    ]
    assert room.take_requests() == [(source, ["Consent"])]
    assert "Mistyped" not in str(read_all_rows(room.firm.data, None)["agent-runtime", "review_tables"])


@pytest.mark.parametrize(("others", "asked_later"), [([], []), ([FEE], [["Fee"]] * 2)])
async def test_a_removed_column_is_not_asked_of_the_rows_that_were_waiting(room, others, asked_later):
    for number in range(10):
        await room.add(f"{number}.txt", contract(number))
    tables, release = room.client.tables, threading.Event()
    await room.cells(table := await room.start(EXPIRY))
    room.take_requests()
    room.api.policy = lambda request: release.wait(60) and review(request)
    await tables.update(table, columns=[CONSENT, *others])
    while len(room.api.requests) < 8:  # noqa: ASYNC110
        await asyncio.sleep(0.05)
    room.take_requests()

    await tables.update(table, remove_columns=["Consent"])
    release.set()

    cells = (await room.cells(table)).values()
    assert {(c.column, c.state) for c in cells} == {(each["name"], "answered") for each in (EXPIRY, *others)}
    assert [columns for _, columns in room.take_requests()] == asked_later


async def test_only_a_person_may_remove_a_column_and_never_the_last(room):
    await room.add("a.txt", contract(1))
    await room.cells(table := await room.start(CONSENT, FEE))
    gateway = room.firm.channels[Service.GATEWAY]
    run = (await open_own_grant(gateway, room.firm.token(), room.matter, {"tables": [Op.EDIT]})).vfs

    with pytest.raises(Denied, match="Only a person"):
        await run.edit(table, {"remove_columns": ["Fee"]})
    for names, words in [
        (["Fee", "Fees"], "no column"),
        (["Fee", "Consent"], "at least one"),
        ("Fee", "list"),
    ]:
        with pytest.raises(Invalid, match=words):
            await room.client.tables.update(table, remove_columns=names)
    assert len(await room.cells(table)) == 2
