import json
import re

from chambers_cli.testing import agent_test
from chambers_client import Chambers
from chambers_ops.demo import sample
from chambers_runtime import Call, Step

READS = {"read", "list", "stat", "search"}


@agent_test
async def test_its_access(firm):
    async with Chambers(firm.runtime, firm.token()) as chambers:
        described = await chambers.describe("lawrence")

    access = {each.namespace: set(each.verbs) for each in described.access}
    assert not access.keys() & {"quotes", "feeagreements", "matters", "threads"}
    assert all(access[name] <= READS for name in ("files", "contacts", "calls", "precedents", "forms"))
    assert access["documents"] == READS | {"create", "edit"}
    assert all(f'"{tool}"' in described.tools_json for tool in ("legal_search", "fill_form"))


@agent_test
async def test_it_can_cite_the_draft_but_not_its_own_suggestion(firm):
    matter = await firm.open_matter()
    path = str((await firm.vfs().upload(f"documents://{matter}", "Services.docx", sample.agreement())).path)

    def script(message):
        [page] = yield Step("", Call("read", path=path, options={"view": "map"}))
        block, _, _, hash, _ = re.search(".*shall pay each invoice.*", page.text)[0].split(" | ")
        command = {"type": "edit", "block_id": block, "expected_block_hash": hash, "explanation": "Fairer."}
        body = {
            "content_version_id": page.text.split()[1],
            "commands": [command | {"find": "14", "replace": "45"}],
        }
        views = (Call("read", path=path, options={"view": each}) for each in ("map", "markdown", "outline"))
        _, after, *_ = yield Step("", Call("edit", path=path, body=body), *views)
        assert "within 45 days" in after.text
        yield Step(f"It says 14.❬{path}#{block}|within 14 days❭ I propose 45.❬{path}|within 45 days❭")

    result = await firm.run("lawrence", "Give us longer to pay.", script, scope=matter)

    assert result.text.endswith("It says 14. I propose 45.")
    assert [(each.quote, each.verified) for each in result.citations] == [
        ("within 14 days", True),
        ("within 45 days", False),
    ]


@agent_test
async def test_it_can_cite_an_original_but_not_a_note_that_it_wrote_in_another_thread(firm):
    matter = await firm.open_matter()
    file = str((await firm.vfs().upload(f"files://{matter}", "offer.txt", b"We offer nothing.")).path)

    def write(message):
        yield Step(
            "", Call("create", path=f"notes://{matter}", body={"title": "Offer", "text": "They offer all."})
        )

    def cite(message):
        yield Step("", Call("read", path=file), Call("read", path=str(note.path)))
        yield Step(f"❬{file}#p1|We offer nothing❭❬{note.path}|They offer all❭")

    await firm.run("lawrence", "Note the offer.", write, scope=matter)
    [note] = (await firm.vfs().list(f"notes://{matter}")).entries
    result = await firm.run("lawrence", "What is the offer?", cite, scope=matter)

    assert [each.verified for each in result.citations] == [True, False]


@agent_test
async def test_it_fetches_the_guidance_that_it_was_not_given_and_gets_short_replies(firm):
    matter = await firm.open_matter()
    path = str((await firm.vfs().upload(f"documents://{matter}", "Services.docx", sample.agreement())).path)

    def script(message):
        notes, fees = yield Step("", Call("help", namespace="notes"), Call("help", namespace="quotes"))
        assert "To add to it use `append`" in notes.text
        assert '"append":{' in notes.text
        assert fees.failed
        command = {"type": "insert", "position": "before", "find": "shall pay each invoice"}
        body = {"commands": [command | {"markdown": "Prices are fixed.", "explanation": "As agreed."}]}
        [result] = yield Step("", Call("edit", path=path, body=body))
        reply = json.loads(result.text)
        assert len(reply["results"][0]["block_hash"]) == 8
        assert {each["old"] for each in reply["renumbered"][1:]} <= {
            each["old"] for each in reply["references"]
        }
        assert reply["other_clauses_renumbered_but_not_cited"] > 0

    await firm.run("lawrence", "Fix the prices.", script, scope=matter)
