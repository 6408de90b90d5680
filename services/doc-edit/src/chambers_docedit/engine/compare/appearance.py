"""Computes how text appears on the page once its styles are applied.

Editors store the same formatting in different ways, so two files are compared by what shows.
"""

import re
from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple
from urllib.parse import unquote

from chambers_docedit.engine.compare.digest import Digester, Properties
from chambers_docedit.engine.model.document import EditableDocument
from chambers_word.document.context import BlockContexts
from chambers_word.formatting.paragraphs import DEFAULT_FONT_SIZE, FORMAT_ATTRS, compute_style
from chambers_word.formatting.runs import read_marks, run_effects, set_run_properties
from chambers_word.markup import wml
from chambers_word.markup.wml import Element, W
from chambers_word.scrub.visibility import MIN_LEGIBLE_SIZE
from chambers_word.tree import Attrs, Marks, Node, Span, merge_attrs

HIDDEN = "hidden"

_TOGGLES = {
    "b": "bold", "i": "italic", "u": "underlined", "strike": "struck through",
    "dstrike": "struck through twice", "caps": "in capitals", "smallCaps": "in small capitals",
}  # fmt: skip
_VALUED = ("u", "sz", "color")
_POSITIONS = {"superscript", "subscript"}
_MODELLED = re.compile(
    r"/(?:(?:b|i|strike|dstrike|caps|smallCaps|vertAlign|sz|color|highlight|vanish)@val|rFonts@ascii\w*)"
)
_TEXT_STYLE = {"fontFamily": "typeface", "fontSize": "size", "color": "colour"}
_LAYOUT = {"textAlign": "text_align", "indentLeft": "indent_left"}
_BLACK, _WHITE = "#000000", "#FFFFFF"
_COLOUR = re.compile("#[0-9A-F]{6}")
_CONTENTS_BOOKMARK = re.compile("^#_Toc[0-9]+$")
"""Word renames these each time that it updates a table of contents."""
_MIN_CONTRAST = 32
"""Out of 255, in any one of red, green and blue."""


class Appearance(NamedTuple):
    settings: Attrs
    concealment: str | None
    """Why a reader would not see it, such as `hidden`."""
    address: str | None
    """The URL, if it is a link."""
    unmodelled: Properties
    """The run's other properties, which the redline does not track."""


class _Inherited(NamedTuple):
    """The settings that a paragraph and its table apply to all of its text."""

    style_id: str | None
    background: str
    unseen: bool
    table_effects: frozenset[str]


class AppearanceResolver:
    """Computes and caches the appearance of text in one document.

    Resolvers that share `interned` return the same object for equal appearances, which is fast to compare.
    """

    def __init__(self, document: EditableDocument, interned: dict[str, Appearance] | None = None) -> None:
        self.digester = Digester(document.definitions)
        self._interned = {} if interned is None else interned
        self._document = document
        self._styles = document.definitions.styles
        self._contexts = BlockContexts(document, hide_unprinted=False)
        self._of_runs: dict[tuple[object, ...], Appearance] = {}
        self._layouts: dict[tuple[object, ...], Attrs] = {}
        self._fills: dict[tuple[str, str | None], str | None] = {}

    def of_spans(self, block: Node) -> Iterator[tuple[Span, Appearance]]:
        if not block.spans:
            return
        style_id = block.attrs.get("styleId")
        around = (self._fill(each.attrs.get("word", "")) for each in self._document.ancestors(block))
        background = self._fill(block.attrs.get("word", ""), style_id) or next(filter(None, around), _WHITE)
        outer = self._contexts.of(block)
        context = _Inherited(style_id, background, outer.unseen, outer.effects)
        for span in block.spans:
            key = span.marks.get("word", {}).get("xml", ""), span.marks.get("link", {}).get("href"), context
            if key not in self._of_runs:
                self._of_runs[key] = self._of_run(*key)
            yield span, self._of_runs[key]

    def layout(self, attrs: Attrs) -> Attrs:
        """Returns a paragraph's alignment and left indent."""
        key = tuple(map(attrs.get, FORMAT_ATTRS))
        if key not in self._layouts:
            inherited = {"text_align": "left"} | compute_style(attrs, self._document.definitions).layout
            self._layouts[key] = {
                name: attrs.get(name, inherited.get(own, 0.0)) for name, own in _LAYOUT.items()
            }
        return self._layouts[key]

    def _of_run(self, xml: str, href: str | None, context: _Inherited) -> Appearance:
        style_id, background, unseen, table_effects = context
        own, marks = wml.parse_element(xml, "rPr"), read_marks(xml)
        setting = partial(self._setting, own, style_id)
        size = wml.parse_length(str(setting("sz")), per_point=2) or DEFAULT_FONT_SIZE
        colour = f"#{setting('color')}".upper()
        highlight = marks.get("highlight", {}).get("color")
        effects = run_effects(marks, self._styles, style_id, table_effects)
        settings = {
            **{tag: bool(setting(tag)) for tag in _TOGGLES},
            "strike": bool(setting("strike")) or ("strike" in effects and not setting("dstrike")),
            "vertAlign": min(effects & _POSITIONS, default=None),
            "fontFamily": setting("rFonts"),
            "fontSize": f"{size:g}pt",
            "color": colour if _COLOUR.fullmatch(colour) else _BLACK,
            "highlight": highlight,
        }
        styles = (
            *self._styles.chain(wml.child_value(own, "rStyle"), "character"),
            *self._styles.chain(style_id),
        )
        background = highlight or _first_shading(own, *(each.run for each in styles)) or background
        if unseen or HIDDEN in effects:
            concealment: str | None = HIDDEN
        elif _lacks_contrast(colour, background) or own.find("{*}textFill/{*}noFill") is not None:
            concealment = "the colour of its background"
        else:
            concealment = "too small to read" if size < MIN_LEGIBLE_SIZE else None
        properties = sorted(self.digester.run_properties(own, style_id).items())
        unmodelled = {path: value for path, value in properties if not _MODELLED.fullmatch(path)}
        address = href and _CONTENTS_BOOKMARK.sub("#_Toc", unquote(href).rstrip("/"))
        found = Appearance(settings, concealment, address, unmodelled)
        return self._interned.setdefault(repr(found), found)

    def _setting(self, own: Element, style_id: str | None, tag: str) -> bool | str | None:
        """Returns the run's own value for a property, or else the value from its styles."""
        inherited = self._styles.run_property(tag, style_id, wml.child_value(own, "rStyle"))
        if (explicit := wml.find_child(own, tag)) is None:
            return inherited
        if tag == "rFonts":
            return self._styles.typeface(explicit) or inherited
        if tag in _VALUED:
            text = explicit.get(W + "val", inherited)
            return None if text == "none" else text
        return wml.is_on(explicit)

    def _fill(self, xml: str, style_id: str | None = None) -> str | None:
        """Returns the shading of a cell, a table, or a paragraph in this style."""
        if (xml, style_id) not in self._fills:
            shadings = wml.parse_element(xml, "tc").iter(W + "shd") if "shd" in xml else ()
            own = [each.getparent() for each in shadings]
            styles = self._styles.chain(style_id) if style_id else ()
            self._fills[xml, style_id] = _first_shading(*own, *(each.paragraph for each in styles))
        return self._fills[xml, style_id]


def apply_settings(marks: Marks, changes: Attrs) -> Marks:
    """Returns the marks with these settings made explicit, so that they override the styles."""
    style = {name: changes[name] for name in _TEXT_STYLE if changes.get(name)}
    if style:
        marks = merge_attrs(marks, {"code": None} if "fontFamily" in style else {})
        marks["textStyle"] = {**marks.get("textStyle", {}), **style}
    if "highlight" in changes:
        marks = merge_attrs(marks, {"highlight": changes["highlight"] and {"color": changes["highlight"]}})
    values = {tag: str(int(changes[tag])) for tag in _TOGGLES if tag in changes}
    if "u" in changes:
        values["u"] = "single" if changes["u"] else "none"
    if "vertAlign" in changes:
        values["vertAlign"] = changes["vertAlign"] or "baseline"
    return set_run_properties(marks, values)


def describe_change(old: Appearance, new: Appearance) -> tuple[str, Attrs | None]:
    """Returns a description, and the new settings if the change can be tracked as a format change.

    Text that becomes invisible is deleted and inserted again, or it would be invisible in the redline too.
    So is a link, because Word cannot track its address.
    """
    if old is new:
        return "", None
    if old.concealment != new.concealment:
        return f"now {new.concealment}" if new.concealment else f"no longer {old.concealment}", None
    if old.address != new.address:
        return f"now a link to {new.address}" if new.address else "no longer a link", None
    settings = {name: now for name, now in new.settings.items() if now != old.settings[name]}
    return ", ".join(_phrase(name, now) for name, now in settings.items()), settings


def _phrase(name: str, now: Any) -> str:
    if name in _TEXT_STYLE:
        return f"{_TEXT_STYLE[name]} now {now or 'unstated'}"
    if name == "vertAlign":
        return f"now {now or 'on the line'}"
    return f"{'now' if now else 'no longer'} {_TOGGLES.get(name, 'highlighted')}"


def _first_shading(*properties: Element | None) -> str | None:
    """Returns the colour of the first element that has a shading. A solid pattern covers its fill."""
    shading = next((found for each in properties if (found := wml.find_child(each, "shd")) is not None), None)
    if shading is None:
        return None
    is_solid = shading.get(W + "val") == "solid"
    colour = f"#{shading.get(W + ('color' if is_solid else 'fill'))}".upper()
    return colour if _COLOUR.fullmatch(colour) else _BLACK if is_solid else None


def _lacks_contrast(colour: str, background: str) -> bool:
    """Word picks black or white for text with no colour of its own, so that always shows."""
    if not (_COLOUR.fullmatch(colour) and _COLOUR.fullmatch(background)):
        return False
    channels = zip(bytes.fromhex(colour[1:]), bytes.fromhex(background[1:]), strict=True)
    return all(abs(one - other) < _MIN_CONTRAST for one, other in channels)
