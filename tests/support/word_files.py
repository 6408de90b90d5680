"""Small Word files for tests, made without our own writer."""

import io
import zipfile
from xml.sax.saxutils import escape

_RELATIONSHIPS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
_PACKAGE = "http://schemas.openxmlformats.org/package/2006"
_CONTENT_TYPE = "application/vnd.openxmlformats-officedocument.wordprocessingml.{}+xml"
_NAMESPACES = (
    'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" '
    f'xmlns:r="{_RELATIONSHIPS}" '
    'xmlns:m="http://schemas.openxmlformats.org/officeDocument/2006/math" '
    'xmlns:v="urn:schemas-microsoft-com:vml" '
    'xmlns:w14="http://schemas.microsoft.com/office/word/2010/wordml" '
    'xmlns:w16du="http://schemas.microsoft.com/office/word/2023/wordml/word16du" '
    'xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006" mc:Ignorable="w14 w16du"'
)
_ROOTS = {"header": "hdr", "footer": "ftr"}


def run(text: str, properties: str = "") -> str:
    return f'<w:r>{_wrap("rPr", properties)}<w:t xml:space="preserve">{escape(text)}</w:t></w:r>'


def paragraph(text: str, properties: str = "") -> str:
    return f"<w:p>{_wrap('pPr', properties)}{run(text) if text else ''}</w:p>"


def docx(
    body: str,
    *,
    styles: str | None = None,
    numbering: str | None = None,
    header: str | None = None,
    footer: str | None = None,
    footnotes: str | None = None,
    endnotes: str | None = None,
    comments: str | None = None,
    section: str = "",
    links: dict[str, str] | None = None,
) -> bytes:
    """Each argument is the XML inside that part's root, and `links` maps relationship ids to addresses.

    The parts are `word/document.xml`, `word/styles.xml`, `word/header.xml` and so on. `section` ends the
    properties of the last section.
    """
    given = {
        "styles": styles,
        "numbering": numbering,
        "header": header,
        "footer": footer,
        "footnotes": footnotes,
        "endnotes": endnotes,
        "comments": comments,
    }
    parts = {kind: xml for kind, xml in given.items() if xml is not None}
    references = "".join(
        f'<w:{kind}Reference w:type="default" r:id="{kind}"/>' for kind in _ROOTS if kind in parts
    )
    section = f'<w:sectPr>{references}<w:pgSz w:w="11906" w:h="16838"/>{section}</w:sectPr>'
    types = {"document": "document.main"} | {kind: kind for kind in parts}
    return zip_parts(
        {
            "[Content_Types].xml": _content_types(types),
            "_rels/.rels": _relationships([("main", "officeDocument", "word/document.xml")]),
            "word/document.xml": _part("document", f"<w:body>{body}{section}</w:body>"),
            "word/_rels/document.xml.rels": _relationships(
                [(kind, kind, f"{kind}.xml") for kind in parts]
                + [(link_id, "hyperlink", url) for link_id, url in (links or {}).items()]
            ),
            **{f"word/{kind}.xml": _part(_ROOTS.get(kind, kind), xml) for kind, xml in parts.items()},
        }
    )


def zip_parts(parts: dict[str, bytes | str]) -> bytes:
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name, content in parts.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return data.getvalue()


def unzip_parts(data: bytes) -> dict[str, bytes]:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def _wrap(tag: str, xml: str) -> str:
    return f"<w:{tag}>{xml}</w:{tag}>" if xml else ""


def _part(root: str, xml: str) -> str:
    return f'<?xml version="1.0" encoding="UTF-8" standalone="yes"?><w:{root} {_NAMESPACES}>{xml}</w:{root}>'


def _content_types(types: dict[str, str]) -> str:
    overrides = "".join(
        f'<Override PartName="/word/{name}.xml" ContentType="{_CONTENT_TYPE.format(kind)}"/>'
        for name, kind in types.items()
    )
    return (
        f'<Types xmlns="{_PACKAGE}/content-types">'
        '<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
        f'<Default Extension="xml" ContentType="application/xml"/>{overrides}</Types>'
    )


def _relationships(relationships: list[tuple[str, str, str]]) -> str:
    elements = "".join(
        f'<Relationship Id="{rel_id}" Type="{_RELATIONSHIPS}/{kind}" Target="{escape(target)}"'
        + (' TargetMode="External"/>' if kind == "hyperlink" else "/>")
        for rel_id, kind, target in relationships
    )
    return f'<Relationships xmlns="{_PACKAGE}/relationships">{elements}</Relationships>'
