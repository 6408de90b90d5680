"""Follows docs/editing.md to the letter."""

import subprocess

from chambers_cli.sample import agreement
from tests.support.manual import examples


def test_the_examples_do_what_the_page_says(terminal):
    (terminal.folder / "agreement.docx").write_bytes(agreement())
    options = {"shell": True, "cwd": terminal.folder, "env": terminal.environment(), "text": True}
    printed = [subprocess.check_output(f"set -e\n{each}", **options) for each in examples("editing.md", "sh")]
    assert printed == examples("editing.md", "text")
