"""What a file says cannot control the terminal, and is not changed on its way to another file."""

import os
import pty
import subprocess
from contextlib import suppress

import pytest

from tests.support.commands import BIN
from tests.support.editing import word_file

TEXT = "Pay \x9b2J [bold]now[/x] \u202eeerf\u202c \u2067שלום\u2069\u200f."
NAME = "a\x1b]0;title\x07\x9b\u202e[red].docx"
UNSAFE = ("\x1b]", "\x07", "\x9b", "\u202e", "\u2067")


def on_a_terminal(folder, *arguments: str) -> str:
    ours, theirs = pty.openpty()
    with subprocess.Popen([BIN / "chambers", *arguments], cwd=folder, stdout=theirs, stderr=theirs):
        os.close(theirs)
        printed = b""
        # Linux reports the end of a terminal's output as an error.
        with suppress(OSError):
            while chunk := os.read(ours, 4096):
                printed += chunk
    os.close(ours)
    return printed.decode()


@pytest.mark.parametrize(
    ("arguments", "shown"),
    [
        (("doc", "read", "in.docx"), "Pay �2J [bold]now[/x] �eerf� �שלום�\u200f."),
        (("doc", "read", NAME), "Cannot read a�]0;title���[red].docx"),
        (("doc", "export", "in.docx", "-o", NAME), "Wrote a�]0;title���[red].docx"),
        (("doc", "read", "in.docx", NAME), "�[red].docx"),
    ],
)
def test_nothing_unsafe_reaches_a_terminal(tmp_path, arguments, shown):
    (tmp_path / "in.docx").write_bytes(word_file(TEXT))
    printed = on_a_terminal(tmp_path, *arguments)
    assert shown in printed
    assert [each for each in UNSAFE if each in printed] == []


def test_text_that_is_redirected_to_a_file_is_exact(tmp_path):
    (tmp_path / "in.docx").write_bytes(word_file(TEXT))
    with (tmp_path / "out.txt").open("wb") as out:
        subprocess.run([BIN / "chambers", "doc", "read", tmp_path / "in.docx"], stdout=out, check=True)
    assert TEXT in (tmp_path / "out.txt").read_text()
