import pytest

AGENT = """
from chambers_runtime import define_agent
from chambers_runtime.shared.tools import fill_form, legal_search

vfs = {"forms": ["read"], "artifacts": ["create"]}
tools = [fill_form, legal_search]
agent = define_agent(slug="clerk", prompt="Help.", scope="matter", vfs=vfs, tools=tools, citations=True)
"""


@pytest.fixture
def agents(tmp_path):
    """A folder with one agent, `clerk`, which has both tools."""
    (tmp_path / "agents/clerk").mkdir(parents=True)
    (tmp_path / "agents/clerk/agent.py").write_text(AGENT)
    return tmp_path / "agents"
