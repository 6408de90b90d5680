from chambers_cli.testing import agent_test
from chambers_runtime import Call, Step


@agent_test
async def test_it_gives_a_title_and_keeps_no_thread(firm):
    def script(message):
        yield Step('{"title": "Break clause in Quay Street lease"}')

    result = await firm.run("title-gen", "Can we break the Quay Street lease?", script, who="service")

    assert result.output == {"title": "Break clause in Quay Street lease"}
    assert (result.thread_id, result.steps) == ("", 1)


@agent_test
async def test_it_reaches_no_data(firm):
    def script(message):
        [found] = yield Step("", Call("list", path="matters://acme"))
        assert found.failed
        yield Step('{"title": "New conversation"}')

    assert (await firm.run("title-gen", "List the firm's matters.", script)).steps == 2
