import json

from chambers_cli.testing import Firm, agent_test
from chambers_runtime import Call, Step, Steps


@agent_test
async def test_it_answers_from_a_note(firm: Firm) -> None:
    matter = await firm.open_matter()
    await firm.vfs().create(f"notes://{matter}", {"title": "Call", "text": "She would settle for £40,000."})

    def script(message: str) -> Steps:
        [found] = yield Step("", Call("list", path=f"notes://{matter}", query="settle"))
        note = json.loads(found.text)["entries"][0]["path"]
        yield Step("", Call("read", path=note))
        yield Step(f"Yes.❬{note}|settle for £40,000❭")

    result = await firm.run("blank", "Would the client settle?", script, scope=matter)

    assert [each.verified for each in result.citations] == [True]


@agent_test
async def test_it_cannot_write(firm: Firm) -> None:
    matter = await firm.open_matter()

    def script(message: str) -> Steps:
        [created] = yield Step("", Call("create", path=f"notes://{matter}", body={"title": "A", "text": "B"}))
        assert created.failed
        yield Step("I cannot write notes.")

    await firm.run("blank", "Make a note.", script, scope=matter)

    assert not (await firm.vfs().list(f"notes://{matter}")).entries
