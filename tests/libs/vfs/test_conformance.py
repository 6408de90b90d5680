"""What the suite reports for faulty adapters. tests/examples/test_node_adapter.py covers more checks."""

from dataclasses import replace
from functools import partial
from typing import ClassVar

import pytest

from chambers.vfs.v1 import verbs_pb2
from chambers_vfs.conformance import CheckOutcome, check, on_trial
from chambers_vfs.kit import Call, NoOptions, Op, Page, Passage, PassageSpan, Path, SpanState, Write, serve
from chambers_vfs.namespaces import Namespace
from tests.support.memos import Memos, NewMemo

EXAMPLES = {Op.CREATE: {"name": "<unique>", "text": "Settle."}, Op.EDIT: {"text": "!"}}


def failures(report):
    return {result.check: result.detail for result in report.with_outcome(CheckOutcome.FAILED)}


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
async def test_a_bad_description_is_the_only_failure(tmp_path, attributes, reason):
    found = failures(await report_on(tmp_path, **attributes))

    assert list(found) == ["description"]
    assert reason in found["description"]


def with_span(text, span, state=SpanState.LIVE):
    return Page(text=text, passages=[Passage((PassageSpan(span, state),))])


class StatelessSpanPage(Page):
    def to_proto(self):
        return verbs_pb2.ReadResponse(text="Paid", passages={"items": [{"spans": [{"text": "Paid"}]}]})


async def passages_result(folder, page):
    async def read(self, call: Call, options: NoOptions, page_token: str):
        return page

    report = await report_on(folder, read=read)
    return next(result for result in report.results if result.check == "passages")


@pytest.mark.parametrize(
    "page",
    [
        Page(text="Only text"),
        with_span(r'{"a": "\u00c9mile\n\ud840\udc00 \"paid\""}', 'Émile\n\U00020000 "paid"'),
        with_span(
            "un**pa**id, [re](http://a.example)nt, <u>c</u>af&eacute; a\\_b", "unpaid,  rent, café a_b"
        ),
        with_span("Send it to <bob@example.com>", "Send it to <bob@example.com>"),
        with_span("Paid", "Not shown", SpanState.HIDDEN),
    ],
    ids=["no passages", "JSON escapes", "markup inside words", "angle brackets", "hidden"],
)
async def test_passages_that_the_text_shows_pass(tmp_path, page):
    result = await passages_result(tmp_path, page)

    assert result.outcome is CheckOutcome.PASSED, result.detail


@pytest.mark.parametrize(
    ("page", "reason"),
    [
        (with_span("The rent is paid.", "The rent is never paid."), "'never'"),
        (with_span("The rent is paid.", "7", SpanState.RAISED), "'7'"),
        (StatelessSpanPage(text=""), "no state"),
    ],
)
async def test_a_span_that_is_not_shown_or_has_no_state_fails(tmp_path, page, reason):
    result = await passages_result(tmp_path, page)

    assert result.outcome is CheckOutcome.FAILED
    assert reason in result.detail


async def test_one_inbox_for_a_whole_firm_fails(tmp_path):
    assert "a colleague's inbox" in failures(await report_on(tmp_path, has_inbox=True))["inboxes-apart"]


async def test_an_adapter_that_trusts_another_key_fails_at_describe(tmp_path, trust):
    async with serve(trust.adapter_settings(tmp_path), [Memos()]) as address:
        report = await check(address, trust.keys.private("runtime"))

    assert list(failures(report)) == ["describe"]


async def test_an_adapter_whose_create_needs_a_path_is_checked_for_isolation(tmp_path):
    class Filing(NewMemo):
        from_path: Path

    class Filings(Memos):
        examples: ClassVar = EXAMPLES | {Op.CREATE: {"name": "<unique>", "from_path": "files://m1/receipt"}}

        async def create(self, call: Write, body: Filing):
            delivered.add((call.files[body.from_path].name, await call.files[body.from_path].read()))
            return await super().create(call, body)

    delivered = set()
    (sample := tmp_path / "receipt.csv").write_bytes(b"Court fee")
    async with on_trial(partial(serve, adapters=[Filings()]), tmp_path) as trial:
        report = await trial.check(sample=sample)
    outcomes = {each.check: each.outcome for each in report.results}

    assert delivered == {("receipt.csv", b"Court fee")}
    assert {outcomes[each] for each in ("description", "scopes-apart", "paths-in-bodies")} == {"passed"}, (
        report
    )
    # Memos keys its data by path alone.
    assert outcomes["firms-apart"] == "failed"


async def test_search_without_list_fails_at_describe(tmp_path, monkeypatch):
    """The kit refuses such an adapter, but one in another language can declare it."""
    encode = Namespace.to_proto

    def without_list(namespace):
        return encode(
            replace(namespace, ops={op: each for op, each in namespace.ops.items() if op != Op.LIST})
        )

    monkeypatch.setattr(Namespace, "to_proto", without_list)

    assert "needs read and list" in failures(await report_on(tmp_path))["describe"]
