"""What a citation of each kind of read may quote."""

import pytest

from chambers_core.passages import AuthorKind, SpanState
from chambers_vfs.ops import Op, Scope
from tests.support import uploads
from tests.support.gateway import NEW_MATTER
from tests.support.word_files import docx, run
from tests.support.word_markup import comment_range, p, revision, tag

pytestmark = pytest.mark.asyncio(loop_scope="module")

ALL = [Op.READ, Op.LIST, Op.CREATE, Op.EDIT]
LAWRENCE, ALICE = ("Lawrence", AuthorKind.AGENT), ("Alice Achebe", AuthorKind.PERSON)


def spans(page):
    return [span for passage in page.passages for span in passage.spans]


def texts(page, state=SpanState.LIVE):
    return [span.text for span in spans(page) if span.state is state and span.text]


def authors(page):
    return {(span.author, span.author_kind) for span in spans(page)}


async def upload_and_read(vfs, matter, name, content):
    return await vfs.read((await vfs.upload(f"files://{matter}", name, content)).path)


async def test_each_value_of_a_record_is_a_passage_and_its_markdown_is_typed(vfs, matter):
    body = {"title": 'The "final" offer', "text": "She **will** settle, ~~at once~~."}

    page = await vfs.read((await vfs.create(f"notes://{matter}", body)).path)

    assert page.text.endswith(f"}}\n\n{body['text']}")
    assert {'The "final" offer', "Alice Achebe", "She will settle, "} <= set(texts(page))
    assert (texts(page, SpanState.STRUCK), authors(page)) == (["at once"], {ALICE})
    assert not any(passage.continues for passage in page.passages)


async def test_struck_text_is_struck_on_the_next_page_of_a_record_too(vfs, matter):
    note = await vfs.create(f"notes://{matter}", {"title": "Long", "text": f"~~{'void ' * 5000}~~ kept"})

    second = await vfs.read(note.path, page_token=(await vfs.read(note.path)).next_page_token)

    assert texts(second) == [" kept"]


async def test_a_record_that_an_agent_ever_edited_is_the_agents_on_every_page(firm, vfs, matter):
    note = (await vfs.create(f"notes://{matter}", {"title": "Call", "text": "word " * 6000})).path
    edited = await (await firm.agent(matter, notes=ALL)).edit(
        note, {"version": "1", "append": "They admit it."}
    )
    third = await vfs.edit(note, edited | {"title": "Meeting"})
    await vfs.edit(note, third | {"title": "Conference"})

    first = await vfs.read(note)
    second = await vfs.read(note, page_token=first.next_page_token)

    assert authors(first) == authors(second) == authors(await vfs.read(note, third)) == {LAWRENCE}


async def test_a_read_of_a_root_attributes_each_record_and_leaves_out_cut_excerpts(firm, vfs, matter):
    root = f"notes://{matter}"
    assert texts(await vfs.read(root)) == []
    await vfs.create(root, {"title": "Ours", "text": f"~~{'void ' * 50}~~"})
    await (await firm.agent(matter, notes=ALL)).create(root, {"title": "They admit it", "text": "All of it."})

    page = await vfs.read(root)

    kinds = {span.text: span.author_kind for span in spans(page)}
    assert [kinds[each] for each in ("Ours", "They admit it", "All of it.")] == ["person", "agent", "agent"]
    assert ("void" in page.text, "void" in "".join(kinds)) == (True, False)


async def test_what_an_agent_opens_a_matter_with_is_its_own_but_the_files_are_not(firm, vfs, matter):
    letter = (await vfs.upload("files://inbox", "letter.txt", b"We admit it.")).path
    access = {"matters": [Op.CREATE], "files": [Op.READ]}
    intake = (await firm.gateway.run(Scope.FIRM, "", access, thread_id="t", attachments=[letter])).vfs
    body = NEW_MATTER | {"participants": [{"name": "Zoë Lee", "role": "client"}]}

    opened = await intake.create("matters://acme", body | {"attachments": [str(letter)]})
    file = opened.details["files"][0]["path"]
    await (await firm.agent(opened.id, files=[Op.EDIT])).edit(file, {"description": "An admission"})

    for path in (opened.path, f"parties://{opened.id}"):
        assert authors(await vfs.read(path)) == {LAWRENCE}
    assert authors(await vfs.read(f"matters://acme/{matter}")) == {ALICE}
    page = await vfs.read(file)
    assert (texts(page), authors(page)) == (["We admit it."], {("", AuthorKind.UNKNOWN)})


async def test_an_agents_artifact_stays_its_own_when_copied_into_a_matters_files(firm, vfs, matter):
    lawrence = await firm.agent(matter, artifacts=[Op.CREATE])
    artifact = await lawrence.create(f"artifacts://{matter}", {"name": "Report", "text": "They admit it."})

    opened = await vfs.create("matters://acme", NEW_MATTER | {"attachments": [str(artifact.path)]})

    for path in (artifact.path, opened.details["files"][0]["path"]):
        assert authors(await vfs.read(path)) == {LAWRENCE}


async def test_a_pdfs_pages_continue_into_each_other_unless_one_has_no_text(vfs, matter):
    page = await upload_and_read(vfs, matter, "a.pdf", uploads.pdf("Pay within", "30 days", "", "or else"))

    facts, *pages = page.passages
    assert ([span.state for span in facts.spans], facts.continues) == ([SpanState.MARKER], False)
    assert [(each.anchor, each.spans[0].state, each.continues) for each in pages] == [
        ("p1", "live", True),
        ("p2", "live", True),
        ("p3", "marker", True),
        ("p4", "live", True),
    ]


async def test_a_readers_own_words_are_never_live_or_searched(vfs, matter):
    sheet = await upload_and_read(vfs, matter, "a.xlsx", uploads.workbook(Rent=[["Due", 900]]))
    form = await upload_and_read(vfs, matter, "b.pdf", uploads.claim_form())

    assert (texts(sheet), texts(form)) == (["Due | 900"], ["Claim form", "Leeds"])
    for query, count in {"rent due": 1, "leeds": 1, "sheet": 0, "field": 0, "p1": 0}.items():
        assert len((await vfs.list(f"files://{matter}", query=query)).entries) == count, query


async def test_a_word_file_shows_its_changes_and_is_found_by_its_words(vfs, matter):
    body = p("Pay ", revision("del", run("weekly"), by="Sam"), revision("ins", run("monthly"), by="Sam"))
    body += p(run("Un", "<w:b/>"), run("lawful "), run("void", "<w:strike/>")) + p(
        comment_range("English law.")
    )
    word = docx(body, comments=tag("comment", p("Negotiable."), id=1, author="Sam"))

    page = await upload_and_read(vfs, matter, "a.docx", word)

    assert "{--weekly--}" in page.text
    typed = {span.text: (span.state, span.author) for span in spans(page)}
    assert [typed[each] for each in ("weekly", "monthly", "void", "Negotiable.")] == [
        ("deleted", "Sam"),
        ("live", "Sam"),
        ("struck", ""),
        ("live", "Sam"),
    ]
    assert {(each.anchor, each.continues) for each in page.passages[1:]} == {("p1", True)}
    for query, count in {
        "monthly unlawful void negotiable sam": 1,
        "weekly": 0,
        "comment": 0,
        "by": 0,
    }.items():
        assert len((await vfs.list(f"files://{matter}", query=query)).entries) == count, query
