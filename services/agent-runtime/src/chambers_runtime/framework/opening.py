"""The first message of a run. What varies between runs goes here, so that runs share the prompt's cache."""

from collections.abc import Sequence
from datetime import datetime

from chambers_runtime.framework.context import RunContext
from chambers_runtime.framework.hooks import Hook
from chambers_runtime.models.protocol import ATTACHED, CONTEXT_TAG, Json, text_block


async def opening_of(run: RunContext, hooks: Sequence[Hook], pending: Sequence[str]) -> list[Json]:
    today = datetime.now().astimezone().date()
    lines = [
        f"You are working for {run.person.name} ({run.person.principal}).",
        f"Today is {today:%A} {today.day} {today:%B %Y}.",
    ]
    if run.roots:
        lines += ["You can reach these paths and what lies under them:", *(f"- {root}" for root in run.roots)]
    if pending:
        lines.append(f"These namespaces are not answering at present: {', '.join(pending)}.")
    if run.attachments:
        lines += [ATTACHED, *(f"- {path}" for path in run.attachments)]
    if run.params is not None:
        lines.append(f"Params: {run.params.model_dump_json(by_alias=True)}")
    lines += filter(None, [await hook.context(run) for hook in hooks])
    context = "\n".join([CONTEXT_TAG, *lines, "</context>"])
    return [text_block(text) for text in (context, run.message) if text.strip()]
