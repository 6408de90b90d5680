import json

import pytest

from chambers_adapters.records import adapter
from chambers_core.errors import Conflict, Denied, Invalid, NotFound
from chambers_vfs.ops import Op

pytestmark = pytest.mark.asyncio(loop_scope="module")

ALL = [Op.READ, Op.LIST, Op.CREATE, Op.EDIT]
DRAFT = {"to": ["mina@example.com"], "subject": "Offer", "text": "We accept."}


async def read(vfs, path, **options):
    facts, _, text = (await vfs.read(path, options)).text.partition("\n\n")
    return json.loads(facts) | {"text": text}


async def titles(vfs, path, query=""):
    return [entry.title for entry in (await vfs.list(path, query=query)).entries]


async def test_a_note_keeps_each_version_with_its_author(firm, vfs, matter):
    lawrence = await firm.agent(matter, notes=ALL)
    note = (await vfs.create(f"notes://{matter}", {"title": "Call", "text": 'She said "no".'})).path

    second = (await lawrence.edit(note, {"version": 1, "append": "Then yes."}))["version"]
    assert second.startswith("2-")
    assert (await read(vfs, note))["text"] == 'She said "no".\n\nThen yes.'
    await vfs.edit(note, {"version": second, "text": "Withdrawn.", "title": "Meeting"})
    with pytest.raises(Conflict, match="version 3"):
        await lawrence.edit(note, {"version": second, "text": "Lost."})

    now, first = await read(vfs, note), await read(vfs, note, version="1")
    assert [(each["version"], each["author"]) for each in now["history"]] == [
        (second, "Lawrence"),
        ("1", "Alice Achebe"),
    ]
    assert (now["title"], now["text"], first["title"], first["text"]) == (
        "Meeting",
        "Withdrawn.",
        "Call",
        'She said "no".',
    )
    assert await titles(vfs, f"notes://{matter}", "withdrawn") == ["Meeting"]
    assert await titles(vfs, f"notes://{matter}", "said") == []
    with pytest.raises(NotFound, match="ask for 3-"):
        await read(vfs, note, version="4")


async def test_a_long_note_is_read_in_pages_of_one_version(vfs, matter):
    text = "".join(f"Line {number}\n" for number in range(4000))
    note = (await vfs.create(f"notes://{matter}", {"title": "Long", "text": text})).path

    first = await vfs.read(note)
    second = await vfs.read(note, page_token=first.next_page_token)

    assert (first.text.partition("\n\n")[2] + second.text, second.next_page_token) == (text, "")
    await vfs.edit(note, {"version": "1", "append": "More."})
    with pytest.raises(Invalid, match="first page"):
        await vfs.read(note, page_token=first.next_page_token)


async def test_a_search_pages_without_gaps_and_its_token_fits_no_other(vfs, matter, monkeypatch):
    monkeypatch.setattr(adapter, "PAGE_SIZE", 2)
    root = f"notes://{matter}"
    for title in ("a rent", "b", "c rent", "d", "e rent"):
        await vfs.create(root, {"title": title, "text": ""})

    first = await vfs.list(root, query="rent")
    second = await vfs.list(root, query="rent", page_token=first.next_page_token)

    assert [each.title[0] for each in first.entries + second.entries] == ["e", "c", "a"]
    for path, query in ((root, ""), (f"tasks://{matter}", "rent")):
        with pytest.raises(Invalid, match="page token"):
            await vfs.list(path, query=query, page_token=first.next_page_token)


@pytest.mark.parametrize("namespace", ["tasks", "keydates"])
async def test_identity_comes_from_the_ticket_whatever_the_body_says(firm, matter, namespace):
    lawrence = await firm.agent(matter, **{namespace: ALL[:3]})
    body = {"title": "Serve", "actorIdentityId": "bob", "personId": "bob"}

    made = await lawrence.create(
        f"{namespace}://{matter}", body | {"due" if namespace == "tasks" else "date": "2027-04-03"}
    )

    shown = await read(lawrence, made.path)
    assert (shown["actorIdentityId"], shown["personId"], shown["author"]) == ("alice", "alice", "Lawrence")


async def test_key_dates_are_listed_earliest_first_and_none_is_guessed(vfs, matter):
    root = f"keydates://{matter}"
    for title, date in {
        "b": "2027-04-03 09:00 America/New_York",
        "c": "9999-12-31",
        "a": "2027-04-03T10:00Z",
    }.items():
        await vfs.create(root, {"title": title, "date": date})
    for date, why in {"03/04/2027": "ambiguous", "2027-04-03 10:00": "zone"}.items():
        with pytest.raises(Invalid, match=why):
            await vfs.create(root, {"title": "x", "date": date})

    assert await titles(vfs, root) == ["a", "b", "c"]


@pytest.mark.parametrize(
    "change", [{"to": ["x@example.com"]}, {"to": []}, {"bcc": ["x@example.com"]}, {"status": "sent"}]
)
async def test_an_agent_neither_sends_nor_readdresses_a_persons_draft(firm, vfs, matter, change):
    lawrence = await firm.agent(matter, emails=ALL)
    draft = (await vfs.create(f"emails://{matter}", DRAFT)).path
    second = await lawrence.edit(draft, {"version": "1", "text": "We agree.", "to": DRAFT["to"], "cc": []})

    with pytest.raises(Denied):
        await lawrence.edit(draft, second | {"text": "Lost."} | change)

    shown = await read(vfs, draft)
    assert (shown["to"], shown["text"], shown["editor"], shown["status"]) == (
        DRAFT["to"],
        "We agree.",
        "Lawrence",
        "draft",
    )


async def test_an_agents_draft_is_its_own_until_a_person_edits_it(firm, vfs, matter):
    lawrence = await firm.agent(matter, emails=ALL)
    draft = (await lawrence.create(f"emails://{matter}", DRAFT)).path

    second = await lawrence.edit(draft, {"version": "1", "cc": ["Lee, Jo <jo@example.com>"]})
    third = await vfs.edit(draft, second | {"cc": []})

    with pytest.raises(Denied):
        await lawrence.edit(draft, third | {"cc": ["jo@example.com"]})
    with pytest.raises(Invalid, match="one address"):
        await lawrence.create(f"emails://{matter}", DRAFT | {"to": ["a@example.com, Jo <b@example.com>"]})


async def test_sent_and_received_mail_cannot_change(vfs, matter):
    root = f"emails://{matter}"
    mail = "Date,Status,From,To,Subject\n"
    mail += '2020-01-02,Received,jo@example.com,"Lee, A <a@example.com>, b@example.com",Hi'
    await vfs.load(root, "mail.csv", mail.encode())
    await vfs.edit((await vfs.create(root, DRAFT)).path, {"version": "1", "status": "sent"})
    sent, received = (await vfs.list(root)).entries

    assert (await read(vfs, received.path))["to"] == ["Lee, A <a@example.com>", "b@example.com"]
    for entry in (sent, received):
        with pytest.raises(Conflict, match="sent or received"):
            await vfs.edit(entry.path, {"version": entry.version, "text": "Forged."})


async def test_a_draft_attaches_only_files_of_its_own_matter(firm, vfs, matter):
    ours = await vfs.upload(f"files://{matter}", "a.txt", b"Ours")
    theirs = await vfs.upload(f"files://{await firm.gateway.open_matter()}", "b.txt", b"Theirs")

    draft = await vfs.create(f"emails://{matter}", DRAFT | {"attachments": [str(ours.path)]})

    assert (await read(vfs, draft.path))["attachments"] == [str(ours.path)]
    for path, error in ((theirs.path, Invalid), (f"files://{matter}/none", NotFound)):
        with pytest.raises(error):
            await vfs.edit(draft.path, {"version": "1", "attachments": [str(path)]})


async def test_a_load_is_whole_or_nothing_adds_only_new_rows_and_is_for_people(firm, vfs, matter):
    root, rows = f"quotes://{matter}", 'title;date;amount;currency\nLease;2027-01-02;"1.234,50";eur\n'

    with pytest.raises(Invalid, match=r"Row 3.*date.*ambiguous"):
        await vfs.load(root, "q.csv", f"{rows}Sale;03/04/2027;5;EUR".encode())
    with pytest.raises(Denied):
        await (await firm.agent(matter, quotes=ALL[:2])).load(root, "q.csv", rows.encode())
    assert await titles(vfs, root) == []
    await vfs.load(root, "q.csv", rows.encode())
    again = await vfs.load(root, "q.csv", f"{rows}Sale;2027-04-03;5;EUR".encode())

    assert again.details == {"loaded": 1, "already_there": 1}
    listed = [(each.details["amount"], each.details["currency"]) for each in (await vfs.list(root)).entries]
    assert listed == [("5.00", "EUR"), ("1234.50", "EUR")]
