"""Digests whatever the tree stores as XML, so that two files can be compared without modelling it.

Everything counts unless it is listed here as not printing. A digest does not depend on how a file stores a
thing: styles are applied, prefixes are resolved, and a relationship stands for the content of its target.
"""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cache, cached_property
from hashlib import sha256
from typing import NamedTuple

from lxml import etree

from chambers_core.errors import ChambersError
from chambers_word.formatting.definitions import Definitions, ListPosition
from chambers_word.formatting.runs import read_marks, run_effects
from chambers_word.markup import wml
from chambers_word.markup.revisions import REVISION_TAGS
from chambers_word.markup.wml import Element, R, W
from chambers_word.opc.bound_data import BoundData

Properties = dict[str, str]
"""Values by their path in the XML, such as `/spacing@before`."""

_NOT_PRINTED = REVISION_TAGS | wml.tag_set(
    # Markers, proofing and navigation.
    "bookmarkStart bookmarkEnd commentRangeStart commentRangeEnd commentReference permStart permEnd proofErr "
    "lastRenderedPageBreak lang noProof webHidden outlineLvl cnfStyle divId tblCaption tblDescription "
    # References to definitions, which are digested in their place.
    "pStyle rStyle tblStyle numPr headerReference footerReference printerSettings "
    # How controls and form fields behave when someone fills them in.
    "alias tag id lock placeholder temporary showingPlcHdr dataBinding docPartObj text richText sdtEndPr "
    "name enabled calcOnExit entryMacro exitMacro helpText statusText smartTagPr customXmlPr formProt "
    # Settings for editing.
    "zoom view rsids proofState trackRevisions documentProtection writeProtection attachedTemplate docVars "
    "activeWritingStyle hideSpellingErrors hideGrammaticalErrors removePersonalInformation removeDateAndTime "
    "stylePaneFormatFilter stylePaneSortMethod shapeDefaults hdrShapeDefaults decimalSymbol listSeparator"
)
_NOT_PRINTED_EXTENSIONS = frozenset({"docId", "chartTrackingRefBased", "defaultImageDpi", "appearance"})
_NOT_PRINTED_ATTRIBUTE = re.compile(
    r"@(?:rsid\w*|id|paraId|textId|anchorId|editId|spid|gfxdata|alt|Ignorable|dirty|fldCharType)$"
    r"|(?:docPr|cNvPr)@(?:name|descr|title)$|^(?:smartTag|customXml)@"
)
_RELATIONSHIP_ATTRIBUTES = (R, "{urn:schemas-microsoft-com:office:office}relid")
_SWITCHES = {"true": "1", "on": "1", "false": "0", "off": "0"}
_ON_BY_DEFAULT = {"/widowControl@val": "1", "/snapToGrid@val": "1"}
_OFF = re.compile(r"(?:@val|^/(?:ind|spacing)@\w+)=(?:0|none|nil)$")

_PICTURE = "picture or object"
_NAMES = {
    **dict.fromkeys(("drawing", "pict", "object", "AlternateContent", "background"), _PICTURE),
    **dict.fromkeys(("oMath", "oMathPara"), "equation"),
    **dict.fromkeys(("fldChar", "fldSimple", "instrText", "t"), "field"),
    **dict.fromkeys(("br", "cr", "ptab", "softHyphen", "noBreakHyphen"), "break"),
    **dict.fromkeys(("footnoteReference", "endnoteReference", "footnote", "endnote"), "note"),
    "sdt": "content control", "ruby": "ruby text", "sym": "symbol",
}  # fmt: skip
"""The kinds of element that each editor rewrites in its own way. Their content is their words and parts."""
_DRAWN_TEXT = etree.XPath(".//*[local-name()='t']/text() | .//*[local-name()='textpath']/@string")
_LABEL_DEFAULTS = {"suff": "tab", "lvlJc": "left"}
_FIELD_NAMES = {"creator": "author", "description": "comments", "lastModifiedBy": "lastSavedBy"}
_ADDRESS = re.compile(r"HYPERLINK\s+(\S+)")


class Digest(NamedTuple):
    name: str
    words: str
    """What it displays, where that can be put in words."""
    content: str
    """Differs if it says or depicts something else. Empty if it is only layout."""
    layout: str
    """Differs if anything else about it does."""


class Digester:
    """Digests the XML of one file. `part` is always the part whose relationships the XML uses."""

    def __init__(self, definitions: Definitions) -> None:
        self._package = package = definitions.package
        self._styles = definitions.styles
        self._definitions = definitions
        self._data = BoundData(package)
        self._targets: dict[str, tuple[str, str]] = {}
        self._links = cache(lambda part: {each.id: each for each in package.relationships(part)})
        self._cache: dict[tuple[object, ...], Properties] = {}

    def of_element(self, element: Element, part: str, words: str = "") -> Digest:
        tag = _local_name(element.tag)
        if element.tag in _NOT_PRINTED:
            return Digest(tag, "", "", "")
        if tag in ("instrText", "t", "fldSimple"):
            # An editor may split a field's code anywhere, or store it in either form.
            code = element.get(W + "instr") or element.text or ""
            address = "".join(_ADDRESS.findall(element.get(W + "instr", "")))
            return Digest(_NAMES[tag], words or address, words + address, "".join(code.split()))
        sources: set[str] = set()
        properties = self.flatten(element, part, sources)
        layout = _hash(tag, properties) if properties or _NAMES.get(tag) == "break" else ""
        if tag in _NAMES:
            content = words = self._data.all_values(element) or words
            if _NAMES[tag] == _PICTURE:
                # Its words may be a description, which does not print.
                content = _PICTURE + "".join(dict.fromkeys(_DRAWN_TEXT(element)))
            elif _NAMES[tag] in ("equation", "ruby text"):
                content += "".join(self._cancelled_text(element))
            return Digest(_NAMES[tag], words, content + "".join(sorted(sources)), layout)
        is_plain_wrapper = tag in ("smartTag", "customXml", "hyperlink", "footnoteRef", "endnoteRef")
        name = "embedded document" if tag == "altChunk" else f"“{tag}” element"
        return Digest(name, words, "" if is_plain_wrapper else _hash(tag, properties), layout)

    def _cancelled_text(self, element: Element) -> Iterator[str]:
        """Yields each hidden or struck character with its place, however the runs are split."""
        at = 0
        for run in element.iter("{*}r"):
            own = wml.find_child(run, "rPr")
            marks = {} if own is None else read_marks(wml.to_xml(own))
            effects = sorted(run_effects(marks, self._styles, None) & {"hidden", "strike"})
            start, at = at, at + sum(len(each.text or "") for each in run.iterchildren("{*}t"))
            yield from (f"{each}{effects}" for each in range(start, at) if effects)

    def flatten(self, root: Element | None, part: str = "", sources: set[str] | None = None) -> Properties:
        """Returns all that may print. Adds the content of each part that it refers to to `sources`."""
        found: Properties = {}
        for path, element in _walk(root, "") if root is not None else ():
            tag = _local_name(element.tag)
            for attribute, value in element.items():
                name = "@" + _local_name(attribute)
                if attribute.startswith(_RELATIONSHIP_ATTRIBUTES):
                    content, found[path + name] = self._target(part, value)
                    if sources is not None:
                        sources.add(content)
                elif attribute != wml.XML_SPACE and not _NOT_PRINTED_ATTRIBUTE.search(tag + name):
                    found[path + name] = _SWITCHES.get(value, value)
            if element.text and (not len(element) or element.text.strip()):
                found[path] = element.text
            elif path and not (len(element) or element.attrib or tag.endswith(("Pr", "Grid", "Content"))):
                found[path + "@val"] = "1"
        return found

    def run_properties(self, own: Element, style_id: str | None, *overrides: Element | None) -> Properties:
        """Returns a run's properties, with those that it inherits."""
        styles = self._styles
        chain = (*styles.chain(wml.child_value(own, "rStyle"), "character"), *styles.chain(style_id))
        return self._cascade(self._defaults("rPr"), *(each.run for each in chain[::-1]), own, *overrides)

    def paragraph_properties(
        self, xml: str, mark: str, style_id: str | None, position: ListPosition | None
    ) -> Properties:
        """Returns a paragraph's properties with those that it inherits, and those of its mark and label."""
        if (key := (xml, mark, style_id, position)) not in self._cache:
            level = self._definitions.numbering.definition(*position[:2]).element if position else None
            default, *styles = self._styles.paragraph_properties(style_id)
            # A list's indents override a style's, unless it is the style that applies the list.
            listed = wml.find_child(level, "pPr")
            inherited = (*styles, listed) if "numId" in xml else (listed, *styles)
            label = self.run_properties(
                wml.parse_element(mark, "rPr"), style_id, wml.find_child(level, "rPr")
            )
            self._cache[key] = {
                **self._cascade(default, *inherited, wml.parse_element(xml, "pPr")),
                **{f"/mark{path}": value for path, value in label.items()},
                **{f"/label{path}": value for path, value in self._label_layout(level).items()},
            }
        return self._cache[key]

    def container_properties(self, xml: str) -> Properties:
        """Returns the properties of a table, row or cell. A table's include its style."""
        if (xml,) not in self._cache:
            element = wml.parse_element(xml, "tc")
            found = self._cache[xml,] = self.flatten(element)
            if element.tag == W + "tbl":
                chain = self._styles.chain(wml.child_value(element, "tblPr/tblStyle"), "table")
                styles = self._style_root.iterchildren(W + "style")
                used = {each.id for each in chain}
                formats = (
                    child
                    for each in styles
                    if each.get(W + "styleId") in used
                    for child in each
                    if _local_name(child.tag).endswith("Pr")
                )
                found["style"] = _hash(*sorted(_hash(self.flatten(each)) for each in formats))
        return self._cache[xml,]

    def implicit_parts(self) -> dict[str, str]:
        """Digests the parts that apply to all the text although nothing in it refers to them."""
        fonts = [
            (font.get(W + "name"), self.flatten(each, part))
            for part in self._package.related(self._package.main, "fontTable")
            for font in self._package.shared_xml(part)
            for each in font
            if _local_name(each.tag).startswith("embed")
        ]
        themes = [self._part_digests(each)[1] for each in self._package.related(self._package.main, "theme")]
        return {"settings": _hash(self.settings), "theme": _hash(*themes), "embedded fonts": _hash(*fonts)}

    @cached_property
    def settings(self) -> Properties:
        found = self.flatten(self._related_root("settings"))
        # The settings also list the ids of the separators above notes.
        return {path: value for path, value in found.items() if not re.search("notePr/(foot|end)note", path)}

    @cached_property
    def file_properties(self) -> Properties:
        """The values that a field can fetch, by their names in capitals."""
        variables = self._related_root("settings").iter(W + "docVar")
        found = {each.get(W + "name", "").upper(): each.get(W + "val", "") for each in variables}
        for root in self._data.roots.values():
            for each in root.iterchildren("*") if _local_name(root.tag).endswith("roperties") else ():
                name = each.get("name") or _local_name(each.tag)
                found[_FIELD_NAMES.get(name, name).upper()] = "".join(map(str, each.itertext()))
        return found

    @cached_property
    def _style_root(self) -> Element:
        return self._related_root("styles")

    def _related_root(self, kind: str) -> Element:
        parts = self._package.related(self._package.main, kind)
        return self._package.shared_xml(parts[0]) if parts else wml.new_element(kind)

    def _defaults(self, tag: str) -> Element | None:
        return wml.find_child(self._style_root, f"docDefaults/{tag}Default/{tag}")

    def _cascade(self, *layers: Element | None) -> Properties:
        """Later layers override earlier ones. A property that is turned off equals one that is absent."""
        merged = dict(_ON_BY_DEFAULT)
        for layer in layers:
            merged |= self.flatten(layer)
        return {path: value for path, value in merged.items() if not _OFF.search(f"{path}={value}")}

    def _label_layout(self, level: Element | None) -> Properties:
        """Leaves out what decides a label's text, since the labels themselves are compared."""
        if level is None:
            return {}
        found = {name: wml.child_value(level, name) or usual for name, usual in _LABEL_DEFAULTS.items()}
        if picture_id := wml.child_value(level, "lvlPicBulletId"):
            [part, *_] = self._package.related(self._package.main, "numbering")
            for each in self._package.shared_xml(part).iterchildren(W + "numPicBullet"):
                if each.get(W + "numPicBulletId") == picture_id:
                    found["picture"] = _hash(self.flatten(each, part))
        return found

    def _target(self, part: str, link_id: str) -> tuple[str, str]:
        """Returns digests of the content, and of all, of a relationship's target."""
        link = self._links(part).get(link_id)
        if link is None or not (link.external or link.target in self._package):
            return "missing", "missing"
        return (link.target, link.target) if link.external else self._part_digests(link.target)

    def _part_digests(self, name: str) -> tuple[str, str]:
        if name not in self._targets:
            # This also ends a cycle of relationships.
            self._targets[name] = (digest := sha256(self._package.read(name)).hexdigest()), digest
            if (root := self._parse_drawing(name)) is not None:
                texts = [each.text for each in root.iter("{*}t", "{*}v")]
                # A chart's workbook and a diagram's cached drawing do not print, but its values do.
                shapes = sorted({_local_name(each.tag) for each in root.iterfind(".//{*}plotArea/*")})
                kinds = [each for each in shapes if each.endswith("Chart")]
                self._targets[name] = _hash(*texts, *kinds), _hash(self.flatten(root, name))
        return self._targets[name]

    def _parse_drawing(self, name: str) -> Element | None:
        """Returns the root of a chart, a diagram or a theme. Other parts are compared as bytes."""
        try:
            root = self._package.xml(name) if name.lower().endswith(".xml") else None
        except ChambersError:
            return None
        return root if root is not None and "/drawingml/" in str(root.tag) else None


def _walk(element: Element, path: str) -> Iterator[tuple[str, Element]]:
    """Yields each element that may print, with a path that no other has."""
    yield path, element
    seen: Counter[str] = Counter()
    # The order of properties does not matter, and that of content does.
    is_ordered = not _local_name(element.tag).endswith(("Pr", "PrEx", "Borders", "Bdr", "Mar", "settings"))
    for child in element.iterchildren("*"):
        name = _local_name(child.tag)
        if child.tag in _NOT_PRINTED or name in _NOT_PRINTED_EXTENSIONS:
            continue
        if name == "tab" and child.attrib:
            # A paragraph's tab stops are added to those of its style.
            step = f"tab[{child.get(W + 'pos')}]"
        else:
            seen[key := "" if is_ordered else name] += 1
            step = name if seen[key] == 1 else f"{name}[{seen[key]}]"
        yield from _walk(child, f"{path}/{step}")


def _local_name(name: object) -> str:
    return str(name).rpartition("}")[2]


def _hash(*values: object) -> str:
    ordered = [sorted(each.items()) if isinstance(each, dict) else each for each in values]
    return sha256(repr(ordered).encode()).hexdigest()
