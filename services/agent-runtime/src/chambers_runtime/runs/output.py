"""The output of an agent that has an output model."""

import re
from functools import cache
from typing import Any

from pydantic import BaseModel, ValidationError
from pydantic_core import to_json

from chambers_core.errors import Invalid
from chambers_core.validation import describe_errors
from chambers_runtime.framework.context import RunContext

_FENCED = re.compile(r"^```(?:json)?[ \t]*\n(.*)\n```\s*\Z", re.DOTALL | re.MULTILINE)


@cache
def output_guidance(model: type[BaseModel] | None) -> str:
    if model is None:
        return ""
    return (
        "When you have finished, your last reply must be only JSON that fits this schema:\n"
        + to_json(model.model_json_schema()).decode()
    )


def output_of(model: type[BaseModel] | None, answer: str, run: RunContext) -> Any:
    """What hooks are given for the model's last words. Raises `Invalid` if they do not fit.

    The output model's validators find the run in `info.context`.
    """
    if model is None:
        return answer
    # A model that is not held to the schema tends to write a code block.
    fenced = _FENCED.search(answer)
    try:
        return model.model_validate_json(fenced[1] if fenced else answer, context=run)
    except ValidationError as error:
        raise Invalid(f"It does not fit the schema ({describe_errors(error)}).") from None
