"""WordprocessingML fragments, as Word writes them, for building test files."""

from itertools import count

from tests.support.word_files import docx, run, unzip_parts, zip_parts

_ids = count(100)

BEGIN, SEPARATE, FIELD_END = (
    f'<w:r><w:fldChar w:fldCharType="{kind}"/></w:r>' for kind in ("begin", "separate", "end")
)
PICTURE = '<w:r><w:pict><v:rect id="seal" style="width:20pt;height:20pt"/></w:pict></w:r>'
LIST = (
    '<w:abstractNum w:abstractNumId="1"><w:lvl w:ilvl="0"><w:start w:val="1"/><w:numFmt w:val="decimal"/>'
    '<w:lvlText w:val="%1."/></w:lvl></w:abstractNum>'
    '<w:num w:numId="1"><w:abstractNumId w:val="1"/></w:num>'
)
NUMBERED = '<w:numPr><w:ilvl w:val="0"/><w:numId w:val="1"/></w:numPr>'


def tag(name: str, inside: str = "", /, **attributes) -> str:
    xml = "".join(f' w:{key}="{value}"' for key, value in attributes.items())
    return f"<w:{name}{xml}>{inside}</w:{name}>"


def revision(name: str, inside: str = "", /, by: str = "Ann", **attributes) -> str:
    if name == "del":
        inside = inside.replace("<w:t ", "<w:delText ").replace("</w:t>", "</w:delText>")
        inside = inside.replace("w:instrText", "w:delInstrText")
    return tag(name, inside, **{"id": next(_ids), "author": by, "date": "2026-01-01T00:00:00Z", **attributes})


def range_markers(name: str, /, **attributes) -> tuple[str, str]:
    """The start and the end of a range such as `moveFrom`."""
    number = next(_ids)
    return revision(f"{name}RangeStart", id=number, **attributes), tag(f"{name}RangeEnd", id=number)


def runs(*content: str) -> str:
    """Each argument is plain text, or XML if it starts with `<`."""
    return "".join(each if each.startswith("<") else run(each) for each in content)


def p(*content: str, mark: str = "", style: str = "", last: str = "") -> str:
    """`style` and `last` are the properties that come before and after those of the paragraph mark."""
    properties = style + (tag("rPr", mark) if mark else "") + last
    return tag("p", (tag("pPr", properties) if properties else "") + runs(*content))


def decimal_list(number: int, *labels: str) -> str:
    """A definition with a level for each label, such as `%1.%2`."""
    levels = (
        tag("lvl", tag("start", val=1) + tag("numFmt", val="decimal") + tag("lvlText", val=text), ilvl=level)
        for level, text in enumerate(labels)
    )
    return tag("abstractNum", "".join(levels), abstractNumId=number)


def list_using(definition: int, number: int = 1, override: str = "") -> str:
    return tag("num", tag("abstractNumId", val=definition) + override, numId=number)


def list_property(level: int, number: int = 1) -> str:
    """The property that puts a paragraph in a list."""
    return tag("numPr", tag("ilvl", val=level) + tag("numId", val=number))


def cell(content: str, properties: str = "") -> str:
    return tag("tc", tag("tcPr", properties) + (content if content.startswith("<") else p(content)))


def row(*cells: str, properties: str = "", exceptions: str = "") -> str:
    own_properties = (tag("tblPrEx", exceptions) if exceptions else "") + tag("trPr", properties)
    return tag("tr", own_properties + "".join(each if each.startswith("<") else cell(each) for each in cells))


def table(*rows: str, properties: str = "", grid: str = '<w:gridCol w:w="4000"/>') -> str:
    return tag("tbl", tag("tblPr", properties) + tag("tblGrid", grid) + "".join(rows))


def control(content: str, properties: str = "") -> str:
    return tag("sdt", tag("sdtPr", tag("tag", val="party") + properties) + tag("sdtContent", content))


def code(text: str) -> str:
    return f'<w:r><w:instrText xml:space="preserve">{text}</w:instrText></w:r>'


def field(instruction: str, *result: str) -> str:
    return (
        BEGIN
        + (instruction if "<" in instruction else code(instruction))
        + SEPARATE
        + runs(*result)
        + FIELD_END
    )


def text_box(content: str) -> str:
    """Saved twice, as Word saves it. The copies share nothing but their text."""

    def drawing(inside: str) -> str:
        return f"<w:pict><v:shape><v:textbox>{tag('txbxContent', inside)}</v:textbox></v:shape></w:pict>"

    fallback = content.replace('w:id="', 'w:id="9')
    return (
        f'<w:r><mc:AlternateContent><mc:Choice Requires="w14">{drawing(content)}</mc:Choice>'
        f"<mc:Fallback>{drawing(fallback)}</mc:Fallback></mc:AlternateContent></w:r>"
    )


def note_reference(kind: str = "footnote") -> str:
    return tag("r", tag(f"{kind}Reference", id=1))


def comment_range(*content: str) -> str:
    closing = tag("commentRangeEnd", id=1) + tag("r", tag("commentReference", id=1))
    return tag("commentRangeStart", id=1) + runs(*content) + closing


def comment(content: str) -> str:
    return tag("comment", content, id=1, author="Carol", date="2026-01-01T00:00:00Z")


def _in_note(kind: str, content: str, after: str, **parts) -> bytes:
    return docx(p("See", note_reference(kind)) + after, **{f"{kind}s": tag(kind, content, id=1)}, **parts)


LOCATIONS = {
    "body": lambda content, after, **parts: docx(after + content, **parts),
    "cell": lambda content, after, **parts: docx(table(row(cell(content))) + after, **parts),
    "header": lambda content, after, **parts: docx(after, header=content, **parts),
    "footer": lambda content, after, **parts: docx(after, footer=content, **parts),
    "footnote": lambda content, after, **parts: _in_note("footnote", content, after, **parts),
    "endnote": lambda content, after, **parts: _in_note("endnote", content, after, **parts),
    "text box": lambda content, after, **parts: docx(p("See", text_box(content)) + after, **parts),
}
"""Each builds a file with `content` at the end of that location, and the paragraph `after` in the body."""


def replace_in_parts(file: bytes, *pairs: tuple[str, str]) -> bytes:
    """The file with each `(old, new)` replaced in its parts' names and contents."""
    parts = {name: xml.decode() for name, xml in unzip_parts(file).items()}
    for old, new in pairs:
        parts = {name.replace(old, new): xml.replace(old, new) for name, xml in parts.items()}
    return zip_parts(parts)


def strict(file: bytes) -> bytes:
    return replace_in_parts(
        file,
        *(
            (f"http://schemas.openxmlformats.org/{family}/2006/", f"http://purl.oclc.org/ooxml/{family}/")
            for family in ("wordprocessingml", "officeDocument")
        ),
    )
