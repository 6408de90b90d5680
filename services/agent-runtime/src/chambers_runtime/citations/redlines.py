"""An uploaded Word file, in which an agent's tracked changes and comments may have come back."""

import re
from collections.abc import Collection

from chambers_core.signposts import CHANGED_BY, COMMENT_BY
from chambers_runtime.citations.bylines import is_by
from chambers_runtime.citations.quoting import GAP

# A file's text is extracted once and stored, and some was stored with only this to tell of its changes.
_UNATTRIBUTED = "[This file has tracked changes. They are shown as if accepted.]"
_COMMENT = re.compile(rf"{re.escape(COMMENT_BY)}([^]]*)")


def hides_whose_changes(text: str) -> bool:
    return _UNATTRIBUTED in text


def without_agents_lines(page: str, agents: Collection[str]) -> str:
    """A file says whose changes a line holds but not where they are, so an agent's close all of it."""
    lines = []
    for line in page.split("\n"):
        # The words themselves may hold the sign, so the last one counts.
        words, changers = line.rsplit(CHANGED_BY, 1) if CHANGED_BY in line else (line, "")
        names = [*changers.removesuffix("]").split("; "), *_COMMENT.findall(words)]
        lines.append(GAP if any(is_by(name, agents) for name in names if name) else words)
    return "\n".join(lines)
