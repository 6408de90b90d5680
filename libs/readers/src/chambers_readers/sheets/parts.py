"""Opens the parts of an .xlsx file. Names match in any namespace, so Strict files read too."""

import posixpath
import re
import zipfile
from collections.abc import Iterator
from typing import IO, NamedTuple
from urllib.parse import unquote

from lxml import etree

XmlElement = etree._Element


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

    def search(self, name: str, pattern: re.Pattern[bytes]) -> Iterator[re.Match[bytes]]:
        """Finds tags far faster than a parser does."""
        rest = b""
        with self.open(name) as stream:
            while block := stream.read(2**20):
                whole, _, rest = (rest + block).rpartition(b">")
                yield from pattern.finditer(whole)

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
