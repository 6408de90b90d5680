"""The `fill_form` tool. The `artifacts` adapter fills the form, so its bytes never reach the runtime."""

import json
from collections.abc import AsyncIterator
from typing import Annotated, Any

from pydantic import Field, StrictBool

from chambers_core.errors import Invalid
from chambers_core.patterns import TextPattern
from chambers_runtime.framework.context import RunContext
from chambers_runtime.framework.tools import tool

Answer = Annotated[str, Field(coerce_numbers_to_str=True)]


@tool
async def fill_form(
    run: RunContext,
    form: Annotated[
        str,
        Field(description="As forms://<jurisdiction>/<form>."),
        TextPattern("^forms://", "give a forms:// path"),
    ],
    values: Annotated[dict[str, StrictBool | Answer], Field(description="By field name.")],
    name: Annotated[str, Field(description="What to call the filled PDF.")],
) -> dict[str, Any]:
    """Fill in a form's PDF, and save it among the matter's artifacts for a lawyer to check.

    Read the form first for its fields. Give true or false for a checkbox, and for a choice one of its own.
    Leave out a field whose value you do not have, and never fill in a signature. If any value does not fit,
    nothing is saved. Nothing is signed, filed or sent. Tell the lawyer of the fields that are `left_blank`.
    """
    artifacts = next((root for root in run.roots if root.namespace == "artifacts"), None)
    if artifacts is None:
        raise Invalid("This run has no matter's artifacts to save a form in; say that you cannot fill it.")
    blank = [
        each.get("label") or each["name"]
        async for each in _read_fields(run, form)
        if each["name"] not in values
    ]
    created = await run.vfs.create(artifacts, {"name": name, "from_path": form, "values": values})
    return {"path": str(created.path), "left_blank": blank}


async def _read_fields(run: RunContext, form: str) -> AsyncIterator[dict[str, Any]]:
    token = None
    while token != "":
        page = await run.vfs.read(form, page_token=token or "")
        for field in json.loads(page.text)["fields"]:
            yield field
        token = page.next_page_token
