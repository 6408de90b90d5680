"""What the model is told: the system prompt, the tools and a run's first message."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from functools import cache

from pydantic import BaseModel
from pydantic_core import to_json

from chambers_runtime.citations.parser import CITATION_GUIDANCE
from chambers_runtime.framework.context import RunContext
from chambers_runtime.framework.definition import AgentDefinition
from chambers_runtime.framework.prompts import PromptText
from chambers_runtime.framework.tools import Tool
from chambers_runtime.models.protocol import ATTACHMENTS_HEADING, CONTEXT_TAG, Json, text_block


def build_system_prompt(agent: AgentDefinition, prompt: PromptText) -> str:
    parts = [prompt.text]
    if agent.citations:
        parts.append(CITATION_GUIDANCE)
    if agent.output:
        parts.append(_output_guidance(agent.output))
    return "\n\n".join(filter(None, parts))


def describe_tools(tools: Iterable[Tool]) -> list[Json]:
    """Returns the tools' definitions in the Messages API's form."""
    return [
        {"name": tool.name, "description": tool.description, "input_schema": tool.input_schema}
        for tool in tools
    ]


async def build_opening(run: RunContext, agent: AgentDefinition, unavailable: Sequence[str]) -> list[Json]:
    """Returns the blocks of a run's first message.

    Whatever varies between runs goes here and not in the system prompt, so that runs share the prompt cache.
    """
    today = datetime.now().astimezone().date()
    lines = [
        f"You are working for {run.person.name} ({run.person.principal}).",
        f"Today is {today:%A} {today.day} {today:%B %Y}.",
    ]
    has_tools = agent.offer_verbs or agent.tools
    if run.roots and has_tools:
        lines += ["You can reach these paths and what lies under them:", *(f"- {root}" for root in run.roots)]
    if unavailable and has_tools:
        lines.append(f"These namespaces are not answering at present: {', '.join(unavailable)}.")
    if run.attachments:
        lines += [ATTACHMENTS_HEADING, *(f"- {path}" for path in run.attachments)]
    if run.params is not None:
        lines.append(f"Params: {run.params.model_dump_json(by_alias=True)}")
    lines += filter(None, [await hook.context(run) for hook in agent.hooks])
    context = "\n".join([CONTEXT_TAG, *lines, "</context>"])
    return [text_block(text) for text in (context, run.message) if text.strip()]


@cache
def _output_guidance(model: type[BaseModel]) -> str:
    schema = to_json(model.model_json_schema()).decode()
    return f"When you have finished, your last reply must be only JSON that fits this schema:\n{schema}"
