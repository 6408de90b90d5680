from contextlib import closing
from pathlib import Path

import pytest

from tests.support.web_stack import web_stack
from tests.web.frontend import Frontend, build


@pytest.fixture(scope="session")
def stack(tmp_path_factory):
    """The services and the proxy, with a blank page and a fake model API."""
    page = tmp_path_factory.mktemp("page")
    (page / "index.html").write_text("<!doctype html><title>Blank</title>")
    (page / "assets").mkdir()
    data, agents = (
        tmp_path_factory.mktemp("data"),
        {"CHAMBERS_AGENTS": str(Path(__file__).with_name("agents"))},
    )
    with web_stack(data, page=page, origins=["https://app.example"], environment=agents) as stack:
        yield stack


@pytest.fixture(scope="session")
def package(tmp_path_factory):
    return build(tmp_path_factory.mktemp("package"))


@pytest.fixture
def sample(stack):
    return stack.sample("ben")


@pytest.fixture
def api(stack):
    stack.api.requests.clear()
    stack.api.hung_up.clear()
    return stack.api


@pytest.fixture
def js(package, stack, sample):
    yield from _frontend(package, stack, sample, in_browser=False)


@pytest.fixture
def browser(package, stack, sample):
    yield from _frontend(package, stack, sample, in_browser=True)


def _frontend(package, stack, sample, *, in_browser):
    """Its globals are `matter`, `path`, the tokens `ada` and `ben`, and those of globals.mjs."""
    with closing(Frontend(package, stack.url, in_browser=in_browser)) as js:
        js("", matter=sample.matter, path=sample.path, ada=stack.token("ada"), ben=stack.token("ben"))
        yield js
