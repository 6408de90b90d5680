"""Finds the value that Word puts in a plain-text content control that is bound to the document's data."""

import re
from contextlib import suppress
from functools import cached_property

from lxml import etree

from chambers_core.errors import ChambersError
from chambers_word.markup.wml import Element, W, find_child
from chambers_word.opc.package import Package

_PROPERTY_STORES = {
    "core-properties": "{6C3C8BC8-F283-45AE-878A-BAB7291924A1}",
    "extended-properties": "{6668398D-A668-4E3E-A5EB-62B293D839F1}",
}
_PREFIX = re.compile(r"""xmlns:([\w.-]+)=['"]([^'"]+)['"]""")
# Word writes only such paths, and any other could take unbounded time.
_PATH = re.compile(r"(?:/@?[\w.:-]+(?:\[[0-9]+\])?)+")


class BoundData:
    def __init__(self, package: Package) -> None:
        self._package = package

    def value(self, control: Element) -> str:
        """Empty if the control is of another type, or its data is missing."""
        binding = find_child(control, "sdtPr/dataBinding")
        if binding is None or find_child(control, "sdtPr/text") is None:
            return ""
        path, part = (
            binding.get(W + "xpath", ""),
            self._stores.get(binding.get(W + "storeItemID", "").upper()),
        )
        if part and _PATH.fullmatch(path):
            prefixes = dict(_PREFIX.findall(binding.get(W + "prefixMappings", "")))
            with suppress(ChambersError, etree.XPathError):
                return str(self._package.shared_xml(part).xpath(f"string({path})", namespaces=prefixes))
        return ""

    @cached_property
    def _stores(self) -> dict[str, str]:
        """Maps each store's id to its part."""
        package = self._package
        stores = {key: part for kind, key in _PROPERTY_STORES.items() for part in package.related("", kind)}
        for part in package.related(package.main, "customXml"):
            with suppress(ChambersError):
                for properties in map(package.xml, package.related(part, "customXmlProps")):
                    stores |= {
                        key.upper(): part for name, key in properties.items() if name.endswith("itemID")
                    }
        return stores
