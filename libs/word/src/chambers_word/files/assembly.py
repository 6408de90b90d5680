"""Puts a new Word file together, part by part."""

import posixpath
from collections import defaultdict

from lxml import etree

from chambers_word.files import part_xml
from chambers_word.files.archive import Entry, write_entries
from chambers_word.markup.fragments import Element
from chambers_word.markup.names import R_NS

MAIN = "word/document.xml"
THEME = "word/theme/theme1.xml"

_PACKAGE = "http://schemas.openxmlformats.org/package/2006"
_OFFICE = "application/vnd.openxmlformats-officedocument"
_XML_TYPES = {"officeDocument": "wordprocessingml.document.main", "theme": "theme"}


class Assembly:
    """A part's `kind` is the last word of the type of the relationship that leads to it."""

    def __init__(self, *, strict: bool = False) -> None:
        self._strict = strict
        self._parts: dict[str, tuple[str, bytes]] = {}
        self._relationships: dict[str, dict[tuple[str, str], str]] = defaultdict(dict)

    def add(self, name: str, content_type: str, data: bytes) -> None:
        self._parts[name] = content_type, data

    def add_xml(self, name: str, kind: str, root: Element) -> None:
        content_type = f"{_OFFICE}.{_XML_TYPES.get(kind, f'wordprocessingml.{kind}')}+xml"
        self.add(name, content_type, self._serialised(root))

    def relate(self, source: str, kind: str, target: str) -> str:
        """The id by which `source` refers to a part or, for a hyperlink, to an address."""
        known = self._relationships[source]
        return known.setdefault((kind, target), f"rId{len(known) + 1}")

    def save(self) -> bytes:
        self.relate("", "officeDocument", MAIN)
        entries = [Entry.of("[Content_Types].xml", self._serialised(self._content_types()))]
        for source in self._relationships:
            folder, file = posixpath.split(source)
            name = posixpath.join(folder, "_rels", f"{file}.rels")
            entries.append(Entry.of(name, self._serialised(self._relationships_of(source))))
        return write_entries(entries + [Entry.of(name, data) for name, (_, data) in self._parts.items()])

    def _content_types(self) -> Element:
        namespace = f"{_PACKAGE}/content-types"
        root = etree.Element(f"{{{namespace}}}Types", nsmap={None: namespace})
        defaults = {
            "rels": "application/vnd.openxmlformats-package.relationships+xml",
            "xml": "application/xml",
        }
        for extension, content_type in defaults.items():
            etree.SubElement(root, f"{{{namespace}}}Default", Extension=extension, ContentType=content_type)
        for name, (content_type, _) in self._parts.items():
            etree.SubElement(root, f"{{{namespace}}}Override", PartName=f"/{name}", ContentType=content_type)
        return root

    def _relationships_of(self, source: str) -> Element:
        namespace = f"{_PACKAGE}/relationships"
        root = etree.Element(f"{{{namespace}}}Relationships", nsmap={None: namespace})
        for (kind, target), rel_id in self._relationships[source].items():
            element = etree.SubElement(root, f"{{{namespace}}}Relationship", Id=rel_id, Type=f"{R_NS}/{kind}")
            if kind == "hyperlink":
                element.attrib.update({"Target": target, "TargetMode": "External"})
            else:
                element.set("Target", posixpath.relpath(f"/{target}", f"/{posixpath.dirname(source)}"))
        return root

    def _serialised(self, root: Element) -> bytes:
        return part_xml.serialise(root, strict=self._strict)
