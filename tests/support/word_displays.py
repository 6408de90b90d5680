"""Content that Word displays but does not store as plain text, and what a read should give for each."""

from tests.support.word_files import docx, run, unzip_parts, zip_parts
from tests.support.word_markup import BEGIN, FIELD_END, code, control, field, p, tag

_DRAWING = "http://schemas.openxmlformats.org/drawingml/2006"
_RELATIONSHIPS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
A = f'xmlns:a="{_DRAWING}/main"'
CHUNK = '<w:altChunk r:id="extra"/>'


def bare_field(instruction: str, form: str = "") -> str:
    """A field with no stored result."""
    begin = tag("r", tag("fldChar", tag("ffData", form), fldCharType="begin")) if form else BEGIN
    return begin + code(instruction) + FIELD_END


def check_box(state: str) -> str:
    return bare_field(" FORMCHECKBOX ", tag("checkBox", tag("sizeAuto") + state))


def drop_down(state: str) -> str:
    entries = tag("listEntry", val="England") + tag("listEntry", val="New York")
    return bare_field(" FORMDROPDOWN ", tag("ddList", state + entries))


def math(name: str, *inside: str, **arguments: str) -> str:
    """Text that does not start with `<` becomes a run."""

    def content(text: str) -> str:
        return text if text.startswith("<") else f"<m:r><m:t>{text}</m:t></m:r>"

    named = (f"<m:{key}>{content(value)}</m:{key}>" for key, value in arguments.items())
    return f"<m:{name}>{''.join(map(content, inside))}{''.join(named)}</m:{name}>"


def drawing(kind: str, content: str, attributes: str = "") -> str:
    return (
        f'<w:r><w:drawing><wp:inline xmlns:wp="{_DRAWING}/wordprocessingDrawing">'
        f'<wp:extent cx="2000000" cy="2000000"/><wp:docPr id="1" name="x" {attributes}/><a:graphic {A}>'
        f'<a:graphicData uri="{_DRAWING}/{kind}" xmlns:x="{_DRAWING}/{kind}">{content}</a:graphicData>'
        "</a:graphic></wp:inline></w:drawing></w:r>"
    )


def word_art(text: str, name: str) -> str:
    return f'<w:r><w:pict><v:shape id="{name}"><v:textpath string="{text}"/></v:shape></w:pict></w:r>'


def with_part(
    file: bytes, kind: str, content_type: str, data: bytes | str, source: str = "document"
) -> bytes:
    """Adds a part, to which `source` has the relationship `extra`."""
    parts, name = unzip_parts(file), f"word/_rels/{source}.xml.rels"
    empty = b'<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships"></Relationships>'
    link = f'<Relationship Id="extra" Type="{_RELATIONSHIPS}/{kind}" Target="extra.dat"/></Relationships>'
    override = f'<Override PartName="/word/extra.dat" ContentType="{content_type}"/></Types>'
    parts[name] = parts.get(name, empty).replace(b"</Relationships>", link.encode())
    parts["[Content_Types].xml"] = parts["[Content_Types].xml"].replace(b"</Types>", override.encode())
    return zip_parts(parts | {"word/extra.dat": data})


def with_chunk(content_type: str, data: bytes | str, body: str = p("Terms") + CHUNK + p("End")) -> bytes:
    return with_part(docx(body), "aFChunk", content_type, data)


_INVENTED = '<x:hologram xmlns:x="urn:invented">{}</x:hologram>'
_RUBY = tag("ruby", tag("rubyPr") + tag("rt", run("kan")) + tag("rubyBase", run("漢")))
_EMOJI = (
    f'<w:r><mc:AlternateContent><mc:Choice Requires="w14">{_INVENTED.format("")}</mc:Choice>'
    "<mc:Fallback><w:t>☺</w:t></mc:Fallback></mc:AlternateContent></w:r>"
)
_OLE = '<o:OLEObject xmlns:o="urn:schemas-microsoft-com:office:office" ProgID="Excel.Sheet.12"/>'
_SUM = '<m:naryPr><m:chr m:val="∑"/></m:naryPr>'

INLINE = {
    "ticked box": (check_box(tag("default", val=0) + tag("checked")), "☒"),
    "box ticked by default": (check_box(tag("default", val=1)), "☒"),
    "cleared box": (check_box(tag("default", val=1) + tag("checked", val=0)), "☐"),
    "drop-down": (drop_down(""), "England"),
    "chosen drop-down": (drop_down(tag("result", val=1)), "New York"),
    "text input": (bare_field(" FORMTEXT ", tag("textInput", tag("default", val="Acme"))), "Acme"),
    "blank text input": (field(" FORMTEXT ", "\u2002" * 5), "[blank form field]"),
    "empty box control": (control("", '<w14:checkbox><w14:checked w14:val="1"/></w14:checkbox>'), "☒"),
    "SYMBOL": (bare_field(r'SYMBOL 163 \f "Symbol" \s 10'), "[symbol: ≤]"),
    "SYMBOL in a text font": (bare_field("SYMBOL 0xA7"), "[symbol: §]"),
    "EQ": (bare_field(r"EQ \f(1,2)"), r"[equation: \f(1,2)]"),
    "MACROBUTTON": (bare_field("MACROBUTTON NoMacro Type the name"), "Type the name"),
    "field with no result": (bare_field(" DOCPROPERTY Client "), "[field: DOCPROPERTY Client]"),
    "simple field with no result": (tag("fldSimple", instr="PAGE"), "[field: PAGE]"),
    "legacy page number": (tag("r", tag("pgNum")), "[field: PAGE]"),
    "ruby": (tag("r", _RUBY), "漢[ruby: kan]"),
    "emoji": (_EMOJI, "☺"),
    "WordArt": (word_art("VOID", "s1"), "[WordArt: VOID]"),
    "watermark": (word_art("DRAFT", "PowerPlusWaterMarkObject1"), "[watermark: DRAFT]"),
    "picture": (drawing("picture", "<x:pic/>", 'descr="The plan"'), "[picture: The plan]"),
    "OLE object": (tag("r", tag("object", _OLE)), "[embedded object: Excel.Sheet.12]"),
    "sub-document": ('<w:subDoc r:id="gone"/>', "[sub-document, not read]"),
    "invented in a run": (tag("r", _INVENTED.format("")), "[unread hologram]"),
    "invented in a paragraph": (_INVENTED.format(run("Pay")), "[unread hologram: Pay]"),
    "invented in Word's namespace": (tag("r", tag("hologram")), "[unread hologram]"),
    **{
        f"equation {text}": (math("oMath", *content), f"[equation: {text}]")
        for text, content in {
            "P×(1+r)": ["P×", math("d", e="1+r")],
            "(a+b)/2": [math("f", num="a+b", den="2")],
            "a^2": [math("sSup", e="a", sup="2")],
            "a_2": [math("sSub", e="a", sub="2")],
            "a^2 3": [math("sSup", e="a", sup="2"), "3"],
            "2(1/2)": ["2", math("f", num="1", den="2")],
            "√(3&x)": [math("rad", deg="3", e="x")],
            "∑_(i=1)^n x": [math("nary", _SUM, sub="i=1", sup="n", e="x")],
            "[1, 2; 3, 4]": [math("m", *(math("mr", math("e", a), math("e", b)) for a, b in ("12", "34")))],
        }.items()
    },
}
"""By name, the XML of something in a paragraph, and what it reads as."""
INVENTED_BLOCK = _INVENTED.format(p("Pay"))
