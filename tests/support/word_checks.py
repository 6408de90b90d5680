"""Inspects Word files without our own reader, so that a bug in the reader cannot also hide in the checks."""

import posixpath
import re
import tempfile
from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from lxml import etree

from tests.support.word_files import unzip_parts
from tests.support.word_revisions import REVISIONS, Decision, W, decide_all, tags

_R = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}"
_XML_SPACE = "{http://www.w3.org/XML/1998/namespace}space"
_STRICT = re.compile(rb"http://purl\.oclc\.org/ooxml/(\w+)/")
_STORIES = tags("document hdr ftr footnotes endnotes comments")
_AUTHOR = (W + "author", "{http://purl.oclc.org/ooxml/wordprocessingml/main}author")
_TEXTS = tags("t delText instrText delInstrText")
_NOISE = tags("proofErr lastRenderedPageBreak")
_NOISY_ATTRIBUTE = re.compile(r"rsid.*|paraId|textId|Ignorable")
_DROPPED_IF_EMPTY = tags("rPr pPr trPr tcPr tblPrEx numPr sdtEndPr")
# Splitting one of these in two changes nothing for a reader, unlike splitting a control or a field.
_SPANS = tags("hyperlink ins del moveFrom moveTo")
_INLINE_CONTAINERS = tags("sdt sdtContent smartTag customXml fldSimple dir bdo")
_BLOCK_CONTAINERS = tags("body tbl tr tc sdt sdtContent customXml footnote endnote comment txbxContent")
_AS_TEXT = {W + "tab": "\t", W + "br": "\n", W + "cr": "\n", W + "noBreakHyphen": "\u2011"}


def outline(data: bytes, decide: Decision | None = None) -> dict[str, list[str]]:
    """Returns each story part as indented lines, which are equal if the content and formatting are.

    It ignores how runs are split, revision ids and rsids, proofing and page-break hints, and any header that
    no section uses, since an export removes that.
    """
    stories, unused = _stories(data, decide), unused_content(data)
    return {name: list(_block_lines(root, "")) for name, root in stories.items() if name not in unused}


def outline_as_expected(data: bytes, decide: Decision | None = None) -> dict[str, list[str]]:
    """The corpus's expected files drop Word's cursor bookmark, and at times the body's last section."""
    return {
        name: [
            line for line in lines if "_GoBack" not in line and not (line is lines[-1] and "sectPr" in line)
        ]
        for name, lines in outline(data, decide).items()
    }


def paragraph_texts(data: bytes, decide: Decision | None = None) -> list[str]:
    """The text of each paragraph of the body, tables included, without text that is marked as deleted."""
    body = next(root for root in _stories(data, decide).values() if root.tag == W + "document")
    return [
        "".join(
            _AS_TEXT.get(item.tag) or item.text or ""
            for item in paragraph.iter(W + "t", *_AS_TEXT)
            if item.getparent().tag == W + "r" and next(item.iterancestors(W + "p")) is paragraph
        )
        for paragraph in body.iter(W + "p")
    ]


def revision_authors(data: bytes) -> set[str]:
    revisions = (revision for root in _stories(data, None).values() for revision in root.iter(*REVISIONS))
    return {revision.get(W + "author") for revision in revisions} - {None}


def changed_parts(before: bytes, after: bytes) -> set[str]:
    """The parts that were added, removed or changed by even a byte."""
    old, new = unzip_parts(before), unzip_parts(after)
    return {name for name in old | new if old.get(name) != new.get(name)}


def edited_parts(before: bytes, after: bytes) -> set[str]:
    """The stories that were rewritten. Saving also changes the settings, and removes what nothing uses."""
    return changed_parts(before, after) & _stories(after, None).keys()


def unused_content(data: bytes) -> set[str]:
    """Parts that nothing leads to, links, pictures and headers that nothing cites, and idle people."""
    parts = unzip_parts(data)
    unused = {name for name in parts if not name.endswith(("/", "[Content_Types].xml"))}
    for source in ["", *sorted(unused)]:
        folder, file = posixpath.split(source)
        unused.discard(rels := posixpath.join(folder, "_rels", file + ".rels"))
        for link in etree.fromstring(parts.get(rels, b"<none/>")):
            target = posixpath.normpath(posixpath.join("/", folder, link.get("Target")))[1:]
            is_cited = f'"{link.get("Id")}"'.encode() in parts.get(source, b"")
            if is_cited or not link.get("Type").endswith(("hyperlink", "image", "header", "footer")):
                unused.discard(target)
            else:
                unused.add(f"{source}: {link.get('Id')}")
    roots = [etree.fromstring(xml) for name, xml in parts.items() if name.endswith(".xml") and xml]
    authors = {each.get(name) for root in roots for each in root.iter("*") for name in _AUTHOR}
    people = {name for root in roots for each in root.iter("{*}person") for name in each.values()}
    return unused | (people - authors)


def audit_errors(data: bytes) -> list[str]:
    """Returns openxml-audit's errors, without positions, since an edit moves them."""
    return list(_audit(data))


def new_audit_errors(before: bytes, after: bytes) -> list[str]:
    """Returns the kinds of error that only `after` has. Splitting an invalid run only repeats an error."""
    # The list 0 has no definition: it turns off a style's numbering (ECMA-376 Part 1, 17.9.18).
    found = {each for each in _audit(after) if "Numbering definition '0'" not in each}
    return sorted(found - set(_audit(before))) if found else []


@lru_cache(maxsize=32)
def _audit(data: bytes) -> tuple[str, ...]:
    from openxml_audit import OpenXmlValidator, ValidationSeverity  # Slow to import, and seldom needed.

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "audited.docx")
        path.write_bytes(data)
        # A validator remembers the parts of the last file, so each file needs its own.
        errors = OpenXmlValidator(max_errors=1_000_000).validate(path).errors
    return tuple(
        f"{error.part_uri} {error.path.rpartition('/')[2].partition('[')[0]}: {error.description}"
        for error in errors
        if error.severity is ValidationSeverity.ERROR
    )


def _stories(data: bytes, decision: Decision | None) -> dict[str, etree._Element]:
    parts = unzip_parts(data)
    parser = etree.XMLParser(remove_comments=True, remove_pis=True)
    stories = {}
    for name in sorted(name for name in parts if name.endswith(".xml") and parts[name]):
        root = etree.fromstring(
            _STRICT.sub(rb"http://schemas.openxmlformats.org/\1/2006/", parts[name]), parser
        )
        if root.tag in _STORIES:
            if decision:
                decide_all(root, decision)
            rels = parts.get(
                posixpath.join(posixpath.dirname(name), "_rels", posixpath.basename(name) + ".rels")
            )
            _normalise(root, {r.get("Id"): r.get("Target") for r in etree.fromstring(rels or b"<none/>")})
            stories[name] = root
    return stories


def _normalise(root: etree._Element, targets: dict[str, str]) -> None:
    etree.strip_elements(root, *_NOISE, with_tail=False)
    bookmarks = {start.get(W + "id"): start.get(W + "name") for start in root.iter(W + "bookmarkStart")}
    for element in reversed(list(root.iter())):
        # Word drops the spaces around a text unless it is told to keep them.
        if element.tag in _TEXTS and element.attrib.pop(_XML_SPACE, None) != "preserve":
            element.text = (element.text or "").strip(" \t\r\n")
        for name, value in element.items():
            if name.startswith(_R):
                element.set(name, targets.get(value, f"missing {value}"))
            elif _NOISY_ATTRIBUTE.fullmatch(name.rpartition("}")[2]):
                del element.attrib[name]
        if element.tag in REVISIONS:
            element.attrib.pop(W + "id", None)
        elif element.tag in (W + "bookmarkStart", W + "bookmarkEnd"):
            element.set(W + "id", bookmarks.get(element.get(W + "id")) or "unmatched")
        elif element.tag in _DROPPED_IF_EMPTY and len(element) == 0:
            element.getparent().remove(element)


def _block_lines(parent: etree._Element, indent: str) -> Iterator[str]:
    for element in parent:
        if element.tag == W + "p":
            yield f"{indent}p {_describe(element.find(W + 'pPr'))}".rstrip()
            yield from (f"{indent}  {line}" for line in _inline_lines(element))
        elif element.tag in _BLOCK_CONTAINERS:
            yield indent + _start_tag(element)
            yield from _block_lines(element, indent + "  ")
        else:
            yield indent + _describe(element)


class _Segment(NamedTuple):
    context: str
    """The enclosing elements, and the run's properties."""
    text: str | None


def _inline_lines(paragraph: etree._Element) -> Iterator[str]:
    for (context, is_text), segments in groupby(
        _segments(paragraph, ""), lambda p: (p.context, p.text is not None)
    ):
        if is_text:
            yield f"{context} {''.join(segment.text for segment in segments)!r}"
        else:
            yield from (context for _ in segments)


def _segments(parent: etree._Element, within: str) -> Iterator[_Segment]:
    for element in parent:
        if element.tag == W + "r":
            context = within + (f"{_describe(element.find(W + 'rPr'))} ").lstrip()
            for item in element:
                if item.tag in _TEXTS:
                    if item.text:
                        yield _Segment(context + _start_tag(item), item.text)
                elif item.tag == W + "tab":
                    yield _Segment(context + ("delText" if "del[" in within else "t"), "\t")
                elif item.tag != W + "rPr":
                    yield _Segment(context + _describe(item), None)
        elif element.tag in _SPANS or element.tag in _INLINE_CONTAINERS:
            if element.tag not in _SPANS:
                yield _Segment(within + _start_tag(element), None)
            yield from _segments(element, f"{within}{_start_tag(element)} > ")
        elif element.tag != W + "pPr":
            yield _Segment(within + _describe(element), None)


def _start_tag(element: etree._Element) -> str:
    attributes = sorted(f"{name.rpartition('}')[2]}={value}" for name, value in element.items())
    return element.tag.rpartition("}")[2] + (f"[{' '.join(attributes)}]" if attributes else "")


def _describe(element: etree._Element | None) -> str:
    if element is None:
        return ""
    if element.tag == W + "txbxContent":
        return f"txbxContent({' | '.join(_block_lines(element, ''))})"
    inside = [_describe(child) for child in element]
    if element.tag.startswith(W) and element.tag.endswith("Pr"):
        inside.sort()
    if not inside and (element.text or "").strip():
        inside = [repr(element.text)]
    return _start_tag(element) + (f"({' '.join(inside)})" if inside else "")
