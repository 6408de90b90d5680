"""What the suite says of unsound adapters. tests/examples/test_node_adapter.py breaks one for each check."""

from functools import partial

import pytest

from chambers_vfs.conformance import Outcome, check, on_trial
from chambers_vfs.kit import Op, serve
from tests.support.memos import Memos

EXAMPLES = {Op.CREATE: {"name": "<unique>", "text": "Settle."}, Op.EDIT: {"text": "!"}}


def failures(report):
    return {result.check: result.detail for result in report.those(Outcome.FAILED)}


async def report_on(folder, **attributes):
    adapter = type("Changed", (Memos,), {"examples": EXAMPLES} | attributes)()
    async with on_trial(partial(serve, adapters=[adapter]), folder) as trial:
        return await trial.check()


@pytest.mark.parametrize(
    ("attributes", "reason"),
    [
        ({"examples": {}}, "has no example"),
        ({"description": " "}, "no description"),
        ({"schemas": {Op.EDIT: {"type": "text"}}}, "not JSON Schema"),
        ({"schemas": {Op.EDIT: {"$ref": "other.json"}}}, "not in its $defs"),
        ({"schemas": {Op.EDIT: {"type": "object"}}}, "lacks its path field"),
    ],
)
async def test_an_unsound_description_fails_alone(tmp_path, attributes, reason):
    found = failures(await report_on(tmp_path, **attributes))

    assert list(found) == ["description"]
    assert reason in found["description"]


async def test_one_inbox_for_a_whole_firm_fails(tmp_path):
    assert "a colleague's inbox" in failures(await report_on(tmp_path, has_inbox=True))["inboxes-apart"]


async def test_an_adapter_that_trusts_another_key_fails_at_describe(tmp_path, trust):
    async with serve(trust.adapter_settings(tmp_path), [Memos()]) as address:
        report = await check(address, trust.keys.private("runtime"))

    assert list(failures(report)) == ["describe"]
