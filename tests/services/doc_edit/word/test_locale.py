import os
import subprocess

from tests.support.commands import BIN
from tests.support.editing import word_file


def test_reading_loses_no_character_in_an_ascii_locale(tmp_path):
    (tmp_path / "fees.docx").write_bytes(word_file("Schédule A — €5 契約"))
    locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    command = [BIN / "chambers", "doc", "read", tmp_path / "fees.docx"]
    printed = subprocess.run(command, env=os.environ | locale, capture_output=True, check=True).stdout
    assert "Schédule A — €5 契約" in printed.decode()
