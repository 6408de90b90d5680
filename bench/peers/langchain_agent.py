"""LangChain's agent. It has no checkpointer, since that would write the whole thread at each step."""

from agent_server import MAX_TOKENS, MODEL, PROMPT, serve
from anthropic import AsyncAnthropic, DefaultAioHttpClient
from langchain.agents import create_agent
from langchain_anthropic import ChatAnthropic
from langchain_core.messages import AIMessageChunk, HumanMessage, messages_from_dict, messages_to_dict
from pydantic_core import from_json, to_json


def build_agent(read):
    client = AsyncAnthropic(http_client=DefaultAioHttpClient(), open_telemetry=False)
    model = ChatAnthropic(model=MODEL, max_tokens=MAX_TOKENS, async_client=client)
    agent = create_agent(model, [read], system_prompt=PROMPT)

    async def turn(thread, message):
        history = messages_from_dict([each for save in thread.saves() for each in from_json(save)])
        unsaved = [HumanMessage(message)]
        async for mode, event in agent.astream(
            {"messages": history + unsaved}, {"recursion_limit": 100}, stream_mode=["messages", "updates"]
        ):
            if mode == "messages":
                if isinstance(event[0], AIMessageChunk) and (text := event[0].text):
                    yield {"text": text}
            elif "tools" in event:
                for result in event["tools"]["messages"]:
                    unsaved.append(result)
                    yield {"output": result.content}
            else:
                await thread.save(to_json(messages_to_dict(unsaved + event["model"]["messages"])))
                unsaved = []

    return turn


serve(build_agent)
