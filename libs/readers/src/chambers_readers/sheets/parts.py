"""Opens the parts of a zipped workbook. Names match in any namespace, so Strict files read too."""

import posixpath
import re
import zipfile
from collections.abc import Iterator
from typing import IO, NamedTuple
from urllib.parse import unquote

from lxml import etree

XmlElement = etree._Element

_HEAD_BYTES = 2**22
_ROWS_START, _ROWS_END = re.compile(rb"<(?:\w+:)?sheetData\s*>"), re.compile(rb"</(?:\w+:)?sheetData\s*>")


class RelatedPart(NamedTuple):
    kind: str
    """The last word of the relationship's type, such as `drawing`."""
    name: str


class WorkbookParts:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        self._names = {name.lower().replace("\\", "/"): name for name in archive.namelist()}

    def __contains__(self, name: str) -> bool:
        return name.lower() in self._names

    def open(self, name: str) -> IO[bytes]:
        return self._archive.open(self._names[name.lower()])

    def parse(self, name: str) -> XmlElement:
        """A missing part is empty. Excel's own VML is often not well formed."""
        if name not in self:
            return etree.Element("missing")
        with self.open(name) as stream:
            parser = etree.XMLParser(resolve_entities=False, recover=name.lower().endswith(".vml"))
            return etree.parse(stream, parser).getroot()

    def stream(self, name: str, *tags: str) -> Iterator[XmlElement]:
        """Each element is freed when the next is given."""
        with self.open(name) as stream:
            for _, element in etree.iterparse(
                stream, tag=[f"{{*}}{tag}" for tag in tags], resolve_entities=False
            ):
                yield element
                element.clear()
                if (previous := element.getprevious()) is not None and (
                    parent := element.getparent()
                ) is not None:
                    parent.remove(previous)

    def parse_without_rows(self, name: str) -> XmlElement:
        """A sheet's settings come after its rows, and skipping those is far faster than parsing them."""
        with self.open(name) as stream:
            head = stream.read(_HEAD_BYTES)
            if start := _ROWS_START.search(head):
                head, rest = head[: start.end()], head[start.end() :]
                while not (end := b"sheetData" in rest and _ROWS_END.search(rest)) and (
                    block := stream.read(2**20)
                ):
                    rest = rest[-100:] + block
                head += rest[end.start() :] if end else b""
            return etree.fromstring(
                head + stream.read(), etree.XMLParser(resolve_entities=False, recover=True)
            )

    def related(self, name: str) -> dict[str, RelatedPart]:
        folder, file = posixpath.split(name)
        return {
            each.get("Id", ""): RelatedPart(
                each.get("Type", "").rpartition("/")[2],
                posixpath.normpath(posixpath.join("/", folder, unquote(each.get("Target", "")))).lstrip("/"),
            )
            for each in self.parse(posixpath.join(folder, "_rels", f"{file}.rels")).iter("{*}Relationship")
        }


def local_name(element: XmlElement) -> str:
    return str(element.tag).rpartition("}")[2]


def is_on(value: str | None) -> bool:
    return value in ("1", "true")
