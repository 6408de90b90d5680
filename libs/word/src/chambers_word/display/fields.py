"""Finds a block's fields (ECMA-376 Part 1, 17.16), and what Word shows for one that stores no result."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from html import unescape

from chambers_core.passages import PassageSpan, marker
from chambers_word.formatting.symbols import symbol_character
from chambers_word.markup import wml
from chambers_word.markup.containers import check_box_characters, is_checked
from chambers_word.markup.wml import Element, W
from chambers_word.tree import AtomRole, Span, find_suggestion, has_atoms

NUMBER_FIELDS = frozenset({"AUTONUM", "AUTONUMLGL", "AUTONUMOUT", "LISTNUM"})
PAGE_FIELDS = frozenset({"PAGE", "PAGEREF", "NUMPAGES", "SECTIONPAGES"})
PAGE_NUMBER = re.compile(r"[\s-]*(?:\d{0,5}|[ivxlc]{1,9})[\s-]*", re.IGNORECASE)

_SHOW_NOTHING = frozenset(
    {"ADDIN", "ADVANCE", "ASK", "NEXT", "NEXTIF", "PRINT", "PRIVATE", "RD", "SET", "SKIPIF", "TA", "TC", "XE"}
)
_TAG = re.compile("<[^>]*>")
_NAME = re.compile(r"\s*([A-Za-z]*)")
_WORD = re.compile(r'"([^"]*)"|(\\.|[^\s"\\]+)')
_CHARACTER_CODE = re.compile("[0-9]{1,5}|0[xX][0-9A-Fa-f]{1,4}")


@dataclass
class Field:
    start: int
    """The index of its first span. `separator` and `end` are indexes too."""
    code: str = ""
    separator: int | None = None
    end: int = 0

    @property
    def name(self) -> str:
        return _NAME.findall(self.code)[0].upper()  # type: ignore[no-any-return]

    @property
    def words(self) -> list[str]:
        """The arguments and switches after the name."""
        return ["".join(each) for each in _WORD.findall(self.code)[1:]]

    def switch(self, name: str) -> str | None:
        """Returns the word after a switch, which is empty at the end, or `None` if it is absent."""
        words = [*self.words, ""]
        return next((words[at + 1] for at, word in enumerate(words) if word.lower() == "\\" + name), None)

    @property
    def result(self) -> range:
        return range(self.end if self.separator is None else self.separator + 1, self.end)


def find_fields(spans: Sequence[Span]) -> list[Field]:
    """The fields that start and end in these spans, in order, except those inside another's code."""
    if not has_atoms(spans):
        return []
    found: list[Field] = []
    opened: list[Field] = []
    wrappers: list[Field | None] = []
    for at, span in enumerate(spans):
        role, xml, _ = span.atom or ("", "", ())
        in_code = any(each.separator is None for each in opened)
        if role == AtomRole.FIELD_BEGIN:
            opened.append(Field(at))
            found += opened[-1:] * (not in_code)
        elif role == AtomRole.FIELD_CODE and opened:
            if find_suggestion(spans[opened[-1].start], "delete") or not find_suggestion(span, "delete"):
                opened[-1].code += unescape(_TAG.sub("", xml))
        elif role == AtomRole.FIELD_RESULT and opened:
            opened[-1].separator = at
        elif role == AtomRole.FIELD_END and opened:
            opened.pop().end = at
        elif role == AtomRole.OPEN:
            is_field = "fldSimple" in xml[:24] and not in_code
            simple = Field(at, wml.parse_element(xml, "sdt").get(W + "instr", ""), at) if is_field else None
            wrappers.append(simple)
            found += filter(None, [simple])
        elif role == AtomRole.CLOSE and wrappers and (closed := wrappers.pop()):
            closed.end = at
    return [each for each in found if each.end]


def field_display(field: Field, begin: Element) -> PassageSpan | None:
    """For a field that stores no result. `begin` is its first element, which has a form field's state."""
    name, form = field.name, wml.find_child(begin, "ffData")
    if (box := wml.find_child(form, "checkBox")) is not None:
        checked = wml.find_child(box, "checked")
        return _check_box(wml.is_on(wml.find_child(box, "default") if checked is None else checked))
    if (choices := wml.find_child(form, "ddList")) is not None:
        entries = dict(enumerate(each.get(W + "val", "") for each in choices.iterchildren(W + "listEntry")))
        chosen = wml.parse_int(wml.child_value(choices, "result") or wml.child_value(choices, "default"))
        if entry := entries.get(chosen or 0, "").strip():
            return PassageSpan(entry)
    if field.separator is None and (default := wml.child_value(form, "textInput/default")):
        return PassageSpan(default)
    match name:
        case "FORMCHECKBOX":
            return _check_box(False)
        case "FORMTEXT" | "FORMDROPDOWN":
            return marker("[blank form field]")
        case "MACROBUTTON" | "GOTOBUTTON":
            return PassageSpan("".join(field.code.split(None, 2)[2:]).strip())
        case "SYMBOL" if field.words and _CHARACTER_CODE.fullmatch(digits := field.words[0]):
            code = int(digits, 16 if "x" in digits.lower() else 10)
            return marker(f"[symbol: {symbol_character(field.switch('f') or '', code)}]")
        case "EQ":
            return marker(f"[equation: {field.code.strip()[2:].strip()}]")
    # `SEQ \h` counts without printing, and the result of a condition may rightly be empty.
    is_empty = field.switch("h") is not None if name == "SEQ" else name == "IF" and field.separator
    if name in _SHOW_NOTHING or is_empty or not field.code.strip():
        return None
    return marker(f"[field: {' '.join(field.code.split())}]")


def empty_control_display(control: Element) -> PassageSpan | None:
    """For a content control with no content. Word usually stores the box or the choice as its text."""
    return _check_box(is_checked(control)) if check_box_characters(control) else None


def _check_box(checked: bool) -> PassageSpan:
    return PassageSpan("☒" if checked else "☐")
