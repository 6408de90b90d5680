"""Converts between run properties (`w:rPr`) and marks.

The `word` mark keeps the original properties. Writing changes only those whose marks have changed, so a theme
font or a double underline survives unrelated edits.
"""

from collections.abc import Iterable
from copy import copy
from functools import lru_cache
from typing import Any

from chambers_word.formatting.styles import Styles
from chambers_word.formatting.symbols import is_symbol_font
from chambers_word.markup import wml
from chambers_word.markup.wml import Element, W
from chambers_word.tree import Attrs, Marks, Span

CODE_FONT = "Consolas"
HIGHLIGHTS = {
    "yellow": "#FFFF00", "green": "#00FF00", "cyan": "#00FFFF", "magenta": "#FF00FF",
    "blue": "#0000FF", "red": "#FF0000", "darkBlue": "#000080", "darkCyan": "#008080",
    "darkGreen": "#008000", "darkMagenta": "#800080", "darkRed": "#800000", "darkYellow": "#808000",
    "darkGray": "#808080", "lightGray": "#C0C0C0", "black": "#000000", "white": "#FFFFFF",
}  # fmt: skip
PROPERTY_OF_MARK = {
    "bold": "b", "italic": "i", "strike": "strike", "underline": "u",
    "subscript": "vertAlign", "superscript": "vertAlign",
}  # fmt: skip

_EFFECTS = ("strike", "superscript", "subscript")
_POSITIONS = frozenset({"superscript", "subscript"})
_MIN_OFFSET = 3
"""In points. Converters from PDF move whole lines by less."""
_ORDER = (
    "ins", "del", "moveFrom", "moveTo", "rStyle", "rFonts", "b", "bCs", "i", "iCs", "caps", "smallCaps",
    "strike", "dstrike", "outline", "shadow", "emboss", "imprint", "noProof", "snapToGrid", "vanish",
    "webHidden", "color", "spacing", "w", "kern", "position", "sz", "szCs", "highlight", "u", "effect",
    "bdr", "shd", "fitText", "vertAlign", "rtl", "cs", "em", "lang", "eastAsianLayout", "specVanish", "oMath",
)  # fmt: skip
_TOGGLES = {"bold": ("b", "bCs"), "italic": ("i", "iCs"), "strike": ("strike",)}
_OFF = {"u": "none", "vertAlign": "baseline"}
_HIGHLIGHT_NAMES = {color: name for name, color in HIGHLIGHTS.items()}


@lru_cache(maxsize=4096)
def read_marks(xml: str) -> Marks:
    properties = _parse_shared(xml)
    if not len(properties):
        return {}
    toggled = [name for name, tags in _TOGGLES.items() if wml.is_on(wml.find_child(properties, tags[0]))]
    marks: dict[str, Attrs] = {name: {} for name in toggled}
    if wml.child_value(properties, "u") not in (None, "none"):
        marks["underline"] = {}
    if (position := wml.child_value(properties, "vertAlign")) in ("subscript", "superscript"):
        marks[position] = {}
    if color := _highlight(properties):
        marks["highlight"] = {"color": color}
    style = _text_style(properties)
    if style.get("fontFamily") == CODE_FONT:
        del style["fontFamily"]
        marks["code"] = {}
    if style:
        marks["textStyle"] = style
    return {**marks, "word": {"xml": xml}}


def build_run_properties(marks: Marks) -> Element:
    xml = _original_xml(marks)
    properties = copy(_parse_shared(xml))
    if marks == read_marks(xml):
        return properties
    current, original = _settings(marks), _settings(read_marks(xml))
    for name, setting in current.items():
        if setting != original[name]:
            _write(properties, name, setting)
    return properties


def turn_off_mark(marks: Marks, name: str) -> Marks:
    """Removes the mark and sets its property explicitly off, which is how Word overrides a style."""
    properties = build_run_properties({key: attrs for key, attrs in marks.items() if key != name})
    for tag in _TOGGLES.get(name, (PROPERTY_OF_MARK[name],)):
        wml.ensure_child(properties, _ORDER, tag, val=_OFF.get(tag, "0"))
    return _replace_properties(marks, properties)


def set_run_properties(marks: Marks, values: Attrs) -> Marks:
    """Sets properties directly. `values` maps each property's tag to its `w:val`."""
    properties = build_run_properties(marks)
    for tag, text in values.items():
        wml.ensure_child(properties, _ORDER, tag, val=text)
    return _replace_properties(marks, properties)


def has_direct_property(marks: Marks, name: str) -> bool:
    """Whether the run itself turns this mark on or off, regardless of its styles."""
    return wml.find_child(build_run_properties(marks), PROPERTY_OF_MARK[name]) is not None


def remove_character_style(marks: Marks) -> Marks:
    properties = build_run_properties(marks)
    wml.remove_children(properties, "rStyle")
    return _replace_properties(marks, properties)


def character_style(marks: Marks) -> str | None:
    return _character_style(_original_xml(marks))


def is_hidden(marks: Marks, styles: Styles, paragraph_style: str | None, *, by_table: bool = False) -> bool:
    """`by_table` means that the table's style hides the text of this cell."""
    xml = _original_xml(marks)
    if (direct := _direct_toggle(xml, "vanish")) is not None:
        return direct
    return by_table or styles.turns_on("vanish", paragraph_style, _character_style(xml))


def run_effects(
    marks: Marks, styles: Styles, paragraph_style: str | None, by_table: frozenset[str] = frozenset()
) -> frozenset[str]:
    """Which of `hidden`, `strike`, `superscript` and `subscript` it has, directly or through its styles.

    `by_table` has those that the table's style gives to this cell. Double strikethrough counts as `strike`,
    since comparison programs use both to show deletions.
    """
    key = (_original_xml(marks), paragraph_style, by_table, *(name for name in _EFFECTS if name in marks))
    if key not in styles.run_effects:
        styles.run_effects[key] = _find_effects(marks, styles, paragraph_style, by_table)
    return styles.run_effects[key]


def _find_effects(
    marks: Marks, styles: Styles, paragraph_style: str | None, by_table: frozenset[str]
) -> frozenset[str]:
    xml = _original_xml(marks)
    style, found = _character_style(xml), {name for name in _EFFECTS if name in marks}
    if is_hidden(marks, styles, paragraph_style, by_table="hidden" in by_table):
        found.add("hidden")
    for name in ("strike", "dstrike"):
        own = _direct_toggle(xml, name)
        inherited = own is None and (name in by_table or styles.turns_on(name, paragraph_style, style))
        if inherited or (own and name == "dstrike"):
            found.add("strike")
    if found.isdisjoint(_POSITIONS):
        found |= _position(_parse_shared(xml), styles, paragraph_style, by_table)
    return frozenset(found)


def _position(own: Element, styles: Styles, style_id: str | None, by_table: frozenset[str]) -> set[str]:
    """A run is also raised or lowered by its styles, or by a distance from the line."""
    style = wml.child_value(own, "rStyle")
    if wml.find_child(own, "vertAlign") is None:
        inherited = {styles.run_property("vertAlign", style_id, style)} & _POSITIONS or by_table & _POSITIONS
        if inherited:
            return set(map(str, inherited))
    distance = wml.child_value(own, "position") or styles.run_property("position", style_id, style)
    points = wml.parse_length(str(distance), per_point=2) or 0
    return {"superscript" if points > 0 else "subscript"} if abs(points) >= _MIN_OFFSET else set()


def symbol_font(marks: Marks, styles: Styles, paragraph_style: str | None) -> str | None:
    """Returns the run's typeface if it shows symbols in place of letters, as Wingdings does."""
    font: str = marks.get("textStyle", {}).get("fontFamily", "")
    font = font or str(styles.inherited("rFonts", paragraph_style, character_style(marks)))
    return font if is_symbol_font(font) else None


def all_plainly_visible(spans: Iterable[Span], styles: Styles, paragraph_style: str | None) -> bool:
    """Whether no span is hidden, struck, in a symbol font, or off the line other than by its own mark.

    This is much faster than checking each span.
    """
    known = styles.plain_properties[paragraph_style]
    for _, marks, _, _ in spans:
        if "strike" in marks:
            return False
        if (xml := marks["word"].get("xml", "") if "word" in marks else "") not in known:
            stored = read_marks(xml)
            effects = run_effects(stored, styles, paragraph_style) - (stored.keys() & _POSITIONS)
            if effects or symbol_font(stored, styles, paragraph_style):
                return False
            known.add(xml)
    return True


def unhide(marks: Marks, styles: Styles, paragraph_style: str | None) -> Marks:
    """Returns the same formatting, but not hidden."""
    if not is_hidden(marks, styles, paragraph_style):
        return marks
    properties = build_run_properties(marks)
    wml.remove_children(properties, "vanish", "specVanish")
    if styles.turns_on("vanish", paragraph_style, character_style(marks)):
        wml.ensure_child(properties, _ORDER, "vanish", val="0")
    return _replace_properties(marks, properties)


@lru_cache(maxsize=256)
def _parse_shared(xml: str) -> Element:
    """The result is cached, so copy it before changing it."""
    return wml.parse_element(xml, "rPr")


@lru_cache(maxsize=3 * 4096)
def _direct_toggle(xml: str, name: str) -> bool | None:
    """Returns `None` if the run inherits the property from its styles."""
    element = wml.find_child(_parse_shared(xml), name)
    return None if element is None else wml.is_on(element)


def _replace_properties(marks: Marks, properties: Element) -> Marks:
    others = {name: attrs for name, attrs in marks.items() if name.startswith(("link", "comment"))}
    return {**others, **read_marks(wml.to_xml(properties))}


def _original_xml(marks: Marks) -> str:
    return str(marks.get("word", {}).get("xml", ""))


@lru_cache(maxsize=4096)
def _character_style(xml: str) -> str | None:
    return wml.child_value(_parse_shared(xml), "rStyle")


def _text_style(properties: Element) -> dict[str, str]:
    style = {}
    fonts = wml.find_child(properties, "rFonts")
    if fonts is not None and not fonts.get(W + "asciiTheme") and (family := fonts.get(W + "ascii")):
        style["fontFamily"] = family
    if size := wml.parse_length(wml.child_value(properties, "sz"), per_point=2):
        style["fontSize"] = f"{size:g}pt"
    if (color := wml.child_value(properties, "color")) not in (None, "auto"):
        style["color"] = f"#{color}".upper()
    return style


def _highlight(properties: Element) -> str | None:
    """Word's highlighter has sixteen colours. Any other colour is stored as shading, which looks the same."""
    shading = wml.find_child(properties, "shd")
    fill = "auto" if shading is None else shading.get(W + "fill", "auto").upper()
    shaded = None if fill.lower() in ("auto", "ffffff") else f"#{fill}"
    return HIGHLIGHTS.get(wml.child_value(properties, "highlight") or "") or shaded


def _settings(marks: Marks) -> dict[str, Any]:
    style = marks.get("textStyle", {})
    highlight = marks.get("highlight")
    return {
        **{name: name in marks for name in (*_TOGGLES, "underline")},
        "position": next((name for name in ("subscript", "superscript") if name in marks), None),
        "font": CODE_FONT if "code" in marks else style.get("fontFamily"),
        "size": style.get("fontSize"),
        "color": style.get("color"),
        "highlight": None if highlight is None else highlight.get("color", HIGHLIGHTS["yellow"]),
    }


def _write(properties: Element, name: str, setting: Any) -> None:
    def replace(tags: tuple[str, ...], **attributes: str) -> None:
        wml.remove_children(properties, *tags)
        for tag in tags if setting else ():
            wml.ensure_child(properties, _ORDER, tag, **attributes)

    match name:
        case "underline":
            replace(("u",), val="single")
        case "position":
            replace(("vertAlign",), val=str(setting))
        case "color":
            replace(("color",), val=str(setting).lstrip("#"))
        case "size":
            replace(("sz", "szCs"), val=str(round((wml.parse_length(setting, per_point=1) or 0) * 2)))
        case "font" if setting:
            fonts = wml.ensure_child(properties, _ORDER, "rFonts", ascii=setting, hAnsi=setting)
            wml.remove_attributes(fonts, "asciiTheme", "hAnsiTheme")
        case "font":
            wml.remove_attributes(wml.find_child(properties, "rFonts"), "ascii", "hAnsi")
        case "highlight":
            wml.remove_children(properties, "highlight", "shd")
            if setting in _HIGHLIGHT_NAMES:
                replace(("highlight",), val=_HIGHLIGHT_NAMES[setting])
            else:
                replace(("shd",), val="clear", color="auto", fill=str(setting).lstrip("#"))
        case _:
            replace(_TOGGLES[name])
