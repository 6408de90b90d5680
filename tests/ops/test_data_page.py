"""Runs the examples in docs/operations/data.md."""

import subprocess
import zipfile

from chambers_ops.demo.sample import agreement
from chambers_ops.supervisor import local_services
from tests.support.commands import environment_with_chambers
from tests.support.manual import examples

UPLOAD = "chambers vfs upload lease.docx documents://$MATTER\nchambers matter open $MATTER\n"
CLOSE = "chambers matter close $MATTER\n"
UNCONFIRMED = "chambers matter erase $MATTER < /dev/null 2>&1 || chambers vfs list documents://$MATTER\n"


def test_the_examples_do_what_the_page_says(tmp_path):
    (tmp_path / "lease.docx").write_bytes(agreement())
    *others, erase = examples("data.md", "sh")
    script = "".join(
        ["set -e\n", *examples("quickstart.md", "sh"), UPLOAD, *others, CLOSE, UNCONFIRMED, erase]
    )
    environment = environment_with_chambers()
    with local_services(tmp_path / ".chambers"):
        printed = subprocess.check_output(script, shell=True, cwd=tmp_path, env=environment, text=True)

    refused, _, erased = printed.partition("Nothing was erased")[2].partition("Erased from")
    assert ("lease" in refused, "documents" in erased) == (True, True)
    with zipfile.ZipFile(tmp_path / "lee.zip") as export:
        [original] = [name for name in export.namelist() if name.endswith("versions/original.docx")]
        assert export.read(original) == (tmp_path / "lease.docx").read_bytes()
    folders_with_title = {
        each.parts[len(tmp_path.parts)]
        for each in tmp_path.rglob("*.sqlite*")
        if b"Lee v Harbour" in each.read_bytes()
    }
    assert folders_with_title == {"monday", "restored"}
