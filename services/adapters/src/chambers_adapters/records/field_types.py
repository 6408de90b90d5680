"""The types of the fields in request bodies and loaded rows. An ambiguous date or amount is refused."""

import re
from datetime import UTC, date, datetime
from typing import Annotated, Any
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, StringConstraints
from pydantic_core import PydanticCustomError

from chambers_core.errors import Invalid
from chambers_core.patterns import NO_NUL, ONE_LINE, SLUG, TextPattern
from chambers_vfs.paths import check_segment

MAX_TEXT_CHARACTERS = 200_000

_MAX_AMOUNT_CHARACTERS = 24
_ADDRESS = r"[^\s@<>,;]+@[^\s@<>,;]+\.[^\s@<>,;]+"
_MAILBOX = re.compile(rf'{_ADDRESS}|(?:"[^"]*"\s*|[^<>@"]*)<{_ADDRESS}>')
# Each way to group thousands and mark decimals. 1.234 matches none, since its dot could be either.
_AMOUNT = re.compile(
    r"(\d+|\d{1,3}(?:[, '’]\d{2,3})*[, '’]\d{3})(?:\.(\d\d?))?"
    r"|(\d+|\d{1,3}(?:[. ]\d{3})+),(\d\d?)"
    r"|(\d{1,3}(?:\.\d{3}){2,})()",
    re.ASCII,
)
_MONTHS = "january february march april may june july august september october november december"
_DATETIME = re.compile(
    r"(?P<day>.+?)(?:T|,? )(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:\.\d+)?)?"
    r" ?(?P<meridiem>[ap]m\b)? ?(?P<offset>Z\b|[+-]\d\d(?::?\d\d)?)? ?\[?(?P<zone>[a-z][\w/+-]*)?\]?",
    re.IGNORECASE,
)
_YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)")
_YEAR_LAST = re.compile(r"(\d\d?)[-/.](\d\d?)[-/.](\d{4})")
_DAY_FIRST = re.compile(r"(?P<day>\d\d?)(?:st|nd|rd|th)?[ -](?P<month>[a-z]{3,})\.?,?[ -](?P<year>\d{4})")
_MONTH_FIRST = re.compile(r"(?P<month>[a-z]{3,})\.? (?P<day>\d\d?)(?:st|nd|rd|th)?,? (?P<year>\d{4})")

_DATE_HINT = "write it year first, as 2027-04-03"
_ZONE_HINT = "a time needs its zone, as in 2027-04-03T10:00+01:00 or 2027-04-03 10:00 Europe/London"


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid")


def field_error(reason: str) -> PydanticCustomError:
    return PydanticCustomError("value", "{reason}", {"reason": reason})


def _check_mailbox(text: str) -> str:
    if not _MAILBOX.fullmatch(text):
        raise field_error("give one address, as name@example.com or Name <name@example.com>")
    return text


def _parse_amount(value: Any) -> str:
    text = " ".join(str(value).split()).strip("£$€¥ ")
    if len(text) > _MAX_AMOUNT_CHARACTERS or not (match := _AMOUNT.fullmatch(text)):
        raise field_error("write the amount as 1234.50")
    whole, fraction = (match[1] or match[3] or match[5]), (match[2] or match[4] or "")
    return f"{int(re.sub(r'[^0-9]', '', whole))}.{fraction:0<2}"


def _lower(value: Any) -> Any:
    return value.lower() if isinstance(value, str) else value


def _check_file_name(name: str) -> str:
    try:
        check_segment(name)
    except Invalid as error:
        raise field_error(error.message) from None
    return name


def _to_iso(text: str) -> str:
    text = " ".join(text.split())
    try:
        if match := _DATETIME.fullmatch(text):
            return _parse_datetime(match).isoformat()
        return _parse_date(text).isoformat()
    except PydanticCustomError:
        raise
    except (ValueError, OverflowError):
        raise field_error(f"there is no such date or time; {_DATE_HINT}") from None


def _parse_date(text: str) -> date:
    if match := _YEAR_FIRST.fullmatch(text):
        return date(*map(int, match.groups()))
    if match := _YEAR_LAST.fullmatch(text):
        month, day = sorted((int(match[1]), int(match[2])))
        if month != day <= 12:
            raise field_error(f"the date is ambiguous, as either number could be the month; {_DATE_HINT}")
        return date(int(match[3]), month, day)
    if match := _DAY_FIRST.fullmatch(text.lower()) or _MONTH_FIRST.fullmatch(text.lower()):
        for month, name in enumerate(_MONTHS.split(), 1):
            if name.startswith(match["month"]):
                return date(int(match["year"]), month, int(match["day"]))
    raise field_error(f"the date is incomplete or ambiguous; {_DATE_HINT}")


def _parse_datetime(match: re.Match[str]) -> datetime:
    hour = int(match["hour"])
    if match["meridiem"] and hour <= 12:
        hour = hour % 12 + (12 if match["meridiem"].lower() == "pm" else 0)
    clock = f"{_parse_date(match['day'])}T{hour:02}:{match['minute']}:{match['second'] or '00'}"
    result = datetime.fromisoformat(clock + (match["offset"] or "").upper())
    if not match["zone"]:
        if not result.tzinfo:
            raise field_error(_ZONE_HINT)
        return result
    zone = _parse_zone(match["zone"])
    if result.tzinfo:
        if result.astimezone(zone).utcoffset() != result.utcoffset():
            raise field_error("that zone has another offset on that day; give only one of the two")
        return result
    if result.replace(tzinfo=zone).utcoffset() != result.replace(tzinfo=zone, fold=1).utcoffset():
        raise field_error("the clocks change at that time; give its offset, as in 01:30+01:00")
    return result.replace(tzinfo=zone)


def _parse_zone(name: str) -> ZoneInfo:
    # People write EST and GMT in summer too, and BST is also Bangladesh's.
    if "/" not in name and name != "UTC":
        raise field_error(_ZONE_HINT)
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise field_error(_ZONE_HINT) from None


def to_timestamp(value: str) -> float:
    """For sorting. A date with no time counts as midnight in UTC."""
    result = datetime.fromisoformat(value)
    return (result if result.tzinfo else result.replace(tzinfo=UTC)).timestamp()


Line = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=300), ONE_LINE]
Text = Annotated[str, StringConstraints(max_length=MAX_TEXT_CHARACTERS), NO_NUL]
Paragraph = Annotated[str, StringConstraints(max_length=2000), NO_NUL]
Slug = Annotated[str, StringConstraints(max_length=64), SLUG]
Mailbox = Annotated[Line, AfterValidator(_check_mailbox)]
Amount = Annotated[str, BeforeValidator(_parse_amount)]
Currency = Annotated[
    str,
    StringConstraints(to_upper=True),
    TextPattern(r"^[A-Za-z]{3}$", "give its three letters, such as GBP"),
]
Version = Annotated[str, Field(max_length=20, coerce_numbers_to_str=True)]
IgnoreCase = BeforeValidator(_lower)
FileName = Annotated[Line, AfterValidator(_check_file_name)]
"""It becomes the name of a download, so it cannot contain a folder."""
DateOrTime = Annotated[
    str,
    Field(
        max_length=100, description="2027-04-03, or with a time and its zone: 2027-04-03 10:00 Europe/London."
    ),
    AfterValidator(_to_iso),
]
