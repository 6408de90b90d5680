"""The kinds of value that commands take, each checked and brought to one spelling."""

import re
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field
from pydantic_core import PydanticCustomError

from chambers_core.patterns import Matching
from chambers_docedit.engine.model.folding import fold
from chambers_word.formats.run_format import HIGHLIGHTS
from chambers_word.markup.fragments import NOT_XML
from chambers_word.markup.values import length

LONGEST_TEXT = 100_000
HREF = r"^(https?://|mailto:)"

# As text, a colour's name means what it does in CSS. As a highlight, it means Word's pen of that name.
_PENS = {name.lower(): colour for name, colour in HIGHLIGHTS.items()}
_INKS = _PENS | {
    "green": "#008000",
    "gray": "#808080",
    "grey": "#808080",
    "orange": "#FFA500",
    "purple": "#800080",
}


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True, defer_build=True)


def complaint(reason: str) -> PydanticCustomError:
    return PydanticCustomError("command", "{reason}", {"reason": reason})


def _writable(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    if found := NOT_XML.search(value):
        raise complaint(f"holds U+{ord(found[0]):04X}, which a Word file cannot; take it out")
    return value.replace("\r\n", "\n").replace("\r", "\n")


def _visible(text: str) -> str:
    if not fold(text).strip(" "):
        raise complaint("is blank; give some words")
    return text


def _colour(names: dict[str, str]) -> AfterValidator:
    def as_hex(text: str) -> str:
        if found := re.fullmatch("#?([0-9A-F]{6}|[0-9A-F]{3})", names.get(text.lower(), text).upper()):
            return "#" + "".join(digit * (6 // len(found[1])) for digit in found[1])
        raise complaint("is not a colour; write it as #RRGGBB")

    return AfterValidator(as_hex)


def _points(value: Any) -> Any:
    stated = length(value.replace(" ", ""), per_point=1) if isinstance(value, str) else None
    return value if stated is None else stated


Text = Annotated[str, Field(max_length=LONGEST_TEXT), BeforeValidator(_writable)]
Words = Annotated[Text, AfterValidator(_visible)]
Name = Annotated[str, Field(min_length=1, max_length=500), BeforeValidator(_writable)]
Explanation = Annotated[str, Field(max_length=2000), BeforeValidator(_writable), AfterValidator(_visible)]
Href = Annotated[
    str,
    Field(max_length=2000),
    Matching(HREF, "start it with https://, http:// or mailto:"),
    BeforeValidator(_writable),
]
Ink = Annotated[str, _colour(_INKS)]
Pen = Annotated[str, _colour(_PENS)]
# The limits are Word's own. A length may also come with its unit, as in `12pt` or `1cm`.
FontSize = Annotated[float, Field(ge=1, le=1638, strict=True), BeforeValidator(_points)]
Indent = Annotated[float, Field(ge=-1584, le=1584, strict=True), BeforeValidator(_points)]
Space = Annotated[float, Field(ge=0, le=1584, strict=True), BeforeValidator(_points)]
