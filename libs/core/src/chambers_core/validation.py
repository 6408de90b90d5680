"""Pydantic's complaints, in words that leave out the values that were sent."""

from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from chambers_core.errors import Invalid

M = TypeVar("M", bound=BaseModel)

_MOST_PROBLEMS = 5


def validated(model: type[M], given: Any, noun: str) -> M:
    try:
        return model.model_validate(given)
    except ValidationError as error:
        raise Invalid(f"The {noun} is wrong ({problems(error)}); mend it and try again.") from None


def problems(error: ValidationError) -> str:
    found = error.errors(include_input=False, include_url=False)
    told = [
        f"{'.'.join(map(str, each['loc']))}: {_in_words(each)}" if each["loc"] else _in_words(each)
        for each in found[:_MOST_PROBLEMS]
    ]
    if len(found) > _MOST_PROBLEMS:
        told.append(f"and {len(found) - _MOST_PROBLEMS} more")
    return "; ".join(told)


def _in_words(problem: ErrorDetails) -> str:
    """Pydantic speaks of Python's classes, to a caller who sent JSON."""
    if problem["type"] == "model_type":
        return "Input should be an object"
    return problem["msg"].removeprefix("Value error, ")
