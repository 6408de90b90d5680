"""Parses and serializes a part's XML safely. Strict files are converted to Transitional and back."""

import re

from lxml import etree

from chambers_core.errors import Invalid, TooLarge

STRICT_PREFIX = "http://purl.oclc.org/ooxml/"

_DECLARATION = b'<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\r\n'
_RESAVE = "open the file in Word and save it again"

# Strict and Transitional URIs differ by one pattern, in namespaces, relationship types and drawing types.
# The lookahead matches only inside tags, so such a URI in the document's text is not changed.
_URI = rb'( (?:xmlns(?::[^=\s]+)?|Type|uri)=")%b([^"]+)(?="[^<>]*>)'
_FAMILY = rb"(wordprocessingml|drawingml|officeDocument|schemaLibrary)"
_STRICT = re.compile(_URI % (rb"http://purl\.oclc\.org/ooxml/%b/" % _FAMILY))
_TRANSITIONAL = re.compile(_URI % (rb"http://schemas\.openxmlformats\.org/%b/2006/" % _FAMILY))


def parse(name: str, data: bytes, *, strict: bool) -> etree._Element:
    root = _parse(name, data)
    if not strict:
        return root
    # lxml cannot rename a namespace in place. Serializing first also normalizes the encoding.
    transitional = _STRICT.sub(rb"\1http://schemas.openxmlformats.org/\2/2006/\3", etree.tostring(root))
    return _parse(name, transitional)


def serialize(root: etree._Element, *, strict: bool) -> bytes:
    data = etree.tostring(root, encoding="UTF-8", xml_declaration=False)
    if strict:
        data = _TRANSITIONAL.sub(rb"\1http://purl.oclc.org/ooxml/\2/\3", data)
    return _DECLARATION + data


def _parse(name: str, data: bytes) -> etree._Element:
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
