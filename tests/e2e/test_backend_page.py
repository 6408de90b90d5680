"""Follows docs/tutorials/backend.md."""

import re
import subprocess

import openpyxl

from chambers_docedit import Document
from chambers_ops.demo import data_room, sample
from tests.support.manual import examples


def test_the_tutorial_leads_to_a_redline_and_a_table(terminal):
    serve, run = examples("backend.md", "sh")
    # The tests of the demos show that they write these files.
    (samples := terminal.folder / "chambers-demo").mkdir()
    (samples / "original.docx").write_bytes(sample.agreement())
    (samples / "data-room").symlink_to(data_room.CONTRACTS)
    (terminal.folder / "backend.py").write_text("\n\n".join(examples("backend.md", "python")))
    options = {
        "shell": True,
        "cwd": terminal.folder,
        "text": True,
        "env": terminal.environment(has_key=False),
    }

    on_any_port = serve.replace(" --port 7400", "")
    with subprocess.Popen(f"exec env {on_any_port}", stdout=subprocess.PIPE, **options) as server:
        try:
            [address] = re.findall(r"^ready agent-runtime=(\S+)", server.stdout.readline())
            printed = subprocess.check_output(run.replace("127.0.0.1:7400", address), **options)
        finally:
            server.terminate()

    assert [printed] == examples("backend.md", "text")
    redline = Document((terminal.folder / "redline.docx").read_bytes())
    assert {each.author for each in redline.suggestions()} == {"Acme LLP"}
    assert not any("indemnify" in each.original_text for each in redline.suggestions())
    assert [each.text for each in redline.comments()] == ["Our client pays monthly."]
    assert "within 30 days of receipt" in " ".join(each.text for each in redline.blocks())
    redline.reject()
    assert [each.text for each in redline.blocks()] == [
        each.text for each in Document(sample.agreement()).blocks()
    ]
    assert openpyxl.load_workbook(terminal.folder / "table.xlsx")["Answers"].max_row == 6
