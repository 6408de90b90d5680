"""Templates for a new adapter and a new agent. They are real code, so they are linted and type-checked."""

import re
import tempfile
from pathlib import Path

from chambers_core.errors import Invalid
from chambers_vfs.paths import NAMESPACE_NAME

_ADAPTER = Path(__file__).with_name("blank_adapter")
_AGENT = Path(__file__).with_name("blank_agent")


def write_adapter(name: str) -> Path:
    """Writes the adapter to a new folder in the current one, and returns that folder."""
    if not NAMESPACE_NAME.fullmatch(name):
        raise Invalid(
            f"{name!r} cannot name a namespace; use up to 63 lower-case letters, digits and hyphens, "
            "starting with a letter."
        )
    # The suffix stops a name such as `calendar` from shadowing one of Python's own modules.
    folder = Path(f"{name.replace('-', '_')}_adapter")
    names = {_ADAPTER.name: folder.name, "Blank": name.title().replace("-", ""), "blank": name}
    return _render(_ADAPTER, folder, names)


def write_agent(slug: str, parent: Path) -> Path:
    from chambers_runtime import define_agent
    from chambers_runtime.framework.registry import SHIPPED, discover

    # This raises if the slug is invalid.
    define_agent(slug=slug, prompt="Unused.")
    if any(agent.slug == slug for agent in discover(SHIPPED)):
        raise Invalid(f"An agent called {slug} ships with Chambers; choose another slug.")
    parent.mkdir(parents=True, exist_ok=True)
    names = {"Blank": slug.replace("-", " ").capitalize(), "blank": slug}
    return _render(_AGENT, parent / slug.replace("-", "_"), names)


def _render(template: Path, folder: Path, names: dict[str, str]) -> Path:
    """Copies a template, replacing each key of `names` with its value. The folder is created atomically."""
    if folder.exists():
        raise Invalid(f"{folder} is already here; move it away, or choose another name.")
    with tempfile.TemporaryDirectory(prefix=".chambers-", dir=folder.parent) as scratch:
        staged = Path(scratch, folder.name)
        for source in (*template.rglob("*.py"), *template.rglob("*.md")):
            # pytest rejects two test files with one name, so an agent's test file is named after the agent.
            file = staged / str(source.relative_to(template)).replace("blank", folder.name)
            file.parent.mkdir(parents=True, exist_ok=True)
            text = re.sub("|".join(names), lambda word: names[word[0]], source.read_text(encoding="utf-8"))
            file.write_text(text, encoding="utf-8")
        staged.rename(folder)
    return folder
