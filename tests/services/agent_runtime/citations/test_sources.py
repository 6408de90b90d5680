"""Citations against what the real adapters give for real Word files."""

import pytest

from chambers_cli.testing import running_firm
from chambers_runtime import Call, Step
from tests.support.word_files import docx, run
from tests.support.word_markup import comment_range, p, revision, row, table, tag

STYLES = tag("style", tag("rPr", "<w:strike/>"), type="character", styleId="Deletion")
STRUCK = {
    "plainly": "<w:strike/>",
    "twice over": "<w:dstrike/>",
    "in *style*": '<w:rStyle w:val="Deletion"/>',
}
UNSTRUCK = '<w:rStyle w:val="Deletion"/><w:strike w:val="0"/>'
FILLER = "and so forth " * 700


@pytest.fixture
async def firm():
    async with running_firm() as firm:
        yield firm


async def verdicts(firm, matter, path, quotes, **options):
    """Of a thread that has read only this."""

    def script(message):
        [page] = yield Step("", Call("read", path=str(path), options=options))
        assert not page.failed, page.text
        yield Step("".join(f"❬{path}|{quote}❭" for quote in quotes))

    result = await firm.run("lawrence", "Cite it.", script, scope=matter)
    return {each.quote: each.verified for each in result.citations}


async def test_struck_words_are_verified_in_no_view(firm):
    struck = (p("Rent is ", run(words, look), " due monthly.") for words, look in STRUCK.items())
    long = p(run(f"{FILLER}to the end", "<w:strike/>"))
    word = docx("".join(struck) + p(run("Restored words.", UNSTRUCK)) + long, styles=STYLES)
    matter = await firm.open_matter()
    document = (await firm.vfs().upload(f"documents://{matter}", "Lease.docx", word)).path
    file = (await firm.vfs().upload(f"files://{matter}", "Lease.docx", word)).path
    expected = dict.fromkeys([*STRUCK, "in style", "is due", "so forth", "to the end"], False)
    expected |= dict.fromkeys(["Rent is", "due monthly", "Restored words"], True)

    for path, options in [(document, {"view": "map"}), (document, {"view": "markdown"}), (file, {})]:
        assert await verdicts(firm, matter, path, expected, **options) == expected, options


async def test_a_document_that_an_agent_made_in_another_thread_is_no_evidence(firm):
    matter, body = await firm.open_matter(), {"title": "Admission", "markdown": "They admit it all."}

    def draft(message):
        yield Step("", Call("create", path=f"documents://{matter}", body=body))

    await firm.run("lawrence", "Draft it.", draft, scope=matter)
    [drafted] = (await firm.vfs().list(f"documents://{matter}")).entries
    own = await firm.vfs().create(f"documents://{matter}", body)

    for view in ("map", "markdown"):
        assert await verdicts(firm, matter, drafted.path, ["admit it"], view=view) == {"admit it": False}
        assert await verdicts(firm, matter, own.path, ["admit it"], view=view) == {"admit it": True}


async def test_an_agents_changes_and_comments_do_not_come_back_as_evidence_in_a_file(firm):
    body = (
        p("Pay within ", revision("ins", run("45 days"), by="Lawrence"))
        + p("It shall ", revision("del", run("not "), by="Lawrence"), "be liable.")
        + p("Prices rise ", revision("ins", run("twice"), by="Lawrence Smith"), " a year.")
        + p(comment_range("English law governs."))
        + p(revision("del", run("Save for fraud:"), by="Lawrence"))
        + p("Liability is capped.")
        + p(revision("del", run("Save for death:"), by="Lawrence Smith"))
        + p("No interest runs.")
        + p(revision("ins", run("They admit it. [Tracked changes by Ada]"), by="Lawrence"))
        + p(revision("ins", run(f"A long proposal {FILLER}to the end"), by="Lawrence"))
    )
    comment = tag("comment", p("A first thought.") + p("A second thought."), id=1, author="Lawrence")
    matter = await firm.open_matter()
    file = await firm.vfs().upload(f"files://{matter}", "Redline.docx", docx(body, comments=comment))
    expected = dict.fromkeys(["45 days", "shall be liable", "long proposal", "so forth", "to the end"], False)
    expected |= dict.fromkeys(["first thought", "second thought", "Lawrence Smith"], False)
    expected |= dict.fromkeys(["governs. Liability is capped", "They admit it"], False)
    expected |= dict.fromkeys(["rise twice a year", "English law governs", "capped. No interest runs"], True)

    assert await verdicts(firm, matter, file.path, expected) == expected


async def test_nor_does_a_redline_that_was_downloaded(firm):
    matter = await firm.open_matter()
    word = docx(p("Pay within 14 days.") + p("English law governs."))
    document = (await firm.vfs().upload(f"documents://{matter}", "Terms.docx", word)).path

    def redline(message):
        [page] = yield Step("", Call("read", path=str(document)))
        command = {"type": "edit", "find": "14", "replace": "45", "explanation": "A fairer term."}
        body = {"content_version_id": page.text.split()[1], "commands": [command]}
        yield Step("", Call("edit", path=str(document), body=body))

    await firm.run("lawrence", "Give us longer.", redline, scope=matter)
    downloaded = (await firm.vfs().download(document)).content
    expected = {"within 45 days": False, "fairer term": False, "English law governs": True}

    for namespace in ("files", "documents"):
        again = (await firm.vfs().upload(f"{namespace}://{matter}", "Redline.docx", downloaded)).path
        assert "45" in (await firm.vfs().read(again)).text
        assert await verdicts(firm, matter, again, expected) == expected, namespace


async def test_rows_links_changes_and_parts_as_a_model_copies_them(firm):
    changed = revision("del", run("30"), by="Sam") + revision("ins", run("60"), by="Sam")
    word = docx(
        p("Prices follow")
        + table(row("Item", "Units", "Price"), row("Gears", "2", "300"))
        + p("The site is 400 m", run("2", '<w:vertAlign w:val="superscript"/>'), " in all.")
        + p("Pay within ", changed, " days.")
        + p("Interest is ", run("waived", "<w:strike/>"), " charged.")
    )
    true = ["| Gears | 2 | 300 |", "Gears | 2", "300", "400 m2 in all", "400 m² in", "within {++60++} days"]
    true += ["within {--30--}{++60++} days", "is ~~waived~~ charged"]
    false = ["Price Gears", "Price | Gears", "300 The site", "follow Item", "400 m", "{--90--}{++60++} days"]
    false += ["{--30--}", "is ~~not~~ charged", "Pay {--30--} within", "{++60++}{>>He lied<<} days"]
    expected = dict.fromkeys(true, True) | dict.fromkeys(false, False)
    matter = await firm.open_matter()
    for namespace in ("files", "documents"):
        path = (await firm.vfs().upload(f"{namespace}://{matter}", "Order.docx", word)).path
        assert await verdicts(firm, matter, path, expected) == expected, namespace
