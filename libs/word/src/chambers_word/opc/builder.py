"""Builds new Word files, part by part."""

import posixpath
from collections import defaultdict

from lxml import etree

from chambers_word.markup.wml import R_NS, W_NS, Element, serialize_part
from chambers_word.opc.archive import ZipEntry, write_entries
from chambers_word.opc.package import RELS_NS, RELS_TYPE, TYPES_NS, rels_name

MAIN = "word/document.xml"
THEME = "word/theme/theme1.xml"

_OFFICE = "application/vnd.openxmlformats-officedocument"
_XML_TYPES = {"officeDocument": "wordprocessingml.document.main", "theme": "theme"}

_BODY = """<w:body><w:p/><w:sectPr><w:pgSz w:w="11906" w:h="16838"/>
<w:pgMar w:top="1440" w:right="1440" w:bottom="1440" w:left="1440" w:header="708" w:footer="708"
 w:gutter="0"/></w:sectPr></w:body>"""
_STYLES = """<w:docDefaults>
<w:rPrDefault><w:rPr><w:rFonts w:ascii="Calibri" w:hAnsi="Calibri" w:cs="Calibri"/>
<w:sz w:val="22"/><w:szCs w:val="22"/></w:rPr></w:rPrDefault>
<w:pPrDefault><w:pPr><w:spacing w:after="160" w:line="259" w:lineRule="auto"/></w:pPr></w:pPrDefault>
</w:docDefaults>
<w:style w:type="paragraph" w:default="1" w:styleId="Normal"><w:name w:val="Normal"/><w:qFormat/>
<w:pPr><w:widowControl/></w:pPr></w:style>"""
# Without this setting, Word treats the file as Word 2007's and shows "Compatibility Mode" in the title.
_SETTINGS = """<w:defaultTabStop w:val="720"/><w:compat>
<w:compatSetting w:name="compatibilityMode" w:uri="http://schemas.microsoft.com/office/word" w:val="15"/>
</w:compat>"""
_FONTS = '<w:font w:name="Calibri"><w:family w:val="swiss"/><w:pitch w:val="variable"/></w:font>'
_COLORS = {
    "dk1": "000000", "lt1": "FFFFFF", "dk2": "333333", "lt2": "EEEEEE", "accent1": "1F3A5F",
    "accent2": "7A2E2E", "accent3": "3F5F3F", "accent4": "8A6D2F", "accent5": "4F6F8F", "accent6": "666666",
    "hlink": "1F4FA0", "folHlink": "5F3F7F",
}  # fmt: skip


class PackageBuilder:
    """A part's `kind` is the last segment of the type of the relationship that points to it."""

    def __init__(self, *, strict: bool = False) -> None:
        self._strict = strict
        self._parts: dict[str, tuple[str, bytes]] = {}
        self._relationships: dict[str, dict[tuple[str, str], str]] = defaultdict(dict)

    def add(self, name: str, content_type: str, data: bytes) -> None:
        self._parts[name] = content_type, data

    def add_xml(self, name: str, kind: str, root: Element) -> None:
        content_type = f"{_OFFICE}.{_XML_TYPES.get(kind, f'wordprocessingml.{kind}')}+xml"
        self.add(name, content_type, serialize_part(root, strict=self._strict))

    def relate(self, source: str, kind: str, target: str) -> str:
        """Returns the id by which `source` refers to a part or, for a hyperlink, to a URL."""
        known = self._relationships[source]
        return known.setdefault((kind, target), f"rId{len(known) + 1}")

    def save(self) -> bytes:
        self.relate("", "officeDocument", MAIN)
        roots = {"[Content_Types].xml": self._content_types()}
        roots |= {rels_name(source): self._relationships_of(source) for source in self._relationships}
        entries = [ZipEntry.of(name, serialize_part(xml, strict=self._strict)) for name, xml in roots.items()]
        return write_entries(entries + [ZipEntry.of(name, data) for name, (_, data) in self._parts.items()])

    def _content_types(self) -> Element:
        root = etree.Element(f"{{{TYPES_NS}}}Types", nsmap={None: TYPES_NS})
        for extension, content_type in (("rels", RELS_TYPE), ("xml", "application/xml")):
            etree.SubElement(root, f"{{{TYPES_NS}}}Default", Extension=extension, ContentType=content_type)
        for name, (content_type, _) in self._parts.items():
            etree.SubElement(root, f"{{{TYPES_NS}}}Override", PartName=f"/{name}", ContentType=content_type)
        return root

    def _relationships_of(self, source: str) -> Element:
        root = etree.Element(f"{{{RELS_NS}}}Relationships", nsmap={None: RELS_NS})
        for (kind, target), rel_id in self._relationships[source].items():
            element = etree.SubElement(root, f"{{{RELS_NS}}}Relationship", Id=rel_id, Type=f"{R_NS}/{kind}")
            if kind == "hyperlink":
                element.attrib.update({"Target": target, "TargetMode": "External"})
            else:
                element.set("Target", posixpath.relpath(f"/{target}", f"/{posixpath.dirname(source)}"))
        return root


def blank_file() -> bytes:
    """Returns an empty Word file: A4, one-inch margins, 11-point Calibri.

    Styles for headings and quotations, and list definitions, are added when a block first uses them.
    """
    builder = PackageBuilder()
    builder.add_xml(MAIN, "officeDocument", _root("document", _BODY))
    for kind, xml in (("styles", _STYLES), ("settings", _SETTINGS), ("fontTable", _FONTS)):
        name = f"word/{kind}.xml"
        builder.add_xml(name, kind, _root("fonts" if kind == "fontTable" else kind, xml))
        builder.relate(MAIN, kind, name)
    builder.add_xml(THEME, "theme", _theme())
    builder.relate(MAIN, "theme", THEME)
    return builder.save()


def _theme() -> Element:
    """The smallest theme that the schema allows, with three each of fills, lines and effects."""
    colors = "".join(f'<a:{name}><a:srgbClr val="{rgb}"/></a:{name}>' for name, rgb in _COLORS.items())
    font = '<a:latin typeface="Calibri"/><a:ea typeface=""/><a:cs typeface=""/>'
    fill = '<a:solidFill><a:schemeClr val="phClr"/></a:solidFill>'
    line, effect = f'<a:ln w="6350">{fill}</a:ln>', "<a:effectStyle><a:effectLst/></a:effectStyle>"
    return etree.fromstring(
        '<a:theme xmlns:a="http://schemas.openxmlformats.org/drawingml/2006/main" name="Plain">'
        f'<a:themeElements><a:clrScheme name="Plain">{colors}</a:clrScheme><a:fontScheme name="Plain">'
        f"<a:majorFont>{font}</a:majorFont><a:minorFont>{font}</a:minorFont></a:fontScheme>"
        f'<a:fmtScheme name="Plain"><a:fillStyleLst>{fill * 3}</a:fillStyleLst>'
        f"<a:lnStyleLst>{line * 3}</a:lnStyleLst><a:effectStyleLst>{effect * 3}</a:effectStyleLst>"
        f"<a:bgFillStyleLst>{fill * 3}</a:bgFillStyleLst></a:fmtScheme></a:themeElements></a:theme>"
    )


def _root(tag: str, xml: str) -> Element:
    text = f'<w:{tag} xmlns:w="{W_NS}" xmlns:r="{R_NS}">{xml}</w:{tag}>'
    return etree.fromstring(text.replace("\n", ""))
