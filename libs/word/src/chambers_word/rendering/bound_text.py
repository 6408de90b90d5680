"""Finds the value that Word puts in a content control that is bound to data (ECMA-376 Part 1, 17.5.2.6)."""

import re
from contextlib import suppress
from functools import cached_property
from html import unescape

from lxml import etree

from chambers_core.errors import ChambersError
from chambers_word.document.text import normalise_spaces
from chambers_word.markup.containers import check_box_characters, is_checked
from chambers_word.markup.wml import Element, W, child_value, find_child
from chambers_word.opc.package import Package
from chambers_word.reading.story_reader import story_parts

_PROPERTY_STORES = {
    "core-properties": "{6C3C8BC8-F283-45AE-878A-BAB7291924A1}",
    "extended-properties": "{6668398D-A668-4E3E-A5EB-62B293D839F1}",
}
_PREFIX = re.compile(r"""xmlns:([\w.-]+)=['"]([^'"]+)['"]""")
# Word writes only such paths, and any other could take unbounded time.
_PATH = re.compile(r"(?:/@?[\w.:-]+(?:\[[0-9]+\])?)+")
_BINDING = f"{W}sdtPr/{{*}}dataBinding"
_NOT_TEXT = ("{*}picture", "{*}repeatingSection", "{*}group", "{*}docPartObj", "{*}docPartList")
_ISO_DAY = re.compile("[0-9]{4}-[0-9]{2}-[0-9]{2}")
_RUN_TEXT = re.compile("<w:t(?: [^<>]*)?>([^<]*)|</w:p>|<w:(?:tab|br)/>")


class BoundText:
    def __init__(self, package: Package) -> None:
        self._package = package

    def replacement(self, control: Element, text: str) -> str | None:
        """What Word shows in place of `text` when it opens the file, or `None` if it keeps the text."""
        properties, value = find_child(control, "sdtPr"), self._value(control)
        if properties is None or value is None or next(properties.iterchildren(*_NOT_TEXT), None) is not None:
            return None
        shown = _as_shown(control, properties, value, text)
        if _letters(shown) == _letters(text):
            return None
        # Saving gives the data the text that a decision leaves, if the two were equal in the file.
        is_followed = self._original_texts.get(_identity(control)) == {_letters(value)}
        return None if is_followed else normalise_spaces(shown)

    def _value(self, control: Element) -> str | None:
        if (binding := control.find(_BINDING)) is None or not _PATH.fullmatch(binding.get(W + "xpath", "")):
            return None
        path, store = binding.get(W + "xpath", ""), binding.get(W + "storeItemID", "").upper()
        prefixes = dict(_PREFIX.findall(binding.get(W + "prefixMappings", "")))
        # A binding that names no store takes the first that has the path.
        for part in (part for key, part in self._stores.items() if store in (key, "")):
            with suppress(ChambersError, etree.XPathError):
                if (root := self._package.shared_xml(part)).xpath(path, namespaces=prefixes):
                    return str(root.xpath(f"string({path})", namespaces=prefixes))
        return None

    @cached_property
    def _original_texts(self) -> dict[tuple[str, ...], set[str]]:
        found: dict[tuple[str, ...], set[str]] = {}
        for _, part in story_parts(self._package):
            for control in self._package.shared_xml(part).iter(W + "sdt"):
                if control.find(_BINDING) is not None:
                    text = "".join(each.text or "" for each in control.iter(W + "t"))
                    found.setdefault(_identity(control), set()).add(_letters(text))
        return found

    @cached_property
    def _stores(self) -> dict[str, str]:
        """Maps each store's id to its part. A custom part may have no id, so its name is a key too."""
        package = self._package
        stores = {key: part for kind, key in _PROPERTY_STORES.items() for part in package.related("", kind)}
        for part in package.related(package.main, "customXml"):
            stores[part] = part
            with suppress(ChambersError):
                for properties in map(package.shared_xml, package.related(part, "customXmlProps")):
                    stores |= {
                        key.upper(): part for name, key in properties.items() if name.endswith("itemID")
                    }
        return stores


def _as_shown(control: Element, properties: Element, value: str, text: str) -> str:
    if not value.strip() and find_child(properties, "showingPlcHdr") is not None:
        return text
    if characters := check_box_characters(control):
        checked = value.strip() in ("1", "true")
        # A box in a symbol font has no text to compare.
        return characters[checked] if text or checked != is_checked(control) else text
    if (date := find_child(properties, "date")) is not None and (day := _ISO_DAY.match(value)):
        return text if date.get(W + "fullDate", "").startswith(day[0]) else day[0]
    for item in properties.iter(W + "listItem"):
        if item.get(W + "value") == value:
            return item.get(W + "displayText") or value
    # Rich text is stored as a whole Word document.
    if "<pkg:package" in value and "</w:body>" in value:
        body = value.partition("<w:body>")[2].partition("</w:body>")[0]
        return unescape("".join(" " if each[1] is None else each[1] for each in _RUN_TEXT.finditer(body)))
    return value


def _identity(control: Element) -> tuple[str, ...]:
    paths = (each.get(W + "xpath", "") for each in control.iterfind(_BINDING))
    return child_value(control, "sdtPr/id") or "", *paths


def _letters(text: str) -> str:
    """Data and text store line breaks differently."""
    return "".join(text.split())
