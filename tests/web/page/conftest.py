from contextlib import closing
from pathlib import Path

import pytest

from tests.support.web_stack import web_stack
from tests.web.page.browser import Browser, build_page


@pytest.fixture(scope="session")
def page(package):
    return build_page(package)


@pytest.fixture(scope="session")
def site(tmp_path_factory, page):
    """The services and the proxy, with the review page and a fake model API."""
    agents = {"CHAMBERS_AGENTS": str(Path(__file__).parents[1] / "agents")}
    with web_stack(tmp_path_factory.mktemp("data"), page=page, environment=agents) as stack:
        yield stack


@pytest.fixture(scope="session")
def chromium(tmp_path_factory, package):
    with closing(Browser(package, tmp_path_factory.mktemp("screenshots"))) as browser:
        yield browser


@pytest.fixture
def ui(chromium):
    yield chromium
    assert chromium("return closePages()") == []
