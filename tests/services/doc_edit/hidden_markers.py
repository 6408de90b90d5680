"""A Word file with an earlier client's name in every place where a reader would not see it."""

import re
import struct
import zlib

from tests.support.word_files import docx, paragraph, run, unzip_parts, zip_parts

MARKER = "zorblax"
VISIBLE = [
    "Dear {client},",
    "Kept. Inserted.",
    "Styled.",
    "Noted.",
    "Bound",
    "Property. Page 1. Clause. Link. Web. Chosen",
    "www.example.com/terms Our terms. Above.",
    "Tagged.",
    "Cell",
    "",
    "",
]

_OOXML = "http://schemas.openxmlformats.org"
_RELS = f"{_OOXML}/officeDocument/2006/relationships"
_W = f'xmlns:w="{_OOXML}/wordprocessingml/2006/main"'
_BY = 'w:author="zorblax-author" w:date="2020-01-01T00:00:00Z"'


def _chunk(kind: bytes, data: bytes) -> bytes:
    return struct.pack(">L", len(data)) + kind + data + struct.pack(">L", zlib.crc32(kind + data))


def png(*notes: bytes) -> bytes:
    header = _chunk(b"IHDR", struct.pack(">2L5B", 1, 1, 8, 2, 0, 0, 0))
    texts = b"".join(_chunk(b"tEXt", b"Author\0" + note) for note in notes)
    pixels = _chunk(b"IDAT", zlib.compress(b"\0\x20\x40\x80"))
    return b"\x89PNG\r\n\x1a\n" + header + texts + pixels + _chunk(b"IEND", b"")


def field(code: str, shown: str, data: str = "") -> str:
    return (
        f'<w:r><w:fldChar w:fldCharType="begin">{data}</w:fldChar></w:r>'
        f'<w:r><w:instrText xml:space="preserve">{code}</w:instrText></w:r>'
        f'<w:r><w:fldChar w:fldCharType="separate"/></w:r>{run(shown) if shown else ""}'
        '<w:r><w:fldChar w:fldCharType="end"/></w:r>'
    )


def _drawing(kind: str, content: str, hidden: str = "") -> str:
    return (
        f'<w:r><w:drawing><wp:inline xmlns:wp="{_OOXML}/drawingml/2006/wordprocessingDrawing" '
        f'xmlns:a="{_OOXML}/drawingml/2006/main"><wp:extent cx="90000" cy="90000"/>'
        f'<wp:docPr id="1" name="zorblax-name" descr="zorblax-alt" title="zorblax-title" {hidden}>'
        '<a:hlinkClick r:id="secret"/></wp:docPr>'
        f'<a:graphic><a:graphicData uri="{_OOXML}/drawingml/2006/{kind}">{content}</a:graphicData>'
        "</a:graphic></wp:inline></w:drawing></w:r>"
    )


def _picture(source: str, hidden: str = "") -> str:
    content = (
        f'<pic:pic xmlns:pic="{_OOXML}/drawingml/2006/picture"><pic:nvPicPr>'
        '<pic:cNvPr id="0" name="zorblax-file.png"/><pic:cNvPicPr/></pic:nvPicPr>'
        f'<pic:blipFill><a:blip {source}><a:extLst><a:ext uri="zorblax-extension"/></a:extLst></a:blip>'
        "</pic:blipFill><pic:spPr/></pic:pic>"
    )
    return _drawing("picture", content, hidden)


def _p(*content: str) -> str:
    return f'<w:p w:rsidR="zorblax-rsid">{"".join(content)}</w:p>'


def _cell(text: str, properties: str = "") -> str:
    return f"<w:tc><w:tcPr>{properties}</w:tcPr>{paragraph(text)}</w:tc>"


def _style(kind: str, style_id: str, content: str) -> str:
    return (
        f'<w:style w:type="{kind}" w:customStyle="1" w:styleId="{style_id}"><w:name w:val="{style_id}"/>'
        f"{content}</w:style>"
    )


_CHOICES = (
    '<w:ffData><w:name w:val="zorblax-form"/><w:helpText w:type="text" w:val="zorblax-help"/><w:ddList>'
    '<w:result w:val="1"/><w:listEntry w:val="zorblax-entry"/><w:listEntry w:val="Chosen"/></w:ddList>'
    "</w:ffData>"
)
_MERGED = '<w:vMerge w:val="restart"/>'
_BODY = [
    "<!-- zorblax-xml-comment --><?note zorblax-instruction?>",
    _p('<w:commentRangeStart w:id="1"/>', run("Dear {client},"), '<w:commentRangeEnd w:id="1"/>',
       '<w:r><w:commentReference w:id="1"/></w:r>'),
    _p(run("Kept.", f'<w:b/><w:rPrChange w:id="7" {_BY}><w:rPr/></w:rPrChange>'),
       f'<w:del w:id="2" {_BY}><w:r><w:delText>zorblax-deleted</w:delText></w:r></w:del>',
       f'<w:ins w:id="3" {_BY}>{run(" Inserted.")}</w:ins>',
       f'<w:moveFrom w:id="4" {_BY}>{run("zorblax-moved")}</w:moveFrom>'),
    _p(run("zorblax-hidden", "<w:vanish/>"), run("zorblax-character-style", '<w:rStyle w:val="Unseen"/>'),
       run("Styled."), '<w:r><w:rPr><w:vanish/></w:rPr><w:footnoteReference w:id="3"/></w:r>'),
    paragraph("zorblax-paragraph-style", '<w:pStyle w:val="Guidance"/>'),
    _p('<w:bookmarkStart w:id="1" w:name="zorblax_cited"/><w:bookmarkStart w:id="2" w:name="zorblax_idle"/>',
       '<w:permStart w:id="9" w:ed="zorblax-editor"/>', run("Noted."), '<w:permEnd w:id="9"/>',
       '<w:bookmarkEnd w:id="1"/><w:bookmarkEnd w:id="2"/><w:r><w:footnoteReference w:id="1"/></w:r>'),
    '<w:sdt><w:sdtPr><w:alias w:val="zorblax-alias"/><w:tag w:val="zorblax-tag"/>'
    '<w:dataBinding w:xpath="/zorblax-binding" w:storeItemID="{0}"/><w:dropDownList>'
    '<w:listItem w:value="zorblax-option"/></w:dropDownList></w:sdtPr>'
    f'<w:sdtContent>{paragraph("Bound")}</w:sdtContent></w:sdt>',
    _p(field("DOCPROPERTY zorblax-property", "Property."), run(" Page "), field("PAGE", "1"),
       run(". "), field("REF zorblax_cited \\h", "Clause."), field('XE "zorblax-index"', ""),
       field('HYPERLINK "https://zorblax-field.example"', " Link."),
       f'<w:fldSimple w:instr="INCLUDETEXT zorblax-path">{run(" Web. ")}</w:fldSimple>',
       field("FORMDROPDOWN", "", _CHOICES)),
    _p(f'<w:hyperlink r:id="shown" w:tooltip="zorblax-tip">{run("www.example.com/terms")}</w:hyperlink>',
       f'<w:hyperlink r:id="secret">{run(" Our terms.")}</w:hyperlink>',
       f'<w:hyperlink w:anchor="zorblax_cited">{run(" Above.")}</w:hyperlink>'),
    _p('<w:smartTag w:element="zorblax-smart"><w:smartTagPr><w:attr w:name="a" w:val="zorblax-attr"/>',
       f'</w:smartTagPr>{run("Tagged.")}</w:smartTag>',
       '<x:note xmlns:x="urn:zorblax-namespace">zorblax-foreign</x:note>',
       '<mc:AlternateContent><mc:Choice Requires="w14"/>',
       f"<mc:Fallback>{run('zorblax-fallback')}</mc:Fallback></mc:AlternateContent>"),
    '<w:tbl><w:tblPr><w:tblCaption w:val="zorblax-caption"/><w:tblDescription w:val="zorblax-table"/>'
    f'</w:tblPr><w:tblGrid><w:gridCol w:w="900"/></w:tblGrid><w:tr>{_cell("Cell", _MERGED)}</w:tr>'
    f'<w:tr>{_cell("zorblax-merged", "<w:vMerge/>")}</w:tr>'
    f'<w:tr><w:trPr><w:hidden/></w:trPr>{_cell("zorblax-row")}</w:tr></w:tbl>',
    '<w:altChunk r:id="aFChunk"/>',
    _p('<w:pPr><w:sectPr><w:headerReference w:type="first" r:id="unprinted"/></w:sectPr></w:pPr>',
       _picture('r:embed="image"'), _picture('r:embed="hiddenImage"', 'hidden="1"'),
       _picture('r:link="linked"'),
       _drawing("chart", f'<c:chart xmlns:c="{_OOXML}/drawingml/2006/chart" r:id="chart"/>'),
       '<w:r><w:object><v:shape id="zorblax-shape" alt="zorblax-vml"><v:imagedata r:id="image"/></v:shape>',
       '<o:OLEObject xmlns:o="urn:schemas-microsoft-com:office:office" r:id="oleObject"/></w:object></w:r>'),
]  # fmt: skip
_STYLES = (
    _style("character", "Unseen", "<w:rPr><w:vanish/></w:rPr>")
    + _style("paragraph", "Guidance", "<w:rPr><w:vanish/></w:rPr>")
    + _style("paragraph", "zorblax-style", "")
    + '<w:style w:type="paragraph" w:default="1" w:styleId="Normal"><w:name w:val="Normal"/>'
    '<w:aliases w:val="zorblax-aliases"/><w:rsid w:val="zorblax-style-rsid"/></w:style>'
)
_NUMBERING = (
    '<w:abstractNum w:abstractNumId="1"><w:lvl w:ilvl="0"><w:lvlText w:val="zorblax-label %1"/></w:lvl>'
    '</w:abstractNum><w:num w:numId="1"><w:abstractNumId w:val="1"/></w:num>'
)
_NOTES = {1: "A note.", 2: "zorblax-orphan", 3: "zorblax-hidden-note"}
_SETTINGS = (
    f'<w:settings {_W} xmlns:r="{_RELS}"><w:attachedTemplate r:id="template"/><w:mailMerge>'
    '<w:query w:val="zorblax-merge"/></w:mailMerge><w:defaultTabStop w:val="567"/><w:docVars>'
    '<w:docVar w:name="client" w:val="zorblax-variable"/></w:docVars><w:rsids>'
    '<w:rsidRoot w:val="zorblax-root"/></w:rsids></w:settings>'
)
_COMMENTS = (
    f'<w:comments {_W}><w:comment w:id="1" {_BY}>{paragraph("zorblax-comment")}</w:comment></w:comments>'
)
_RELATED = {
    "settings": ("settings", "settings.xml", _SETTINGS),
    "comments": ("comments", "comments.xml", _COMMENTS),
    "unprinted": ("header", "header9.xml", f"<w:hdr {_W}>{paragraph('zorblax-first-page')}</w:hdr>"),
    "image": ("image", "media/zorblax-logo.png", png(b"zorblax-photographer") + b"zorblax-trailer"),
    "hiddenImage": ("image", "media/hidden.bmp", b"BMzorblax-hidden-picture"),
    "orphanImage": ("image", "media/orphan.bmp", b"BMzorblax-orphaned-picture"),
    **{
        kind: (kind, f"{kind}.xml", f"<a>zorblax-{kind}</a>")
        for kind in ("people", "customXml", "glossaryDocument", "webSettings", "chart", "aFChunk")
    },
    **{kind: (kind, f"{kind}.bin", f"zorblax-{kind}") for kind in ("vbaProject", "oleObject", "unheardOf")},
}


def _with(rels: bytes, *added: tuple[str, str, str]) -> bytes:
    lines = "".join(
        f'<Relationship Id="{rel_id}" Type="{_RELS}/{kind}" Target="{target}"'
        + (' TargetMode="External"/>' if ":" in target else "/>")
        for rel_id, kind, target in added
    )
    return rels.replace(b"</Relationships>", f"{lines}</Relationships>".encode())


def marked_file() -> bytes:
    """A template with macros, whose body shows `VISIBLE`."""
    parts = unzip_parts(
        docx(
            "".join(_BODY),
            styles=_STYLES,
            numbering=_NUMBERING,
            header=_p(run("Letterhead"), run("zorblax-header", "<w:vanish/>")),
            footnotes="".join(
                f'<w:footnote w:id="{n}">{paragraph(t)}</w:footnote>' for n, t in _NOTES.items()
            ),
            links={"shown": "https://www.example.com/terms/", "secret": "https://dms.example/zorblax-link"},
        )
    )
    rels, empty = "word/_rels/document.xml.rels", re.sub(rb"<Relationship .*?/>", b"", parts["_rels/.rels"])
    parts[rels] = _with(
        parts[rels],
        ("linked", "image", "file:///zorblax-linked.png"),
        *((rel_id, kind, name) for rel_id, (kind, name, _) in _RELATED.items()),
    )
    parts |= {f"word/{name}": content for _, name, content in _RELATED.values()}
    parts["word/_rels/settings.xml.rels"] = _with(
        empty, ("template", "attachedTemplate", "file:///zorblax.dotx")
    )
    for kind in ("core-properties", "extended-properties", "custom-properties", "thumbnail"):
        parts[f"docProps/{kind}.xml"] = f"<a>zorblax-{kind}</a>"
        parts["_rels/.rels"] = _with(parts["_rels/.rels"], (kind, kind, f"docProps/{kind}.xml"))
    parts["[Content_Types].xml"] = parts["[Content_Types].xml"].replace(
        b"openxmlformats-officedocument.wordprocessingml.document.main",
        b"ms-word.template.macroEnabledTemplate.main",
    )
    return zip_parts(parts | {"stray.txt": "zorblax-stray"})


def markers_in(data: bytes) -> set[str]:
    """In the names and the bytes of every part."""
    everything = b"\n".join(name.encode() + b"\n" + content for name, content in unzip_parts(data).items())
    return {found.decode() for found in re.findall(MARKER.encode() + rb"[-\w]*", everything)}
