"""The field types and base classes that commands share.

The docstrings of a command class and of its fields are sent to the model, by `guidance`.
"""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, StrictInt, model_validator
from pydantic_core import PydanticCustomError

from chambers_core.patterns import TextPattern
from chambers_docedit.engine.model.text import fold
from chambers_docedit.engine.planner.results import invalid
from chambers_word.formatting.runs import HIGHLIGHTS
from chambers_word.markup.wml import ILLEGAL_XML_CHARS, parse_length

MAX_TEXT_LENGTH = 100_000
HREF = r"^(https?://|mailto:)"

# A colour's name has its CSS meaning for text, and means Word's highlighter of that name for a highlight.
_HIGHLIGHT_COLOURS = {name.lower(): colour for name, colour in HIGHLIGHTS.items()}
_TEXT_COLOURS = _HIGHLIGHT_COLOURS | {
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


def _normalise_text(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    if found := ILLEGAL_XML_CHARS.search(value):
        raise field_error(f"contains U+{ord(found[0]):04X}, which a Word file cannot store; remove it")
    return value.replace("\r\n", "\n").replace("\r", "\n")


def _check_not_blank(text: str) -> str:
    if not fold(text).strip(" "):
        raise field_error("is blank; give some words")
    return text


def _colour_validator(names: dict[str, str]) -> AfterValidator:
    def as_hex(text: str) -> str:
        if found := re.fullmatch("#?([0-9A-F]{6}|[0-9A-F]{3})", names.get(text.lower(), text).upper()):
            return "#" + "".join(digit * (6 // len(found[1])) for digit in found[1])
        raise field_error("is not a colour; write it as #RRGGBB")

    return AfterValidator(as_hex)


def _to_points(value: Any) -> Any:
    points = parse_length(value.replace(" ", ""), per_point=1) if isinstance(value, str) else None
    return value if points is None else points


_NORMALISED, _NOT_BLANK = BeforeValidator(_normalise_text), AfterValidator(_check_not_blank)

Text = Annotated[str, Field(max_length=MAX_TEXT_LENGTH), _NORMALISED]
NonBlankText = Annotated[Text, _NOT_BLANK]
ShortText = Annotated[str, Field(min_length=1, max_length=500), _NORMALISED]
Href = Annotated[
    str, Field(max_length=2000), TextPattern(HREF, "start it with https://, http:// or mailto:"), _NORMALISED
]
TextColour = Annotated[str, _colour_validator(_TEXT_COLOURS)]
HighlightColour = Annotated[str, _colour_validator(_HIGHLIGHT_COLOURS)]
# The limits are Word's own. A length may also come with its unit, as in `12pt` or `1cm`.
FontSize = Annotated[float, Field(ge=1, le=1638, strict=True), BeforeValidator(_to_points)]
Indent = Annotated[float, Field(ge=-1584, le=1584, strict=True), BeforeValidator(_to_points)]
Space = Annotated[float, Field(ge=0, le=1584, strict=True), BeforeValidator(_to_points)]
_Ordinal = Annotated[StrictInt, Field(ge=1)]
_BlockHash = Annotated[
    str, TextPattern("^[0-9a-fA-F]{8,64}$", "copy the hash from the map: 8 to 64 hex digits")
]


class Command(StrictModel):
    explanation: Annotated[str, Field(max_length=2000), _NORMALISED, _NOT_BLANK]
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
    """Text that must come directly before the match. It is not changed."""
    context_after: Text | None = None
    """Likewise, directly after."""
    occurrence: _Ordinal | None = None
    """Which match, from 1, when there are several."""
    expected_block_hash: _BlockHash | None = None
    """The block's hash from the map, so that nothing is applied if the block has changed."""

    @property
    def needs_target(self) -> bool:
        return True

    @model_validator(mode="after")
    def _check_target(self) -> Self:
        if self.find is None:
            if self.block_id is None and self.needs_target:
                raise invalid("block_id", "give block_id, find, or both")
            for name in ("context_before", "context_after", "occurrence"):
                if getattr(self, name) not in (None, "", 1):
                    raise invalid(name, "it narrows `find`, so give `find` too or leave it out")
        return self


class MultiMatchCommand(TargetedCommand):
    occurrence: _Ordinal | Literal["all"] | None = None  # type: ignore[assignment]
    """`"all"` applies to every whole-word match, in headers and notes too, and reports in `left` what it
    skipped, such as plurals and other letter cases."""
    excepted: Annotated[list[NonBlankText], Field(max_length=100)] | None = Field(None, alias="except")
    """With `"all"`: longer phrases, in any letter case, whose matches must stay."""

    @model_validator(mode="after")
    def _check_all(self) -> Self:
        if self.excepted and self.occurrence != "all":
            raise invalid("except", 'use it only with "occurrence": "all"')
        if self.occurrence == "all" and self.expected_block_hash and not self.block_id:
            raise invalid("expected_block_hash", 'it names one block, so with "all" it needs block_id')
        return self
