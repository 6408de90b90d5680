"""A Word file as named parts and the relationships between them (ECMA-376 Part 2).

A part's name has no leading slash, as in `word/document.xml`. The package itself is the source `""`.
"""

import posixpath
from collections.abc import Iterable, Iterator, Set
from itertools import count
from typing import NamedTuple, Self
from urllib.parse import quote, unquote

from lxml import etree

from chambers_core.errors import Invalid
from chambers_word.limits import check_unparsed
from chambers_word.markup.wml import R_NS, STRICT_PREFIX, Element, new_element, parse_part, serialize_part
from chambers_word.opc import archive
from chambers_word.opc.archive import ZipEntry

_CONTENT_TYPES = "[Content_Types].xml"
WORD_CONTENT_TYPE = "application/vnd.openxmlformats-officedocument.wordprocessingml.{}+xml"
TYPES_NS = "http://schemas.openxmlformats.org/package/2006/content-types"
RELS_TYPE = "application/vnd.openxmlformats-package.relationships+xml"
RELS_NS = "http://schemas.openxmlformats.org/package/2006/relationships"
_TYPES, _RELS = f"{{{TYPES_NS}}}", f"{{{RELS_NS}}}"
_MAIN_TYPES = {
    "docx": WORD_CONTENT_TYPE.format("document.main"),
    "dotx": WORD_CONTENT_TYPE.format("template.main"),
    "docm": "application/vnd.ms-word.document.macroEnabled.main+xml",
    "dotm": "application/vnd.ms-word.template.macroEnabledTemplate.main+xml",
}


class Relationship(NamedTuple):
    id: str
    kind: str
    """The last segment of its type, such as `header` or `hyperlink`."""
    target: str
    """A part's name, or a URL if it is external."""
    external: bool


class _PartReader:
    """The read operations shared by a package and its drafts."""

    def __init__(self, entries: dict[str, ZipEntry], *, strict: bool) -> None:
        self._entries = entries
        self.strict = strict

    @property
    def parts(self) -> list[str]:
        names = (_normalize_slashes(entry.name) for entry in self._entries.values())
        return [name for name in names if not name.endswith("/")]

    def __contains__(self, name: str) -> bool:
        return _key(name) in self._entries

    def read(self, name: str) -> bytes:
        if name not in self:
            raise Invalid(f"This file lacks its {name}: let Word repair it and save it again.")
        return self._entries[_key(name)].unpack()

    def read_chunks(self, name: str) -> Iterator[bytes]:
        return map(bytes, self._entries[_key(name)].unpack_chunks())

    def xml(self, name: str) -> Element:
        """Parses the part anew, in Transitional namespaces even if the file is Strict."""
        check_unparsed([data := self.read(name)])
        return parse_part(name, data, strict=self.strict)

    def serialize(self, root: Element) -> bytes:
        """The inverse of `xml`."""
        return serialize_part(root, strict=self.strict)

    def content_type(self, name: str) -> str:
        types = self.xml(_CONTENT_TYPES)
        extension = _key(name).rpartition(".")[2]
        defaults = [d for d in types.iter(_TYPES + "Default") if d.get("Extension", "").lower() == extension]
        return next((entry.get("ContentType", "") for entry in _overrides(types, name) + defaults), "")

    def relationships(self, source: str) -> list[Relationship]:
        return [self._relationship(source, element) for element in self._rels(source).iter("{*}Relationship")]

    def related(self, source: str, kind: str) -> list[str]:
        """Returns the distinct parts of one kind that `source` points to. Like Word, skips missing ones."""
        targets = (r.target for r in self.relationships(source) if r.kind == kind and not r.external)
        return [target for target in dict.fromkeys(targets) if target in self]

    def _rels(self, source: str) -> Element:
        if rels_name(source) in self:
            return self.xml(rels_name(source))
        return etree.Element(_RELS + "Relationships", nsmap={None: RELS_NS})

    def _relationship(self, source: str, element: Element) -> Relationship:
        target = element.get("Target", "")
        external = element.get("TargetMode") == "External"
        if not external:
            path = posixpath.join("/", posixpath.dirname(source), target.replace("\\", "/"))
            target = _normalize_slashes(posixpath.normpath(path))
            if target in self:
                target = _normalize_slashes(self._entries[_key(target)].name)
        kind = element.get("Type", "").rpartition("/")[2]
        return Relationship(element.get("Id", ""), kind, target, external)


class Package(_PartReader):
    """An opened Word file. It is immutable, so threads can share it."""

    def __init__(self, data: bytes, entries: dict[str, ZipEntry]) -> None:
        super().__init__(entries, strict=False)
        self.data = data
        self._relationships: dict[str, list[Relationship]] = {}
        self._roots: dict[str, Element] = {}
        self.main = self._find_main()
        self.strict = any(element.get("Type", "").startswith(STRICT_PREFIX) for element in self._rels(""))

    @classmethod
    def open(cls, data: bytes) -> Self:
        """Raises `Invalid` or `TooLarge`, saying what the file is and what to do about it."""
        entries = archive.read_entries(data)
        by_key = {_key(entry.name): entry for entry in entries}
        # With two parts of the same name, a lawyer and the other side could each be shown a different one.
        if len(by_key) < len(entries):
            raise Invalid(archive.DAMAGED)
        return cls(data, by_key)

    @property
    def extension(self) -> str:
        """The extension that matches the content. Word refuses to open the file under any other."""
        content_type = self.content_type(self.main).lower()
        stem = "dot" if "template" in content_type else "doc"
        return stem + ("m" if "macroenabled" in content_type else "x")

    def relationships(self, source: str) -> list[Relationship]:
        if source not in self._relationships:
            self._relationships[source] = super().relationships(source)
        return self._relationships[source]

    def convert_to(self, extension: str) -> bytes:
        """Returns the file as the kind of document or template that has this extension."""
        if extension == self.extension:
            return self.data
        if extension.endswith("x") and self.related(self.main, "vbaProject"):
            advice = f"name it .{extension[:-1]}m"
            raise Invalid(f"This file has macros, which a .{extension} cannot hold; {advice}.")
        draft = self.draft()
        draft._set_content_type(self.main, _MAIN_TYPES[extension])
        return draft.save()

    def shared_xml(self, name: str) -> Element:
        """Like `xml`, but cached. Callers must not modify the result."""
        if name not in self._roots:
            self._roots[name] = self.xml(name)
        return self._roots[name]

    def draft(self) -> "PackageDraft":
        return PackageDraft(self)

    def _find_main(self) -> str:
        if _CONTENT_TYPES not in self:
            declared = self.read("mimetype")[:100] if "mimetype" in self else b""
            raise archive.wrong_archive_error(declared.decode("latin-1"))
        if not (mains := self.related("", "officeDocument")):
            raise Invalid(archive.DAMAGED)
        content_type = self.content_type(mains[0])
        if "wordprocessingml" not in content_type and "ms-word" not in content_type:
            raise archive.wrong_archive_error(content_type)
        return mains[0]


class PackageDraft(_PartReader):
    """An editable copy of a package. Reads include the changes made so far."""

    def __init__(self, package: Package) -> None:
        super().__init__(dict(package._entries), strict=package.strict)
        self.original = package
        self._written: dict[str, bytes] = {}

    def read(self, name: str) -> bytes:
        return (name in self and self._written.get(_key(name))) or super().read(name)

    def is_changed(self, name: str | None = None) -> bool:
        """Whether this part differs from the original's or, by default, whether any does."""
        if name is None:
            return self._entries != self.original._entries
        return self._entries.get(_key(name)) is not self.original._entries.get(_key(name))

    def relationships(self, source: str) -> list[Relationship]:
        changed = self.is_changed(rels_name(source))
        return super().relationships(source) if changed else self.original.relationships(source)

    def write(self, name: str, data: bytes) -> None:
        """Replaces a part's content."""
        old = self._entries[_key(name)]
        if len(data) != old.size or data != old.unpack():
            self._store(name, data)

    def _store(self, name: str, data: bytes) -> None:
        old = self._entries.get(key := _key(name))
        self._entries[key], self._written[key] = ZipEntry.of(old.name if old else name, data), data

    def add_part(self, source: str, kind: str, name: str, content_type: str, data: bytes) -> str:
        """Adds a part that `source` points to, and returns the relationship's id."""
        if name in self:
            raise ValueError(f"The package already has {name}: choose another name, or use `write`.")
        self._store(name, data)
        self._set_content_type(name, content_type)
        target = posixpath.relpath("/" + name, "/" + posixpath.dirname(source))
        return self._relate(source, kind, quote(target, safe="/%"))

    def part_of_kind(
        self, source: str, kind: str, empty: Element | None = None, type_prefix: str = ""
    ) -> tuple[str, Element]:
        """Returns the name and root of a part such as `styles`, adding it if needed.

        One of Microsoft's extensions needs its `empty` root, and the start of its relationship's type.
        """
        if not self.related(source, kind):
            self.unrelate(source, {link.id for link in self.relationships(source) if link.kind == kind})
            names = (f"word/{kind}{number or ''}.xml" for number in count())
            name = next(each for each in names if each not in self)
            data = self.serialize(new_element(kind) if empty is None else empty)
            self.add_part(source, type_prefix + kind, name, WORD_CONTENT_TYPE.format(kind), data)
        name = self.related(source, kind)[0]
        return name, self.xml(name)

    def copy_relationships(self, source: str, copy: str) -> None:
        """Gives a new part the relationships of a part of the original that is in the same folder."""
        if rels_name(source) in self.original:
            self._store(rels_name(copy), self.original.read(rels_name(source)))
            if not self.content_type(rels_name(copy)):
                self._set_content_type(rels_name(copy), RELS_TYPE)

    def keep_parts(self, names: Iterable[str]) -> None:
        """Removes every other part, with its relationships and content type."""
        kept = {_key(each) for name in names for each in (name, rels_name(name))} | {_key(_CONTENT_TYPES)}
        if all(key in kept or key.endswith("/") for key in self._entries):
            return
        self._entries = {key: entry for key, entry in self._entries.items() if key in kept}
        types = self.xml(_CONTENT_TYPES)
        extensions = {key.rpartition(".")[2] for key in self._entries}
        types[:] = [
            each
            for each in types
            if each.get("Extension", "").lower() in extensions or each.get("PartName", "") in self
        ]
        self.write(_CONTENT_TYPES, self.serialize(types))

    def unrelate(self, source: str, ids: Set[str]) -> None:
        if ids:
            rels = self._rels(source)
            rels[:] = [element for element in rels if element.get("Id") not in ids]
            self.write(rels_name(source), self.serialize(rels))

    def save(self) -> bytes:
        return (
            archive.write_entries(list(self._entries.values())) if self.is_changed() else self.original.data
        )

    def _set_content_type(self, name: str, content_type: str) -> None:
        types = self.xml(_CONTENT_TYPES)
        for override in _overrides(types, name):
            types.remove(override)
        part_name = quote("/" + name, safe="/%")
        etree.SubElement(types, _TYPES + "Override", PartName=part_name, ContentType=content_type)
        self.write(_CONTENT_TYPES, self.serialize(types))

    def _relate(self, source: str, kind: str, target: str) -> str:
        rels = self._rels(source)
        taken = {element.get("Id") for element in rels}
        new_id = next(candidate for n in count(len(taken) + 1) if (candidate := f"rId{n}") not in taken)
        # Microsoft's extension types are passed as full URIs.
        uri = kind if "/" in kind else f"{R_NS}/{kind}"
        etree.SubElement(rels, _RELS + "Relationship", Id=new_id, Type=uri, Target=target)
        name = rels_name(source)
        self._store(name, self.serialize(rels))
        if not self.content_type(name):
            self._set_content_type(name, RELS_TYPE)
        return new_id


def _normalize_slashes(name: str) -> str:
    return name.replace("\\", "/").lstrip("/")


def _key(name: str) -> str:
    """Normalizes a part name. Programs differ in case, slashes and escapes, even within one file."""
    return _normalize_slashes(unquote(name)).lower()


def rels_name(source: str) -> str:
    folder, file = posixpath.split(source)
    return posixpath.join(folder, "_rels", file + ".rels")


def _overrides(types: Element, name: str) -> list[Element]:
    return [each for each in types.iter(_TYPES + "Override") if _key(each.get("PartName", "")) == _key(name)]
