"""Recognizes the tag by which a lawyer keeps a comment within the firm.

The ordinary word "internal" is an adjective before a noun, as in "our internal policy". Almost any other use
counts as a tag, because a comment that is held back is reported, and one that is sent cannot be recalled.
"""

import re
import unicodedata
from functools import lru_cache

INTERNAL_TAG = "[Internal] "
"""The tag that Chambers writes. Any editor keeps it, and a lawyer can type or delete it."""
LEADING_TAG = re.compile(r"\s*\[internal\]\s?", re.IGNORECASE)

_WORD = re.compile(r"(?<![a-z])i ?n ?t ?e ?r ?n ?a ?l(?=only|use|note|comment|[^a-z]|$)", re.IGNORECASE)
_LOOKALIKES = str.maketrans("\u0131\u0406\u0456\u0399\u0435\u0430\u2019\u2010", "iIiIea'-")
_BRACKETED = re.compile(r"[\[{<]([^\[\]{}<>]*)")
_TRANSLATION = re.compile(r"(?:^|[\[{<(]) ?int(?:ern[eoa]?|\.)? ?[\]}>):]", re.IGNORECASE | re.MULTILINE)

_NOTE = r"(?:note|comment|reply|query|question|remark|memo|message|thought|draft|discussion|advice|use|fyi)s?"
_NOT_NOUNS = (
    r"only|eyes|i|we|you|he|she|they|it|our|my|their|the|a|an|this|that|these|is|are|do|don't|dont|not|no|"
    r"can|could|should|shall|will|would|must|please|pls|let's|if|what|why|how|when|for|nb|see|check|ask|ok|"
    r"(?:and |& )?(?:privileged|confidential)"
)
_POSSESSIVE = re.compile(r"(?:\b(?:our|your|their|its|own)|'s|s') $")
_CONTRAST = re.compile(r"external(?: ?[/,] ?| (?:and|or|and/or|nor|vs?\.?) )internal")
_REVERSED_CONTRAST = re.compile(r"(?: ?[/,] ?| (?:and|or|and/or|nor|vs?\.?) )external| revenue\b")
_NEXT_WORD = re.compile(r"[ -][a-z]")
_NOT_A_NOUN = re.compile(rf"[ -](?:{_NOT_NOUNS}|{_NOTE})\b")
_LABEL = re.compile(r"(?:[ -][\w']+){1,3} ?:")
_CLAUSE_START = re.compile(r"(?:^|[^\w ]) ?$")
_LINE_START = re.compile(r"(?:^|\n) ?(?:@\S+ (?:\S+ )?)*$")
_USUAL_NOUN = re.compile(
    r" (?:affairs|approval|audit|compliance|control|cross|govern|investigation|market|number|polic|proce|"
    r"rate|reference|report|reorgani|restructur|review|rule|sign|system|team)"
)
"""Any other word after "Internal" at the start of a line may be the start of what the tag covers."""
_CONTEXT = 60


@lru_cache(maxsize=4096)
def has_internal_tag(text: str) -> bool:
    text = _normalize(text)
    if _TRANSLATION.search(text) or any(map(_WORD.search, _BRACKETED.findall(text))):
        return True
    return any(map(_is_tag, _WORD.finditer(text)))


def _is_tag(word: re.Match[str]) -> bool:
    before = word.string[max(word.start() - _CONTEXT, 0) : word.start()].lower()
    after = word.string[word.end() : word.end() + _CONTEXT].lower()
    if before.endswith(("#", "@")):
        return True
    if _REVERSED_CONTRAST.match(after) or any(
        each.end() > len(before) for each in _CONTRAST.finditer(before + "internal")
    ):
        return False
    if not _NEXT_WORD.match(after):
        return True
    if _POSSESSIVE.search(before):
        return bool(re.match(rf" {_NOTE} ?:", after))
    if _LINE_START.search(before) and not _USUAL_NOUN.match(after):
        return True
    is_label = _CLAUSE_START.search(before) and (_LABEL.match(after) or after.startswith("-"))
    return bool(word[0].isupper() or is_label or _NOT_A_NOUN.match(after))


def _normalize(text: str) -> str:
    """Returns plain forms of letters, brackets and spaces, without accents or invisible characters."""
    if not text.isascii():
        text = "".join(map(_plain, unicodedata.normalize("NFKD", text)))
    return re.sub(r"[^\S\n]+", " ", text.translate(_LOOKALIKES))


def _plain(character: str) -> str:
    category = unicodedata.category(character)
    if category in ("Ps", "Pe") and not character.isascii():
        return "[" if category == "Ps" else "]"
    return "" if category in ("Cf", "Mn") else "\n" if category in ("Zl", "Zp") else character
