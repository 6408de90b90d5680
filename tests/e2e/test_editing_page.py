"""Runs the examples in docs/reference/editing.md and docs/reference/negotiation.md."""

import subprocess

import pytest

from chambers_ops.demo.sample import agreement
from tests.support.manual import examples


@pytest.mark.parametrize("page", ["editing.md", "negotiation.md"])
def test_the_examples_do_what_the_page_says(terminal, page):
    (terminal.folder / "agreement.docx").write_bytes(agreement())
    options = {"shell": True, "cwd": terminal.folder, "env": terminal.environment(), "text": True}
    printed = [subprocess.check_output(f"set -e\n{each}", **options) for each in examples(page, "sh")]
    assert printed == examples(page, "text")
