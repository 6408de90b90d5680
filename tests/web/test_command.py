"""`chambers web`, the command that `make web` runs."""

import json
import os
import signal
import socket
import subprocess
import time
from urllib.parse import parse_qs, urlsplit
from urllib.request import urlopen

import pytest

from tests.support.commands import BIN
from tests.support.web_stack import ROOT, path_with_traefik


@pytest.fixture
def start(tmp_path):
    (tmp_path / "page").mkdir()
    (tmp_path / "page/index.html").write_text("A page")

    def start(*arguments, **environment):
        return subprocess.Popen(
            [BIN / "chambers", *arguments],
            cwd=tmp_path,
            env=os.environ | {"PATH": path_with_traefik(), "ANTHROPIC_API_KEY": ""} | environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )

    return start


def test_it_serves_the_sample_until_ctrl_c_and_finds_it_again(start, tmp_path):
    listings = []
    for stop in (lambda pid: os.killpg(pid, signal.SIGINT), lambda pid: os.kill(pid, signal.SIGTERM)):
        web = start("web", "page", "--config", ROOT / "deploy")
        try:
            word, address = web.stdout.readline().split()
            url = urlsplit(address)
            [token], [matter] = (parse_qs(url.fragment)[name] for name in ("token", "matter"))
            with urlopen(address) as page:
                assert (word, page.read()) == ("ready", b"A page")
            listing = start("vfs", "list", f"documents://{matter}", "--json", CHAMBERS_TOKEN=token)
            listings.append(listing.communicate()[0])
        finally:
            stop(web.pid)
            _, errors = web.communicate()
        assert (web.returncode, errors.count("\n"), "scripted model" in errors) == (0, 1, True)
        services = json.loads((tmp_path / ".chambers/addresses.json").read_text()).values()
        for port in (url.port, *(int(each.split(":")[1]) for each in services)):
            socket.create_server(("127.0.0.1", port)).close()
    assert listings[0] == listings[1]
    assert listings[0].count("documents://") == 1


def test_the_proxy_does_not_outlive_a_killed_command(start):
    web = start("web", "page", "--config", ROOT / "deploy")
    port = urlsplit(web.stdout.readline().split()[1]).port
    web.kill()
    web.communicate()
    deadline = time.monotonic() + 30
    while time.monotonic() < deadline:
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)):
                return
        time.sleep(0.1)
    pytest.fail("The proxy still listens.")


@pytest.mark.parametrize(
    ("arguments", "environment", "words"),
    [
        (["page"], {"PATH": ""}, "Traefik is not installed"),
        (["missing"], {}, "build the page"),
        (["page", "--origin", "*"], {}, "is not an origin"),
        (["page", "--origin", "https://app.example/review"], {}, "is not an origin"),
    ],
)
def test_a_mistake_is_reported_before_anything_starts(start, tmp_path, arguments, environment, words):
    web = start("web", *arguments, "--config", ROOT / "deploy", **environment)
    assert words in web.communicate()[1]
    assert (web.returncode != 0, (tmp_path / ".chambers").exists()) == (True, False)
