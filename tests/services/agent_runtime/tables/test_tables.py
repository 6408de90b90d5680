"""Review tables through the Python client, with every service and the real SDK."""

import asyncio
import csv
import io
import json
import threading
from datetime import datetime
from functools import partial

import openpyxl
import pytest

from chambers_core.errors import Conflict, Denied, Invalid, NotFound
from chambers_ops.demo.sample import agreement
from chambers_ops.services import Service
from chambers_vfs.client import Vfs
from chambers_vfs.grants import open_own_grant
from chambers_vfs.ops import Op
from tests.ops.databases import open_database
from tests.support.commands import run_chambers
from tests.support.manual import examples
from tests.support.messages_api import Refusal, call, reply, text
from tests.support.reviewing import (
    CONSENT,
    CONSENT_CLAUSE,
    EXPIRY,
    FEE,
    answers_to,
    contract,
    params_of,
    review,
    say,
    source_of,
)
from tests.support.uploads import mail, pdf, picture

pytestmark = pytest.mark.asyncio(loop_scope="module")

CORRUPT = b"%PDF-1.7\nnothing more"


def change_text(room, source):
    """As recognition does, if it is installed after a scan was stored."""
    with open_database(Service.ADAPTERS, room.firm.data, None) as connection:
        update = "UPDATE records SET fields = json_set(fields, '$.pages', 2) WHERE id = ?"
        connection.exec_driver_sql(update, (source.rpartition("/")[2],))


async def test_each_file_is_sent_once_and_each_cell_is_typed_and_cited(room):
    first = await room.add("a.pdf", pdf("Contract 1\nThe fee is £2,000.50 a year.", f"{CONSENT_CLAUSE}."))
    second = await room.add("b.txt", contract(2, consent=False))
    await room.add("c.pdf", CORRUPT)

    table = await room.start(CONSENT | {"position": "Consent is needed"}, FEE, EXPIRY)
    cells = await room.cells(table)

    assert room.take_requests() == sorted((each, ["Consent", "Fee", "Expiry"]) for each in (first, second))
    assert [(cell.state, cell.value) for cell in cells.values()] == [
        *[("answered", "Yes"), ("answered", "£ 2000.50"), ("not_found", "")],
        *[("not_found", ""), ("answered", "£ 3000.50"), ("answered", "2030-01-31")],
        *[("failed", "")] * 3,
    ]
    [citation] = cells["a.pdf", "Consent"].citations
    assert (citation.quote, citation.page, citation.verified) == (CONSENT_CLAUSE, 2, True)
    assert [cells[name, "Consent"].meets for name in ("a.pdf", "b.txt")] == [True, False]
    assert not cells["a.pdf", "Fee"].HasField("meets")
    assert "damaged" in cells["c.pdf", "Fee"].reason

    book = openpyxl.load_workbook(io.BytesIO(await room.client.tables.export(table)))
    assert list(book["Answers"].values)[2] == ("b.txt", "Not found", "No", 3000.5, datetime(2030, 1, 31))  # noqa: DTZ001
    assert next(book["Quotes"].iter_rows(2, values_only=True))[3:6] == ("answered", CONSENT_CLAUSE, "page 2")
    lines = csv.DictReader(io.StringIO((await room.client.tables.export(table, "csv")).decode("utf-8-sig")))
    assert [line["Consent: state"] for line in lines] == ["answered", "not_found", "failed"]
    assert [each.path for each in await room.client.tables.list(room.matter)] == [table]


async def test_a_faulty_cell_is_asked_for_once_more_and_no_further(room):
    await room.add("a.txt", contract(1))

    def policy(request):
        consent, fee, expiry, name = answers_to(request)
        invented = consent | {"citations": [{"quote": "Consent is always needed"}]}
        wrong_date = expiry | {"value": "31/01/2030"}
        if request.step == 0:
            return reply(text("Here you are."))
        if request.step == 1:
            return say([invented, fee | {"citations": []}, wrong_date, name])
        return say([invented, fee, wrong_date])

    room.api.policy = policy
    cells = await room.cells(await room.start(CONSENT, FEE, EXPIRY, {"name": "Name", "question": "Name?"}))

    assert [cell.state for cell in cells.values()] == ["unverified", "answered", "failed", "answered"]
    assert [each.verified for each in cells["a.txt", "Consent"].citations] == [False]
    assert len(room.api.requests) == 3
    asked = json.dumps(room.api.requests[2].body["messages"][-1])
    assert [name in asked for name in ("Consent:", "Fee:", "Expiry:", "Name:")] == [True, True, True, False]


async def test_a_long_file_is_read_whole_in_parts_and_no_line_is_sent_twice(room):
    await room.add("long.txt", content := contract(1, filler_lines=8000))

    cells = await room.cells(await room.start(CONSENT, FEE))

    assert [(cell.state, cell.value) for cell in cells.values()] == [
        ("answered", "Yes"),
        ("answered", "£ 2000.50"),
    ]
    assert len(room.api.requests) == 3
    sent = "".join(map(source_of, room.api.requests))
    assert sent.count("proper records") == content.count(b"proper records")


async def test_what_one_part_says_without_giving_a_value_is_kept(room):
    await room.add("long.txt", contract(1, filler_lines=4000))

    def policy(request):
        fee, cap = answers_to(request)
        if params_of(request)["earlier"]:
            return say([fee | {"reason": "Schedule 9 deletes the fee."}, cap | {"meets": False}])
        return say([fee, cap | {"value": None, "reason": "It is twice the fees.", "meets": True}])

    room.api.policy = policy
    fee, cap = (await room.cells(await room.start(FEE, FEE | {"name": "Cap", "position": "Any"}))).values()

    assert (fee.value, fee.reason) == ("£ 2000.50", "Schedule 9 deletes the fee.")
    assert (cap.state, cap.reason, cap.meets) == ("not_found", "It is twice the fees.", True)


async def test_a_request_that_the_model_refuses_fails_and_is_never_cut_short(room):
    await room.add("a.txt", contract(1, filler_lines=500))
    too_long = Refusal(400, "invalid_request_error", "prompt is too long")
    room.api.policy = lambda request: too_long if len(room.api.requests) == 1 else review(request)

    assert [cell.state for cell in (await room.cells(await room.start(CONSENT))).values()] == ["failed"]


async def test_nothing_is_not_found_in_a_file_with_a_page_that_was_not_read(room):
    await room.add("a.pdf", pdf("The fee is £2,000.50 a year.", picture((120, 160))))

    consent, fee = (await room.cells(await room.start(CONSENT, FEE))).values()

    assert (consent.state, fee.state, fee.partial) == ("failed", "answered", True)
    assert "Not all of the source could be read" in consent.reason


async def test_the_model_cannot_bring_another_source_into_a_row(room):
    source, other = await room.add("a.txt", contract(1, consent=False)), await room.add("b.txt", contract(2))
    room.api.policy = lambda request: review(request) if request.step else reply(call("read", path=other))

    await room.cells(await room.start(CONSENT, sources=[source]))

    assert CONSENT_CLAUSE not in json.dumps(room.api.requests[-1].body)
    assert room.api.requests[-1].results[0]["is_error"]


async def test_additions_and_reruns_compute_only_what_is_due_and_never_a_persons_cell(room):
    tables, first = room.client.tables, await room.add("a.txt", contract(1))
    await room.cells(table := await room.start(CONSENT))
    room.take_requests()

    second = await room.add("b.txt", contract(2))
    await tables.update(table, [f"files://{room.matter}"], [CONSENT, FEE])
    await room.cells(table)
    assert room.take_requests() == sorted([(first, ["Fee"]), (second, ["Consent", "Fee"])])

    await tables.review(table, first, "consent", "no")
    await tables.review(table, second, "Fee", "£3,000.50")
    for each in (first, second):
        await room.firm.vfs().edit(each, {"name": "Renamed.txt"})
    rows = (await tables.read(table)).rows
    assert {(row.title, cell.stale) for row in rows for cell in row.cells} == {("Renamed.txt", False)}
    for each, name in ((first, "a.txt"), (second, "b.txt")):
        await room.firm.vfs().edit(each, {"name": name})
        change_text(room, each)
    assert all(cell.stale for cell in (await room.cells(table)).values())
    await tables.update(table, rerun=True)
    cells = await room.cells(table)
    assert room.take_requests() == sorted([(first, ["Fee"]), (second, ["Consent"])])
    assert [(c.value, c.reviewed_by, c.corrected, c.stale, len(c.citations)) for c in cells.values()] == [
        ("No", "ada", True, True, 0),
        ("£ 2000.50", "", False, False, 1),
        ("Yes", "", False, False, 1),
        ("£ 3000.50", "ada", False, True, 1),
    ]


async def test_a_correction_or_a_stop_wins_over_an_answer_that_is_on_its_way(room):
    source, release = await room.add("a.txt", contract(1)), threading.Event()
    room.api.policy = lambda request: release.wait(60) and review(request)
    corrected, stopped = await room.start(CONSENT, FEE), await room.start(CONSENT)
    while len(room.api.requests) < 2:  # noqa: ASYNC110
        await asyncio.sleep(0.05)

    await room.client.tables.review(corrected, source, "Consent", "No")
    await room.client.tables.update(stopped, stop=True)
    release.set()

    assert [cell.value for cell in (await room.cells(corrected)).values()] == ["No", "£ 2000.50"]
    assert [cell.state for cell in (await room.cells(stopped)).values()] == ["failed"]
    await room.client.tables.update(stopped, rerun=True)
    assert [cell.value for cell in (await room.cells(stopped)).values()] == ["Yes"]


async def test_work_pauses_after_24_hours_until_it_is_run_again(room):
    await room.add("long.txt", contract(1, filler_lines=4000))

    def expire_grants(request):
        with open_database(Service.GATEWAY, room.firm.data, None) as connection:
            connection.exec_driver_sql("UPDATE runs SET renewable_until = 0")
        return review(request)

    room.api.policy = expire_grants
    paused = (await room.client.tables.wait(table := await room.start(CONSENT))).table
    assert (paused.paused, paused.pending_cells) == (True, 1)

    room.api.policy = review
    await room.client.tables.update(table, rerun=True)
    assert [cell.value for cell in (await room.cells(table)).values()] == ["Yes"]


async def test_an_emails_attachments_get_rows_and_a_table_can_be_deleted(room):
    email = await room.add("a.eml", mail("Signed", "Attached.", {"b.txt": contract(1)}).as_bytes())

    cells = await room.cells(table := await room.start(CONSENT, sources=[email]))

    assert {title: cell.value for (title, _), cell in cells.items()} == {"a.eml": "", "b.txt": "Yes"}
    for _ in range(2):
        await room.firm.vfs().delete(table, request_id="same")
    assert await room.client.tables.list(room.matter) == []


async def test_a_working_documents_cell_has_its_clause(room):
    document = await room.add("Services.docx", agreement(), "documents")
    answer = {"column": "Pay", "value": "14 days", "citations": [{"quote": "within 14 days of the date"}]}
    room.api.policy = lambda request: say([answer])

    [cell] = (
        await room.cells(await room.start({"name": "Pay", "question": "When?"}, sources=[document]))
    ).values()

    [citation] = cell.citations
    assert (cell.state, cell.version) == ("answered", (await room.firm.vfs().stat(document)).version)
    clause = await room.firm.vfs().read(document, {"label": citation.label})
    assert citation.quote in clause.text


async def test_bad_requests_say_why_and_store_nothing(room):
    tables, source = room.client.tables, await room.add("a.txt", contract(1))
    for sources, columns, error, words in [
        (["files://elsewhere"], [CONSENT], Invalid, "matter's own"),
        ([f"files://{room.matter}/nothing"], [CONSENT], NotFound, "empty or does not exist"),
        ([f"documents://{room.matter}/nothing"], [CONSENT], NotFound, "empty or does not exist"),
        ([source], [], Invalid, "columns"),
        ([source], [CONSENT, FEE | {"name": "consent"}], Conflict, "name of a different column"),
        ([source], b"name,question,type\nA,Why?,colour", Invalid, "Line 2 .* unknown type"),
    ]:
        with pytest.raises(error, match=words):
            await tables.create(room.matter, sources, columns)
    assert await tables.list(room.matter) == []

    table, again = [(await tables.create(room.matter, [source], [EXPIRY], request_id="1")).path for _ in "12"]
    assert table == again
    await room.cells(table)
    with pytest.raises(Invalid, match="2027-03-31"):
        await tables.review(table, source, "Expiry", "01/02/2030")
    async with room.firm.agents("bob") as outsider:
        for attempt in (outsider.tables.read, outsider.tables.export, outsider.tables.update):
            with pytest.raises(Denied):
                await attempt(table)


async def test_a_run_sees_and_starts_only_rows_whose_sources_it_may_read(room):
    source = await room.add("secret.txt", contract(1))
    await room.cells(table := await room.start(CONSENT))
    gateway, access = room.firm.channels[Service.GATEWAY], {"tables": [Op.READ, Op.CREATE, Op.EDIT]}
    access["files"] = [Op.LIST, Op.STAT]
    run = (await open_own_grant(gateway, room.firm.token(), room.matter, access)).vfs

    page = await run.read(table)

    assert "secret" not in page.text
    assert "may not read their sources, or they are gone: 1" in page.text
    with pytest.raises(Denied, match="Only a person"):
        await run.edit(table, {"review": {"source": source, "column": "Consent", "value": "No"}})
    room.take_requests()
    created = await run.create(f"tables://{room.matter}", {"sources": [source], "columns": [CONSENT]})
    assert [cell.state for cell in (await room.cells(str(created.path))).values()] == ["failed"]
    assert room.take_requests() == []


async def test_many_rows_are_checked_by_one_listing(room, monkeypatch):
    first, renamed, changed = [await room.add(f"{name}.txt", contract(1)) for name in "abc"]
    await room.cells(table := await room.start(CONSENT))
    await room.firm.vfs().edit(renamed, {"name": "new.txt"})
    change_text(room, changed)
    asked, stat = set(), Vfs.stat
    monkeypatch.setattr("chambers_runtime.tables.sources._CHECKS_AT_ONCE", 2)
    monkeypatch.setattr(Vfs, "stat", lambda vfs, path: asked.add(str(path)) or stat(vfs, path))

    stale = {title: cell.stale for (title, _), cell in (await room.cells(table)).items()}

    assert stale == {"a.txt": False, "new.txt": False, "c.txt": True}
    assert "new.txt" in (await room.client.read(table)).text
    assert "new.txt" in (await room.client.tables.export(table, "csv")).decode()
    assert asked == {table, first}


async def test_lawrence_answers_from_a_table_and_only_its_quotes_verify(room):
    sources = [await room.add(f"{n}.txt", contract(n, consent=n != 1)) for n in range(3)]
    await room.add("broken.pdf", CORRUPT)

    result = await room.client.run("lawrence", "Which need consent?", scope=room.matter)

    assert (result.steps, "Not read: broken.pdf." in result.text) == (4, True)
    assert [(each.path, each.verified) for each in result.citations] == [
        (sources[0], True),
        (sources[2], True),
    ]

    [table] = await room.client.tables.list(room.matter)
    change_text(room, sources[2])
    quotes = [
        f"❬{sources[0]}#p1|prior written consent❭",
        f"❬{sources[0]}|Yes❭",
        f"❬{table.path}|{CONSENT_CLAUSE}❭",
        f"❬{sources[1]}|{CONSENT_CLAUSE}❭",
        f"❬{sources[2]}|{CONSENT_CLAUSE}❭",
    ]
    room.api.answer_with(reply(call("read", path=table.path)), reply(text(*quotes)))
    result = await room.client.run("lawrence", "Again?", scope=room.matter)
    assert [each.verified for each in result.citations] == [True, False, False, False, False]


async def test_the_manuals_example_runs(room, tmp_path, monkeypatch):
    await room.add("a.txt", contract(1))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "columns.csv").write_text(examples("tables.md", "csv")[0])
    room.api.policy = lambda request: say(
        [{"column": each["name"], "value": None, "meets": False} for each in params_of(request)["columns"]]
    )
    exec(examples("tables.md", "python")[0], names := {})

    await names["review"](room.firm.addresses[Service.RUNTIME], room.firm.token(), room.matter)

    assert openpyxl.load_workbook(tmp_path / "table.xlsx")["Answers"]["B2"].value == "Yes"


async def test_the_command_writes_a_workbook_names_failures_and_continues_a_table(room, tmp_path):
    source = await room.add("a.txt", contract(1))
    await room.add("broken.pdf", CORRUPT)
    (tmp_path / "columns.csv").write_text("Name;Question;Type\nConsent;Is it needed?;Yes/No\n")
    (tmp_path / "more.csv").write_text("name,question,type\nFee,How much?,amount\n")
    address = {"CHAMBERS_RUNTIME": room.firm.addresses[Service.RUNTIME]}
    run = partial(asyncio.to_thread, run_chambers, tmp_path, room.firm.token(), "review", env=address)

    done = await run(
        f"files://{room.matter}", "--scope", room.matter, "--columns", "columns.csv", "-o", "t.xlsx"
    )

    assert "Failed: broken.pdf." in done.stdout
    assert openpyxl.load_workbook(tmp_path / "t.xlsx")["Answers"]["B2"].value == "Yes"
    table = await run("--table", done.stderr.split()[-1], "--columns", "more.csv", "-o", "t.csv", "--json")
    assert [cell["value"] for cell in table["rows"][0]["cells"]] == ["Yes", "£ 2000.50"]
    assert [each["name"] for each in table["failed"]] == ["broken.pdf"]
    assert room.take_requests() == [(source, ["Consent"]), (source, ["Fee"])]
    assert "£ 2000.50" in (tmp_path / "t.csv").read_text()
    table = await run("--table", table["path"], "--remove-column", "Consent", "--json")
    assert [cell["column"] for cell in table["rows"][0]["cells"]] == ["Fee"]
