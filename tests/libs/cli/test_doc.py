"""`chambers doc`."""

import json
import os
import subprocess

import pytest
from typer.testing import CliRunner

from chambers_cli.commands.doc import app
from tests.support.commands import BIN
from tests.support.editing import ReplicaEditor, edit, withdraw, word_file
from tests.support.word_checks import paragraph_texts, revision_authors

FILE = word_file("Pay within 14 days.", "The term is one year.\x9b")


@pytest.fixture
def doc(tmp_path):
    (tmp_path / "in.docx").write_bytes(FILE)

    def run(*arguments: str, request: bytes | list | None = None) -> subprocess.CompletedProcess[str]:
        if isinstance(request, list):
            request = json.dumps({"commands": [each | {"explanation": "Why."} for each in request]}).encode()
        if request is not None:
            (tmp_path / "request.json").write_bytes(request)
            arguments += ("--request", "request.json")
        return subprocess.run(
            [BIN / "chambers", "doc", *arguments], cwd=tmp_path, capture_output=True, text=True
        )

    yield run
    assert (tmp_path / "in.docx").read_bytes() == FILE


def test_a_round_of_edit_read_and_review(doc, tmp_path):
    commands = [edit("14", "30"), edit("absent", "x"), edit("one year", "two years")]
    edited = doc("edit", "in.docx", "-o", "red.docx", "--author", "Ada", "--json", request=commands)
    reply = json.loads(edited.stdout)
    assert (edited.returncode, [each["status"] for each in reply["results"]]) == (
        1,
        ["applied", "not_found", "applied"],
    )

    read = json.loads(doc("read", "red.docx", "--json").stdout)
    assert read["content_version_id"] == reply["content_version_id"]
    assert read["blocks"][0]["hash"] == reply["results"][0]["block_hash"]
    new_ids = [each["diff_suggestion_id"] for each in reply["results"][::2]]
    assert [(each["id"], each["author"]) for each in read["suggestions"]] == [
        (each, "Ada") for each in new_ids
    ]

    assert doc("accept", "red.docx", "--id", new_ids[0], "-o", "half.docx").returncode == 0
    assert doc("reject", "half.docx", "--author", "Ada", "-o", "done.docx").returncode == 0
    done = (tmp_path / "done.docx").read_bytes()
    assert (paragraph_texts(done), revision_authors(done)) == (
        ["Pay within 30 days.", "The term is one year.\x9b"],
        set(),
    )


def test_the_reported_version_is_that_of_the_converted_file(doc):
    written = json.loads(doc("export", "in.docx", "-o", "out.dotx", "--json").stdout)
    read = json.loads(doc("read", "out.dotx", "--json").stdout)
    assert written["content_version_id"] == read["content_version_id"]


def test_a_documents_text_cannot_control_the_terminal(doc):
    assert doc("read", "in.docx").stdout.endswith("one year.\ufffd\n")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_request_saved_on_windows_is_read(doc, encoding):
    request = json.dumps({"commands": [edit("14", "£30", explanation="Why.")]}, ensure_ascii=False, indent=1)
    assert (
        doc(
            "edit", "in.docx", "-o", "out.docx", request=request.replace("\n", "\r\n").encode(encoding)
        ).returncode
        == 0
    )
    assert "£30" in doc("read", "out.docx").stdout


@pytest.mark.parametrize(
    ("arguments", "request_", "cause"),
    [
        (("read", "absent.docx"), None, "absent.docx"),
        (("edit", "request.json", "-o", "out.docx"), [edit("a", "b")], "not a Word"),
        (("edit", "in.docx", "-o", "out.docx"), b'{"commands": [', "not JSON"),
        (("edit", "in.docx", "-o", "out.docx"), b'[{"type": "delete"}]', 'as {"commands": ['),
        (("edit", "in.docx", "-o", "out.docx"), b'{"type": "delete"}', "is one command"),
        (("edit", "in.docx", "-o", "out.docx"), b'{"commands": [1], "commands": [2]}', "twice"),
        (("edit", "in.docx", "-o", "out.pdf"), [edit("14", "30")], "name it out.docx"),
        (("clean", "in.docx", "-o", "out.pdf"), None, "name it out.docx"),
        (("compare", "in.docx", "in.docx", "-o", "out.pdf"), None, "name it out.docx"),
        (("read", "in.docx", "--section", ""), None, "--section"),
        (("edit", "in.docx", "-o", "in.docx"), [edit("14", "30")], "in.docx"),
        (("accept", "in.docx", "-o", "out.docx"), None, "--all"),
        (("export", "in.docx", "-o", "out.docx", "--out=out.dotx"), None, "--out takes one value"),
    ],
)
def test_a_usage_error_gets_one_sentence_and_writes_nothing(doc, tmp_path, arguments, request_, cause):
    failed = doc(*arguments, request=request_)
    assert (failed.returncode, failed.stdout, len(failed.stderr.splitlines())) == (2, "", 1)
    assert cause in failed.stderr
    assert not list(tmp_path.glob("out.*"))


def test_the_command_says_what_a_dry_run_and_a_withdrawal_did(tmp_path):
    def first_line(source, out, command, **request):
        batch = tmp_path / "batch.json"
        batch.write_text(json.dumps({"commands": [command | {"explanation": "Why."}], **request}))
        arguments = ["edit", tmp_path / source, "--request", batch, "-o", tmp_path / out]
        return CliRunner().invoke(app, list(map(str, arguments))).output.splitlines()[0]

    (tmp_path / "a.docx").write_bytes(word_file("Pay now."))
    assert first_line("a.docx", "b.docx", edit("now", "later"), dry_run=True) == "0: This would apply."
    assert not (tmp_path / "b.docx").exists()
    assert first_line("a.docx", "b.docx", edit("now", "later")) == "0: applied as s1."
    assert first_line("b.docx", "c.docx", withdraw("s1")) == "0: applied. It takes back s1."


def test_reading_loses_no_character_in_an_ascii_locale(tmp_path):
    (tmp_path / "fees.docx").write_bytes(word_file("Schédule A — €5 契約"))
    locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    command = [BIN / "chambers", "doc", "read", tmp_path / "fees.docx"]
    printed = subprocess.run(command, env=os.environ | locale, capture_output=True, check=True).stdout
    assert "Schédule A — €5 契約" in printed.decode()


@pytest.mark.parametrize(
    ("choice", "left"),
    [(("--id", "s1", "--id", "s3"), {"Bo"}), (("--author", "Al", "--author", "Bo"), {"Cy"})],
)
def test_every_selected_suggestion_is_decided(tmp_path, choice, left):
    editor = ReplicaEditor.of("One.", "Two.", "Three.")
    for author, word in (("Al", "One"), ("Bo", "Two"), ("Cy", "Three")):
        editor.send_one(edit(word, "None"), author=author)
    red, out = tmp_path / "red.docx", tmp_path / "out.docx"
    red.write_bytes(editor.export())
    assert CliRunner().invoke(app, ["accept", str(red), *choice, "-o", str(out)]).exit_code == 0
    assert revision_authors(out.read_bytes()) == left


def test_read_as_json_gives_only_the_comment_fields_that_are_set(doc):
    comment = {"type": "comment", "find": "14 days", "text": "Too short.", "audience": "internal"}
    doc("edit", "in.docx", "-o", "out.docx", "--with-internal", request=[comment])

    [read] = json.loads(doc("read", "out.docx", "--json").stdout)["comments"]

    assert list(read) == ["id", "author", "date", "text", "audience"]
    assert (read["text"], read["audience"]) == ("Too short.", "internal")
