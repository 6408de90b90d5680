"""How a paragraph looks once its styles and its list have had their say, for drawing it on a screen."""

from typing import Any, NamedTuple

from chambers_word.formats.definitions import Definitions
from chambers_word.formats.paragraph_format import attrs_of
from chambers_word.formats.run_format import marks_of
from chambers_word.formats.styles import Styles
from chambers_word.markup.fragments import Element, parsed, to_text
from chambers_word.markup.values import child, is_on, length
from chambers_word.tree import Attrs

_SHAPE = {
    "textAlign": "text_align", "indentLeft": "indent_left", "indentRight": "indent_right",
    "indentFirstLine": "indent_first_line", "spaceBefore": "space_before", "spaceAfter": "space_after",
    "lineSpacing": "line_spacing",
}  # fmt: skip
DEFAULT_SIZE = 10.0


class Lettering(NamedTuple):
    typeface: str
    size: float
    bold: bool
    italic: bool
    capitals: bool
    underline: bool
    color: str


class Look(NamedTuple):
    shape: dict[str, Any]
    """What the paragraph inherits. Its own attributes override this."""
    text: Lettering
    label: Lettering


def look_of(attrs: Attrs, definitions: Definitions) -> Look:
    styles, style_id = definitions.styles, attrs.get("styleId")
    place = definitions.place(attrs)
    level = definitions.numbering.element(place.num_id, place.level) if place else None
    shape: dict[str, Any] = {}
    for properties in (*styles.paragraph_properties(style_id), child(level, "pPr")):
        if properties is not None:
            stated = attrs_of(to_text(properties), styles)
            shape |= {field: stated[name] for name, field in _SHAPE.items() if name in stated}
    text = _of_style(styles, style_id)
    # A label is set as the paragraph's mark is, and then as its level says.
    label = _overlaid(_overlaid(text, parsed(attrs.get("wordMark", ""), "rPr")), child(level, "rPr"))
    # A bullet has been turned into its Unicode character, which Word's symbol fonts lack.
    return Look(shape, text, label._replace(typeface=text.typeface) if place and place.bullet else label)


def _of_style(styles: Styles, style_id: str | None) -> Lettering:
    typeface, size, color, *switches = (
        styles.run_property(name, style_id) for name in ("rFonts", "sz", "color", "b", "i", "caps", "u")
    )
    bold, italic, capitals, underline = map(bool, switches)
    points = length(str(size), per_point=2) or DEFAULT_SIZE
    return Lettering(
        str(typeface or ""), points, bold, italic, capitals, underline, f"#{color}" if color else ""
    )


def _overlaid(lettering: Lettering, run: Element | None) -> Lettering:
    if run is None:
        return lettering
    style = marks_of(to_text(run)).get("textStyle", {})
    bold = child(run, "b")
    return lettering._replace(
        typeface=style.get("fontFamily", lettering.typeface),
        size=length(style.get("fontSize"), per_point=1) or lettering.size,
        color=style.get("color", lettering.color),
        bold=lettering.bold if bold is None else is_on(bold),
    )
