"""The reads that only a stored document has: `since`, and the `pages` view."""

import io

import pytest
import pytest_asyncio
from PIL import Image

from chambers_core.errors import Denied, Invalid, NotFound
from chambers_docedit import Document
from chambers_docedit.api import reader
from chambers_docedit.api.printing import _find_page
from tests.ops.firm import running_firm
from tests.support.editing import edit, word_file
from tests.support.gateway import NEW_MATTER
from tests.support.libreoffice import needs_libreoffice
from tests.support.word_files import docx, run
from tests.support.word_markup import p, revision, tag

pytestmark = pytest.mark.asyncio(loop_scope="module")
SENT = word_file("Pay within 14 days.", "The cap is £500.")


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def firm(tmp_path_factory):
    async with running_firm(tmp_path_factory.mktemp("firm")) as firm:
        yield firm


async def upload(vfs, data):
    matter = (await vfs.create("matters://acme", NEW_MATTER)).id
    return str((await vfs.upload(f"documents://{matter}", "a.docx", data)).path)


async def test_since_another_document_says_what_was_not_tracked(firm):
    theirs = Document(word_file("Pay within 14 days.", "The cap is £900."))
    theirs.edit({"commands": [edit("14", "60") | {"explanation": "Why."}]}, author="Sam")
    sent, returned = await upload(firm.vfs(), SENT), await upload(firm.vfs(), theirs.save())

    page = await firm.vfs().read(returned, {"since": sent})

    assert page.text.splitlines() == [
        "Differences made without tracking: 1",
        "- starting “The cap is £900.”: The cap is £{--500--}{++900++}.",
        "Differences that no tracked change can show: none",
        "All differences in the text and its format: 2",
        "- starting “Pay within 60 days.”: Pay within {--14--}{++60++} days.",
        "- starting “The cap is £900.”: The cap is £{--500--}{++900++}.",
    ]
    assert page.passages == []
    with pytest.raises(Denied):
        await firm.vfs("bob").read(await upload(firm.vfs("bob"), SENT), {"since": sent})


async def test_since_a_version_pages_through_one_comparison(firm, monkeypatch):
    vfs = firm.vfs()
    first = (await vfs.read(path := await upload(vfs, SENT))).version
    await vfs.edit(path, {"commands": [edit("14", "30") | {"explanation": "Why."}]})
    whole = (await vfs.read(path, {"since": first})).text
    monkeypatch.setattr(reader, "_DIFFERENCES_PAGE_LENGTH", len(whole) - 5)
    start = await vfs.read(path, {"since": first})
    await vfs.edit(path, {"commands": [edit("500", "1") | {"explanation": "Why."}]})
    rest = await vfs.read(path, {"since": first}, page_token=start.next_page_token)

    assert (start.text + rest.text, rest.next_page_token) == (whole, "")
    assert "{--14--}{++30++}" in whole
    for options, error in (({"since": "9"}, NotFound), ({"since": first, "label": "1"}, Invalid)):
        with pytest.raises(error):
            await vfs.read(path, options)


@needs_libreoffice
async def test_pages_are_drawn_around_a_block_as_if_accepted(firm):
    new_page = tag("pageBreakBefore")
    black = run("x" * 60, tag("shd", val="clear", fill="000000"))
    body = "".join(p(f"Page {n}", style=new_page) for n in range(1, 7))
    path = await upload(firm.vfs(), docx(body + p(revision("del", black))))

    page = await firm.vfs().read(path, {"view": "pages", "contains": "Page 5"})

    assert (page.text.partition(",")[0], page.next_page_token) == ("[Pages 4 to 6 of 6", "")
    assert "[The first selected block is on page 5.]" in page.text
    dark = [sum(Image.open(io.BytesIO(each.data)).convert("L").histogram()[:64]) for each in page.images]
    assert len(dark) == 3
    assert all(0 < each < 2000 for each in dark)
    assert [list(each.iterdir()) for each in firm.data.rglob("printing")] == [[]]


async def test_pages_are_not_offered_without_libreoffice(firm, monkeypatch):
    monkeypatch.setattr(reader, "find_libreoffice", lambda: None)
    assert "pages" not in str(reader.read_schema())
    with pytest.raises(Invalid, match="needs LibreOffice"):
        await firm.vfs().read(await upload(firm.vfs(), SENT), {"view": "pages"})


async def test_a_repeated_paragraph_is_found_on_its_own_page():
    pages = ["feesnone", "termnone", "lawnone"]
    assert _find_page(pages, ["Fees", "None.", "Term", "None."]) == 2
    assert _find_page(pages, ["Fees", "Hidden", ""]) == 1
