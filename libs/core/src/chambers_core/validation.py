"""Pydantic's complaints, in words that leave out the values that were sent."""

from pydantic import ValidationError

_MOST_PROBLEMS = 5


def problems(error: ValidationError) -> str:
    found = error.errors(include_input=False, include_url=False)
    told = [
        f"{'.'.join(map(str, each['loc']))}: {each['msg']}" if each["loc"] else each["msg"]
        for each in found[:_MOST_PROBLEMS]
    ]
    if len(found) > _MOST_PROBLEMS:
        told.append(f"and {len(found) - _MOST_PROBLEMS} more")
    return "; ".join(told)
