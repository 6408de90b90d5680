"""Who is behind a call: a person, or an agent's run on a person's behalf."""

from pydantic import BaseModel, ConfigDict

from chambers_core.auth.people import Name, Person
from chambers_vfs.ops import Scope

MCP_CLIENT = "MCP client"
"""Opens the name on whatever a person's own MCP client writes."""


class _Value(BaseModel):
    model_config = ConfigDict(frozen=True)


class Agent(_Value):
    slug: Name
    name: Name
    """What a lawyer sees, such as "Lawrence"."""


class Reach(_Value):
    """The scopeRefs that a run may touch, if its person may too."""

    refs: frozenset[tuple[Scope, str]]
    every_jurisdiction: bool = False

    def includes(self, scope: Scope, ref: str) -> bool:
        return (scope, ref) in self.refs or (scope is Scope.JURISDICTION and self.every_jurisdiction)


class Run(_Value):
    id: str
    agent: Agent
    reach: Reach
    direct_structure: bool = False
    """The frontend cannot draw pending changes of a document's structure, so they apply at once."""


class Caller(_Value):
    person: Person
    run: Run | None = None
    """None when the person calls directly."""

    @property
    def author(self) -> str:
        """The name to put on what this call writes: the agent's, or else the person's."""
        return self.run.agent.name if self.run else self.person.name
