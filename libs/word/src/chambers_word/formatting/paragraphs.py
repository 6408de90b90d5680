"""Converts between paragraph properties (`w:pPr`) and a block's attributes, and computes its appearance.

Lengths are in points. As with runs, the `word` attribute keeps the original properties, and writing changes
only those that differ.
"""

from functools import lru_cache
from typing import Any, NamedTuple

from chambers_word.formatting.definitions import Definitions, NewDefinitions
from chambers_word.formatting.runs import read_marks
from chambers_word.formatting.styles import Styles
from chambers_word.markup import wml
from chambers_word.markup.wml import Element, W
from chambers_word.tree import Attrs, merge_attrs

FORMAT_ATTRS = (
    "kind", "level", "styleId", "listId", "listLevel", "textAlign", "indentLeft", "indentRight",
    "indentFirstLine", "lineSpacing", "spaceBefore", "spaceAfter", "word",
)  # fmt: skip

PROPERTY_ORDER = (
    "pStyle", "keepNext", "keepLines", "pageBreakBefore", "framePr", "widowControl", "numPr",
    "suppressLineNumbers", "pBdr", "shd", "tabs", "suppressAutoHyphens", "kinsoku", "wordWrap",
    "overflowPunct", "topLinePunct", "autoSpaceDE", "autoSpaceDN", "bidi", "adjustRightInd", "snapToGrid",
    "spacing", "ind", "contextualSpacing", "mirrorIndents", "suppressOverlap", "jc", "textDirection",
    "textAlignment", "textboxTightWrap", "outlineLvl",
)  # fmt: skip
_ALIGNMENTS = {
    "left": "left", "start": "left", "center": "center", "right": "right", "end": "right",
    "both": "justify", "distribute": "justify",
}  # fmt: skip
# For each length: its element, its attribute in Transitional and in Strict, and those that would override it.
_LENGTHS = {
    "indentLeft": ("ind", "left", "start", ("leftChars", "startChars")),
    "indentRight": ("ind", "right", "end", ("rightChars", "endChars")),
    "indentFirstLine": ("ind", "firstLine", "firstLine", ("hanging", "firstLineChars", "hangingChars")),
    "spaceBefore": ("spacing", "before", "before", ("beforeLines", "beforeAutospacing")),
    "spaceAfter": ("spacing", "after", "after", ("afterLines", "afterAutospacing")),
}
_TWIPS_PER_POINT = 20
_SINGLE_SPACING = 240

_LAYOUT_FIELDS = {
    "textAlign": "text_align", "indentLeft": "indent_left", "indentRight": "indent_right",
    "indentFirstLine": "indent_first_line", "spaceBefore": "space_before", "spaceAfter": "space_after",
    "lineSpacing": "line_spacing",
}  # fmt: skip
DEFAULT_FONT_SIZE = 10.0


def read_paragraph_attrs(xml: str, styles: Styles) -> dict[str, Any]:
    direct, outline = _read_direct_attrs(xml)
    style_id = direct.get("styleId")
    level = styles.heading_level(style_id) if outline is None else (outline + 1 if 0 <= outline < 9 else None)
    kind = "heading" if level else styles.kind(style_id)
    plain = kind == "paragraph" or (kind == "heading" and not level)
    return merge_attrs(direct, {"kind": None if plain else kind, "level": level})


@lru_cache(maxsize=4096)
def _read_direct_attrs(xml: str) -> tuple[Attrs, int | None]:
    """Returns the attributes that the properties set directly, and their outline level."""
    properties = wml.parse_element(xml, "pPr")
    attrs: dict[str, Any] = {
        "styleId": wml.child_value(properties, "pStyle"),
        "listId": wml.child_int(properties, "numPr/numId"),
        "listLevel": wml.child_int(properties, "numPr/ilvl"),
        "textAlign": _ALIGNMENTS.get(wml.child_value(properties, "jc") or ""),
        "word": xml if len(properties) else None,
    }
    for name, (tag, attribute, strict_attribute, _) in _LENGTHS.items():
        attrs[name] = _points(wml.find_child(properties, tag), attribute, strict_attribute)
    if hanging := _points(wml.find_child(properties, "ind"), "hanging"):
        attrs["indentFirstLine"] = -hanging
    spacing = wml.find_child(properties, "spacing")
    if spacing is not None and spacing.get(W + "lineRule", "auto") == "auto":
        line = _points(spacing, "line")
        attrs["lineSpacing"] = line and round(line * _TWIPS_PER_POINT / _SINGLE_SPACING, 3)
    return merge_attrs({}, attrs), wml.child_int(properties, "outlineLvl")


def build_paragraph_properties(attrs: Attrs, definitions: NewDefinitions) -> Element:
    """Builds the `w:pPr`, without the paragraph mark's properties, a section or a revision."""
    xml = attrs.get("word", "")
    properties = wml.parse_element(xml, "pPr")
    original = read_paragraph_attrs(xml, definitions.styles)
    changed = {name for name in FORMAT_ATTRS if attrs.get(name) != original.get(name)}
    if changed & {"styleId", "kind", "level"}:
        _write_style(properties, attrs, definitions)
    if changed & {"listId", "listLevel"}:
        wml.remove_children(properties, "numPr")
        if "listLevel" in attrs:
            numbering = wml.ensure_child(properties, PROPERTY_ORDER, "numPr")
            wml.ensure_child(numbering, ("ilvl",), "ilvl", val=str(int(attrs["listLevel"])))
        if "listId" in attrs:
            number = str(definitions.num_id(attrs["listId"]))
            numbering = wml.ensure_child(properties, PROPERTY_ORDER, "numPr")
            wml.ensure_child(numbering, ("ilvl", "numId"), "numId", val=number)
    if "textAlign" in changed:
        wml.remove_children(properties, "jc")
        if alignment := attrs.get("textAlign"):
            names = {"justify": "both"} | ({"left": "start", "right": "end"} if definitions.strict else {})
            wml.ensure_child(properties, PROPERTY_ORDER, "jc", val=names.get(alignment) or alignment)
    if "lineSpacing" in changed:
        wml.remove_attributes(wml.find_child(properties, "spacing"), "line", "lineRule")
        if multiple := attrs.get("lineSpacing"):
            line = str(round(multiple * _SINGLE_SPACING))
            wml.ensure_child(properties, PROPERTY_ORDER, "spacing", line=line, lineRule="auto")
    for name in _LENGTHS:
        if name in changed:
            _write_length(properties, name, attrs.get(name), strict=definitions.strict)
    return properties


def _points(element: Element | None, *attributes: str) -> float | None:
    values = () if element is None else (element.get(W + name) for name in attributes)
    return wml.parse_length(next(filter(None, values), None), per_point=_TWIPS_PER_POINT)


def _write_style(properties: Element, attrs: Attrs, definitions: NewDefinitions) -> None:
    wml.remove_children(properties, "pStyle", "outlineLvl")
    style_id, level = attrs.get("styleId"), attrs.get("level")
    if style_id:
        wml.ensure_child(properties, PROPERTY_ORDER, "pStyle", val=style_id)
    definitions.use_style(style_id)
    if level != definitions.style_attrs(style_id)["level"]:
        wml.ensure_child(properties, PROPERTY_ORDER, "outlineLvl", val=str(int(level) - 1 if level else 9))


def _write_length(properties: Element, name: str, points: float | None, *, strict: bool) -> None:
    tag, attribute, strict_attribute, overriding = _LENGTHS[name]
    element = wml.ensure_child(properties, PROPERTY_ORDER, tag)
    wml.remove_attributes(element, attribute, strict_attribute, *overriding)
    if points is not None:
        twips = round(points * _TWIPS_PER_POINT)
        if name == "indentFirstLine" and twips < 0:
            element.set(W + "hanging", str(-twips))
        else:
            element.set(W + (strict_attribute if strict else attribute), str(twips))
    if not element.attrib:
        properties.remove(element)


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
    level = definitions.numbering.definition(position.num_id, position.level).element if position else None
    layout: dict[str, Any] = {}
    for properties in (*styles.paragraph_properties(style_id), wml.find_child(level, "pPr")):
        if properties is not None:
            values = read_paragraph_attrs(wml.to_xml(properties), styles)
            layout |= {field: values[name] for name, field in _LAYOUT_FIELDS.items() if name in values}
    text = _from_style(styles, style_id)
    # A label takes the paragraph mark's formatting, overridden by that of its list level.
    mark = _apply_run_properties(text, wml.parse_element(attrs.get("wordMark", ""), "rPr"))
    label = _apply_run_properties(mark, wml.find_child(level, "rPr"))
    # Bullets are converted to Unicode characters, which Word's symbol fonts do not have.
    if position and position.bullet:
        label = label._replace(typeface=text.typeface)
    return ComputedStyle(layout, text, label)


def _from_style(styles: Styles, style_id: str | None) -> ComputedRunStyle:
    typeface, size, color, *toggles = (
        styles.run_property(name, style_id) for name in ("rFonts", "sz", "color", "b", "i", "caps", "u")
    )
    bold, italic, capitals, underline = map(bool, toggles)
    points = wml.parse_length(str(size), per_point=2) or DEFAULT_FONT_SIZE
    css_color = f"#{color}" if color else ""
    return ComputedRunStyle(str(typeface or ""), points, bold, italic, capitals, underline, css_color)


def _apply_run_properties(base: ComputedRunStyle, run: Element | None) -> ComputedRunStyle:
    if run is None:
        return base
    style = read_marks(wml.to_xml(run)).get("textStyle", {})
    bold = wml.find_child(run, "b")
    return base._replace(
        typeface=style.get("fontFamily", base.typeface),
        size=wml.parse_length(style.get("fontSize"), per_point=1) or base.size,
        color=style.get("color", base.color),
        bold=base.bold if bold is None else wml.is_on(bold),
    )
