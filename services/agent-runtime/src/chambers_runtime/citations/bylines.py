"""Whose words they are."""

import re
from collections.abc import Collection


def is_by(byline: str, agents: Collection[str]) -> bool:
    """Whether the name that opens it is an agent's. Lawrence Smith is not Lawrence."""
    return any(re.match(rf"{re.escape(name)}(?:$|[:,]| \()", byline) for name in agents)
