"""Dates and times that can mean only one thing."""

import re
from datetime import UTC, date, datetime
from typing import Annotated
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, Field
from pydantic_core import PydanticCustomError

from chambers_adapters.records.values import complaint

_MONTHS = "january february march april may june july august september october november december"
_MOMENT = re.compile(
    r"(?P<day>.+?)(?:T|,? )(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:\.\d+)?)?"
    r" ?(?P<half>[ap]m\b)? ?(?P<offset>Z\b|[+-]\d\d(?::?\d\d)?)? ?\[?(?P<zone>[a-z][\w/+-]*)?\]?",
    re.IGNORECASE,
)
_YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)")
_YEAR_LAST = re.compile(r"(\d\d?)[-/.](\d\d?)[-/.](\d{4})")
_DAY_FIRST = re.compile(r"(?P<day>\d\d?)(?:st|nd|rd|th)?[ -](?P<month>[a-z]{3,})\.?,?[ -](?P<year>\d{4})")
_MONTH_FIRST = re.compile(r"(?P<month>[a-z]{3,})\.? (?P<day>\d\d?)(?:st|nd|rd|th)?,? (?P<year>\d{4})")

_WRITE_A_DAY = "write it year first, as 2027-04-03"
_GIVE_A_ZONE = "a time needs its zone, as in 2027-04-03T10:00+01:00 or 2027-04-03 10:00 Europe/London"


def _in_iso(text: str) -> str:
    text = " ".join(text.split())
    try:
        if found := _MOMENT.fullmatch(text):
            return _moment(found).isoformat()
        return _day(text).isoformat()
    except PydanticCustomError:
        raise
    except (ValueError, OverflowError):
        raise complaint(f"there is no such date or time; {_WRITE_A_DAY}") from None


def _day(text: str) -> date:
    if found := _YEAR_FIRST.fullmatch(text):
        return date(*map(int, found.groups()))
    if found := _YEAR_LAST.fullmatch(text):
        month, day = sorted((int(found[1]), int(found[2])))
        if month != day <= 12:
            raise complaint(f"the date is ambiguous, as either number could be the month; {_WRITE_A_DAY}")
        return date(int(found[3]), month, day)
    if found := _DAY_FIRST.fullmatch(text.lower()) or _MONTH_FIRST.fullmatch(text.lower()):
        for month, name in enumerate(_MONTHS.split(), 1):
            if name.startswith(found["month"]):
                return date(int(found["year"]), month, int(found["day"]))
    raise complaint(f"the date is incomplete or ambiguous; {_WRITE_A_DAY}")


def _moment(found: re.Match[str]) -> datetime:
    hour = int(found["hour"])
    if found["half"] and hour <= 12:
        hour = hour % 12 + (12 if found["half"].lower() == "pm" else 0)
    clock = f"{_day(found['day'])}T{hour:02}:{found['minute']}:{found['second'] or '00'}"
    moment = datetime.fromisoformat(clock + (found["offset"] or "").upper())
    if not found["zone"]:
        if not moment.tzinfo:
            raise complaint(_GIVE_A_ZONE)
        return moment
    zone = _zone(found["zone"])
    if moment.tzinfo:
        if moment.astimezone(zone).utcoffset() != moment.utcoffset():
            raise complaint("that zone has another offset on that day; give only one of the two")
        return moment
    if moment.replace(tzinfo=zone).utcoffset() != moment.replace(tzinfo=zone, fold=1).utcoffset():
        raise complaint("the clocks change at that time; give its offset, as in 01:30+01:00")
    return moment.replace(tzinfo=zone)


def _zone(name: str) -> ZoneInfo:
    # People write EST and GMT in summer too, and BST is also Bangladesh's.
    if "/" not in name and name != "UTC":
        raise complaint(_GIVE_A_ZONE)
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise complaint(_GIVE_A_ZONE) from None


When = Annotated[
    str,
    Field(
        max_length=100, description="2027-04-03, or with a time and its zone: 2027-04-03 10:00 Europe/London."
    ),
    AfterValidator(_in_iso),
]


def seconds_of(when: str) -> float:
    """For ordering. A day counts from its start in UTC."""
    moment = datetime.fromisoformat(when)
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
