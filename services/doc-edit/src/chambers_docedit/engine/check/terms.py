"""Finds terms that are used and not defined, defined twice, or never used."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from chambers_docedit.engine.check.findings import Fault, Texts
from chambers_docedit.engine.model.document import EditableDocument
from chambers_docedit.engine.model.locations import LocationDescriber
from chambers_docedit.engine.model.references import find_cross_references
from chambers_word.tree import BODY, Node

_Term = tuple[str, ...]
"""A term's words in lower case and in the singular."""

_QUOTED = re.compile(r"""[“"‘](?:the )?([A-Z\d][^“”"‘]{0,60}?)(?: ?\((?:e?s|ies)\))?[,.]?(?:[”"]|’(?!\w))""")
_MEANS = (
    r"(?:shall |will )?(?:means?|refers? to|(?P<pointer>(?:has|have) the (?:same )?meanings?|is defined))\b"
)
_MEANS_AFTER = re.compile(
    rf"""(?:,? (?:or |and )?[“"][^“”"]+[”"])*(?: \([^()]*\))?[,:]? (?:\w+, )?{_MEANS}"""
)
_SYNONYM = re.compile(r"""[”"],? or (?:the )?[“"]""")
_UNQUOTED = re.compile(rf"((?:[A-Z][\w’'-]* ?){{1,6}}?):? {_MEANS}")
_IN_BRACKETS = re.compile(r"\((?:[^()]*\b(?:the|an?|this|these|each|collectively|together|as|or|and),? )?$")
_CLOSES_BRACKET = re.compile(r"[^()]{0,120}\)")
_DEFINED_ELSEWHERE = re.compile(
    r"(?i)(?:capitali[sz]ed|undefined) (?:terms|words)\b[^.]*\b(?:meanings?|defined)|"
    r"(?:terms|words)\b[^.]{0,60}\b(?:not|unless) (?:otherwise )?defined|"
    r"terms\b[^.]{0,30}\b(?:posted|available) at\b.{0,60}\d\.\d"
)
_BUILDS_ON = re.compile(r"(?i)\b(?:amend(?:s|ment)|incorporates|incorporated by reference|supplements)\b")
_CONTRACT_WORD = re.compile(r"(?i)\b(?:the parties|this agreement)\b")
_EXPLAINED = re.compile(
    r""",? \(?(?:as defined|within the meaning)| (?:is|are) defined|,? \((?:\w+ )?(?:[“"]|[A-Z]{2,}s?\))"""
)
_QUOTATION = re.compile(r"""“[^“”]{0,80}”|(?<![^\s(])"[^"]{0,80}\"""")
_AFTER_NOUN = re.compile(
    r"(?! [a-z])| (?:\w+(?:ed|ing|ly|able)|[a-z]{1,3}|shall|will|must|have|were|does|from|with|without|"
    r"within|under|upon|into|over|that|which|when|where|while|unless|until|before|after|during|except|"
    r"prior|pursuant|against|through|between|here\w+|there\w+|other|than|then|made|"
    r"paid|held|\w+s (?:the|an?|any|all|that|to))\b"
)
"""What follows a whole noun phrase. In "a Nevada corporation", the capitalised word only describes a noun."""
_OWNS_NAME = re.compile(r"[’']s? [A-Z]")
_OPERATIVE = re.compile(
    r"\b(?:shall|will|must|may|agrees?|means?|grants?|warrants?|does not|is not|entitled)\b"
)
_COMPANY_FORM = re.compile(r",? (?:Inc|LL[CP]|Ltd|plc|L\.P|GmbH)\b")
_ROLE = re.compile(r"\w{3,}(?:[eo]r|ee|[ae]nt)")
_WORD = re.compile(r"\w+(?:[-‑&]\w+)*")
_CAPITALISED = re.compile(r"(?<![\w’'./@-])[A-Z][a-z]\w*+(?:[-‑ ][A-Z][a-z]\w*)*+(?![-‑] ?\w)")
_MID_SENTENCE = re.compile(r"(?:(?<![\w.])[a-z]+|[a-z],|\b[A-Z]?[a-z]+[’']s|[a-z] [\d,]+) $")
_DETERMINER = re.compile(
    r"(?i)\b(?:the|an?|any|each|every|such|its|their|all|no|other|applicable|relevant) $"
)
_NAME_GOES_ON = re.compile(
    r",? (?:Inc|LL[CP]|Ltd|plc|L\.P|GmbH|[A-Z]\.|[A-Z]{2,}\b|\d)| (?:of|for|on|and|&) (?:the )?[A-Z]|\.\w"
)
_NAME_ENDS = re.compile(
    r" (?:section|clause|limited|incorporated)\b"
    r"|(?: \([^()]*\)|(?:,? (?:and )?[A-Z]\w+)*,?(?: and)?) (?:Act|Regulations|Rules)\b"
    r"| \([^()]*\) Order\b"
)
_NAME_BEFORE = re.compile(r"(?:[A-Z]\w*|\b(?:laws?|courts?|state)) (?:of|and|&|in|for|by) (?:the )?$|\d $")
_NAME_WORD = re.compile(
    "january|february|march|april|may|june|july|august|september|october|november|december|"
    "(?:mon|tues|wednes|thurs|fri|satur|sun)day|section|clause|article|paragraph|schedule|exhibit|annex|"
    "appendix|attachment|part|module|table|version|option|act|code|regulation|directive|convention|rule|law|"
    "statute|commission|department|office|bureau|agency|administration|association|chamber|court|council|"
    "parliament|government|treasury|bank|exchange|university|institute|inc|limited|ltd|corporation|street|"
    "road|avenue|suite|floor|county|city|state|kingdom|union|republic|united|european|federal|national|"
    "international|english|american|british|swiss|england|wale|scotland|ireland|london|york|delaware|"
    "california|internet|web|dollar|euro|sterling|mrs?|dr|officer|president|secretary|director|counsel|chief|"
    "treasurer|trustee|accountant|recital|preamble|district|manual|guide"
)
"""A word that starts or ends a proper name, as `_singular` gives it."""
_ARTICLE = re.compile("(?:The|An?|Any|Each|All|No|This|These|Such|If|In|For|On|Upon|Neither|Either) ")
_LONG_NAME = re.compile(
    rf"\b(?:{_ARTICLE.pattern})?([A-Z][\w-]*+(?:(?: of| by| for| and| &)? [A-Z][\w-]*+)*+)"
)
_MAX_LABEL_LENGTH = 60
_MIN_DEFINITIONS = 3
_MIN_BARE_USES = 3
_MAX_PLAIN_LENGTH = 200
_MIN_REPEATED_LENGTH = 60


class _Definition(NamedTuple):
    block: Node
    start: int
    end: int
    is_pointer: bool
    """It only says where the meaning is given, or shortens a name, as in `Acme Limited (“Acme”)`."""


def check_terms(document: EditableDocument, texts: Texts) -> Iterator[Fault]:
    definitions: dict[_Term, list[_Definition]] = defaultdict(list)
    for block, text in texts.items():
        for each in _find_definitions(block, text):
            definitions[term_key(text[each.start : each.end])].append(each)
    uses = _count_uses(texts, set(definitions))
    locations = LocationDescriber(document)
    for term, found in definitions.items():
        full = [each for each in found if not each.is_pointer]
        for block, start, end, _ in full[1:]:
            if block is not full[0].block and not _repeats(texts, full[0], block, start):
                message = f"This term is already defined: {locations.of(full[0].block, quoting=True)}."
                yield Fault("duplicate_definition", block, start, end, message)
        if uses[term] <= len(found) and not _has_synonym(texts[found[0].block], found[0]):
            yield Fault("unused_term", *found[0][:3], "This term is defined and never used.")
    # A letter that defines nothing, or a rider that borrows its terms, is not expected to define them all.
    is_rider = ("agreement",) not in definitions and (
        any(map(_DEFINED_ELSEWHERE.search, texts.values()))
        or (len(definitions) < _MIN_DEFINITIONS and builds_on_another(texts))
    )
    if not is_rider and (definitions or any(map(_CONTRACT_WORD.search, texts.values()))):
        yield from _find_undefined(document, texts, {*definitions, *_labels(document, texts)})


def builds_on_another(texts: Texts) -> bool:
    """Whether the text speaks of amending or incorporating, as an amendment or a cover page does."""
    return any(map(_BUILDS_ON.search, texts.values()))


def _find_definitions(block: Node, text: str) -> Iterator[_Definition]:
    if found := _UNQUOTED.match(text):
        yield _Definition(block, *found.span(1), bool(found["pointer"]))
    for found in _QUOTED.finditer(text):
        if means := _MEANS_AFTER.match(text, found.end()):
            # “Loss or Losses” is one term.
            first, _, second = found[1].partition(" or ")
            length = len(first if term_key(first) == term_key(second) else found[1])
            yield _Definition(block, found.start(1), found.start(1) + length, bool(means["pointer"]))
        elif _IN_BRACKETS.search(text[max(found.start() - 150, 0) : found.start()]) and _CLOSES_BRACKET.match(
            text, found.end()
        ):
            named = text[max(found.start() - 80, 0) : found.start()].rpartition("(")[0]
            yield _Definition(block, *found.span(1), is_pointer=found[1] in named)


def _repeats(texts: Texts, first: _Definition, block: Node, start: int) -> bool:
    """Whether both name the same words in brackets, as the alternative forms of one clause do."""
    words = texts[block][max(start - _MIN_REPEATED_LENGTH, 0) : start]
    return (
        len(words) == _MIN_REPEATED_LENGTH
        and "(" in words
        and texts[first.block].endswith(words, 0, first.start)
    )


def _has_synonym(text: str, definition: _Definition) -> bool:
    """As in `“European Economic Area” or “EEA” means`, where only one of the two need be used."""
    return bool(_SYNONYM.search(text, max(definition.start - 8, 0), definition.end + 8))


def _count_uses(texts: Texts, terms: set[_Term]) -> Counter[_Term]:
    """A definition counts as a use. A word in lower case does not."""
    lengths: dict[str, set[int]] = defaultdict(set)
    for term in filter(None, terms):
        lengths[term[0]].add(len(term))
    uses: Counter[_Term] = Counter()
    for text in texts.values():
        words = _WORD.findall(text)
        for at, word in enumerate(words):
            for length in () if word.islower() else lengths.get(_singular(word), ()):
                uses[tuple(map(_singular, words[at : at + length]))] += 1
    return uses


def _labels(document: EditableDocument, texts: Texts) -> Iterator[_Term]:
    """What explains a name less formally: a title, a cover page's row, quotation marks or "this"."""
    for block, text in texts.items():
        label, colon, _ = re.sub(r"^\W*(?:x\W+)?", "", text).partition(":")
        if len(label) <= _MAX_LABEL_LENGTH and (
            colon or not (block in document.labels or text.endswith("."))
        ):
            title = term_key(label.partition("(")[0])
            # The row "Supplier Travel Policy" also explains "the Travel Policy".
            yield from (title, title[1:]) if len(title) > 2 else (title,)
        for found in _LONG_NAME.finditer(text):
            names = _CAPITALISED.findall(found[1])
            if _EXPLAINED.match(text, found.end()):
                yield from map(term_key, (found[1], *names[-1:]))
            elif text.endswith(("this ", "these ", "This ", "These "), 0, found.start(1)):
                yield from map(term_key, (found[1], *names[:1]))
        for found in _CAPITALISED.finditer(text):
            if _COMPANY_FORM.match(text, found.end()):
                yield term_key(found[0].removeprefix("The "))
        yield from (term_key(found[1]) for found in _QUOTED.finditer(text))


def _find_undefined(document: EditableDocument, texts: Texts, known: set[_Term]) -> Iterator[Fault]:
    first_uses: dict[_Term, Fault] = {}
    evidence: Counter[_Term] = Counter()
    common_words = set(
        map(_singular, {word for text in texts.values() for word in text.split() if word.islower()})
    )
    for block in filter(texts.__contains__, document.stories[BODY].blocks()):
        text = texts[block]
        # A long paragraph that binds nobody, such as a list of parties or a biography, is full of names.
        is_operative = bool(_OPERATIVE.search(text))
        if not is_operative and len(text) > _MAX_PLAIN_LENGTH:
            continue
        skipped = [range(each.start, each.end) for each in find_cross_references(text)]
        skipped += (range(*each.span()) for each in _QUOTATION.finditer(text))
        for found in _CAPITALISED.finditer(text):
            start, end = found.span()
            if opening := _ARTICLE.match(found[0]):
                start += opening.end()
            term, before = term_key(text[start:end]), text[max(start - 30, 0) : start]
            has_determiner = bool(_DETERMINER.search(before))
            if (
                not (has_determiner or _MID_SENTENCE.search(before))
                or before.endswith(("mean ", "means ", "that certain "))
                or _is_made_of(term, known)
                # No term gives these a capital, but a caption that runs into its text does.
                or {"the", "in", "of", "and", "to"}.intersection(term)
                or any(start in each for each in skipped)
                or _is_in_longer_term(text, start, end, known)
                or _is_name(term, before, text[end : end + 80], known)
                or _is_in_title(text, start)
            ):
                continue
            is_plural = _singular(found[0]) != found[0].lower()
            is_noun = _AFTER_NOUN.match(text, end) or (is_plural and before.endswith("the "))
            if not is_noun or _OWNS_NAME.match(text, end):
                continue
            # With no article, it may name a person, a place or a product, unless it ends in a common noun.
            is_common = term[-1] in common_words
            if has_determiner or (is_operative and len(term) > 1 and (is_common or is_plural)):
                evidence[term] += _MIN_BARE_USES
            elif is_common or _ROLE.fullmatch(term[-1]):
                evidence[term] += 1
            message = "This has capitals like a defined term, but nothing defines it."
            first_uses.setdefault(term, Fault("undefined_term", block, start, end, message))
    yield from (fault for term, fault in first_uses.items() if evidence[term] >= _MIN_BARE_USES)


def _is_made_of(term: _Term, known: set[_Term]) -> bool:
    """Whether it is one known term, or several in a row, as "Customer Affiliates" may be."""
    return not term or any(
        term[:n] in known and _is_made_of(term[n:], known) for n in range(min(len(term), 8), 0, -1)
    )


def _is_in_longer_term(text: str, start: int, end: int, known: set[_Term]) -> bool:
    """As "Control" is in "Change of Control", if that is defined."""
    before, after = term_key(text[max(start - 40, 0) : start]), term_key(text[end : end + 40])
    term = term_key(text[start:end])
    return any(
        (*before[first:], *term, *after[:last]) in known
        for first in range(len(before) + 1)
        for last in range(len(after) + 1)
    )


def _is_name(term: _Term, before: str, after: str, known: set[_Term]) -> bool:
    """Whether it is all or part of a proper name, or of a longer term such as "Statement of Work"."""
    if any(map(_NAME_WORD.fullmatch, (term[0], term[-1]))) or _NAME_ENDS.match(after):
        return True
    neighbours = [*_CAPITALISED.findall(before)[-1:] * bool(_NAME_BEFORE.search(before))]
    neighbours += _CAPITALISED.findall(after)[:1] * bool(_NAME_GOES_ON.match(after))
    if neighbours:
        return not all(_is_made_of(term_key(each), known) for each in neighbours)
    return bool(_NAME_BEFORE.search(before) or _NAME_GOES_ON.match(after))


def _is_in_title(text: str, at: int) -> bool:
    """Whether this position is in a heading or a caption, in which every word has a capital."""
    sentence = re.split(r"[.:;] ", text[max(at - 80, 0) : at])[-1] + re.split(r"[.:;]", text[at : at + 80])[0]
    return not re.search(r"(?<![\w-])(?!with|from|under|upon)(?:[a-z]{4,}|is|are|may|pay|has)\b", sentence)


def term_key(text: str) -> _Term:
    return tuple(map(_singular, _WORD.findall(re.sub(r"\(s\)|[’']s\b", "", text))))


@lru_cache(2**14)
def _singular(word: str) -> str:
    """The same for a word and its plural. It need not be a real word."""
    word = word.lower()
    return (
        word[:-3] + "y" if word.endswith("ies") else re.sub(r"(?:(?<=ss|ch|sh)|(?<=x))es$|(?<!s)s$", "", word)
    )
