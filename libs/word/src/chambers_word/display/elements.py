"""Says what an element displays. A short list displays nothing; any other gives its text or a marker."""

from collections.abc import Callable, Iterable, Iterator

from lxml import etree

from chambers_core.errors import ChambersError
from chambers_core.passages import PassageSpan, SpanState, marker, markup
from chambers_word.display.equations import M, linear_form
from chambers_word.display.fields import Field, field_display
from chambers_word.formatting.runs import read_marks, run_effects
from chambers_word.formatting.styles import Styles
from chambers_word.formatting.symbols import symbol_character, symbol_code
from chambers_word.markup import wml
from chambers_word.markup.containers import PROPERTIES, WRAPPERS
from chambers_word.markup.revisions import DELETIONS, RANGE_MARKERS
from chambers_word.markup.wml import Element, R, W
from chambers_word.notation import with_notation
from chambers_word.opc.package import Package

Spans = list[PassageSpan]

_MC = "{http://schemas.openxmlformats.org/markup-compatibility/2006}"
_A = "{http://schemas.openxmlformats.org/drawingml/2006/main}"

_SHOW_NOTHING = (
    PROPERTIES
    | RANGE_MARKERS
    | wml.tag_set("pPr rPr sectPr rubyPr instrText delInstrText proofErr lastRenderedPageBreak softHyphen")
    | wml.tag_set("bookmarkStart bookmarkEnd permStart permEnd commentRangeStart commentRangeEnd")
    | wml.tag_set("commentReference annotationRef footnoteRef endnoteRef separator continuationSeparator")
)
_TRANSPARENT = (
    WRAPPERS
    | wml.tag_set("tbl sdtContent txbxContent rt rubyBase comment")
    | wml.tag_set("Choice Fallback", _MC)
)
_CHARACTERS = {W + "tab": " ", W + "ptab": " ", W + "br": "\n", W + "cr": "\n", W + "noBreakHyphen": "\u2011"}
_ENDINGS = {W + "p": "\n", W + "tr": "\n", W + "tc": " "}
_DRAWINGS = wml.tag_set("drawing pict object")
_DRAWING_KINDS = {
    "OLEObject": "embedded object", "objectEmbed": "embedded object", "objectLink": "embedded object",
    "control": "control", "chart": "chart", "relIds": "SmartArt", "contentPart": "ink", "textpath": "WordArt",
    "pic": "picture", "imagedata": "picture", "txbxContent": "text box", "wsp": "shape", "line": "shape",
    "rect": "shape", "shape": "shape",
}  # fmt: skip
"""By the name of an element that the drawing contains. The first that it has decides."""
_NAMES = {"subDoc": "sub-document, not read", "pgNum": "field: PAGE", "contentPart": "ink"}
_STATES = {"hidden": SpanState.HIDDEN, "strike": SpanState.STRUCK, "superscript": SpanState.RAISED}


def state_of(effects: frozenset[str]) -> SpanState:
    return next((state for name, state in _STATES.items() if name in effects), SpanState.LIVE)


def shows_nothing(xml: str) -> bool:
    """Whether an opaque block is only a bookmark or the like, and so may be dropped with its container."""
    return all(each.tag in _SHOW_NOTHING for each in wml.parse_fragment(xml))


class ElementReader:
    """Reads the elements of one part. `read_chunk` is given the name of a part that `w:altChunk` embeds."""

    def __init__(
        self, package: Package, part: str, styles: Styles, read_chunk: Callable[[str], Spans]
    ) -> None:
        self._package, self._part, self._styles, self._read_chunk = package, part, styles, read_chunk

    def read(self, elements: Iterable[Element]) -> Spans:
        elements = list(elements)
        try:
            spans = list(self._read_all(elements))
        except RecursionError:
            return [marker("[unread: nested too deeply]")]
        # A chunk has its notation already.
        return spans if any(each.tag == W + "altChunk" for each in elements) else with_notation(spans)

    def _read_all(self, elements: Iterable[Element]) -> Iterator[PassageSpan]:
        for element in elements:
            if isinstance(element.tag, str) and element.tag not in _SHOW_NOTHING:
                yield from self._read(element, element.tag)

    def _read(self, element: Element, tag: str) -> Iterable[PassageSpan]:
        if tag in (W + "t", W + "delText"):
            return [PassageSpan(element.text or "")]
        if tag in _CHARACTERS:
            return [PassageSpan(_CHARACTERS[tag])]
        if tag in _TRANSPARENT or tag in _ENDINGS:
            return [*self._read_all(element), PassageSpan(_ENDINGS.get(tag, ""))]
        if tag.startswith(M):
            return [_labelled("equation", self._equation(element))]
        if tag in _DRAWINGS:
            return self._drawing(element)
        if tag == _MC + "AlternateContent":
            # Each branch shows the same thing, so take the first that is understood.
            branches = [list(self._read_all([each])) for each in element]
            return min(branches, key=lambda each: "[unread" in _joined(each), default=[])
        name = etree.QName(tag).localname
        match name if tag.startswith(W) else "":
            case "r":
                return self._run(element)
            case "ins" | "moveTo" | "del" | "moveFrom":
                return _tracked(list(self._read_all(element)), deleted=tag in DELETIONS)
            case "footnote" | "endnote":
                # The only notes that are not stories are the lines above the others.
                spans = list(self._read_all(element))
                return spans if any(map(str.isalnum, _joined(spans))) else []
            case "sym":
                font, code = element.get(W + "font", ""), symbol_code(element.get(W + "char", ""))
                return [_labelled("symbol", symbol_character(font, code))]
            case "ruby":
                guide = _joined(self._read_all(element.iterchildren(W + "rt")))
                return [*self._read_all(element.iterchildren(W + "rubyBase")), markup(f"[ruby: {guide}]")]
            case "fldChar":
                return filter(None, [field_display(Field(0), element)])
            case "altChunk":
                part = self._target(element.get(R + "id"))
                chunk = self._read_chunk(part) if part else []
                return chunk or [marker("[embedded document, not read]")]
        return [_labelled(_NAMES.get(name, f"unread {name}"), " ".join(map(str, element.itertext())))]

    def _run(self, run: Element) -> Spans:
        properties = wml.find_child(run, "rPr")
        marks = {} if properties is None else read_marks(wml.to_xml(properties))
        style_id = wml.child_value(next(run.iterancestors(W + "p"), None), "pPr/pStyle")
        state = state_of(run_effects(marks, self._styles, style_id))
        spans = self._read_all(run)
        return [each._replace(state=state) if each.state is SpanState.LIVE else each for each in spans]

    def _equation(self, element: Element) -> str:
        def other(inner: Element) -> str:
            if inner.tag in (W + "ins", W + "moveTo"):
                return "".join(map(self._equation, inner))
            return "" if inner.tag in (W + "del", W + "moveFrom") else _joined(self._read_all([inner]))

        return linear_form(element, other)

    def _drawing(self, drawing: Element) -> Spans:
        """The text of a text box is not here, since the reader has made a story of it."""
        inside = [(etree.QName(each).localname, each) for each in drawing.iter("*")]
        names = {name for name, _ in inside}
        kind = next((kind for name, kind in _DRAWING_KINDS.items() if name in names), "picture")
        texts: list[str] = []
        for name, each in inside:
            if name in ("docPr", "cNvPr"):
                texts += each.get("title", ""), each.get("descr", "")
            elif name == "chart":
                texts += self._part_texts(each.get(R + "id"), _chart_texts)
            elif name == "relIds":
                texts += self._part_texts(each.get(R + "dm"), _paragraph_texts)
            elif name == "txbxContent":
                texts.append(_joined(self.read(each)))
            texts += each.get("alt", ""), each.get("string", ""), each.get("ProgID", "")
            if "watermark" in (each.get("id", "") + each.get("name", "")).lower():
                kind = "watermark"
        text = "; ".join(dict.fromkeys(filter(str.strip, [*texts, *_paragraph_texts(drawing)])))
        return [_labelled(kind, text)] if text or kind != "text box" else []

    def _part_texts(self, link_id: str | None, read: Callable[[Element], Iterable[str]]) -> list[str]:
        try:
            return list(read(self._package.xml(self._target(link_id))))
        except ChambersError:
            return ["not read"]

    def _target(self, link_id: str | None) -> str:
        links = self._package.relationships(self._part)
        target = next((each.target for each in links if each.id == link_id and not each.external), "")
        return target if target in self._package else ""


def _tracked(spans: Spans, *, deleted: bool) -> Spans:
    ending = [spans.pop()] if spans and spans[-1].text == "\n" else []
    if deleted:
        spans = [each._replace(state=SpanState.DELETED) for each in spans]
    sign = "--" if deleted else "++"
    return [markup("{" + sign), *spans, markup(sign + "}"), *ending] if spans else ending


def _paragraph_texts(root: Element) -> Iterator[str]:
    for paragraph in root.iter(_A + "p"):
        yield "".join(each.text or " " for each in paragraph.iter(_A + "t", _A + "br"))


def _chart_texts(chart: Element) -> Iterator[str]:
    """Its titles, then each series as `Fees: 2024 = 10, 2025 = 12`, from the values that the chart caches."""

    def points(series: Element, *names: str) -> dict[str | None, str]:
        found = (each for name in names for each in series.iterfind(f"{{*}}{name}//{{*}}pt"))
        return {each.get("idx"): "".join(map(str, each.itertext())).strip() for each in found}

    yield from _paragraph_texts(chart)
    yield from (each.text or "" for each in chart.iterfind(".//{*}title//{*}v"))
    for series in chart.iter("{*}ser"):
        labels, values = points(series, "cat", "xVal"), points(series, "val", "yVal")
        pairs = (" = ".join(filter(None, [labels.get(at), value])) for at, value in values.items())
        yield ": ".join(filter(None, [series.findtext("{*}tx//{*}v"), ", ".join(pairs)]))
    # Waterfalls and other newer charts keep their values apart from their series.
    for level in chart.iterfind("{*}chartData//{*}lvl"):
        yield ", ".join(filter(None, (each.text for each in level)))


def _labelled(kind: str, text: str) -> PassageSpan:
    text = " ".join(text.split())
    return marker(f"[{kind}: {text}]" if text else f"[{kind}]")


def _joined(spans: Iterable[PassageSpan]) -> str:
    return "".join([each.text for each in spans])
