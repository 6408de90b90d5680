"""What an admin is told of an erasure."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Erasure:
    erased: list[str]
    """The namespaces that now hold nothing of the matter."""
    not_covered: list[str]
    """Those whose adapters do not erase. Their owners must do it."""
    failed: dict[str, str]
    """Those that may still hold some of it, each with the reason. Erase again."""
