"""Pydantic's complaints, in words that leave out the values that were sent."""

from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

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
        f"{'.'.join(map(str, each['loc']))}: {each['msg']}" if each["loc"] else each["msg"]
        for each in found[:_MOST_PROBLEMS]
    ]
    if len(found) > _MOST_PROBLEMS:
        told.append(f"and {len(found) - _MOST_PROBLEMS} more")
    return "; ".join(told)
