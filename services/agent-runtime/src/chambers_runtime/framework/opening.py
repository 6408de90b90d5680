"""The first message of a run. What varies between runs goes here, so that runs share the prompt's cache."""

from collections.abc import Sequence
from datetime import date

from chambers_core.people import Person
from chambers_runtime.models.protocol import Json
from chambers_vfs.paths import Path


def opening_message(
    message: str, *, person: Person, today: date, roots: Sequence[Path], pending: Sequence[str]
) -> Json:
    lines = [
        f"You are working for {person.name} ({person.principal}).",
        f"Today is {today:%A} {today.day} {today:%B %Y}.",
    ]
    if roots:
        lines += ["You can reach these paths and what lies under them:", *(f"- {root}" for root in roots)]
    if pending:
        lines.append(f"These namespaces are not answering at present: {', '.join(pending)}.")
    context = "\n".join(["<context>", *lines, "</context>"])
    return {"role": "user", "content": [{"type": "text", "text": context}, {"type": "text", "text": message}]}
