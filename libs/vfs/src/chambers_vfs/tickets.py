"""The tokens that the gateway signs for adapters, and the caller that a ticket identifies."""

from pydantic import BaseModel, Field

from chambers_core.auth.people import Name, Person
from chambers_core.auth.tokens import Claims
from chambers_vfs.ops import Op, Scope
from chambers_vfs.paths import Path

MCP_CLIENT = "MCP client"
"""The prefix of the author's name on anything that a person's own MCP client writes."""
UNCHECKED_TICKET_SECONDS = 3
"""The lifetime of a person's ticket to an adapter that may be unable to ask the gateway about it."""


class Agent(BaseModel, frozen=True):
    slug: Name
    name: Name
    """The display name, such as "Lawrence"."""


class Reach(BaseModel, frozen=True):
    """The scopeRefs that a run may access, provided that its person may too."""

    refs: frozenset[tuple[Scope, str]]
    every_jurisdiction: bool = False

    def includes(self, scope: Scope, ref: str) -> bool:
        return (scope, ref) in self.refs or (scope is Scope.JURISDICTION and self.every_jurisdiction)


class Run(BaseModel, frozen=True):
    id: str
    agent: Agent
    reach: Reach
    direct_structure: bool = False
    """Apply changes of document structure at once, as the frontend cannot show them as pending."""


class Caller(BaseModel, frozen=True):
    """A person, or an agent's run on behalf of a person."""

    person: Person
    run: Run | None = None
    """None when the person calls directly."""

    @property
    def author(self) -> str:
        """The author's name for anything that this call writes: the agent's, or else the person's."""
        return self.run.agent.name if self.run else self.person.name


class Ticket(Claims):
    """The gateway's permission for one op, at or under one path."""

    NOUN = "ticket"
    TYPE = "chambers-ticket+jwt"
    LIFETIME_SECONDS = 50

    caller: Caller
    op: Op
    path: Path
    sources: tuple[Path, ...] = ()
    """The paths in the call's body, each of which the caller may read."""
    direct: bool = Field(default=False, exclude_if=lambda direct: not direct)
    """The person holds this ticket, so the gateway does not see the calls that they make with it."""
    gateway: str = Field(default="", exclude_if=lambda gateway: not gateway)
    """In a direct ticket, the address of the replica that issued it, for an adapter that knows no other."""

    @property
    def audience(self) -> str:
        return adapter_audience(self.path.namespace)


def adapter_audience(namespace: str) -> str:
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
