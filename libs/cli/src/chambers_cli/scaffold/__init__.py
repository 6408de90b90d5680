"""Starting points for a team's own code. Each is real code, so that it is linted and type-checked here."""

import re
import tempfile
from pathlib import Path

from chambers_core.errors import Invalid
from chambers_vfs.paths import NAMESPACE_NAME

_ADAPTER = Path(__file__).with_name("blank_adapter")
_AGENT = Path(__file__).with_name("blank_agent")


def write_adapter(name: str) -> Path:
    """A new folder in the current one."""
    if not NAMESPACE_NAME.fullmatch(name):
        raise Invalid(
            f"{name!r} cannot name a namespace; use up to 63 lower-case letters, digits and hyphens, "
            "starting with a letter."
        )
    # The suffix keeps a name such as `calendar` from hiding one of Python's own modules.
    folder = Path(f"{name.replace('-', '_')}_adapter")
    names = {_ADAPTER.name: folder.name, "Blank": name.title().replace("-", ""), "blank": name}
    return _copy(_ADAPTER, folder, names)


def write_agent(slug: str, parent: Path) -> Path:
    from chambers_runtime import define_agent
    from chambers_runtime.framework.registry import SHIPPED, discover

    if define_agent(slug=slug, prompt="Only the slug is in question.").slug in (
        a.slug for a in discover(SHIPPED)
    ):
        raise Invalid(f"An agent called {slug} ships with Chambers; choose another slug.")
    parent.mkdir(parents=True, exist_ok=True)
    names = {"Blank": slug.replace("-", " ").capitalize(), "blank": slug}
    return _copy(_AGENT, parent / slug.replace("-", "_"), names)


def _copy(blank: Path, folder: Path, names: dict[str, str]) -> Path:
    """The folder appears whole or not at all."""
    if folder.exists():
        raise Invalid(f"{folder} is already here; move it away, or choose another name.")
    with tempfile.TemporaryDirectory(prefix=".chambers-", dir=folder.parent) as scratch:
        draft = Path(scratch, folder.name)
        for source in (*blank.rglob("*.py"), *blank.rglob("*.md")):
            # pytest refuses two test files of one name, so an agent's is named after it.
            file = draft / str(source.relative_to(blank)).replace("blank", folder.name)
            file.parent.mkdir(parents=True, exist_ok=True)
            text = re.sub("|".join(names), lambda word: names[word[0]], source.read_text(encoding="utf-8"))
            file.write_text(text, encoding="utf-8")
        draft.rename(folder)
    return folder
