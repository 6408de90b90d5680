"""A small Word file with one of most things that print, and every way to change one thing in it."""

import re
import struct
import zlib
from copy import deepcopy

from lxml import etree

from tests.support.word_files import docx, run, unzip_parts, zip_parts
from tests.support.word_markup import (
    BEGIN,
    FIELD_END,
    cell,
    code,
    comment,
    comment_range,
    control,
    decimal_list,
    field,
    list_property,
    list_using,
    note_reference,
    p,
    row,
    table,
    tag,
)

_OFFICE = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
_DRAWING = "http://schemas.openxmlformats.org/drawingml/2006"
_W = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
_RELS = "http://schemas.openxmlformats.org/package/2006/relationships"
_CONTENT_TYPES = {
    "image": "image/png",
    "aFChunk": "text/html",
    "customXml": "application/xml",
    "chart": "application/vnd.openxmlformats-officedocument.drawingml.chart+xml",
}


def png(shade):
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", 1, 1, 8, 0, 0, 0, 0))
    return (
        b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", zlib.compress(bytes([0, shade]))) + chunk(b"IEND", b"")
    )


def with_part(file, link, kind, name, data, source="document"):
    """Returns the file with `word/<name>`, which the source part knows by the id `link`."""
    parts, rels = unzip_parts(file), f"word/_rels/{source}.xml.rels"
    content_type = _CONTENT_TYPES.get(
        kind, f"application/vnd.openxmlformats-officedocument.wordprocessingml.{kind}+xml"
    )
    relationship = f'<Relationship Id="{link}" Type="{_OFFICE}/{kind}" Target="{name}"/></Relationships>'
    override = f'<Override PartName="/word/{name}" ContentType="{content_type}"/></Types>'
    before = parts.get(rels, f'<Relationships xmlns="{_RELS}"></Relationships>'.encode())
    parts[rels] = before.replace(b"</Relationships>", relationship.encode())
    parts["[Content_Types].xml"] = parts["[Content_Types].xml"].replace(b"</Types>", override.encode())
    return zip_parts(parts | {f"word/{name}": data})


def word_part(root, inside):
    return f'<w:{root} xmlns:w="{_W}">{inside}</w:{root}>'


def drawing(graphic, kind, size=900000):
    return (
        f'<w:r><w:drawing><wp:inline xmlns:wp="{_DRAWING}/wordprocessingDrawing">'
        f'<wp:extent cx="{size}" cy="900000"/><wp:docPr id="1" name="Seal"/>'
        f'<a:graphic xmlns:a="{_DRAWING}/main"><a:graphicData uri="{_DRAWING}/{kind}">{graphic}'
        f"</a:graphicData></a:graphic></wp:inline></w:drawing></w:r>"
    )


def picture(link, size=900000):
    graphic = (
        f'<pic:pic xmlns:pic="{_DRAWING}/picture"><pic:nvPicPr><pic:cNvPr id="1" name="Seal"/><pic:cNvPicPr/>'
        f'</pic:nvPicPr><pic:blipFill><a:blip r:embed="{link}"/></pic:blipFill><pic:spPr/></pic:pic>'
    )
    return drawing(graphic, "picture", size)


def form_field(name, data):
    return BEGIN.replace("/>", f"><w:ffData>{data}</w:ffData></w:fldChar>") + code(f" {name} ") + FIELD_END


def tick(checked):
    return form_field("FORMCHECKBOX", tag("checkBox", tag("size", val=20) + tag("checked", val=int(checked))))


def law(choice):
    entries = tag("listEntry", val="England") + tag("listEntry", val="New York")
    return form_field("FORMDROPDOWN", tag("ddList", tag("result", val=choice) + entries))


def equation(kind="f", first="num", second="den"):
    operands = (
        f"<m:{name}><m:r><m:t>{text}</m:t></m:r></m:{name}>" for name, text in ((first, "P"), (second, "2"))
    )
    return f"<m:oMath><m:{kind}>{''.join(operands)}</m:{kind}></m:oMath>"


def watermark(text):
    shape = f'<v:shape style="width:200pt;height:50pt"><v:textpath on="t" string="{text}"/></v:shape>'
    return f"<w:r><w:pict>{shape}</w:pict></w:r>"


def rich_file():
    line = {"val": "single", "sz": 8, "color": "0000FF"}
    styles = (
        tag("docDefaults", tag("rPrDefault", tag("rPr", tag("sz", val=22) + tag("lang", val="en-GB"))))
        + tag(
            "style",
            tag("pPr", tag("spacing", after=240) + tag("tabs", tag("tab", val="right", pos=5000)))
            + tag("rPr", tag("spacing", val=20)),
            type="paragraph",
            styleId="Clause",
        )
        + tag("style", tag("rPr", tag("i") + tag("position", val=6)), type="character", styleId="Term")
        + tag("style", tag("tblPr", tag("tblBorders", tag("top", **line))), type="table", styleId="Fees")
    )
    boxed = tag("txbxContent", p("Boxed"))
    box = f'<v:shape style="width:90pt;height:40pt"><v:textbox>{boxed}</v:textbox></v:shape>'
    first_section = tag("sectPr", tag("pgSz", w=11906, h=16838) + tag("cols", num=2))
    body = (
        p("Definitions", "<w:r><w:tab/></w:r>", "apply", style=tag("pStyle", val="Clause") + list_property(0))
        + p(
            run("Fees", tag("rStyle", val="Term")),
            " are due",
            note_reference(),
            style=list_property(1),
            mark=tag("b"),
        )
        + p(run("Late", tag("u", val="double") + tag("w", val=150)), style=tag("pBdr", tag("bottom", **line)))
        + p("Capped ", tick(True), " under the law of ", law(1), last=first_section)
        + p("The price is ", equation(), tag("r", tag("sym", font="Wingdings", char="F0FC")))
        + p(tag("bookmarkStart", id=7, name="seal"), picture("seal"), tag("bookmarkEnd", id=7))
        + p("See ", f'<w:hyperlink r:id="terms">{run("the terms")}</w:hyperlink>', comment_range(" now"))
        + p(
            "Before",
            tag("r", tag("br", type="page")),
            control(run("Acme")),
            f"<w:r><w:pict>{box}</w:pict></w:r>",
        )
        + p(
            tag("bdo", run("1234"), val="rtl"),
            style=tag("ind", left=720, right=720) + tag("jc", val="center"),
        )
        + table(
            row(
                cell("Fee", tag("shd", val="clear", fill="FFFF00")),
                "100",
                properties=tag("trHeight", val=900),
            ),
            properties=tag("tblStyle", val="Fees"),
            grid=tag("gridCol", w=3000) + tag("gridCol", w=2000),
        )
        + '<w:altChunk r:id="chunk"/>'
        + p("End")
    )
    file = docx(
        body,
        styles=styles,
        numbering=decimal_list(1, "%1.", "%1.%2") + list_using(1),
        header=p("Private", watermark("DRAFT")),
        footer=p("Page ", field(" PAGE ", "1"), picture("logo")),
        footnotes=tag("footnote", p("Net of tax."), id=1),
        comments=comment(p("Why?")),
        section=tag("pgMar", top=1440, left=1440) + tag("pgNumType", start=3),
        links={"terms": "https://example.com/terms"},
    )
    settings = word_part("settings", tag("zoom", percent=100) + tag("defaultTabStop", val=720))
    file = with_part(file, "settings", "settings", "settings.xml", settings)
    file = with_part(file, "chunk", "aFChunk", "chunk.html", "<html><body><p>No refunds.</p></body></html>")
    file = with_part(file, "logo", "image", "logo.png", png(90), source="footer")
    return with_part(file, "seal", "image", "seal.png", png(0))


def mutations(file):
    """Yields a description of each mutation, and a function that makes it, given a source of randomness."""
    parts = unzip_parts(file)

    def in_xml(name, index, change):
        def mutate(random):
            root = etree.fromstring(parts[name])
            change(list(root.iter("*"))[index], random)
            return zip_parts(parts | {name: etree.tostring(root)})

        return mutate

    for name, data in parts.items():
        if not name.endswith((".xml", ".rels")):
            yield (
                f"{name} bytes",
                lambda random, name=name: zip_parts(parts | {name: _other_bytes(parts[name], random)}),
            )
            continue
        for index, element in enumerate(etree.fromstring(data).iter("*")):
            path = "/".join(etree.QName(each).localname for each in [element, *element.iterancestors()][::-1])
            changes = {f"@{etree.QName(each).localname}": _attribute_changer(each) for each in element.attrib}
            if element.text and element.text.strip():
                changes[" text"] = _change_text
            if element.getparent() is not None:
                changes[" removed"] = lambda element, _: element.getparent().remove(element)
                changes[" given a child"] = lambda element, _: element.append(deepcopy(_UNKNOWN))
            for what, change in changes.items():
                yield f"{name} {path}{what}", in_xml(name, index, change)


_UNKNOWN = etree.fromstring(f'<w:novelty xmlns:w="{_W}" w:val="7"><w:t>Seven</w:t></w:novelty>')
_OTHER_VALUES = {
    "1": "0", "0": "1", "single": "double", "double": "wave", "center": "right", "right": "center",
    "decimal": "upperRoman", "rtl": "ltr", "page": "textWrapping", "clear": "pct50", "default": "first",
}  # fmt: skip


def _attribute_changer(name):
    def change(element, random):
        value = element.get(name)
        if value in _OTHER_VALUES:
            element.set(name, _OTHER_VALUES[value])
        elif re.fullmatch("[0-9A-F]{6}", value) and not name.endswith(("cx", "cy")):
            element.set(name, f"{random.randrange(64, 192):02X}8040")
        elif value.isdecimal():
            element.set(name, str(int(value) * 2 + random.randrange(1, 9)))
        else:
            element.set(name, value[:-1] + random.choice("BDE".replace(value[-1:], "") if value else "B"))

    return change


def _change_text(element, random):
    at = random.randrange(len(element.text.rstrip()))
    element.text = element.text[:at] + "§" + element.text[at + 1 :]


def _other_bytes(data, random):
    return data.replace(b"No", b"Full") if data.startswith(b"<") else png(random.randrange(100, 256))
