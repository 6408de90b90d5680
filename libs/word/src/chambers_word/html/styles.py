"""Works out how each element looks, from its tag, its attributes and the page's style sheets."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element

import cssselect2
import tinycss2
from tinycss2.color3 import RGBA, parse_color

from chambers_core.passages import SpanState

Properties = dict[str, str]
_Colour = tuple[float, ...]

_BLOCKS = (
    "address article aside blockquote br caption center dd details dialog div dl dt fieldset figcaption "
    "figure footer form h1 h2 h3 h4 h5 h6 header hr legend li main menu nav ol p pre section summary table "
    "tr ul"
)
_TAG_PROPERTIES: dict[str, Properties] = {
    **{tag: {"display": "block"} for tag in _BLOCKS.split()},
    **{tag: {"text-decoration": "line-through"} for tag in ("s", "del", "strike")},
    **{tag: {"display": "none"} for tag in ("template", "datalist", "noembed", "noframes")},
    "pre": {"display": "block", "white-space": "pre"},
    "sup": {"vertical-align": "super"},
}
_ATTRIBUTE_PROPERTIES = {
    "color": "color",
    "text": "color",
    "bgcolor": "background",
    "background": "background",
}
_SYNONYMS = {
    "text-decoration-line": "text-decoration",
    "background-color": "background",
    "list-style-type": "list-style",
}
_USED = re.compile(
    r"display|visibility|opacity|color|background.*|font(-size)?|text-(decoration|indent).*|vertical-align"
    r"|white-space|list-style.*|content|overflow.*|(max-)?(height|width)|(margin-)?(left|top)|position|mso-hide"
)
_ZERO = re.compile(r"(?:0*\.?0+[a-z%]*|(?:0?\.\d+|1(?:\.0*)?)p[xt])(?![\w.])")
_FAR_OFF = re.compile(r"-\d{4}|-999|-\d{3}r?em")
_MIN_CONTRAST = 0.06


class ElementStyle(NamedTuple):
    """What an element's content inherits."""

    state: SpanState = SpanState.LIVE
    """Content cannot undo this, as it can the other fields."""
    is_invisible: bool = False
    is_tiny: bool = False
    colour: _Colour | None = (0, 0, 0, 1)
    background: _Colour | None = (1, 1, 1, 1)
    """None for a picture, or a colour that is not understood."""
    keeps_lines: bool = False

    @property
    def text_state(self) -> SpanState:
        colour, background = self.colour, self.background
        contrast = max(abs(colour[i] - background[i]) for i in range(3)) if colour and background else 1
        is_faint = contrast * (colour[3] if colour else 1) < _MIN_CONTRAST
        return SpanState.HIDDEN if self.is_invisible or self.is_tiny or is_faint else self.state

    def inside(self, properties: Properties) -> "ElementStyle":
        """The style of a child that has these properties."""
        if not properties:
            return self
        get, state, background = properties.get, self.state, self.background
        if state is SpanState.HIDDEN or _is_removed(properties):
            state = SpanState.HIDDEN
        elif "line-through" in get("text-decoration", ""):
            state = SpanState.STRUCK
        elif state is SpanState.LIVE and _is_raised(properties):
            state = SpanState.RAISED
        if get("background", "none") not in ("none", "inherit", "initial", "unset"):
            found = _parse_colour(properties["background"])
            background = background if found and not found[3] else found if found and found[3] == 1 else None
        size = get("font-size", get("font", "inherit"))
        is_relative = size == "inherit" or bool(re.match(r"[\d.]+(%|em)", size))
        return ElementStyle(
            state,
            properties["visibility"] in ("hidden", "collapse") if get("visibility") else self.is_invisible,
            bool(_ZERO.match(size)) or (is_relative and self.is_tiny),
            self.colour if get("color", "inherit") == "inherit" else _parse_colour(properties["color"]),
            None if get("background-image", "none") != "none" else background,
            properties["white-space"].startswith("pre") if get("white-space") else self.keeps_lines,
        )


class StyleSheets:
    def __init__(self, page: Element) -> None:
        matcher, self._matches = cssselect2.Matcher(), {}
        for sheet in page.iter("style"):
            if _is_for_screens(sheet.get("media", "")):
                _add_rules(matcher, tinycss2.parse_stylesheet(sheet.text or ""))
        if matcher.order:
            root = cssselect2.ElementWrapper.from_html_root(page)
            self._matches = {each.etree_element: matcher.match(each) for each in root.iter_subtree()}

    def properties(self, element: Element, pseudo_element: str | None = None) -> Properties:
        found = [each[3] for each in self._matches.get(element, ()) if each[2] == pseudo_element]
        properties: Properties = {}
        if not pseudo_element:
            properties |= _TAG_PROPERTIES.get(element.tag, {})
            for name, value in element.items():
                if name == "style":
                    found.append(_parse_inline(value))
                elif name == "hidden":
                    properties["display"] = "none"
                elif name in _ATTRIBUTE_PROPERTIES:
                    properties[_ATTRIBUTE_PROPERTIES[name]] = value
        for is_important in (False, True):
            for declarations in found:
                properties |= declarations[is_important]
        return properties


def _add_rules(matcher: Any, rules: Iterable[Any]) -> None:
    for rule in rules:
        if rule.type == "qualified-rule" and any(declarations := _parse_declarations(rule.content)):
            # A browser also skips a rule that it cannot parse.
            with suppress(cssselect2.SelectorError):
                for selector in cssselect2.compile_selector_list(rule.prelude):
                    matcher.add_selector(selector, declarations)
        elif rule.type == "at-rule" and rule.content:
            is_media = rule.lower_at_keyword == "media" and _is_for_screens(tinycss2.serialize(rule.prelude))
            if is_media or rule.lower_at_keyword in ("supports", "layer"):
                _add_rules(matcher, tinycss2.parse_rule_list(rule.content))


def _is_for_screens(media: str) -> bool:
    """Whether a media query holds on a wide screen with light colours."""
    return any(not re.search(r"print|speech|max-|dark|not ", each) for each in media.lower().split(","))


def _parse_declarations(source: Any) -> tuple[Properties, Properties]:
    """The ordinary declarations, and the `!important` ones."""
    found: tuple[Properties, Properties] = ({}, {})
    for each in tinycss2.parse_blocks_contents(source):
        if each.type == "declaration" and _USED.fullmatch(name := each.lower_name):
            value = "".join(_tokens(each.value, strings_only=name == "content"))
            found[each.important][_SYNONYMS.get(name, name)] = (
                value if name == "content" else value.strip().lower()
            )
    return found


_parse_inline = lru_cache(1024)(_parse_declarations)


def _tokens(tokens: Iterable[Any], strings_only: bool) -> Iterator[str]:
    for token in tokens:
        if token.type == "string":
            yield token.value
        elif strings_only:
            yield "[generated text]" if token.type in ("function", "url") else ""
        elif token.type not in ("comment", "error"):
            yield token.serialize()


@lru_cache(256)
def _parse_colour(value: str) -> _Colour | None:
    colour = parse_color({"windowtext": "black", "window": "white"}.get(value, value))
    return tuple(colour) if isinstance(colour, RGBA) else None


def _is_removed(properties: Properties) -> bool:
    get = properties.get
    if get("display") == "none" or get("mso-hide") == "all" or _ZERO.match(get("opacity", "")):
        return True
    sizes = ("height", "max-height", "width", "max-width")
    if get("overflow") == "hidden" and any(_ZERO.match(get(each, "")) for each in sizes):
        return True
    return any(_FAR_OFF.match(get(each, "")) for each in ("left", "top", "margin-left", "text-indent"))


def _is_raised(properties: Properties) -> bool:
    is_moved_up = properties.get("position") == "relative" and properties.get("top", "").startswith("-")
    return is_moved_up or bool(re.match(r"super|0*\.?0*[1-9]", properties.get("vertical-align", "")))
