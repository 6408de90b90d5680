"""The kinds of value that commands take, each checked and brought to one spelling."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, StrictInt, model_validator
from pydantic_core import PydanticCustomError

from chambers_core.patterns import TextPattern
from chambers_docedit.engine.model.text import fold
from chambers_docedit.engine.planner.results import invalid
from chambers_word.formatting.runs import HIGHLIGHTS
from chambers_word.markup.elements import ILLEGAL_XML_CHARS, parse_length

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


class StrictModel(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True, defer_build=True)


def field_error(reason: str) -> PydanticCustomError:
    return PydanticCustomError("command", "{reason}", {"reason": reason})


def _writable(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    if found := ILLEGAL_XML_CHARS.search(value):
        raise field_error(f"holds U+{ord(found[0]):04X}, which a Word file cannot; take it out")
    return value.replace("\r\n", "\n").replace("\r", "\n")


def _visible(text: str) -> str:
    if not fold(text).strip(" "):
        raise field_error("is blank; give some words")
    return text


def _colour(names: dict[str, str]) -> AfterValidator:
    def as_hex(text: str) -> str:
        if found := re.fullmatch("#?([0-9A-F]{6}|[0-9A-F]{3})", names.get(text.lower(), text).upper()):
            return "#" + "".join(digit * (6 // len(found[1])) for digit in found[1])
        raise field_error("is not a colour; write it as #RRGGBB")

    return AfterValidator(as_hex)


def _points(value: Any) -> Any:
    stated = parse_length(value.replace(" ", ""), per_point=1) if isinstance(value, str) else None
    return value if stated is None else stated


Text = Annotated[str, Field(max_length=LONGEST_TEXT), BeforeValidator(_writable)]
NonBlankText = Annotated[Text, AfterValidator(_visible)]
ShortText = Annotated[str, Field(min_length=1, max_length=500), BeforeValidator(_writable)]
Explanation = Annotated[str, Field(max_length=2000), BeforeValidator(_writable), AfterValidator(_visible)]
Href = Annotated[
    str,
    Field(max_length=2000),
    TextPattern(HREF, "start it with https://, http:// or mailto:"),
    BeforeValidator(_writable),
]
TextColour = Annotated[str, _colour(_INKS)]
HighlightColour = Annotated[str, _colour(_PENS)]
# The limits are Word's own. A length may also come with its unit, as in `12pt` or `1cm`.
FontSize = Annotated[float, Field(ge=1, le=1638, strict=True), BeforeValidator(_points)]
Indent = Annotated[float, Field(ge=-1584, le=1584, strict=True), BeforeValidator(_points)]
Space = Annotated[float, Field(ge=0, le=1584, strict=True), BeforeValidator(_points)]


_Nth = Annotated[StrictInt, Field(ge=1)]


class Command(StrictModel):
    explanation: Explanation
    """Why, in one sentence for the lawyer. It shows on the suggestion's card."""
    group: ShortText | None = None
    """Commands with the same group apply together or not at all, and are reviewed together."""


class TargetedCommand(Command):
    block_id: ShortText | None = None
    """From the map. Without it, `find` searches the section or the whole document."""
    find: NonBlankText | None = None
    """Plain text within one block, as the map shows it, without the label. Without it, the target is the
    whole block. Case counts; the kind of space, quote or dash does not. Give numbers whole."""
    context_before: Text | None = None
    """Text that must stand directly before the match. It is not changed."""
    context_after: Text | None = None
    """Likewise, directly after."""
    occurrence: _Nth | None = None
    """Which match, from 1, when there are several."""
    expected_block_hash: (
        Annotated[str, TextPattern("^[0-9a-fA-F]{8,64}$", "copy the hash from the map: 8 to 64 hex digits")]
        | None
    ) = None
    """The block's hash from the map, so that nothing lands if the block has changed."""

    @property
    def needs_target(self) -> bool:
        return True

    @model_validator(mode="after")
    def _has_target(self) -> Self:
        if self.find is None:
            if self.block_id is None and self.needs_target:
                raise invalid("block_id", "give block_id, find, or both")
            for name in ("context_before", "context_after", "occurrence"):
                if getattr(self, name) not in (None, "", 1):
                    raise invalid(name, "it narrows `find`, so give `find` too or leave it out")
        return self


class MultiMatchCommand(TargetedCommand):
    occurrence: _Nth | Literal["all"] | None = None  # type: ignore[assignment]
    """`"all"` takes every whole-word match, in headers and notes too, and reports in `left` what it did not
    take, such as plurals and other letter cases. Use it to rename a term."""
    excepted: Annotated[list[NonBlankText], Field(max_length=100)] | None = Field(None, alias="except")
    """With `"all"`: longer phrases, in any letter case, whose matches must stay."""

    @model_validator(mode="after")
    def _sweeps_soundly(self) -> Self:
        if self.excepted and self.occurrence != "all":
            raise invalid("except", 'it goes only with "occurrence": "all"')
        if self.occurrence == "all" and self.expected_block_hash and not self.block_id:
            raise invalid("expected_block_hash", 'it names one block, so with "all" it needs block_id')
        return self
