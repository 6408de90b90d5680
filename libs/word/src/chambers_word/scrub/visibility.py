"""Finds content that a copy keeps but that is easy to miss: watermarks, and text that is hard to see."""

import re
from collections.abc import Iterator
from colorsys import hls_to_rgb, rgb_to_hls
from itertools import groupby
from typing import NamedTuple

from chambers_word.formatting.styles import Styles
from chambers_word.markup import wml
from chambers_word.markup.wml import Element, W
from chambers_word.scrub.allowlist import VML, W14, WP, A
from chambers_word.scrub.hidden import table_rows
from chambers_word.tables import cell_regions

MIN_LEGIBLE_SIZE = 4.0

_Colour = tuple[float, ...]
"""Red, green and blue, each out of 255."""
_BLACK, _WHITE = (0.0, 0.0, 0.0), (255.0, 255.0, 255.0)
_MIN_CONTRAST = 32
"""In any one of red, green and blue."""
_NAMED_COLOURS = {
    "black": "000000", "blue": "0000FF", "cyan": "00FFFF", "green": "00FF00", "magenta": "FF00FF",
    "red": "FF0000", "yellow": "FFFF00", "white": "FFFFFF", "darkBlue": "000080", "darkCyan": "008080",
    "darkGreen": "008000", "darkMagenta": "800080", "darkRed": "800000", "darkYellow": "808000",
    "darkGray": "808080", "lightGray": "C0C0C0",
}  # fmt: skip
_THEME_NAMES = {
    "text1": "t1", "tx1": "t1", "text2": "t2", "tx2": "t2", "background1": "bg1", "background2": "bg2",
    "dark1": "dk1", "dark2": "dk2", "light1": "lt1", "light2": "lt2", "hyperlink": "hlink",
    "followedHyperlink": "folHlink",
}  # fmt: skip
_DEFAULT_MAPPING = {"t1": "dk1", "t2": "dk2", "bg1": "lt1", "bg2": "lt2"}
_WHOLE = 100_000
"""DrawingML counts in thousandths of a percent."""

_MIN_WATERMARK_HEIGHT = 150
"""In points. A letterhead's logo is also behind the text, but is smaller."""
_EMU_PER_POINT = 12_700


class Finding(NamedTuple):
    kind: str
    text: str = ""


def find_watermarks(story: Element) -> list[Element]:
    """Word has no element for one. It is a shape, usually in a header, that lies under the page's text."""
    return [shape for shape in story.iter(WP + "anchor", VML + "*", W + "background") if _is_watermark(shape)]


def describe_watermark(shape: Element) -> Finding:
    words = (each.get("string") or each.text or "" for each in shape.iter(VML + "textpath", W + "t"))
    return Finding("a watermark", "".join(words).strip())


def _is_watermark(shape: Element) -> bool:
    if shape.tag == W + "background":
        return any(each.get(wml.R + "id") for each in shape.iter(VML + "fill"))
    if shape.tag == WP + "anchor":
        name = "".join(each.get("name", "") for each in shape.iterchildren(WP + "docPr"))
        behind = shape.get("behindDoc") in ("1", "true")
        centred = shape.findtext(f"{WP}positionV/{WP}align") == "center"
        rotated = any(wml.parse_int(each.get("rot")) for each in shape.iter(A + "xfrm"))
        heights = (wml.parse_int(each.get("cy")) or 0 for each in shape.iterchildren(WP + "extent"))
        height = max(heights, default=0) / _EMU_PER_POINT
    elif shape.tag != VML + "shapetype" and next(shape.iterancestors()).tag in (W + "pict", W + "object"):
        style = dict(re.findall(r"([\w-]+)\s*:\s*([^;\s]*)", shape.get("style", "")))
        # WordArt is what Word and LibreOffice make a watermark of.
        name = "watermark" if shape.find(VML + "textpath") is not None else shape.get("id", "")
        behind = style.get("z-index", "").startswith("-")
        centred = style.get("mso-position-vertical") == "center"
        rotated = style.get("rotation", "0") != "0"
        height = wml.parse_length(style.get("height"), per_point=1) or 0
    else:
        return False
    galleries = (wml.child_value(each, "sdtPr/docPartObj/docPartGallery") for each in shape.iterancestors())
    if "watermark" in name.lower() or "Watermarks" in galleries:
        return True
    on_every_page = shape.getroottree().getroot().tag in (W + "hdr", W + "ftr")
    return (behind or on_every_page) and (centred or rotated or height >= _MIN_WATERMARK_HEIGHT)


class VisibilityChecker:
    """Use it on parts that are pruned but not yet renamed, with the source's styles, theme and settings."""

    def __init__(self, styles: Styles, roots: dict[str, Element]) -> None:
        self._styles = styles
        empty = wml.new_element("fragment")
        settings, theme = roots.get("settings", empty), roots.get("theme", empty)
        self._theme = {
            str(slot.tag).removeprefix(A): _parse_colour(each.get("lastClr") or each.get("val"))
            for slot in theme.iterfind(f".//{A}clrScheme/*")
            for each in slot
        }
        self._mapping = _DEFAULT_MAPPING | {
            name.removeprefix(W): _THEME_NAMES.get(slot, slot)
            for mapping in settings.iterchildren(W + "clrSchemeMapping")
            for name, slot in mapping.items()
        }
        self._style_elements = {each.get(W + "styleId"): each for each in roots.get("styles", empty)}
        self._defaults = wml.find_child(roots.get("styles"), "docDefaults/rPrDefault/rPr")
        page = self._word_colour(wml.find_child(roots["officeDocument"], "background"), "color")
        # Word shows the page's colour only with this setting, and other programs show it regardless.
        is_shown = wml.is_on(wml.find_child(settings, "displayBackgroundShape"))
        self._pages = [page] if page and is_shown else [_WHITE, page or _WHITE]
        self._table_formats: dict[Element, list[Element]] = {}

    def check(self, story: Element) -> Iterator[Finding]:
        for table in story.iter(W + "tbl"):
            self._read_table_formats(table)
        runs = (run for run in story.iter(W + "r") if run.find(W + "t") is not None)
        for (paragraph, kind), group in groupby(runs, self.classify):
            if kind and paragraph is not None:
                text = "".join(each.text or "" for run in group for each in run.iterchildren(W + "t"))
                if text.strip():
                    yield Finding(kind, text.strip())
        for picture in story.iter("{*}srcRect", "{*}imagedata"):
            is_frame = str(picture.tag).endswith("srcRect")
            crops = (text for name, text in picture.items() if is_frame or name.startswith("crop"))
            if any(re.match(r"[0.]*[1-9]", cut) for cut in crops):
                yield Finding("the cropped edges of a picture")

    def _read_table_formats(self, table: Element) -> None:
        """Lists, for each cell, the styles and regions that apply to it, nearest first."""
        chain = self._styles.chain(wml.child_value(table, "tblPr/tblStyle"), "table")
        whole = [self._style_elements[style.id] for style in chain if style.id in self._style_elements]
        for cell, names in cell_regions(table, table_rows(table)):
            regions = [each for style in chain for each in style.regions if each.get(W + "type") in names]
            regions.sort(key=lambda each: -names.index(each.get(W + "type", "")))
            self._table_formats[cell] = regions + whole

    def classify(self, run: Element) -> tuple[Element | None, str | None]:
        paragraph = next(run.iterancestors(W + "p"), None)
        of_paragraph = self._styles.chain(wml.child_value(paragraph, "pPr/pStyle"))
        of_character = self._styles.chain(wml.child_value(run, "rPr/rStyle"), "character")
        container = next(run.iterancestors(W + "tc", W + "txbxContent"), run)
        of_table = self._table_formats.get(container, [])
        own = wml.find_child(run, "rPr")
        properties = [own, *(each.run for each in of_character + of_paragraph)]
        properties += [*(wml.find_child(each, "rPr") for each in of_table), self._defaults]
        layout = [wml.find_child(paragraph, "pPr"), *(each.paragraph for each in of_paragraph)]
        layout += [wml.find_child(each, "pPr") for each in of_table]

        highlight = _parse_colour(_first(properties, W + "highlight", W + "val"))
        fill = highlight or self._shading(properties) or self._shading(layout) or self._fill_around(run)
        # Word picks black or white for text with no colour, to suit a shading but not a highlight.
        colour = self._text_colour(properties, fill or self._pages[0]) or (highlight and _BLACK)
        if colour and any(_lacks_contrast(colour, each) for each in ([fill] if fill else self._pages)):
            is_white = _lacks_contrast(colour, _WHITE)
            return paragraph, "white text" if is_white else "text in the colour of its background"
        size = wml.parse_length(_first(properties, W + "sz", W + "val"), per_point=2) or MIN_LEGIBLE_SIZE
        return paragraph, "tiny text" if size < MIN_LEGIBLE_SIZE else None

    def _text_colour(self, properties: list[Element | None], background: _Colour) -> _Colour | None:
        effect = _find(properties, W14 + "textFill")
        if effect is not None and effect.find(W14 + "noFill") is not None:
            return background
        return self._solid_fill(effect, background) or self._word_colour(
            _find(properties, W + "color"), "val"
        )

    def _fill_around(self, run: Element) -> _Colour | None:
        """Returns the colour of the nearest cell, table or text box that has one."""
        for each in run.iterancestors(W + "tc", "{*}wsp", VML + "*"):
            if each.tag == W + "tc":
                formats = self._table_formats.get(each, [])
                row, table = (next(each.iterancestors(W + tag), None) for tag in ("tr", "tbl"))
                holders = [wml.find_child(each, "tcPr"), *(wml.find_child(one, "tcPr") for one in formats)]
                holders += [wml.find_child(row, "tblPrEx")]
                fill = self._shading(holders + [wml.find_child(one, "tblPr") for one in (table, *formats)])
            elif str(each.tag).startswith(VML):
                is_filled = each.get("filled") not in ("f", "false")
                fill = _parse_colour(each.get("fillcolor", "").partition(" ")[0]) if is_filled else None
            else:
                fill = self._solid_fill(each.find("{*}spPr"), _WHITE)
            if fill:
                return fill
        return None

    def _shading(self, properties: list[Element | None]) -> _Colour | None:
        """A pattern such as `pct50` mixes the shading's colour into its fill."""
        shading = _find(properties, W + "shd")
        if shading is None or (pattern := shading.get(W + "val", "")) == "nil":
            return None
        fill = self._word_colour(shading, "fill", "themeFill")
        percent = 100 if pattern == "solid" else wml.parse_int(pattern.removeprefix("pct"))
        ink = self._word_colour(shading, "color") or _BLACK
        return _mix(ink, fill or _WHITE, percent / 100) if percent else fill

    def _word_colour(self, element: Element | None, plain: str, theme: str = "themeColor") -> _Colour | None:
        """A theme colour takes precedence over the value that is stored beside it."""
        if element is None:
            return None
        if not (colour := self._theme_colour(element.get(W + theme, ""))):
            return _parse_colour(element.get(W + plain))
        tint, shade = (element.get(W + theme.removesuffix("Color") + each, "") for each in ("Tint", "Shade"))
        if not re.fullmatch("[0-9A-Fa-f]{2}", tint or shade):
            return colour
        share = int(tint or shade, 16) / 255
        return _relight(colour, share, 1 - share if tint else 0)

    def _solid_fill(self, holder: Element | None, background: _Colour) -> _Colour | None:
        element = None if holder is None else holder.find("{*}solidFill/*")
        if element is None:
            return None
        value, *_ = [*element.values(), ""]
        changes = {
            str(each.tag).partition("}")[2]: (wml.parse_int(text) or 0) / _WHOLE
            for each in element
            for text in each.values()
        }
        if not (colour := self._theme_colour(value) or _parse_colour(value)):
            return None
        # In Word's text effects `alpha` is the transparency, and in DrawingML it is the opacity.
        opacity = 1 - changes.get("alpha", 0) if str(element.tag).startswith(W14) else changes.get("alpha", 1)
        return _mix(_relight(colour, changes.get("lumMod", 1), changes.get("lumOff", 0)), background, opacity)

    def _theme_colour(self, name: str) -> _Colour | None:
        name = _THEME_NAMES.get(name, name)
        return self._theme.get(self._mapping.get(name, name))


def _find(properties: list[Element | None], tag: str) -> Element | None:
    return next((found for each in properties if each is not None for found in each.iterchildren(tag)), None)


def _first(properties: list[Element | None], tag: str, attribute: str) -> str | None:
    return None if (found := _find(properties, tag)) is None else found.get(attribute)


def _parse_colour(text: str | None) -> _Colour | None:
    digits = _NAMED_COLOURS.get(text or "", text or "").removeprefix("#")
    digits = "".join(each * 2 for each in digits) if len(digits) == 3 else digits
    return tuple(bytes.fromhex(digits)) if re.fullmatch("[0-9A-Fa-f]{6}", digits) else None


def _relight(colour: _Colour, factor: float, offset: float) -> _Colour:
    hue, lightness, saturation = rgb_to_hls(*(each / 255 for each in colour))
    return tuple(each * 255 for each in hls_to_rgb(hue, min(lightness * factor + offset, 1), saturation))


def _mix(colour: _Colour, under: _Colour, share: float) -> _Colour:
    return tuple(one * share + other * (1 - share) for one, other in zip(colour, under, strict=True))


def _lacks_contrast(colour: _Colour, background: _Colour) -> bool:
    return all(abs(one - other) < _MIN_CONTRAST for one, other in zip(colour, background, strict=True))
