"""Computes a paragraph's appearance from its styles and its list, for display on a screen."""

from typing import Any, NamedTuple

from chambers_word.formatting.definitions import Definitions
from chambers_word.formatting.paragraphs import read_paragraph_attrs
from chambers_word.formatting.runs import read_marks
from chambers_word.formatting.styles import Styles
from chambers_word.markup.elements import Element, find_child, is_on, parse_element, parse_length, to_xml
from chambers_word.tree import Attrs

_LAYOUT_FIELDS = {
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
    layout: dict[str, Any]
    """The inherited alignment, indents and spacing. The paragraph's own attributes override these."""
    text: ComputedRunStyle
    label: ComputedRunStyle


def compute_style(attrs: Attrs, definitions: Definitions) -> ComputedStyle:
    styles, style_id = definitions.styles, attrs.get("styleId")
    position = definitions.list_position(attrs)
    level = definitions.numbering.element(position.num_id, position.level) if position else None
    layout: dict[str, Any] = {}
    for properties in (*styles.paragraph_properties(style_id), find_child(level, "pPr")):
        if properties is not None:
            values = read_paragraph_attrs(to_xml(properties), styles)
            layout |= {field: values[name] for name, field in _LAYOUT_FIELDS.items() if name in values}
    text = _from_style(styles, style_id)
    # A label takes the paragraph mark's formatting, overridden by that of its list level.
    mark = _apply_run_properties(text, parse_element(attrs.get("wordMark", ""), "rPr"))
    label = _apply_run_properties(mark, find_child(level, "rPr"))
    # Bullets are converted to Unicode characters, which Word's symbol fonts do not have.
    if position and position.bullet:
        label = label._replace(typeface=text.typeface)
    return ComputedStyle(layout, text, label)


def _from_style(styles: Styles, style_id: str | None) -> ComputedRunStyle:
    typeface, size, color, *toggles = (
        styles.run_property(name, style_id) for name in ("rFonts", "sz", "color", "b", "i", "caps", "u")
    )
    bold, italic, capitals, underline = map(bool, toggles)
    points = parse_length(str(size), per_point=2) or DEFAULT_FONT_SIZE
    return ComputedRunStyle(
        str(typeface or ""), points, bold, italic, capitals, underline, f"#{color}" if color else ""
    )


def _apply_run_properties(base: ComputedRunStyle, run: Element | None) -> ComputedRunStyle:
    if run is None:
        return base
    style = read_marks(to_xml(run)).get("textStyle", {})
    bold = find_child(run, "b")
    return base._replace(
        typeface=style.get("fontFamily", base.typeface),
        size=parse_length(style.get("fontSize"), per_point=1) or base.size,
        color=style.get("color", base.color),
        bold=base.bold if bold is None else is_on(bold),
    )
