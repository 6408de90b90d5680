"""`chambers adapter`. tests/e2e/test_adapters_page.py tests the successful path."""

import asyncio
import json
import subprocess
from dataclasses import replace

import pytest

from chambers_cli.scaffold.blank_adapter.app import start
from chambers_vfs.conformance import on_trial
from chambers_vfs.kit import Op, serve
from tests.support.commands import BIN
from tests.support.memos import Memos
from tests.support.trust import free_address


def chambers(folder, *arguments):
    return subprocess.run(
        [BIN / "chambers", "adapter", *arguments], cwd=folder, capture_output=True, text=True
    )


def test_a_name_with_hyphens_gives_a_folder_that_passes_its_test(tmp_path):
    created = json.loads(chambers(tmp_path, "new", "court-fees", "--json").stdout)

    assert [each.name for each in tmp_path.iterdir()] == [created["folder"]] == ["court_fees_adapter"]
    assert not any("blank" in (tmp_path / file).read_text().lower() for file in created["files"])
    subprocess.run([BIN / "pytest", "-q", created["folder"]], cwd=tmp_path, check=True)


async def test_a_new_adapter_conforms_and_keeps_its_data_after_a_restart(
    tmp_path, either_database, monkeypatch
):
    monkeypatch.setenv("CHAMBERS_DATABASE", "unsupported://")
    async with on_trial(start, tmp_path, either_database) as trial:
        report = await trial.check()
        assert report.passed, str(report)
        lawyer = await trial.visitor("blank")
        created = await lawyer.create({"title": "Court fee"}, "first")

    async with on_trial(start, tmp_path, either_database) as trial:
        lawyer = replace(lawyer, connection=trial.connection)
        assert await lawyer.create({"title": "Court fee"}, "first") == created
        assert await lawyer.paths("fee") == [created.path]


@pytest.mark.parametrize(("name", "reason"), [("../up", "cannot name"), ("mine", "already here")])
def test_new_refuses_and_touches_nothing(tmp_path, name, reason):
    (tmp_path / "mine_adapter").mkdir()

    done = chambers(tmp_path, "new", name)

    assert (done.returncode, done.stdout) == (2, "")
    assert reason in done.stderr
    assert [each.name for each in tmp_path.rglob("*")] == ["mine_adapter"]


def test_check_says_why_it_cannot_start(tmp_path, trust):
    key = ("--key", trust.keys.private("gateway"))
    for arguments, code, reason in [
        ((free_address(),), 2, "no gateway key"),
        (("nowhere", *key), 2, "host:port"),
        ((free_address(), *key), 1, "Cannot reach the adapter"),
    ]:
        done = chambers(tmp_path, "check", *arguments)
        assert (done.returncode, done.stdout) == (code, "")
        assert reason in done.stderr
    assert not list(tmp_path.iterdir())


async def test_check_says_what_failed_and_how_to_fix_it(tmp_path, trust):
    memos = Memos()
    memos.examples = {Op.CREATE: {"name": "<unique>", "text": "Settle."}, Op.EDIT: {"text": "!"}}
    async with serve(trust.adapter_settings(tmp_path), [memos]) as address:
        arguments = (tmp_path, "check", address, "--data", trust.keys.folder.parent)
        text = await asyncio.to_thread(chambers, *arguments)
        as_json = await asyncio.to_thread(chambers, *arguments, "--json")

    assert (text.returncode, as_json.returncode) == (1, 1)
    assert (
        "  FAILED   firms-apart: Read from another firm succeeded, but should fail with NOT_FOUND.\n"
        "           To fix it: Put the ticket's firm in every row"
    ) in text.stdout
    report = json.loads(as_json.stdout)
    outcomes = {each["check"]: each["outcome"] for each in report["results"]}
    assert not report["passed"]
    assert [outcomes[name] for name in ("no-ticket", "uploading", "versions")] == [
        "passed",
        "passed",
        "skipped",
    ]
    assert all(call.firm.startswith("conformance-") for call in memos.calls)
    assert all(path.scope_ref.startswith("conformance-") for path in memos.memos)
