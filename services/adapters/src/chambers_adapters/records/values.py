"""The kinds of value that bodies and loaded rows hold."""

import re
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, StringConstraints
from pydantic_core import PydanticCustomError

from chambers_core.patterns import NO_NUL, ONE_LINE, SLUG, TextPattern

LONGEST_TEXT = 200_000

_LONGEST_AMOUNT = 24
_ADDRESS = r"[^\s@<>,;]+@[^\s@<>,;]+\.[^\s@<>,;]+"
_MAILBOX = re.compile(rf'{_ADDRESS}|(?:"[^"]*"\s*|[^<>@"]*)<{_ADDRESS}>')
# Each way to group thousands and mark the pence. 1.234 fits none, since it could be either.
_AMOUNT = re.compile(
    r"(\d+|\d{1,3}(?:[, '’]\d{2,3})*[, '’]\d{3})(?:\.(\d\d?))?"
    r"|(\d+|\d{1,3}(?:[. ]\d{3})+),(\d\d?)"
    r"|(\d{1,3}(?:\.\d{3}){2,})()",
    re.ASCII,
)


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid")


def complaint(reason: str) -> PydanticCustomError:
    return PydanticCustomError("value", "{reason}", {"reason": reason})


def _mailbox(text: str) -> str:
    if not _MAILBOX.fullmatch(text):
        raise complaint("give one address, as name@example.com or Name <name@example.com>")
    return text


def _amount(given: Any) -> str:
    text = " ".join(str(given).split()).strip("£$€¥ ")
    if len(text) > _LONGEST_AMOUNT or not (found := _AMOUNT.fullmatch(text)):
        raise complaint("write the amount as 1234.50")
    whole, part = (found[1] or found[3] or found[5]), (found[2] or found[4] or "")
    return f"{int(re.sub(r'[^0-9]', '', whole))}.{part:0<2}"


def _lower(given: Any) -> Any:
    return given.lower() if isinstance(given, str) else given


Line = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=300), ONE_LINE]
Text = Annotated[str, StringConstraints(max_length=LONGEST_TEXT), NO_NUL]
Paragraph = Annotated[str, StringConstraints(max_length=2000), NO_NUL]
Slug = Annotated[str, StringConstraints(max_length=64), SLUG]
Mailbox = Annotated[Line, AfterValidator(_mailbox)]
Amount = Annotated[str, BeforeValidator(_amount)]
Currency = Annotated[
    str,
    StringConstraints(to_upper=True),
    TextPattern(r"^[A-Za-z]{3}$", "give its three letters, such as GBP"),
]
Version = Annotated[str, Field(max_length=20, coerce_numbers_to_str=True)]
AnyCase = BeforeValidator(_lower)
