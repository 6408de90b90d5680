from contextlib import closing

import pytest

from tests.support.web_stack import web_stack
from tests.web.frontend import Frontend, build


@pytest.fixture(scope="session")
def stack(tmp_path_factory):
    """Its page is blank, and its model is the stand-in."""
    page = tmp_path_factory.mktemp("page")
    (page / "index.html").write_text("<!doctype html><title>Blank</title>")
    (page / "assets").mkdir()
    with web_stack(tmp_path_factory.mktemp("data"), page=page, origins=["https://app.example"]) as stack:
        yield stack


@pytest.fixture(scope="session")
def package(tmp_path_factory):
    return build(tmp_path_factory.mktemp("package"))


@pytest.fixture
def sample(stack):
    return stack.sample("ben")


@pytest.fixture
def js(package, stack, sample):
    """A frontend that knows `matter`, `path`, and the tokens `ada` and `ben`."""
    with closing(Frontend(package, stack.url)) as js:
        js("", matter=sample.matter, path=sample.path, ada=stack.token("ada"), ben=stack.token("ben"))
        yield js
