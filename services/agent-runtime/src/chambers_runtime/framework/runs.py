"""Starting runs, and finding those that are going."""

import uuid
from datetime import datetime

from chambers.agent.v1 import agent_pb2 as pb
from chambers_core.errors import Invalid, NotFound
from chambers_core.people import Person
from chambers_runtime.framework.definition import AgentDefinition
from chambers_runtime.framework.feed import Feed
from chambers_runtime.framework.loop import Loop
from chambers_runtime.framework.opening import opening_message
from chambers_runtime.framework.run import Run
from chambers_runtime.framework.toolbox import Toolbox
from chambers_runtime.framework.verbs import verb_tools
from chambers_runtime.models.choice import Models
from chambers_vfs.callers import Agent
from chambers_vfs.grants import Grants


class Runs:
    def __init__(self, grants: Grants, models: Models, seams: object) -> None:
        self._grants = grants
        self._models = models
        self._going: dict[str, Run] = {}

    async def start(self, agent: AgentDefinition, person: Person, person_token: str, turn: pb.Turn) -> Run:
        if not turn.message.strip():
            raise Invalid("The message is blank; say what the agent is to do.")
        model = await self._models.named(agent.model)
        catalogue = await self._grants.catalogue()
        access = agent.access(catalogue)
        run_id = uuid.uuid4().hex
        granted = await self._grants.open(
            person,
            person_token,
            run_id=run_id,
            agent=Agent(slug=agent.slug, name=agent.name),
            scope=agent.scope,
            scope_ref=turn.scope_ref,
            direct_structure=turn.direct_structure,
            access=access,
        )
        today = datetime.now().astimezone().date()
        opening = opening_message(
            turn.message, person=person, today=today, roots=granted.roots, pending=catalogue.pending
        )
        feed = Feed()
        toolbox = Toolbox(verb_tools(granted.vfs, access, catalogue), run_id, feed)
        start = pb.Start(run_id=run_id, agent_name=agent.name, model=model.name)
        run = self._going[run_id] = Run(person, start, Loop(agent, model, opening, toolbox, feed), feed)
        run.when_over(lambda: self._going.pop(run_id))
        return run

    async def cancel(self, run_id: str, person: Person) -> None:
        run = self._going.get(run_id)
        # Someone else's run reads the same as none, so that an id gives nothing away.
        if run is None or not run.belongs_to(person):
            raise NotFound("You have no run going with that id; it may have finished already.")
        run.cancel()
        await run.wait()
