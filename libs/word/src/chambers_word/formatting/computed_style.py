"""How a paragraph looks once its styles and its list have had their say, for drawing it on a screen."""

from typing import Any, NamedTuple

from chambers_word.formatting.definitions import Definitions
from chambers_word.formatting.paragraphs import read_paragraph_attrs
from chambers_word.formatting.runs import read_marks
from chambers_word.formatting.styles import Styles
from chambers_word.markup.elements import Element, find_child, is_on, parse_element, parse_length, to_xml
from chambers_word.tree import Attrs

_SHAPE = {
    "textAlign": "text_align", "indentLeft": "indent_left", "indentRight": "indent_right",
    "indentFirstLine": "indent_first_line", "spaceBefore": "space_before", "spaceAfter": "space_after",
    "lineSpacing": "line_spacing",
}  # fmt: skip
DEFAULT_FONT_SIZE = 10.0


class ComputedRunStyle(NamedTuple):
    typeface: str
    size: float
    bold: bool
    italic: bool
    capitals: bool
    underline: bool
    color: str


class ComputedStyle(NamedTuple):
    shape: dict[str, Any]
    """What the paragraph inherits. Its own attributes override this."""
    text: ComputedRunStyle
    label: ComputedRunStyle


def compute_style(attrs: Attrs, definitions: Definitions) -> ComputedStyle:
    styles, style_id = definitions.styles, attrs.get("styleId")
    place = definitions.list_position(attrs)
    level = definitions.numbering.element(place.num_id, place.level) if place else None
    shape: dict[str, Any] = {}
    for properties in (*styles.paragraph_properties(style_id), find_child(level, "pPr")):
        if properties is not None:
            stated = read_paragraph_attrs(to_xml(properties), styles)
            shape |= {field: stated[name] for name, field in _SHAPE.items() if name in stated}
    text = _of_style(styles, style_id)
    # A label is set as the paragraph's mark is, and then as its level says.
    label = _overlaid(
        _overlaid(text, parse_element(attrs.get("wordMark", ""), "rPr")), find_child(level, "rPr")
    )
    # A bullet has been turned into its Unicode character, which Word's symbol fonts lack.
    return ComputedStyle(
        shape, text, label._replace(typeface=text.typeface) if place and place.bullet else label
    )


def _of_style(styles: Styles, style_id: str | None) -> ComputedRunStyle:
    typeface, size, color, *switches = (
        styles.run_property(name, style_id) for name in ("rFonts", "sz", "color", "b", "i", "caps", "u")
    )
    bold, italic, capitals, underline = map(bool, switches)
    points = parse_length(str(size), per_point=2) or DEFAULT_FONT_SIZE
    return ComputedRunStyle(
        str(typeface or ""), points, bold, italic, capitals, underline, f"#{color}" if color else ""
    )


def _overlaid(lettering: ComputedRunStyle, run: Element | None) -> ComputedRunStyle:
    if run is None:
        return lettering
    style = read_marks(to_xml(run)).get("textStyle", {})
    bold = find_child(run, "b")
    return lettering._replace(
        typeface=style.get("fontFamily", lettering.typeface),
        size=parse_length(style.get("fontSize"), per_point=1) or lettering.size,
        color=style.get("color", lettering.color),
        bold=lettering.bold if bold is None else is_on(bold),
    )
