import asyncio
import json
import subprocess
import sys
import time

import pytest

from chambers_core.auth.people import PersonVerifier
from chambers_ops.keys import LocalKeys

ALICE = ("--person", "alice", "--firm", "acme")


def start(data, *arguments, python=()):
    command = [sys.executable, *python, "-m", "chambers_cli", "token", "--data", data, *arguments]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def person_in(token, data):
    return asyncio.run(PersonVerifier([LocalKeys.ensure(data).issuer]).verify(token.strip()))


def test_the_token_names_the_person(tmp_path):
    out, err = start(tmp_path, *ALICE, "--principal", "admin", "--name", "Zoë", "--json").communicate()

    printed = json.loads(out)
    person = person_in(printed["token"], tmp_path)
    assert (person.id, person.name, person.firm, person.principal, err) == (
        "alice",
        "Zoë",
        "acme",
        "admin",
        "",
    )
    assert printed["expires_at"] == pytest.approx(time.time() + 12 * 3600, abs=60)


def test_commands_that_start_together_make_one_private_set_of_keys(tmp_path):
    data = tmp_path / "data"

    tokens = [each.communicate()[0] for each in [start(data, *ALICE) for _ in range(3)]]

    assert [person_in(token, data).id for token in tokens] == ["alice"] * 3
    assert [each.name for each in data.iterdir()] == ["keys"]
    assert {each.stat().st_mode & 0o077 for each in [data, *data.rglob("*")]} == {0}


@pytest.mark.parametrize("firm", ["", "acme/rival"])
def test_a_firm_that_no_path_could_name_gets_one_sentence(tmp_path, firm):
    command = start(tmp_path, "--person", "alice", "--firm", firm)
    out, err = command.communicate()

    assert (command.returncode, out, len(err.splitlines())) == (2, "", 1)


def test_a_command_with_no_server_loads_no_heavy_library(tmp_path):
    _, imports = start(tmp_path, *ALICE, python=["-X", "importtime"]).communicate()

    loaded = {line.rpartition("|")[2].strip() for line in imports.splitlines()}
    assert "typer" in loaded
    assert not loaded & {"grpc", "sqlalchemy", "anthropic", "rich"}
