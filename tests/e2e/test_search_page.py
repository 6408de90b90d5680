"""Runs the examples in docs/reference/search.md."""

import json
import re
import subprocess

from chambers_ops.services import Service
from chambers_ops.supervisor import local_services
from chambers_vfs.conformance import on_trial
from chambers_vfs.kit import SearchQuery
from tests.support import uploads
from tests.support.commands import environment_with_chambers
from tests.support.manual import examples, script
from vault import adapter as vault


def test_the_command_prints_passages_and_json(tmp_path):
    [expected] = examples("search.md", "text")
    commands = script("search.md") + "chambers vfs search supplier files://$MATTER --limit 1 --json"

    with local_services(tmp_path / ".chambers", [Service.GATEWAY, Service.ADAPTERS, Service.DOC_EDIT]):
        output = subprocess.check_output(commands, shell=True, cwd=tmp_path, env=environment_with_chambers())

    *printed, as_json = output.decode().splitlines(keepends=True)
    assert re.fullmatch(re.escape(expected).replace("…", ".+"), "".join(printed))
    found = json.loads(as_json)
    assert list(found["passages"][0]) == ["path", "title", "anchor", "label", "text"]
    assert (found["more"], found["pending"], found["unsearchable"]) == (False, 0, [])


async def test_an_adapter_searches_its_files_with_the_kit(tmp_path):
    (lease := tmp_path / "1").write_bytes(uploads.pdf("Recitals.", "The rent is due monthly."))
    (broken := tmp_path / "2").write_bytes(b"%PDF-")

    async with on_trial(vault.start, tmp_path) as trial:
        visitor = await trial.visitor("vault")
        vault.FILES[visitor.firm, visitor.scope_ref] = {"Lease.pdf": lease, "Deed.pdf": broken}
        while (found := await visitor.search(SearchQuery("rent", (visitor.root,)))).pending:
            pass
        page, report = await visitor.read(found.passages[0].path), await trial.check()

    assert [(each.title, each.anchor) for each in found.passages] == [("Lease.pdf", "p2")]
    assert found.passages[0].text in page.text
    assert [each.path for each in found.unsearchable] == [visitor.root / "Deed.pdf"]
    assert report.passed, str(report)
