"""What a model or a lawyer who reads a table must not be allowed to overlook."""

import io
import re

import openpyxl
import pytest

from chambers_core.errors import Invalid
from tests.support.reviewing import CONSENT, FEE, answers_to, contract, params_of, say, source_of

pytestmark = pytest.mark.asyncio(loop_scope="module")


def list_titles(page):
    return re.findall(r"^## (\S+)", page.text, re.MULTILINE)


async def test_a_qualified_answer_keeps_its_quote_and_is_never_filtered_out(room):
    quoted = [{"quote": "That is all"}]
    answers = [
        {"value": "No", "citations": quoted},
        {"value": "No", "citations": quoted, "reason": "Unless the buyer is a competitor."},
        {"value": None, "citations": quoted},
        {"value": None, "citations": [*quoted, {"quote": "Invented"}], "reason": "Assignment needs consent."},
    ]
    for number in range(4):
        await room.add(f"{number}.txt", contract(number, consent=False))
    room.api.policy = lambda request: say(
        [{"column": "Consent"} | answers[int(re.search(r"Contract (\d)", source_of(request))[1])]]
    )

    cells = await room.cells(table := await room.start(CONSENT))

    assert [(c.state, len(c.citations)) for c in cells.values()][2:] == [("not_found", 0), ("not_found", 1)]
    page = await room.firm.vfs().read(table, {"where": {"Consent": "Yes"}})
    assert list_titles(page) == ["1.txt", "3.txt"]
    assert "Consent: No Note: Unless the buyer" in page.text
    assert list_titles(await room.firm.vfs().read(table, {"where": {"Consent": ""}})) == [
        "1.txt",
        "2.txt",
        "3.txt",
    ]
    sheet = openpyxl.load_workbook(io.BytesIO(await room.client.tables.export(table)))["Answers"]
    assert list(sheet.values)[2] == ("1.txt", "No", "Consent: Unless the buyer is a competitor.")
    assert "You can reach" not in room.api.requests[0].opening


async def test_a_read_counts_later_uploads_and_will_not_filter_by_spelling(room):
    vfs = room.firm.vfs()
    await room.add("a.txt", contract(1))
    await room.cells(table := await room.start(FEE, {"name": "Name", "question": "Name?"}))
    assert "have no row" not in (await vfs.read(table)).text

    await room.add("b.txt", contract(2))

    assert f"Items in files://{room.matter} that have no row: 1." in (await vfs.read(table)).text
    for where in ({"Fee": "GBP 2000.5"}, {"Name": "contract 1"}):
        with pytest.raises(Invalid, match="cannot compare"):
            await vfs.read(table, {"where": where})


async def test_a_later_part_is_not_sent_again_for_an_earlier_parts_quote(room):
    await room.add("long.txt", contract(1, filler_lines=4000))

    def policy(request):
        [fee] = answers_to(request)
        return say([fee if params_of(request)["earlier"] else fee | {"citations": [{"quote": "Invented"}]}])

    room.api.policy = policy
    [cell] = (await room.cells(await room.start(FEE))).values()

    assert (cell.state, [each.step for each in room.api.requests]) == ("unverified", [0, 1, 0])
