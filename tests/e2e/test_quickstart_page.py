"""Follows docs/quickstart.md, with a stand-in for Claude. `test_installs.py` covers its `pip install`."""

import re
import shutil
import subprocess

from chambers_docedit import Document
from tests.support.manual import examples
from tests.support.messages_api import call, reply, text

_install, DEMOS, REDLINE, ASK = examples("quickstart.md", "console")


def run(terminal, commands, *, has_key=True):
    environment = terminal.environment(has_key=has_key)
    return subprocess.check_output(["sh", "-ec", commands], cwd=terminal.folder, env=environment, text=True)


def test_the_quick_start_leads_to_a_redline_a_table_and_an_answer(terminal, api):
    samples = terminal.folder / "chambers-demo"

    run(terminal, DEMOS, has_key=False)

    assert Document((samples / "redline.docx").read_bytes()).suggestions()
    assert list(samples.glob("*.xlsx"))

    def change_the_payment_term(request):
        if len(request.body["messages"]) > 1:
            return reply(text("Done."))
        [path] = set(re.findall(r"documents://[\w-]+/\w+", str(request.body["messages"])))
        command = {"type": "edit", "find": "14 days", "replace": "30 days", "explanation": "We pay monthly."}
        return reply(call("edit", path=path, body={"commands": [command]}))

    shutil.copy(samples / "original.docx", terminal.folder / "contract.docx")
    api.policy = change_the_payment_term

    run(terminal, REDLINE)

    outgoing, internal = (
        Document((terminal.folder / name).read_bytes())
        for name in ("redline.docx", "INTERNAL-DO-NOT-SEND-redline.docx")
    )
    assert [each.suggested_text for each in outgoing.suggestions()] == ["30"]
    assert "We pay monthly." not in outgoing.read()
    assert "We pay monthly." in internal.read()

    api.answer_with(reply(text("Within 14 days.")))
    options = {"cwd": terminal.folder, "env": terminal.environment(), "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([terminal.bin / "chambers", "serve"], **options) as server:
        try:
            assert server.stdout.readline().startswith("ready")
            printed = run(terminal, "".join(examples("quickstart.md", "sh")) + ASK)
        finally:
            server.terminate()

    assert "Within 14 days." in printed
