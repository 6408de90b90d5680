"""The `legal_search` tool."""

from typing import Annotated

from pydantic import Field

from chambers_core.passages import without_markup
from chambers_runtime.framework.context import RunContext
from chambers_runtime.framework.readings import Reading
from chambers_runtime.framework.tools import ToolResult, tool
from chambers_runtime.shared.authorities.sources import Authorities

_NOTHING = "No passage matches. Try other words; this does not show that no authority exists."


@tool(read_only=True)
async def legal_search(
    run: RunContext,
    query: Annotated[str, Field(min_length=1, max_length=300)],
    limit: Annotated[int, Field(ge=1, le=10, description="Passages from each source.")] = 5,
) -> ToolResult:
    """Search judgments, statutes and guidance, and get the passages that match best.

    Query with the words that a judge would use, and put a phrase or a citation in double quotes. The query
    may go to a service outside the firm, so never put a client's name or facts in it.

    A result is an excerpt, which you may cite by its path and page. Its path cannot be read, so search
    again to see more. The search is not complete, and does not say whether an authority is still good law.
    Pass on any notice.
    """
    results = await run.resource(Authorities).search(run.person.firm, query, limit)
    shown, readings = [], []
    for excerpt in results.excerpts:
        text = f"[{excerpt.anchor}]\n{excerpt.text}" if excerpt.anchor else excerpt.text
        shown.append(f"{excerpt.title}\n{excerpt.path} {excerpt.url}".rstrip() + f"\n{text}")
        readings.append(Reading(excerpt.path, text, list(without_markup(excerpt.passages))))
    notices = [f"Notice: {each}" for each in results.notices]
    return ToolResult("\n\n".join((shown or [_NOTHING]) + notices), readings=readings)
