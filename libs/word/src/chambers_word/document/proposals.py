"""What each pending suggestion proposes, a description of it, and what an agent has recommended about it."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from hashlib import sha256
from typing import NamedTuple

from chambers_word.document.indexed import IndexedDocument
from chambers_word.document.text import normalise_spaces, with_offsets
from chambers_word.formatting.definitions import Definitions, ListPosition
from chambers_word.formatting.runs import is_hidden
from chambers_word.ids import suggestion_number
from chambers_word.markup.revisions import DELETIONS, INSERTIONS, RANGE_MARKERS, find_revisions, is_by
from chambers_word.markup.wml import Element, W, child_value
from chambers_word.tree import Atom, AtomRole, Attrs, Node, Span, Suggestion, accepted_text, original_text

_GAP = " … "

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


@dataclass(frozen=True)
class Recommendation:
    decision: str
    """`accept` or `reject`."""
    author: str
    date: str
    explanation: str


class SuggestionRange(NamedTuple):
    """Neighbouring spans of one suggestion, such as a deleted word and the one that replaces it."""

    start: int
    end: int
    original: str
    suggested: str

    @property
    def texts(self) -> tuple[str, str]:
        return self.original, self.suggested


@dataclass
class Proposal:
    """What one suggestion does, in one node or in several."""

    parts: list[Suggestion] = field(default_factory=list)
    ranges: list[SuggestionRange] = field(default_factory=list)
    phrases: list[str] = field(default_factory=list)
    disturbed: bool = False
    hides: bool = False
    """It adds hidden text, or hides visible text."""

    @property
    def kind(self) -> str:
        if any(part.moved for part in self.parts):
            return "move"
        kinds = {part.kind for part in self.parts} - {"format"}
        return "replace" if len(kinds) > 1 else next(iter(kinds), "format")

    @property
    def changes(self) -> list[tuple[str, str]]:
        """Each original text with its suggested text, once however often the change is made."""
        return list(dict.fromkeys(each.texts for each in self.ranges if each.original or each.suggested))

    @property
    def texts(self) -> tuple[str, str]:
        """All the text that it removes, and all that it adds."""
        changes = self.changes
        return _GAP.join(old for old, _ in changes if old), _GAP.join(new for _, new in changes if new)

    @property
    def description(self) -> str:
        return join_phrases(self.phrases + ["the text is hidden"] * self.hides)


def find_proposals(document: IndexedDocument, nodes: Iterable[Node]) -> dict[str, Proposal]:
    found: dict[str, Proposal] = {}
    for node in nodes:
        parts = [(each, describe_span_change(span, each)) for span in node.spans for each in span.suggestions]
        parts += [(each, describe_node_change(node, each, document.definitions)) for each in node.suggestions]
        if not parts:
            continue
        for part, phrases in parts:
            proposal = found.setdefault(part.id, Proposal())
            proposal.parts.append(part)
            proposal.phrases += phrases
        for suggestion_id, each in suggestion_ranges(node).items():
            found[suggestion_id].ranges += each
        for suggestion_id in disturbed_ids(node.spans):
            found[suggestion_id].disturbed = True
        for suggestion_id in suggestions_that_hide_text(node, document.definitions):
            found[suggestion_id].hides = True
    return found


def pending_proposals(document: IndexedDocument, nodes: Iterable[Node]) -> dict[str, Proposal]:
    """Leaves out the tracked changes that change nothing."""
    return {
        key: each for key, each in find_proposals(document, nodes).items() if key in document.suggestion_ids
    }


def all_proposals(document: IndexedDocument) -> dict[str, Proposal]:
    return pending_proposals(document, document.suggestion_nodes(*document.suggestion_ids))


def wording_hash(document: IndexedDocument, suggestion_id: str) -> str:
    """Changes whenever the content of this suggestion does."""
    proposals = find_proposals(document, document.suggestion_nodes(suggestion_id))
    return proposal_digest(proposals[suggestion_id]).hex()


def recommendation_on(document: IndexedDocument, suggestion_id: str) -> Recommendation | None:
    """None if the suggestion has changed since the recommendation was made."""
    entry = document.recommendations.get(suggestion_id)
    if entry is None or entry["hash"] != wording_hash(document, suggestion_id):
        return None
    return Recommendation(entry["decision"], entry["author"], entry["date"], entry["explanation"])


def proposal_digest(proposal: Proposal) -> bytes:
    texts = [each.texts for each in proposal.ranges]
    first, summary = proposal.parts[0], join_phrases(proposal.phrases)
    fields = [first.id, first.author, proposal.kind, texts, summary]
    return sha256(json.dumps(fields).encode()).digest()


def suggestion_ranges(block: Node) -> dict[str, list[SuggestionRange]]:
    found: dict[str, list[SuggestionRange]] = defaultdict(list)
    last_word_end = 0
    for at, span in with_offsets(block.spans):
        kinds: dict[str, set[str]] = defaultdict(set)
        for suggestion in span.suggestions:
            kinds[suggestion.id].add(suggestion.kind)
        for suggestion_id, own in kinds.items():
            ranges = found[suggestion_id]
            continues = ranges and ranges[-1].end >= last_word_end
            before = ranges.pop() if continues else SuggestionRange(at, at, "", "")
            original = before.original + ("" if "insert" in own else span.plain_text)
            suggested = before.suggested + ("" if "delete" in own else span.plain_text)
            ranges.append(SuggestionRange(before.start, at + len(span.text), original, suggested))
        if span.plain_text:
            last_word_end = at + len(span.text)
    return found


def in_order_made(suggestions: Iterable[Suggestion]) -> list[Suggestion]:
    """Sorts by number, and then by place in a group: s2, s10.2, s10.11."""
    return sorted(suggestions, key=lambda each: (suggestion_number(each.id), len(each.id), each.id))


def revert_all(changes: Iterable[Suggestion], current: Attrs) -> Attrs:
    """The marks or attributes as they were before all of these format changes."""
    for change in reversed(in_order_made(changes)):
        current = change.revert(current)
    return current


def disturbed_ids(spans: Iterable[Span]) -> set[str]:
    """The ids of the suggestions that someone has typed in, cut into or split since they were made."""
    return {each.id for each in disturbed_suggestions(spans)}


def disturbed_suggestions(spans: Iterable[Span]) -> set[Suggestion]:
    marked: dict[Suggestion, str] = defaultdict(str)
    for span in spans:
        for suggestion in span.suggestions:
            if not suggestion.typed:
                marked[suggestion] += span.plain_text
    # One command may make the same change several times in a block, and those marks are equal.
    return {each for each, text in marked.items() if text != each.text * (len(text) // (len(each.text) or 1))}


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
    if suggestion.embedded and span.atom:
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
    if suggestion.embedded and node.type != "contentControl":
        return list(_describe_embedded_revisions(node, suggestion.author))
    if node.content is not None and suggestion.kind != "format":
        remaining = original_text(node.spans) if suggestion.kind == "insert" else accepted_text(node.spans)
        if "wordSection" in node.attrs or remaining:
            what = "section" if "wordSection" in node.attrs else "paragraph"
            return [f"{what} break {_VERBS[suggestion.kind]}"]
    if suggestion.kind == "format" and node.type in ("table", "tableCell"):
        return ["column widths changed"] * (node.type == "table")
    list_change = None
    if {"listId", "listLevel"} & {*suggestion.added, *suggestion.removed}:
        was, now = map(definitions.list_position, (suggestion.revert(node.attrs), node.attrs))
        list_change = _describe_list_change(was, now)
    details = list(_describe_attrs(suggestion.added, suggestion.removed, list_change))
    return details or [f"{_NODES.get(node.type, 'block')} {_VERBS[suggestion.kind]}"]


def _atom_name(atom: Atom) -> str | None:
    if atom.attached:
        return atom.attached[0].partition("-")[0].replace("box", "text box")
    if atom.role == AtomRole.FIELD_BEGIN or atom.xml.startswith("<w:fldSimple"):
        return "field"
    if atom.role == AtomRole.OPEN:
        return "content control"
    if atom.role not in (AtomRole.OBJECT, AtomRole.INLINE) or "noteRef/" in atom.xml[:20]:
        return None
    return next((name for tag, name in _ATOMS.items() if tag in atom.xml[:20]), "picture or object")


def _describe_embedded_revisions(node: Node, author: str) -> Iterator[str]:
    """Describes the revisions that stay in the node's XML. The markers at a range's ends are skipped."""
    for name in ("word", "wordMark", "wordSection"):
        for revision in find_revisions(node.attrs.get(name, "")):
            if is_by(revision, author) and revision.tag not in RANGE_MARKERS:
                yield _describe_revision(revision, node)


def _describe_revision(revision: Element, node: Node) -> str:
    around = {each.tag: each for each in revision.iterancestors()}
    if (style := around.get(W + "style")) is not None:
        return f"style {child_value(style, 'name') or style.get(W + 'styleId', '')} changed"
    if phrase := next((phrase for tag, phrase in _DEFINITION_CHANGES.items() if W + tag in around), None):
        return phrase
    if revision.tag in INSERTIONS | DELETIONS:
        if node.type == "wordBlock" and (words := normalise_spaces(" ".join(map(str, revision.itertext())))):
            return f"“{words}” {_VERBS['insert' if revision.tag in INSERTIONS else 'delete']}"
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
