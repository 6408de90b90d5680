"""What the model is told before any message, for a run and for `DescribeAgent` alike."""

from collections.abc import Iterable

from pydantic_core import to_json

from chambers.agent.v1 import agent_pb2 as pb
from chambers_runtime.framework.definition import AgentDefinition
from chambers_runtime.framework.plugins import Plugins
from chambers_runtime.framework.prompts import PromptText
from chambers_runtime.framework.tools import Tool
from chambers_runtime.framework.verbs import verb_tools
from chambers_runtime.models.protocol import Json
from chambers_runtime.runs.output import output_guidance
from chambers_vfs.namespaces import Catalogue
from chambers_vfs.ops import VERBS


def system_of(agent: AgentDefinition, prompt: PromptText, seams: Plugins) -> str:
    parts = [prompt.text, seams.citing.guidance if agent.citations else "", output_guidance(agent.output)]
    return "\n\n".join(filter(None, parts))


def as_offered(tools: Iterable[Tool]) -> list[Json]:
    return [
        {"name": tool.name, "description": tool.description, "input_schema": tool.input_schema}
        for tool in tools
    ]


def briefing_of(agent: AgentDefinition, catalogue: Catalogue, seams: Plugins) -> pb.DescribeAgentResponse:
    access, prompt = agent.access(catalogue), agent.prompt.template(agent.slug, seams.resources)
    verbs, _ = verb_tools(access, catalogue)
    return pb.DescribeAgentResponse(
        access=[
            pb.NamespaceVerbs(namespace=name, verbs=[verb for verb in VERBS if verb in access[name]])
            for name in sorted(access)
        ],
        prompt=system_of(agent, prompt, seams),
        prompt_version=prompt.version or 0,
        tools_json=to_json(as_offered([*verbs, *agent.tools])).decode(),
    )
