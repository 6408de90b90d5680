"""Reads what lies over a sheet's cells: comments, text boxes and controls. Anything else gives a marker."""

from collections.abc import Iterable, Iterator, Mapping

from chambers_core.passages import PassageSpan, SpanState, marker
from chambers_readers.sheets.cell_text import clean_text, rich_spans
from chambers_readers.sheets.parts import RelatedPart, WorkbookParts, XmlElement, is_on, local_name

# These show nothing beyond the cells, or only hold settings for a shape that is read.
_UNSEEN_PARTS = frozenset(
    ("hyperlink", "printerSettings", "table", "pivotTable", "queryTable", "ctrlProp", "customProperty")
)
_PLACEMENT = frozenset(
    ("from", "to", "pos", "ext", "clientData", "nvGrpSpPr", "grpSpPr", "extLst", "Fallback")
)
_NAMES = {"pic": "picture", "image": "picture", "sp": "shape", "cxnSp": "line", "oleObject": "embedded file"}

_Item = list[PassageSpan]


def sheet_objects(
    parts: WorkbookParts, related: Iterable[RelatedPart], people: Mapping[str, str]
) -> Iterator[_Item]:
    """The spans of each object."""
    threaded: set[str | None] = set()
    for kind, name in sorted(related, key=lambda each: each.kind != "threadedComment"):
        if kind == "threadedComment":
            for each in parts.parse(name).iter("{*}threadedComment"):
                threaded.add(each.get("ref"))
                text = [PassageSpan(clean_text(each.findtext("{*}text", "")))]
                yield _comment(each, people.get(each.get("personId", ""), ""), text)
        elif kind == "comments":
            root = parts.parse(name)
            authors = {str(index): each.text or "" for index, each in enumerate(root.iter("{*}author"))}
            # Excel repeats each thread as a plain comment, for its older versions.
            for each in (each for each in root.iter("{*}comment") if each.get("ref") not in threaded):
                text = [span for body in each.iterfind("{*}text") for span in rich_spans(body)]
                yield _comment(each, authors.get(each.get("authorId", ""), ""), text)
        elif kind == "drawing":
            yield from _shapes(parts.parse(name))
        elif kind == "vmlDrawing":
            yield from _controls(parts.parse(name))
        elif kind not in _UNSEEN_PARTS:
            yield [marker(f"[{_NAMES.get(kind, kind)}]")]


def _comment(comment: XmlElement, author: str, text: _Item) -> _Item:
    label = f"{'Reply' if comment.get('parentId') else 'Comment'} on {comment.get('ref')}"
    label += f" by {author}" * bool(author) + ", resolved" * is_on(comment.get("done"))
    return [marker(f"[{label}] "), *(each._replace(author=author) for each in text)]


def _shapes(parent: XmlElement) -> Iterator[_Item]:
    for shape in parent.iterchildren("{*}*"):
        name = local_name(shape)
        if name.endswith("Anchor") or name in ("grpSp", "AlternateContent", "Choice"):
            yield from _shapes(shape)
        elif name not in _PLACEMENT:
            text = [span for each in shape.iter("{*}p") for span in (PassageSpan(" "), *rich_spans(each))]
            if (content := shape.find("{*}graphic/{*}graphicData")) is not None:
                name = content.get("uri", name).rpartition("/")[2]
            if any(is_on(each.get("hidden")) for each in shape.iter("{*}cNvPr")):
                text = [each._replace(state=SpanState.HIDDEN) for each in text]
            has_words = any(each.text.strip() for each in text)
            yield [marker("[Text box]"), *text] if has_words else [marker(f"[{_NAMES.get(name, name)}]")]


def _controls(root: XmlElement) -> Iterator[_Item]:
    for shape in root.iter("{*}shape"):
        data = shape.find("{*}ClientData")
        kind = "picture" if data is None else data.get("ObjectType", "shape")
        words = " ".join(
            " ".join(text for box in shape.iter("{*}textbox") for text in box.itertext()).split()
        )
        if kind in ("Checkbox", "Radio"):
            is_ticked = shape.findtext("{*}ClientData/{*}Checked", "").strip() == "1"
            yield [marker("[Check box] "), PassageSpan(f"{'☒' if is_ticked else '☐'} {words}")]
        elif kind != "Note":
            yield [marker(f"[{kind}] "), PassageSpan(words)]
