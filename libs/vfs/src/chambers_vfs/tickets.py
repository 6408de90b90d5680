"""The tokens that the gateway signs for adapters."""

from chambers_core.auth.tokens import Claims
from chambers_vfs.callers import Caller
from chambers_vfs.ops import Op
from chambers_vfs.paths import Path


class Ticket(Claims):
    """The gateway's yes to one op, at or under one path."""

    NOUN = "ticket"
    TYPE = "chambers-ticket+jwt"
    # With the 5 seconds for which membership is cached, an editor loses a document within the minute.
    LIFETIME_SECONDS = 50

    caller: Caller
    op: Op
    path: Path
    sources: tuple[Path, ...] = ()
    """The paths in the call's body, each of which the caller may read."""

    @property
    def audience(self) -> str:
        return audience_of(self.path.namespace)


def audience_of(namespace: str) -> str:
    return f"chambers:adapter:{namespace}"


class DescribeCredential(Claims):
    """Lets the gateway ask an adapter what it serves."""

    NOUN = "describe credential"
    TYPE = "chambers-describe+jwt"
    AUDIENCE = "chambers:describe"
    LIFETIME_SECONDS = 60


class MembershipCredential(Claims):
    """Lets the gateway ask which matters one person may see."""

    NOUN = "membership credential"
    TYPE = "chambers-membership+jwt"
    AUDIENCE = "chambers:membership"
    LIFETIME_SECONDS = 60

    firm: str
    person: str
