"""Finds references to clauses that do not exist, or whose captions differ."""

import re
from collections import defaultdict
from collections.abc import Iterator

from chambers_docedit.engine.check.findings import Fault, Texts
from chambers_docedit.engine.check.terms import builds_on_another, term_key
from chambers_docedit.engine.model.document import EditableDocument
from chambers_docedit.engine.model.reference_scope import ReferenceScope, find_chains
from chambers_docedit.engine.model.references import CrossReference, ReferencedLabel, outer_labels
from chambers_docedit.engine.model.sections import section_of
from chambers_word.document.labels import label_key
from chambers_word.tree import Node

_TYPED_LABEL = re.compile(
    r"(?:(?i:section|clause|§) ?)?\d{1,3}(?:\.\d{1,3})*(?=\.?\)? (?![a-z\d%])|\.?$|\.[A-Z])"
    r"|(?i:article|schedule|exhibit|annex|appendix|attachment|part|recital|item) (?:\d+|[IVXL]+|[A-Z])\b"
)
_CAPTION = re.compile(r"[\W_]*(.*?)(?:(?<![A-Z]\.[A-Z])[.:](?: |$)|$)")
_CLAUSE_WORDS = ("", "section", "clause", "subsection", "sub-section", "subclause", "sub-clause")
_BROKEN_FIELD = re.compile(r"Error! (?:Reference source not found|Bookmark not defined)\.?")
_SMALL_WORDS = frozenset(("a", "an", "and", "or", "of", "the", "to", "for", "from", "by", "in", "on", "with"))
_MAX_CAPTION_LENGTH = 100


def check_references(document: EditableDocument, texts: Texts) -> Iterator[Fault]:
    clauses = ClauseIndex(document, texts)
    scope = ReferenceScope(document, texts, lambda each: bool(clauses.find(each, each.labels[0].label)[0]))
    for block, text in texts.items():
        for reference in scope.find_internal(text, find_chains(text)):
            # A heading such as "Exhibit 10.1" says what this document is to another.
            for cited in () if reference.is_named and not reference.start else reference.labels:
                if not cited.label.startswith("("):
                    yield from clauses.check(block, reference, cited)
        for error in _BROKEN_FIELD.finditer(text):
            yield Fault("missing_reference", block, *error.span(), "Word could not find this field's clause.")


class ClauseIndex:
    """The clauses by their labels, whether Word numbers them or their numbers are typed."""

    def __init__(self, document: EditableDocument, texts: Texts) -> None:
        self._document, self._texts = document, texts
        self._blocks: dict[str, list[Node]] = defaultdict(list)
        self._captions: dict[Node, str] = {}
        self._by_caption: dict[frozenset[str], str] = {}
        self._builds_on_another = builds_on_another(texts)
        blocks = list(texts)
        for number, (block, text) in enumerate(texts.items()):
            label = document.labels[block].full if block in document.labels else ""
            if typed := _TYPED_LABEL.match(text):
                self._blocks[label_key(typed[0])].append(block)
                # The caption of "Schedule 1" is often on the next line.
                text = text[typed.end() :].strip(".") or "".join(texts[n] for n in blocks[number + 1 :][:1])
            if label:
                self._blocks[label_key(label)].append(block)
            caption = (label or typed) and (found := _CAPTION.match(text)) and found[1]
            if (
                caption
                and len(caption) <= _MAX_CAPTION_LENGTH
                and _is_title(caption, is_whole=len(caption) > len(text) - 3)
            ):
                self._captions[block] = caption
                self._by_caption.setdefault(_words(caption), label or (typed[0] if typed else ""))

    def check(self, block: Node, reference: CrossReference, cited: ReferencedLabel) -> Iterator[Fault]:
        targets, inner = self.find(reference, cited.label)
        place = block, reference.start, reference.end
        meant = self._by_caption.get(_words(cited.caption))
        hint = f" “{cited.caption}” is {meant}." if meant else ""
        if not targets or not (reference.is_named or self._has_items(targets, inner)):
            if meant or self._should_have(reference.word, cited.label):
                name = f"{reference.word or 'clause'} {cited.label}"
                yield Fault("missing_reference", *place, f"There is no {name}.{hint}")
        elif meant or _is_title(cited.caption):
            # "8.1(a) (Liability)" may give the caption of the clause that contains it.
            outer = [cited.label[:at] for at, sign in enumerate(cited.label) if sign in ".("]
            around = [each for label in outer for each in self._blocks.get(label_key(label), ())]
            captions = [self._captions[each] for each in (*targets, *around) if each in self._captions]
            is_captioned = bool(meant) or any(each in self._captions for each in targets)
            accepted = [*map(_words, captions), _words(" ".join(captions))]
            if is_captioned and _words(cited.caption) not in accepted:
                actual = f"is “{captions[0]}”, not" if captions else "is not"
                yield Fault("wrong_caption", *place, f"{cited.label} {actual} “{cited.caption}”.{hint}")

    def find(self, reference: CrossReference, label: str) -> tuple[list[Node], str]:
        """The innermost clauses that the label leads to, and the rest of it, such as `(ii)`."""
        words = [reference.word] if reference.is_named else [reference.word, "", "article"]
        for outer in outer_labels(label):
            for word in words:
                if blocks := self._blocks.get(label_key(word + outer)):
                    return blocks, label[len(outer) :]
        # "Section 5" exists if 5.1 does, though its heading may be "Article V".
        first = self._blocks.get(f"{label}.1") or self._blocks.get(f"{label}.01")
        return [] if reference.is_named or not first else [self._document.parent(first[0])], ""

    def _has_items(self, targets: list[Node], items: str) -> bool:
        """Whether items such as `(a)(ii)` are typed in one of the clauses, or are a list in it."""
        wanted = set(re.findall(r"\w+", items))
        return not wanted or any(wanted <= self._items_in(each) for each in targets)

    def _items_in(self, clause: Node) -> set[str]:
        document = self._document
        nodes = section_of(document, clause)
        if clause not in document.labels:
            for node in document.after(clause):
                if _TYPED_LABEL.match(self._texts.get(node, "")):
                    break
                nodes.append(node)
        blocks = [block for node in nodes for block in node.blocks()]
        typed = (each for block in blocks for each in re.findall(r"(\w+)\)", self._texts.get(block, "")))
        return {
            *typed,
            *(document.labels[each].text.strip("().") for each in blocks if each in document.labels),
        }

    def _should_have(self, word: str, label: str) -> bool:
        """A cover page cites the clauses of other terms, and a schedule is often a separate file."""
        if word in _CLAUSE_WORDS or word == "paragraph":
            # With no numbered clauses, only a label such as 4.2 is unlikely to be a statute's.
            is_numbered = any(key[0].isdigit() for key in self._blocks if key)
            return is_numbered or ("." in label and not self._builds_on_another)
        return any(key.startswith(word) for key in self._blocks)


def _words(caption: str) -> frozenset[str]:
    return frozenset(term_key(caption.replace("-", " "))) - _SMALL_WORDS


def _is_title(text: str, *, is_whole: bool = False) -> bool:
    """An aside such as "if applicable" has no capitals. A line that is all caption needs only the first."""
    words = [each for each in re.findall(r"(?<![\w'’-])[^\W\d]+", text) if each not in _SMALL_WORDS]
    return (
        bool(words)
        and words[0][0].isupper()
        and (is_whole or len(words) <= 3 or all(each[0].isupper() for each in words))
    )
