"""Starting points for a team's own code. Each is real code, so that it is linted and type-checked here."""

import re
import tempfile
from pathlib import Path

from chambers_core.errors import Invalid
from chambers_vfs.paths import NAMESPACE_NAME

_ADAPTER = Path(__file__).with_name("blank_adapter")


def write_adapter(name: str) -> Path:
    """A new folder in the current one, which appears whole or not at all."""
    if not NAMESPACE_NAME.fullmatch(name):
        raise Invalid(
            f"{name!r} cannot name a namespace; use up to 63 lower-case letters, digits and hyphens, "
            "starting with a letter."
        )
    # The suffix keeps a name such as `calendar` from hiding one of Python's own modules.
    folder = Path(f"{name.replace('-', '_')}_adapter")
    if folder.exists():
        raise Invalid(f"{folder} is already here; move it away, or choose another name.")
    names = {_ADAPTER.name: folder.name, "Blank": name.title().replace("-", ""), "blank": name}
    with tempfile.TemporaryDirectory(prefix=".chambers-", dir=".") as draft:
        for source in _ADAPTER.rglob("*.py"):
            file = draft / folder / source.relative_to(_ADAPTER)
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(re.sub("|".join(names), lambda word: names[word[0]], source.read_text()))
        (draft / folder).rename(folder)
    return folder
