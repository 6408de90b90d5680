"""The markup that a scrubbed file may contain, and the code that removes everything else."""

import re
from collections.abc import Set

from lxml import etree

from chambers_word.markup.revisions import INSERTIONS, REVISION_TAGS
from chambers_word.markup.wml import (
    MC,
    XML_SPACE,
    Element,
    R,
    W,
    remove,
    remove_unused_prefixes,
    tag_set,
    unwrap,
)
from chambers_word.scrub.media import remove_picture

_OPEN = "http://schemas.openxmlformats.org"
_WORD_2010 = "http://schemas.microsoft.com/office/word/2010"

A = f"{{{_OPEN}/drawingml/2006/main}}"
M = f"{{{_OPEN}/officeDocument/2006/math}}"
WP = f"{{{_OPEN}/drawingml/2006/wordprocessingDrawing}}"
W14 = f"{{{_WORD_2010}/wordml}}"
WP14 = f"{{{_WORD_2010}/wordprocessingDrawing}}"
VML = "{urn:schemas-microsoft-com:vml}"
OFFICE = "{urn:schemas-microsoft-com:office:office}"

GRAPHICS = frozenset(f"{{{_WORD_2010}/wordprocessing{kind}}}" for kind in ("Shape", "Group", "Canvas"))
GRAPHICS |= {f"{{{_OPEN}/drawingml/2006/picture}}"}
"""The kinds of drawing that are self-contained. A chart is not, because it has a workbook behind it."""
CHARTS = frozenset(f"{{{_OPEN}/drawingml/2006/{kind}}}" for kind in ("chart", "diagram"))
NAMESPACES = GRAPHICS | {W, A, M, MC, WP, W14, WP14, VML, "{urn:schemas-microsoft-com:office:word}"}


_ANYWHERE = tag_set("sdt bookmarkStart bookmarkEnd") | {MC + "AlternateContent"}
_MATH = tag_set("oMath oMathPara", M)
_BLOCKS = tag_set("p tbl") | _ANYWHERE | _MATH
_INLINE = tag_set("r hyperlink fldSimple dir bdo") | _ANYWHERE | _MATH

CHILDREN: dict[str, frozenset[str]] = {
    W + "document": tag_set("background body"),
    W + "body": _BLOCKS | tag_set("sectPr"),
    W + "footnotes": tag_set("footnote"),
    W + "endnotes": tag_set("endnote"),
    **dict.fromkeys(tag_set("hdr ftr txbxContent footnote endnote"), _BLOCKS),
    W + "tbl": tag_set("tblPr tblGrid tr") | _ANYWHERE,
    W + "tr": tag_set("tblPrEx trPr tc") | _ANYWHERE,
    W + "tc": _BLOCKS | tag_set("tcPr"),
    W + "p": _INLINE | tag_set("pPr"),
    **dict.fromkeys(tag_set("hyperlink fldSimple dir bdo"), _INLINE),
    W + "r": tag_set(
        "rPr t tab ptab br cr sym noBreakHyphen softHyphen fldChar instrText drawing pict object ruby pgNum "
        "footnoteReference endnoteReference footnoteRef endnoteRef separator continuationSeparator"
    )
    | {MC + "AlternateContent"},
    W + "sdt": tag_set("sdtPr sdtEndPr sdtContent"),
    W + "sdtContent": _BLOCKS | _INLINE | tag_set("tr tc"),
    W + "sdtPr": tag_set("rPr id lock text richText date picture docPartObj group") | {W14 + "checkbox"},
    W + "docPartObj": tag_set("docPartGallery docPartUnique"),
    W + "fldChar": tag_set("ffData"),
    W + "ffData": tag_set("enabled calcOnExit checkBox textInput"),
    W + "textInput": tag_set("type maxLength"),
    W + "styles": tag_set("docDefaults latentStyles style"),
    W + "numbering": tag_set("numPicBullet abstractNum num"),
    W + "abstractNum": tag_set("multiLevelType styleLink numStyleLink lvl"),
    W + "settings": tag_set(
        "embedTrueTypeFonts saveSubsetFonts displayBackgroundShape mirrorMargins gutterAtTop "
        "bordersDoNotSurroundHeader bordersDoNotSurroundFooter defaultTabStop autoHyphenation "
        "consecutiveHyphenLimit hyphenationZone doNotHyphenateCaps evenAndOddHeaders noPunctuationKerning "
        "characterSpacingControl footnotePr endnotePr compat themeFontLang clrSchemeMapping decimalSymbol "
        "listSeparator"
    )
    | {M + "mathPr"},
    A + "theme": tag_set("themeElements", A),
}
"""The allowed children of content elements. Other elements contain formatting, in any of `NAMESPACES`."""

NOT_FORMATTING = tag_set("rsid aliases tblCaption tblDescription divId printerSettings control movie")
NOT_FORMATTING |= tag_set("objectEmbed objectLink") | tag_set("contentPart conflictIns conflictDel", W14)
NOT_FORMATTING |= tag_set("extLst hlinkClick hlinkHover audioFile videoFile wavAudioFile quickTimeFile", A)
TEXTS = tag_set("t instrText") | tag_set("t", M) | tag_set("posOffset align", WP)
TEXTS |= tag_set("pctWidth pctHeight pctPosHOffset pctPosVOffset", WP14)

_WORD_ATTRIBUTES = tag_set(
    "val id type name anchor history instr fldCharType fldLock styleId default customStyle ilvl numId "
    "abstractNumId numPicBulletId tentative null format legacy legacySpace legacyIndent uri w h hRule top "
    "bottom left right start end header footer gutter orient code firstLine hanging leftChars rightChars "
    "startChars endChars firstLineChars hangingChars before after beforeLines afterLines beforeAutospacing "
    "afterAutospacing line lineRule pos leader alignment relativeTo clear sz space color fill shadow frame "
    "themeColor themeTint themeShade themeFill themeFillTint themeFillShade ascii hAnsi cs eastAsia bidi "
    "asciiTheme hAnsiTheme cstheme eastAsiaTheme hint font char num sep equalWidth fmt chapStyle chapSep "
    "countBy distance restart linePitch charSpace first other zOrder display offsetFrom dropCap lines wrap "
    "hSpace vSpace hAnchor vAnchor x y xAlign yAlign anchorLock leftFromText rightFromText topFromText "
    "bottomFromText vertAnchor horzAnchor tblpX tblpY tblpXSpec tblpYSpec firstRow lastRow firstColumn "
    "lastColumn noHBand noVBand oddVBand evenVBand oddHBand evenHBand firstRowFirstColumn firstRowLastColumn "
    "lastRowFirstColumn lastRowLastColumn combine combineBrackets vert vertCompress customMarkFollows "
    "multiLine dxaOrig dyaOrig colFirst colLast conformance defLockedState defUIPriority defSemiHidden "
    "defUnhideWhenUsed defQFormat count locked uiPriority semiHidden unhideWhenUsed qFormat usb0 usb1 usb2 "
    "usb3 csb0 csb1 fontKey subsetted characterSet bg1 t1 bg2 t2 accent1 accent2 accent3 accent4 accent5 "
    "accent6 hyperlink followedHyperlink"
)
_OTHER_ATTRIBUTES = tag_set(
    "spt connecttype connectortype connectlocs connectangles preferrelative extrusionok allowincell "
    "allowoverlap hr hrstd hralign hrpct hrnoshade bullet",
    OFFICE,
) | {XML_SPACE, MC + "Ignorable", R + "id", R + "embed"}
_DESCRIPTIVE_ATTRIBUTES = ("descr", "title", "alt", "href", "src", "target", "class", "equationxml")
_BUILT_IN_SHAPE_ID = re.compile(r"(_x0000_[a-z]|PowerPlusWaterMarkObject|WordPictureWatermark)[0-9]*")

_UNWRAPPED = INSERTIONS | {W + "smartTag", W + "customXml"}
_OMITTED_EMBEDDED = "a chart, a diagram or other embedded content"


def _namespace_of(name: str) -> str:
    return name[: name.find("}") + 1]


def _is_allowed_attribute(tag: str, name: str, text: str) -> bool:
    if name in _WORD_ATTRIBUTES or name in _OTHER_ATTRIBUTES:
        return True
    if namespace := _namespace_of(name):
        # Text effects and equations have attributes in their own namespace. None contains free text.
        return namespace in (W14, M) and tag.startswith(namespace)
    if tag.startswith(VML) and name == "id":
        return _BUILT_IN_SHAPE_ID.fullmatch(text) is not None
    return not tag.startswith(W) and name not in _DESCRIPTIVE_ATTRIBUTES


def prune(root: Element, omitted: set[str], graphics: Set[str]) -> None:
    """Keeps only allowed markup and these `graphics`. Each kind of visible loss is added to `omitted`."""
    etree.strip_tags(root, etree.Comment, etree.ProcessingInstruction)
    for alternatives in list(root.iter(MC + "AlternateContent")):
        _keep_one_alternative(alternatives)
    for element in list(root.iter(*_UNWRAPPED)):
        unwrap(element)
    for graphic in list(root.iter(A + "graphicData")):
        if f"{{{graphic.get('uri')}}}" not in graphics:
            omitted.add(_OMITTED_EMBEDDED)
            remove_picture(graphic)
    if next(root.iter(W + "altChunk", W + "subDoc", W + "contentPart"), None) is not None:
        omitted.add(_OMITTED_EMBEDDED)
    _prune(root, str(root.tag))


def remove_unused_namespaces(root: Element) -> None:
    """Even a namespace URI can reveal the name of a client's system."""
    known = {prefix for prefix, uri in root.nsmap.items() if prefix and f"{{{uri}}}" in NAMESPACES}
    ignorable = [each for each in root.attrib.pop(MC + "Ignorable", "").split() if each in known]
    if ignorable:
        root.set(MC + "Ignorable", " ".join(ignorable))
    remove_unused_prefixes(root, [*ignorable, "r"])


def _keep_one_alternative(alternatives: Element) -> None:
    """Only one alternative is displayed, and the others may contain different text."""
    for choice in alternatives.iterchildren(MC + "Choice"):
        if all(f"{{{choice.nsmap.get(each)}}}" in NAMESPACES for each in choice.get("Requires", "").split()):
            alternatives[:] = [choice]
            return
    fallback = alternatives.find(MC + "Fallback")
    if fallback is None:
        remove(alternatives)
    else:
        unwrap(alternatives, fallback)


def _prune(element: Element, context: str) -> None:
    """`context` is the element's tag. For an alternative it is the parent's tag, whose rules then apply."""
    tag = str(element.tag)
    element.tail = None
    if tag not in TEXTS:
        element.text = None
    for name, text in element.items():
        if not _is_allowed_attribute(tag, name, text):
            del element.attrib[name]
        elif name == "name" and not tag.endswith("}gd"):
            # A drawing or a theme must have a name attribute. Only shape guides are referred to by name.
            element.set(name, "")
    for inner in list(element):
        inner_tag = str(inner.tag)
        if tag == A + "graphicData" and _namespace_of(inner_tag) in CHARTS:
            # It only points to the parts that hold the chart.
            inner[:], inner.text, inner.tail = [], None, None
        elif inner_tag == MC + "Choice" or _is_allowed(context, inner_tag):
            _prune(inner, context if inner_tag.startswith(MC) else inner_tag)
        else:
            element.remove(inner)


def _is_allowed(parent: str, tag: str) -> bool:
    if parent in CHILDREN:
        return tag in CHILDREN[parent]
    return _namespace_of(tag) in NAMESPACES and tag not in NOT_FORMATTING and tag not in REVISION_TAGS
