"""`chambers vfs` and `chambers audit`, as a person runs them against one real server."""

import json
import os
import pty
import random
import re
import subprocess
import sys
from contextlib import suppress
from functools import partial

import pytest

from chambers_docedit import Document
from chambers_ops.data_folder import load_addresses
from chambers_ops.demo.sample import agreement
from chambers_ops.keys import LocalKeys
from chambers_ops.services import Service
from chambers_ops.supervisor import local_services
from tests.support.commands import BIN, environment_with_chambers, run_chambers
from tests.support.gateway import NEW_MATTER
from tests.support.manual import examples, script


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("workspace")
    with local_services(folder / ".chambers", [Service.GATEWAY, Service.ADAPTERS, Service.DOC_EDIT]):
        yield folder


@pytest.fixture(scope="module")
def chambers(folder):
    token = LocalKeys.ensure(folder / ".chambers").person_token("ida", "other", principal="admin").token
    return partial(run_chambers, folder, token)


@pytest.fixture(scope="module")
def matter(chambers):
    created = chambers(
        "vfs", "create", "matters://other", "--body", "-", "--json", input=json.dumps(NEW_MATTER)
    )
    assert created["path"] == f"matters://other/{created['id']}"
    return created["id"]


def test_the_examples_do_what_the_page_says(folder):
    environment = environment_with_chambers()

    printed = subprocess.check_output(script("vfs.md"), shell=True, cwd=folder, env=environment, text=True)

    assert re.fullmatch(re.escape("".join(examples("vfs.md", "text"))).replace("…", ".+"), printed), printed


def test_a_file_comes_back_records_load_and_an_agent_is_explained(chambers, folder):
    matter = chambers("vfs", "create", "matters://other", "--body", json.dumps(NEW_MATTER), "--json")["id"]
    (folder / "lease.txt").write_text("The rent is due.")
    (folder / "contacts.csv").write_text("name,email\nMina Lee,mina@example.com\n")
    lease = chambers("vfs", "upload", "lease.txt", f"files://{matter}", "--json")["path"]
    agent = ["--scope", "matter", "--scope-ref", matter, "--allow", "notes=read,list"]

    downloaded = chambers("vfs", "download", lease, "-o", "copy.txt")
    loaded = chambers("vfs", "load", "contacts.csv", f"contacts://{matter}")
    explained = chambers("vfs", "explain", f"notes://{matter}", "--op", "create", *agent)

    assert downloaded.stdout == "Wrote copy.txt (16 bytes).\n"
    assert (folder / "copy.txt").read_text() == "The rent is due."
    assert loaded.stdout.startswith(f"Loaded contacts.csv into contacts://{matter}")
    assert explained.stdout.startswith("Denied (not-in-config).")


def test_a_folder_is_uploaded_and_a_file_deleted_as_the_page_says(tmp_path):
    unconfirmed = (
        'OTHER=$(chambers vfs list files://$MATTER | cut -d" " -f1)\n! chambers vfs delete $OTHER 2>&1'
    )
    options = {"cwd": tmp_path, "env": environment_with_chambers(), "stdin": subprocess.DEVNULL, "text": True}

    # A deletion needs the runtime too, which has the threads and the tables.
    with local_services(tmp_path / ".chambers", list(Service)):
        printed = subprocess.check_output(script("files.md") + unconfirmed, shell=True, **options)

    expected = "".join(examples("files.md", "text")) + "…Nothing was deleted…\n"
    assert re.fullmatch(re.escape(expected).replace("…", ".*"), printed), printed


def test_a_misspelt_id_is_reported(chambers, matter):
    chambers("vfs", "assign", matter, "carol")

    assert chambers("vfs", "assign", matter, "carrol", "--wall", "--json")["near_matches"] == ["carol"]


def test_a_note_is_made_from_a_file_that_windows_saved_then_edited_and_read(chambers, matter, folder):
    (folder / "note.json").write_text('{"title": "Müller", "text": "Settle."}', "utf-16")
    note = chambers("vfs", "create", f"notes://{matter}", "--body", "@note.json", "--json")["path"]
    edit = {"version": chambers("vfs", "read", note, "--json")["version"], "append": "Or fight."}

    chambers("vfs", "edit", note, "--body", json.dumps(edit))

    assert re.search("Müller.*Settle.*Or fight", chambers("vfs", "read", note).stdout, re.DOTALL)


def test_a_document_whose_command_fails_exits_1(chambers, matter, folder):
    (folder / "agreement.docx").write_bytes(agreement())
    path = chambers("vfs", "upload", "agreement.docx", f"documents://{matter}", "--json")["path"]
    version = chambers("vfs", "stat", path, "--json")["version"]
    command = {"type": "edit", "block_id": "nowhere", "find": "x", "replace": "y", "explanation": "Why."}
    body = json.dumps({"content_version_id": version, "commands": [command]})

    [result] = chambers("vfs", "edit", path, "--body", body, "--json", code=1)["results"]

    assert result["status"] == "block_not_found"


def test_list_and_audit_follow_page_tokens(chambers, matter, folder):
    (folder / "many.csv").write_text("name\n" + "".join(f"Person {number}\n" for number in range(230)))
    chambers("vfs", "load", "many.csv", f"contacts://{matter}")

    entries = chambers("vfs", "list", f"contacts://{matter}", "--json")["entries"]
    log = chambers(
        "audit", "--path", f"contacts://{matter}", "--since", "2020-01-01", "--limit", "2", "--json"
    )

    assert len({entry["path"] for entry in entries}) == 230
    assert ([record["op"] for record in log["records"]], log["more"]) == (["list", "list"], True)


def test_a_large_file_uploads_with_progress_and_downloads_unchanged(chambers, folder):
    (folder / "scan (ü).bin").write_bytes(content := random.Random(1).randbytes(5 * 2**20))
    screen, terminal = pty.openpty()

    up = chambers(
        "vfs", "upload", "scan (ü).bin", "files://inbox", "--json", stderr=terminal, env={"TERM": "xterm"}
    )
    os.close(terminal)
    shown = b""
    with suppress(OSError), os.fdopen(screen, "rb", buffering=0) as reader:
        while chunk := reader.read(4096):
            shown += chunk
    down = chambers("vfs", "download", up["path"], "-o", "back.bin", "--json")

    assert b"5.2/5.2 MB" in shown
    assert (down["name"], (folder / "back.bin").read_bytes() == content) == ("scan (ü).bin", True)


def test_the_commands_memory_does_not_grow_with_the_file(folder):
    # Measured from a small parent, since a child starts with its parent's peak.
    watcher = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True); "
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024)"
    )
    token = LocalKeys.ensure(folder / ".chambers").person_token("ida", "other").token

    def peak(*arguments):
        command = [sys.executable, "-c", watcher, BIN / "chambers", "vfs", *arguments, "--token", token]
        printed, megabytes = subprocess.check_output(command, cwd=folder, text=True).splitlines()
        return printed, int(megabytes)

    def peaks(megabytes):
        (folder / "big.bin").write_bytes(random.Random(megabytes).randbytes(megabytes * 2**20))
        created, up = peak("upload", "big.bin", "files://inbox")
        return up, peak("download", json.loads(created)["path"], "-o", "back.bin")[1]

    assert max(large - small for small, large in zip(peaks(8), peaks(80), strict=True)) < 40


def test_a_failed_download_leaves_the_old_file(chambers, folder):
    (folder / "kept").write_text("mine")

    chambers("vfs", "download", "files://m-none/a", "-o", "kept", code=1)

    assert ((folder / "kept").read_text(), list(folder.glob(".chambers-*"))) == ("mine", [])


def test_a_wrong_upload_or_download_says_what_to_do_instead(chambers, matter, folder):
    (folder / "people.csv").write_text("name\nLee\n")

    uploaded = chambers("vfs", "upload", "people.csv", f"contacts://{matter}", code=1)
    path = chambers("vfs", "upload", "people.csv", f"files://{matter}", "--json")["path"]
    downloaded = chambers("vfs", "download", path, "-o", "people.xlsx", code=2)

    assert uploaded.stderr == "contacts does not support upload; use one of read, list, search, load.\n"
    assert "name it people.csv" in downloaded.stderr
    assert not (folder / "people.xlsx").exists()


def test_a_remote_gateway_is_found_through_its_setting(chambers, folder):
    remote = {"CHAMBERS_GATEWAY": load_addresses(folder / ".chambers")[Service.GATEWAY]}

    [files] = chambers("vfs", "catalogue", "files", "--data", "elsewhere", "--json", env=remote)["namespaces"]

    assert (files["scope"], files["has_inbox"], "upload" in files["ops"]) == ("matter", True, True)


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        ("vfs list matters://other --data elsewhere", 1, "No Chambers server is running on elsewhere"),
        ("vfs list matters://other --token=", 2, "--token is empty"),
        ("vfs list matters://other --token stale", 1, "not a valid person token"),
        ("vfs list matters:/other", 2, "not a path"),
        ("vfs create matters://other --body {title:1}", 2, "--body is not JSON"),
        ("vfs upload absent.pdf files://inbox", 2, "Cannot read absent.pdf"),
        ("vfs assign m bob --remove --wall", 2, "exclude each other"),
        ("vfs explain matters://other --op remove", 2, "not an op"),
        ("audit --since 03/04/2027", 2, "not an ISO date"),
        ("audit --op wall", 2, "there is no such op"),
        ("audit --since 2027-04-03 --until 2027-03-04", 2, "since is later than until"),
        ("audit --path notes:/m", 2, "not a path"),
        ("audit --matter matters://other/m", 2, "takes a matter's id"),
        ("vfs explain notes://m --scope matter", 2, "say which with --scope-ref."),
        ("vfs edit documents://m/d --body []", 2, 'write it as {"commands": ['),
        ('vfs create matters://other --body {"market":"UK"}', 2, "market: use lower-case letters"),
        ("matter export m -o m.docx", 2, "name it m.zip"),
    ],
)
def test_a_mistake_gets_one_sentence(chambers, arguments, code, words):
    done = chambers(*arguments.split(), code=code)

    assert (done.stdout, len(done.stderr.splitlines())) == ("", 1)
    assert words in done.stderr


def test_a_missing_token_is_named(chambers):
    done = chambers("vfs", "list", "matters://other", code=2, env={"CHAMBERS_TOKEN": ""})

    assert "There is no token" in done.stderr


def test_a_document_is_downloaded_under_one_name_or_clean(chambers, matter, folder):
    (folder / "deal.docx").write_bytes(agreement())
    path = chambers("vfs", "upload", "deal.docx", f"documents://{matter}", "--json")["path"]
    clean = chambers("vfs", "download", path, "-o", "clean.docx", "--clean")
    change = {"type": "edit", "find": "within 14 days", "replace": "within 30 days", "explanation": "Ours."}
    chambers("vfs", "edit", path, "--body", json.dumps({"commands": [change]}))

    chambers("vfs", "download", path, "-o", "named.docx", "--author", "Acme LLP", "--with-internal")

    named = Document((folder / "named.docx").read_bytes())
    assert "[Supplier signatory]" in clean.stdout
    assert [card.author for card in named.suggestions()] == ["Acme LLP"]
    assert [each.text for each in named.comments()] == ["Ours."]


def test_our_draft_goes_out_plain_until_it_is_marked_as_sent(chambers, matter, folder):
    def change_and_download(find, replace, *options):
        change = {"type": "edit", "find": find, "replace": replace, "explanation": "Ours."}
        chambers("vfs", "edit", path, "--body", json.dumps({"commands": [change]}))
        chambers("vfs", "download", path, "-o", "sent.docx", *options)
        return [card.suggested_text for card in Document((folder / "sent.docx").read_bytes()).suggestions()]

    (folder / "deal.docx").write_bytes(agreement())
    path = chambers("vfs", "upload", "deal.docx", f"documents://{matter}", "--origin", "ours", "--json")[
        "path"
    ]

    assert change_and_download("within 14 days", "within 30 days", "--mark-sent") == []
    assert change_and_download("8%", "4%") == ["4"]
    facts = chambers("vfs", "origin", path, "--json")
    assert (facts["origin"], facts["sent_version_id"][:3]) == ("ours", "v3-")
