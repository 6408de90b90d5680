"""Decides whether a typed reference is to this document, or may be to another."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping

from chambers_docedit.engine.model.document import EditableDocument
from chambers_docedit.engine.model.references import CrossReference, find_cross_references
from chambers_word.tree import Node

_NAME = r"[A-Z][\w-]*+(?: (?:(?:and|of|&) )?[A-Z][\w-]*+)*+"
_THIS = r"\b(?i:this|these) "
_SELF_NAME = re.compile(rf"{_THIS}({_NAME})")
_SELF_DEFINITIONS = (
    re.compile(rf"""[“"](?P<term>{_NAME})[”"] (?:shall )?means? {_THIS}(?P<name>{_NAME}|\w+)"""),
    re.compile(rf"""{_THIS}(?P<name>{_NAME}|\w+) \((?:the )?[“"](?P<term>{_NAME})[”"]\)"""),
    re.compile(rf"""\({_THIS}[“"](?P<name>(?P<term>{_NAME}))[”"]"""),
)
_QUOTATION = re.compile(r"""“[^”]*(?:”|$)|(?<![^\s(])"[^"]*(?:"|$)|^[^“]*”""")
_BETWEEN_REFERENCES = re.compile(r"[\s,;&]*(?:and/or|and|or)?\s*")
_OF_THIS = re.compile(r"(?i),? (?:of (?:this|these)|hereof|above|below)\b")
_OF_NAME = re.compile(
    rf",? (?i:of|in|to|under) (?i:the |this |these )?({_NAME})"
    r"(?!,? (?:dated|between|of|for|with|v?\d)\b|[’']s)"
)
_DOCUMENT_WORD = r"(?:Act|Code|Rules?|Regulations?|Law|Agreement|Contract|Terms|Conditions|Lease|Policy|Plan)"
_OTHER_AFTER = re.compile(
    r"(?i:,? of )|,? (?:in|to|under) (?!This|These)(?:(?i:the|that|such|any) )?[A-Z\d]"
    r"|[-–]\d| (?:there(?:of|to|in)|[A-Z]{3,})\b"
    rf"|,? (?!This|These)(?:[A-Z]\w* )*{_DOCUMENT_WORD}\b"
    r"|(?i: (?:is|are|shall be|will be) (?:hereby )?(?:amended|deleted|replaced|restated)\b)"
)
_OTHER_BEFORE = re.compile(
    rf"(?:(?:\b[A-Z]{{3,}}|\.[A-Z]\.|\b{_DOCUMENT_WORD})(?:,? |[’']s? |,? \(?(?:including|see) | \()"
    r"|\b(?i:its|their|that certain|such|said) )$"
)
_THIS_BEFORE = re.compile(rf"{_THIS}(?:{_NAME},? \(?(?:including |see )?)?$")
_MAX_CONTEXT = 60


class ReferenceScope:
    """When in doubt, a reference is not internal, because a wrong correction is worse than none."""

    def __init__(
        self, document: EditableDocument, texts: Mapping[Node, str], exists: Callable[[CrossReference], bool]
    ) -> None:
        """`exists` says whether the document has a clause with a reference's first label."""
        self._document = document
        self._own_names = _find_own_names(texts)
        # A contract that has Sections, and cites the Clauses of another text, may not name it each time.
        balance: Counter[str] = Counter()
        cited_elsewhere = set()
        for text in texts.values():
            for each in find_cross_references(text):
                if is_external := self._names_another_document(text, each):
                    cited_elsewhere.add(each.word)
                balance[each.word] += 1 if not is_external and exists(each) else -1
        self._foreign_words = cited_elsewhere - {word for word, n in balance.most_common(1) if n >= 0}

    def find_internal(self, text: str, chains: list[list[CrossReference]]) -> Iterator[CrossReference]:
        """Of a paragraph's references, those that are surely to this document."""
        # Quoted words are often those that an amendment puts into another document.
        quoted = _quoted_positions(text) if chains else set()
        cited_elsewhere: set[tuple[str, str]] = set()
        for chain in chains:
            # In "Clause 8 and Clause 9 of the SCCs", both are the SCCs', as is a later "Clause 8".
            if any(self._names_another_document(text, each) for each in chain):
                cited_elsewhere.update((each.word, cited.label) for each in chain for cited in each.labels)
                continue
            names_this = _OF_THIS.match(text, chain[-1].end) or self._own_name_after(text, chain[-1])
            for each in chain:
                is_foreign = each.word in self._foreign_words or any(
                    (each.word, cited.label) in cited_elsewhere for cited in each.labels
                )
                if each.start not in quoted and (names_this or not is_foreign):
                    yield each

    def named_lists(self, text: str, chain: list[CrossReference]) -> set[int] | None:
        """For "Section 5 of the Standard Terms", the lists whose clauses say "these Standard Terms"."""
        if not (name := self._own_name_after(text, chain[-1])):
            return None
        lists = {each.family for each in map(self._document.list_position, self._own_names[name]) if each}
        return None if not lists and _OF_THIS.match(text, chain[-1].end) else lists

    def _own_name_after(self, text: str, reference: CrossReference) -> str | None:
        found = _OF_NAME.match(text, reference.end)
        return name if found and (name := found[1].lower()) in self._own_names else None

    def _names_another_document(self, text: str, reference: CrossReference) -> bool:
        if _OF_THIS.match(text, reference.end) or self._own_name_after(text, reference):
            return False
        before = text[max(reference.start - _MAX_CONTEXT, 0) : reference.start]
        after = text[reference.end : reference.end + _MAX_CONTEXT]
        # In a paragraph in capitals, every word would look like an acronym.
        if text.isupper():
            before, after = before.title(), re.sub(r"^,? \w+", lambda word: word[0].lower(), after.title())
        return bool(
            _OTHER_AFTER.match(after) or (_OTHER_BEFORE.search(before) and not _THIS_BEFORE.search(before))
        )


def find_chains(text: str) -> list[list[CrossReference]]:
    """The references, in groups that have only a comma, "and" or "or" between them."""
    chains: list[list[CrossReference]] = []
    for each in find_cross_references(text):
        if chains and _BETWEEN_REFERENCES.fullmatch(text, chains[-1][-1].end, each.start):
            chains[-1].append(each)
        else:
            chains.append([each])
    return chains


def _quoted_positions(text: str) -> set[int]:
    return {at for found in _QUOTATION.finditer(text) for at in range(*found.span())}


def _find_own_names(texts: Mapping[Node, str]) -> dict[str, list[Node]]:
    """The document's names for itself in lower case, each with the blocks that say "this" or "these" of it.

    That word is not enough, because an amendment says "this Agreement" in the clauses that it adds to
    another. A definition or a title must give the name too.
    """
    uses: dict[str, list[Node]] = defaultdict(list)
    declared: set[str] = set()
    for block, text in texts.items():
        if found := list(_SELF_NAME.finditer(text)):
            quoted = _quoted_positions(text)
            for each in found:
                if each.start() not in quoted:
                    uses[each[1].lower()].append(block)
        declared.update(_declared_names(text))
    return {name: blocks for name, blocks in uses.items() if name in declared}


def _declared_names(text: str) -> Iterator[str]:
    # A heading of one word, such as "Agreement", often only ends the recitals.
    if " " in text and re.fullmatch(_NAME, text):
        yield text.lower()
    for pattern in _SELF_DEFINITIONS if "“" in text or '"' in text else ():
        for found in pattern.finditer(text):
            name, term = found["name"].lower(), found["term"].lower()
            yield name
            # In `“Agreement” means this Order and the Master Terms`, the term is more than this document.
            if term in name:
                yield term
