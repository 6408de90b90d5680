"""Describes the changes that cannot be shown as deleted and inserted text."""

from collections.abc import Iterator, Sequence

from chambers_word.formatting.definitions import Definitions, ListPosition
from chambers_word.formatting.runs import is_hidden
from chambers_word.markup.elements import Element, W, child_value
from chambers_word.markup.revisions import (
    DELETIONS,
    INSERTIONS,
    RANGE_ENDS,
    RANGE_STARTS,
    find_revisions,
    is_by,
)
from chambers_word.tree import (
    Atom,
    AtomRole,
    Attrs,
    Node,
    Span,
    Suggestion,
    SuggestionSource,
    accepted_text,
    original_text,
)

_NODES = {
    "paragraph": "paragraph", "table": "table", "tableRow": "table row", "tableCell": "table cell",
    "contentControl": "content control",
}  # fmt: skip
_VERBS = {"insert": "inserted", "delete": "deleted", "format": "format changed"}
_CODE_CHANGED = "field code changed"
_ATOMS = {":oMath": "equation", "<w:sym ": "symbol", "<w:softHyphen": "optional hyphen"}
_DEFINITION_CHANGES = {
    "comment": "comment changed", "abstractNum": "list format changed", "num": "list format changed",
    "docDefaults": "default format changed",
}  # fmt: skip
_CHANGES = {
    "tblPrChange": "table format changed", "tblGridChange": "table columns changed",
    "trPrChange": "table row format changed", "tblPrExChange": "table row format changed",
    "tcPrChange": "table cell format changed", "sectPrChange": "page setup changed",
    "numberingChange": "numbering changed", "pPrChange": "paragraph format changed",
    "rPrChange": "paragraph mark format changed",
}  # fmt: skip
_SETTINGS = {
    "styleId": "style {}", "textAlign": "aligned {}", "indentLeft": "left indent {:g} pt",
    "indentRight": "right indent {:g} pt", "indentFirstLine": "first line {:g} pt",
    "lineSpacing": "line spacing {:g}", "spaceBefore": "{:g} pt before", "spaceAfter": "{:g} pt after",
}  # fmt: skip


def describe_span_change(span: Span, suggestion: Suggestion) -> list[str]:
    if suggestion.moved:
        return ["moved"]
    if span.is_anchor:
        is_empty_revision = span.atom and span.atom.xml.startswith(("<w:ins ", "<w:del "))
        return ["empty change"] if is_empty_revision else []
    if suggestion.kind != "format":
        if span.atom and span.atom.role == AtomRole.FIELD_CODE:
            return [_CODE_CHANGED]
        what = span.atom and not span.plain_text and _atom_name(span.atom)
        return [f"{what} {_VERBS[suggestion.kind]}"] if what else []
    if suggestion.source == SuggestionSource.WORD_KEPT and span.atom:
        return [f"{_atom_name(span.atom) or 'field'} changed"]
    return list(_describe_marks(suggestion.added, suggestion.removed)) or ["formatting changed"]


def suggestions_that_hide_text(block: Node, definitions: Definitions) -> Iterator[str]:
    """The ids of the suggestions that add hidden words to it, or hide visible words."""
    styles, style_id = definitions.styles, block.attrs.get("styleId")
    for span in block.spans:
        if span.suggestions and span.plain_text.strip() and is_hidden(span.marks, styles, style_id):
            for each in span.suggestions:
                if each.kind == "insert" or not is_hidden(each.revert(span.marks), styles, style_id):
                    yield each.id


def join_phrases(phrases: Sequence[str]) -> str:
    """Gives each phrase once, and leaves out the code of a field that is inserted or deleted whole."""
    unique = dict.fromkeys(phrases)
    if "field inserted" in unique or "field deleted" in unique:
        unique.pop(_CODE_CHANGED, None)
    return ", ".join(unique)


def describe_node_change(node: Node, suggestion: Suggestion, definitions: Definitions) -> list[str]:
    if suggestion.moved:
        return ["moved"]
    if suggestion.source == SuggestionSource.WORD_KEPT and node.type != "contentControl":
        return list(_describe_kept_revisions(node, suggestion.author))
    if node.content is not None and suggestion.kind != "format":
        remaining = original_text(node.spans) if suggestion.kind == "insert" else accepted_text(node.spans)
        if "wordSection" in node.attrs or remaining:
            what = "section" if "wordSection" in node.attrs else "paragraph"
            return [f"{what} break {_VERBS[suggestion.kind]}"]
    list_change = None
    if {"listId", "listLevel"} & {*suggestion.added, *suggestion.removed}:
        list_change = _describe_list_change(
            definitions.list_position(suggestion.revert(node.attrs)), definitions.list_position(node.attrs)
        )
    details = list(_describe_attrs(suggestion.added, suggestion.removed, list_change))
    return details or [f"{_NODES.get(node.type, 'block')} {_VERBS[suggestion.kind]}"]


def _atom_name(atom: Atom) -> str | None:
    if atom.attached:
        return atom.attached[0].partition("-")[0].replace("box", "text box")
    if atom.role == AtomRole.FIELD_BEGIN or atom.xml.startswith("<w:fldSimple"):
        return "field"
    if atom.role == AtomRole.OPEN:
        return "content control"
    if atom.role not in (AtomRole.OBJECT, AtomRole.INLINE):
        return None
    return next((name for tag, name in _ATOMS.items() if tag in atom.xml[:20]), "picture or object")


def _describe_kept_revisions(node: Node, author: str) -> Iterator[str]:
    """Describes the revisions that stay in the node's XML. The markers at a range's ends are skipped."""
    for name in ("word", "wordMark", "wordSection"):
        for revision in find_revisions(node.attrs.get(name, "")):
            if is_by(revision, author) and revision.tag not in RANGE_STARTS | RANGE_ENDS:
                yield _describe_revision(revision, node)


def _describe_revision(revision: Element, node: Node) -> str:
    around = {each.tag: each for each in revision.iterancestors()}
    if (style := around.get(W + "style")) is not None:
        return f"style {child_value(style, 'name') or style.get(W + 'styleId', '')} changed"
    if phrase := next((phrase for tag, phrase in _DEFINITION_CHANGES.items() if W + tag in around), None):
        return phrase
    if revision.tag in INSERTIONS | DELETIONS:
        what = "numbering" if W + "numPr" in around else _NODES.get(node.type, "content")
        return f"{what} {_VERBS['insert' if revision.tag in INSERTIONS else 'delete']}"
    if revision.tag == W + "cellMerge":
        return "table cells merged" if revision.get(W + "vMerge") else "table cells split"
    return _CHANGES[str(revision.tag).removeprefix(W)]


def _describe_marks(added: Attrs, removed: Attrs) -> Iterator[str]:
    for name in sorted({*added, *removed} - {"word"}):
        before = removed.get(name, {})
        stated = sorted(added.get(name, {}).items())
        values = [str(now) for key, now in stated if key != "word" and before.get(key) != now]
        if name == "textStyle":
            yield from values or ["font reset"]
        else:
            yield " ".join([name, *values]) if name in added else f"{name} removed"


def _describe_list_change(was: ListPosition | None, now: ListPosition | None) -> str | None:
    if was == now:
        return None
    if now is None:
        return "taken out of its list"
    if was is None:
        return "bulleted" if now.bullet else "put in a list"
    if was.bullet != now.bullet:
        return "numbers changed to bullets" if now.bullet else "bullets changed to numbers"
    return f"moved to list level {now.level + 1}" if was.level != now.level else "numbering changed"


def _describe_attrs(added: Attrs, removed: Attrs, list_change: str | None) -> Iterator[str]:
    if "level" in added:
        yield f"heading {added['level']:g}"
    elif "kind" in added or "kind" in removed:
        yield str(added.get("kind", "plain paragraph"))
    if list_change:
        yield list_change
    restyled_by_kind = "level" in added or "kind" in added
    for name, phrase in _SETTINGS.items():
        if name in added and not (name == "styleId" and restyled_by_kind):
            yield phrase.format(added[name])
