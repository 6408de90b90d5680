import pytest

from chambers_core.errors import Invalid
from chambers_runtime import define_agent
from chambers_runtime.framework.registry import Registry, discover, load_agents

SOURCE = """
from chambers_runtime import define_agent
from .names import SLUG
agent = define_agent(slug=SLUG, prompt="Help.")
"""


def test_each_folder_is_an_agent_with_modules_of_its_own(tmp_path):
    for slug in ("title-gen", "clerk"):
        (tmp_path / slug).mkdir()
        (tmp_path / slug / "agent.py").write_text(SOURCE)
        (tmp_path / slug / "names.py").write_text(f"SLUG = {slug!r}")
    (tmp_path / "notes").mkdir()
    assert [agent.slug for agent in discover(tmp_path)] == ["clerk", "title-gen"]


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("agent = 1", "defines no agent"),
        ("agent = (", "SyntaxError"),
        ("from chambers_runtime import *\nagent = define_agent(slug='a', prompt='')", "prompt: it is blank"),
    ],
)
def test_a_folder_that_does_not_load_is_named(tmp_path, source, words):
    (tmp_path / "clerk").mkdir()
    (tmp_path / "clerk" / "agent.py").write_text(source)
    with pytest.raises(Invalid, match=rf"clerk/agent\.py.*{words}"):
        list(discover(tmp_path))


def test_two_agents_cannot_share_a_slug():
    with pytest.raises(Invalid, match="Two agents have the slug 'clerk'"):
        Registry([define_agent(slug="clerk", prompt=prompt) for prompt in ("One.", "Two.")])


def test_an_installed_package_brings_its_agents(tmp_path, monkeypatch):
    files = {
        "acme_agents/__init__.py": "",
        "acme_agents/clerk/agent.py": SOURCE,
        "acme_agents/clerk/names.py": "SLUG = 'clerk'",
        "acme_agents-1.dist-info/METADATA": "Name: acme-agents\nVersion: 1",
        "acme_agents-1.dist-info/entry_points.txt": "[chambers.agents]\nacme = acme_agents",
    }
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(content)
    before = {agent.slug for agent in load_agents(None)}
    monkeypatch.syspath_prepend(tmp_path)
    assert {agent.slug for agent in load_agents(None)} - before == {"clerk"}
