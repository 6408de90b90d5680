"""Finds and loads agents. Each is a folder whose `agent.py` sets `agent`, and needs no registration."""

import importlib
import sys
import uuid
from collections.abc import Iterable, Iterator
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType

from chambers_core.auth.people import Person
from chambers_core.errors import Denied, Invalid, NotFound
from chambers_runtime.framework.definition import AgentDefinition

SHIPPED = Path(__file__).parent.with_name("agents")
ENTRY_POINTS = "chambers.agents"


class Registry:
    def __init__(self, agents: Iterable[AgentDefinition]) -> None:
        self._agents: dict[str, AgentDefinition] = {}
        for agent in sorted(agents, key=lambda agent: agent.slug):
            if agent.slug in self._agents:
                raise Invalid(f"Two agents have the slug {agent.slug!r}; rename one.")
            self._agents[agent.slug] = agent

    def available_to(self, person: Person) -> list[AgentDefinition]:
        return [agent for agent in self._agents.values() if person.principal in agent.principals]

    def get(self, slug: str, person: Person) -> AgentDefinition:
        if slug not in self._agents:
            slugs = ", ".join(agent.slug for agent in self.available_to(person)) or "none"
            raise NotFound(f"There is no agent with that slug; those that you may run are: {slugs}.")
        agent = self._agents[slug]
        if person.principal not in agent.principals:
            principals = " or ".join(sorted(agent.principals))
            raise Denied(f"The agent {slug!r} runs only for the principal {principals}; sign in as one.")
        return agent


def load_agents(folder: Path | None) -> list[AgentDefinition]:
    """Loads the shipped agents, those of installed packages, and those under `folder`."""
    folders = [SHIPPED, *_find_installed_folders(), *([folder] if folder else [])]
    return [agent for each in dict.fromkeys(each.resolve() for each in folders) for agent in discover(each)]


def _find_installed_folders() -> Iterator[Path]:
    for entry in entry_points(group=ENTRY_POINTS):
        try:
            yield from map(Path, entry.load().__path__)
        except Exception as error:
            raise Invalid(
                f"Cannot load {entry.value} ({type(error).__name__}: {error}); "
                f"an entry point in {ENTRY_POINTS} must name a package that holds agents' folders."
            ) from error


def discover(folder: Path) -> Iterator[AgentDefinition]:
    """Loads the agents in the folders directly under `folder`."""
    for source in sorted(folder.glob("*/agent.py")):
        try:
            agent = getattr(_import(source), "agent", None)
        except Exception as error:
            reason = error.message if isinstance(error, Invalid) else f"{type(error).__name__}: {error}"
            raise Invalid(f"Cannot load {source}. {reason}") from error
        if not isinstance(agent, AgentDefinition):
            raise Invalid(f"{source} defines no agent; add `agent = define_agent(...)`.")
        yield agent.model_copy(update={"folder": source.parent})


def _import(source: Path) -> ModuleType:
    # Each folder becomes a package of its own, so it can import its siblings relatively wherever it is.
    package = ModuleType(f"chambers_agent_{uuid.uuid4().hex}")
    package.__path__ = [str(source.parent)]
    sys.modules[package.__name__] = package
    return importlib.import_module(f"{package.__name__}.{source.stem}")
