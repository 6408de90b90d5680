"""WordprocessingML (WML): its namespaces, and functions to parse, read, build and serialize it.

Namespaces are prefixes in lxml's notation, so a paragraph's tag is `W + "p"`. Property values are read as
leniently as Word reads them.
"""

import re
from collections.abc import Iterable, Sequence
from copy import copy

from lxml import etree

from chambers_core.errors import Invalid, TooLarge

W_NS = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
R_NS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
W14_NS = "http://schemas.microsoft.com/office/word/2010/wordml"
MC_NS = "http://schemas.openxmlformats.org/markup-compatibility/2006"
W16DU_NS = "http://schemas.microsoft.com/office/word/2023/wordml/word16du"

W = f"{{{W_NS}}}"
R = f"{{{R_NS}}}"
W15 = "{http://schemas.microsoft.com/office/word/2012/wordml}"
MC = f"{{{MC_NS}}}"
DATE_UTC = f"{{{W16DU_NS}}}dateUtc"
"""The time of a revision. Its `w:date` is the author's local time, although Word ends that with a Z too."""
PARA_ID = f"{{{W14_NS}}}paraId"
XML_SPACE = "{http://www.w3.org/XML/1998/namespace}space"


Element = etree._Element
ILLEGAL_XML_CHARS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")

_DECLARATION = f' xmlns:w="{W_NS}"'
_NSMAP = {"w": W_NS}
_CHARACTER_TAGS = {"\t": W + "tab", "\n": W + "br"}
_TAB_OR_BREAK = re.compile("([\t\n])")

_OFF = frozenset({"0", "false", "off"})
_LENGTH = re.compile(r"(-?[0-9]{1,9}(?:\.[0-9]+)?)(mm|cm|in|pt|pc|pi|px)?")
_POINTS = {"mm": 72 / 25.4, "cm": 72 / 2.54, "in": 72, "pt": 1, "pc": 12, "pi": 12, "px": 0.75}

_STRICT_SIDES = {W + "left": W + "start", W + "right": W + "end"}
_UNITS_PER_PERCENT = 50

STRICT_PREFIX = "http://purl.oclc.org/ooxml/"

_XML_DECLARATION = b'<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\r\n'
_MALFORMED = "This document contains Word XML that is malformed: restore an earlier version."
_RESAVE = "open the file in Word and save it again"

# Strict and Transitional URIs differ by one pattern, in namespaces, relationship types and drawing types.
# The lookahead matches only inside tags, so such a URI in the document's text is not changed.
_URI = rb'( (?:xmlns(?::[^=\s]+)?|Type|uri)=")%b([^"]+)(?="[^<>]*>)'
_FAMILY = rb"(wordprocessingml|drawingml|officeDocument|schemaLibrary)"
_STRICT = re.compile(_URI % (rb"http://purl\.oclc\.org/ooxml/%b/" % _FAMILY))
_TRANSITIONAL = re.compile(_URI % (rb"http://schemas\.openxmlformats\.org/%b/2006/" % _FAMILY))

_EXTENSION = re.compile(
    rb'xmlns:([^\s=]+)="(http://schemas\.microsoft\.com/office/word/20[1-9][0-9]/'
    rb'(?:wordml[^"]*|wordprocessingDrawing))"(?=[^<>]*>)'
)
_BINDING = re.compile(rb' xmlns:([^\s=]+)="([^"]*)"')
_IGNORABLE = re.compile(rb' [^\s=]+:Ignorable="([^"]*)"')

# Otherwise lxml invents prefixes such as `ns0`.
etree.register_namespace("w14", W14_NS)
etree.register_namespace("w16du", W16DU_NS)


def tag_set(names: str, namespace: str = W) -> frozenset[str]:
    """Returns the qualified tags for names that are separated by spaces."""
    return frozenset(namespace + name for name in names.split())


def to_xml(element: Element) -> str:
    # A copy declares only the namespaces that it uses, where the original would repeat all of its part's.
    text = etree.tostring(copy(element), encoding="unicode", with_tail=False)
    start_tag = text.find(">")
    return text[:start_tag].replace(_DECLARATION, "") + text[start_tag:]


def parse_fragment(text: str) -> list[Element]:
    try:
        # Inside an element there can be no DTD, and so no entity to resolve.
        return list(etree.fromstring(f"<w:fragment{_DECLARATION}>{text}</w:fragment>"))
    except etree.XMLSyntaxError:
        raise Invalid(_MALFORMED) from None


def parse_element(text: str, tag: str) -> Element:
    """Returns the element in `text`, or an empty `w:tag` if there is none."""
    elements = parse_fragment(text) if text else []
    return elements[0] if elements else new_element(tag)


def new_element(tag: str, **attributes: str) -> Element:
    return etree.Element(W + tag, {W + name: text for name, text in attributes.items()}, nsmap=_NSMAP)


def copy_with_children(element: Element, children: Iterable[Element]) -> Element:
    """Returns a copy of `element` that contains copies of only these children."""
    outer = etree.Element(element.tag, dict(element.attrib), nsmap=_NSMAP)
    outer.extend(copy(each) for each in children)
    return outer


def remove(element: Element) -> None:
    if (parent := element.getparent()) is not None:
        parent.remove(element)


def unwrap(element: Element, source: Iterable[Element] | None = None) -> None:
    """Replaces the element with its children, or with the elements in `source`."""
    for inner in list(element if source is None else source):
        element.addprevious(inner)
    remove(element)


def remove_children(parent: Element, *tags: str) -> list[Element]:
    """Removes the children with these tags from `parent`, and returns them."""
    found = list(parent.iterchildren(*(W + tag for tag in tags))) if tags else []
    for element in found:
        parent.remove(element)
    return found


def ensure_child(parent: Element, order: Sequence[str], tag: str, **attributes: str) -> Element:
    """Finds or adds the child `w:tag`, at its place in the schema's `order`, and sets attributes on it."""
    element = parent.find(W + tag)
    if element is None:
        element = new_element(tag)
        earlier = {W + name for name in order[: order.index(tag)]}
        position = max((index + 1 for index, other in enumerate(parent) if other.tag in earlier), default=0)
        parent.insert(position, element)
    for name, text in attributes.items():
        element.set(W + name, text)
    return element


def remove_unused_prefixes(root: Element, keep: Iterable[str] = ()) -> None:
    required = (each for choice in root.iter(MC + "Choice") for each in choice.get("Requires", "").split())
    etree.cleanup_namespaces(root, keep_ns_prefixes=[*required, *keep])


def remove_attributes(element: Element | None, *attributes: str) -> None:
    if element is not None:
        for name in attributes:
            element.attrib.pop(W + name, "")


def add_text(run: Element, text: str) -> None:
    for chunk in filter(None, _TAB_OR_BREAK.split(text)):
        if chunk in _CHARACTER_TAGS:
            etree.SubElement(run, _CHARACTER_TAGS[chunk])
        else:
            set_text(etree.SubElement(run, W + "t"), chunk)


def set_text(element: Element, text: str) -> Element:
    element.set(XML_SPACE, "preserve")
    # A user can paste characters that XML forbids, and the file must still open.
    element.text = ILLEGAL_XML_CHARS.sub("\ufffd", text)
    return element


def find_child(parent: Element | None, path: str) -> Element | None:
    """Returns the first element at a path of WordprocessingML names, such as `pPr/numPr`."""
    if parent is None:
        return None
    name, _, rest = path.partition("/")
    # This is several times faster than `find`, which parses its path in Python.
    for element in parent.iterchildren(W + name):
        if (found := find_child(element, rest) if rest else element) is not None:
            return found
    return None


def child_value(parent: Element | None, path: str) -> str | None:
    """Returns the `w:val` of the element at `path`."""
    element = find_child(parent, path)
    return None if element is None else element.get(W + "val")


def child_int(parent: Element | None, path: str) -> int | None:
    return parse_int(child_value(parent, path))


def parse_int(text: str | None) -> int | None:
    """Word's integers are 32 bits wide. Any other value is treated as absent."""
    try:
        number = int(text or "")
    except ValueError:
        return None
    return number if abs(number) < 2**31 else None


def parse_length(text: str | None, *, per_point: int) -> float | None:
    """Returns points. `text` has a unit, or else is in units of `1 / per_point` points."""
    match = _LENGTH.fullmatch(text or "")
    return round(float(match[1]) * _POINTS.get(match[2], 1 / per_point), 2) if match else None


def left_indent(properties: Element | None) -> float | None:
    """Returns the left indent of a `w:pPr`, in points."""
    indent = find_child(properties, "ind")
    if indent is None:
        return None
    return parse_length(indent.get(W + "left") or indent.get(W + "start"), per_point=20)


def is_on(element: Element | None) -> bool:
    """An on/off property such as `w:b` is on if it is present and its value does not turn it off."""
    return element is not None and element.get(W + "val") not in _OFF


def convert_to_strict(root: Element) -> None:
    """Converts the properties of a new table, list or style from Transitional OOXML to Strict."""
    for indent in root.iter(W + "ind"):
        for side, strict_side in _STRICT_SIDES.items():
            if side in indent.attrib:
                indent.set(strict_side, indent.attrib.pop(side))
    for edges in root.iter(W + "tblBorders", W + "tblCellMar", W + "tcBorders", W + "tcMar"):
        for edge in edges.iterchildren(*_STRICT_SIDES):
            edge.tag = _STRICT_SIDES[str(edge.tag)]
    for width in root.iter(W + "tblW", W + "tcW"):
        if width.get(W + "type") == "pct" and (share := width.get(W + "w", "")).isdecimal():
            width.set(W + "w", f"{float(share) / _UNITS_PER_PERCENT:g}%")


def parse_part(name: str, data: bytes, *, strict: bool) -> Element:
    root = _parse_safely(name, data)
    if not strict:
        return root
    # lxml cannot rename a namespace in place. Serializing first also normalizes the encoding.
    transitional = _STRICT.sub(rb"\1http://schemas.openxmlformats.org/\2/2006/\3", etree.tostring(root))
    return _parse_safely(name, transitional)


def serialize_part(root: Element, *, strict: bool) -> bytes:
    data = _declare_extensions(etree.tostring(root, encoding="UTF-8", xml_declaration=False))
    if strict:
        data = _TRANSITIONAL.sub(rb"\1http://purl.oclc.org/ooxml/\2/\3", data)
    return _XML_DECLARATION + data


def _declare_extensions(data: bytes) -> bytes:
    """Lists the extensions in use in the root's `mc:Ignorable`, or an older Word would refuse the file.

    This works on bytes, because lxml cannot declare a namespace on an element that already exists.
    """
    end = data.index(b">")
    end -= data[end - 1 : end] == b"/"
    start_tag, rest = data[:end], data[end:]
    bound = dict(_BINDING.findall(start_tag))
    listed = found[1].split() if (found := _IGNORABLE.search(start_tag)) else []
    ignorable = list(listed)
    for prefix, uri in dict.fromkeys(_EXTENSION.findall(data)):
        declaration = b'xmlns:%b="%b"' % (prefix, uri)
        if prefix not in bound:
            bound[prefix], start_tag = uri, start_tag + b" " + declaration
            if rest.count(b"xmlns:%b=" % prefix) == rest.count(declaration):
                rest = re.sub(re.escape(declaration) + rb" ?(?=[^<>]*>)", b"", rest)
        if bound[prefix] == uri and prefix not in ignorable and prefix + b":" in rest:
            ignorable.append(prefix)
    if ignorable != listed:
        mc = next((prefix for prefix, uri in bound.items() if uri == MC_NS.encode()), None)
        start_tag = _IGNORABLE.sub(b"", start_tag) + (b"" if mc else b' xmlns:mc="%b"' % MC_NS.encode())
        start_tag += b' %b:Ignorable="%b"' % (mc or b"mc", b" ".join(ignorable))
    return start_tag + rest


def _parse_safely(name: str, data: bytes) -> Element:
    # Without `huge_tree`, libxml2 stops at 256 levels, which bounds every recursive walk of the tree.
    parser = etree.XMLParser(resolve_entities=False, load_dtd=False, no_network=True, collect_ids=False)
    try:
        root = etree.fromstring(data, parser)
    except etree.XMLSyntaxError as error:
        # The parser's message quotes the document, so it must not be passed on.
        if "XML_PARSE_HUGE" in error.msg:
            raise TooLarge(f"This file's {name} is nested too deeply or runs too long: {_RESAVE}.") from None
        raise Invalid(f"This file's {name} is malformed XML at line {error.lineno}: {_RESAVE}.") from None
    if root.getroottree().docinfo.doctype:
        raise Invalid(f"This file's {name} declares a DTD, which Word forbids: get a fresh copy.")
    return root
