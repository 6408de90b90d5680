"""Describes Pydantic's validation errors without quoting the values that were sent."""

from collections.abc import Iterator
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from chambers_core.errors import Invalid

M = TypeVar("M", bound=BaseModel)

_MAX_ERRORS = 5


def validate_model(model: type[M], value: Any, noun: str) -> M:
    try:
        return model.model_validate(value)
    except ValidationError as error:
        raise Invalid(f"The {noun} is invalid ({describe_errors(error)}); fix it and try again.") from None


def check_filters(**filters: object) -> dict[str, Any]:
    """Returns those that are not None, as text. An empty one is refused, since it would match everything."""
    given = {name: str(value) for name, value in filters.items() if value is not None}
    if empty := [name for name, value in given.items() if not value]:
        raise Invalid(f"`{empty[0]}` is empty; give it a value, or leave it out.")
    return given


def describe_errors(error: ValidationError) -> str:
    errors = error.errors(include_input=False, include_url=False)
    messages = [
        f"{'.'.join(map(str, each['loc']))}: {_message(each)}" if each["loc"] else _message(each)
        for each in errors[:_MAX_ERRORS]
    ]
    if len(errors) > _MAX_ERRORS:
        messages.append(f"and {len(errors) - _MAX_ERRORS} more")
    return "; ".join(messages)


def _message(error: ErrorDetails) -> str:
    """Pydantic's message would name a Python class, but the caller sent JSON."""
    if error["type"] == "model_type":
        return "Input should be an object"
    return error["msg"].removeprefix("Value error, ")


def find_fields(data: object, name: str) -> Iterator[object]:
    """Yields the values, other than null, of a dotted name in JSON. A list stands for each of its items."""
    key, _, rest = name.partition(".")
    value = data.get(key) if isinstance(data, dict) else None
    for each in value if isinstance(value, list) else [value]:
        if rest:
            yield from find_fields(each, rest)
        elif each is not None:
            yield each
