"""Pydantic AI, driven node by node, with no UI adapter between it and the socket."""

from agent_server import MAX_TOKENS, MODEL, PROMPT, serve
from anthropic import AsyncAnthropic, DefaultAioHttpClient
from pydantic_ai import Agent, messages
from pydantic_ai.models.anthropic import AnthropicModel
from pydantic_ai.providers.anthropic import AnthropicProvider

MESSAGES = messages.ModelMessagesTypeAdapter


def build_agent(read):
    client = AsyncAnthropic(http_client=DefaultAioHttpClient(), open_telemetry=False)
    model = AnthropicModel(MODEL, provider=AnthropicProvider(anthropic_client=client))
    agent = Agent(model, instructions=PROMPT, tools=[read], model_settings={"max_tokens": MAX_TOKENS})

    async def turn(thread, message):
        history = [each for save in thread.saves() for each in MESSAGES.validate_json(save)]
        async with agent.iter(message, message_history=history) as run:
            async for node in run:
                if Agent.is_call_tools_node(node):
                    await thread.save(MESSAGES.dump_json(run.all_messages()[-2:]))
                elif not Agent.is_model_request_node(node):
                    continue
                async with node.stream(run.ctx) as events:
                    async for event in events:
                        match event:
                            case messages.PartDeltaEvent(delta=messages.TextPartDelta(content_delta=text)):
                                yield {"text": text}
                            case messages.PartStartEvent(part=messages.TextPart(content=text)):
                                yield {"text": text}
                            case messages.FunctionToolResultEvent():
                                yield {"output": event.part.content}

    return turn


serve(build_agent)
