"""The quotable words in a read of a document.

A document is taken as other people have left it: their pending insertions count, and what they struck out
does not. An agent's pending changes are only proposals, so no quote may hold one or reach across one.
"""

import json
import re
from collections.abc import Collection, Iterable, Iterator

from chambers_core.signposts import STRUCK_THROUGH
from chambers_runtime.citations.bylines import is_by
from chambers_runtime.citations.quoting import GAP, Passage

_STRING = r'"(?:[^"\\]|\\["\\/bfnrt]|\\u[0-9a-f]{4})*"'
_BLOCK = re.compile(r"(\S+) \| [^|]* \| ([^|]*) \| [0-9a-f]{8} \|(.*)")
_SUGGESTION = re.compile(r"suggestion \S+ by (.*)")
_COMMENT = re.compile(rf"(?:internal )?comment \S+ by (.*?)(?: on {_STRING})?(?:, resolved)?: (.*)")
_STRUCK = re.compile(rf"{STRUCK_THROUGH}({_STRING})")
_CHANGE = re.compile(rf"(?::|;) (formats|deletes|inserts|replaces {_STRING} with) ({_STRING})")
# A document's own braces and stars come escaped, so those that are bare are the view's.
_MARKUP = re.compile(
    r"\\(?P<literal>[*`|{}]|~~)|\{>>(?P<note>.*?)<<\}|(?P<edge>\{\+\+|\+\+\}|\{--|--\}|~~)"
    r"|(?P<gap>\[picture\])|(?P<space><br>)|[*`]|</?(?:u|sub|sup)>|\[\^[^\]]*\]"
)
_ESCAPED = re.compile(r"\\([*`|{}]|~~)")
# Only an entry that is longer than a page is cut, and its token then says where.
_CUT_ENTRY = re.compile(r'page_token "[^"]*\+[1-9]\d*"\.\]\s*\Z')
_LINK = re.compile(r"\[([^\[\]]*)\]\([a-z]+:[^)\s]*\)")
_OWNER = re.compile(r"(?:^|; )\S+ by ")


def in_map(text: str, agents: Collection[str]) -> Iterator[Passage]:
    # The notes that say whose its words are have not come yet.
    if _CUT_ENTRY.search(text):
        return
    # An entry is a block's line, and the indented lines under it.
    for entry in re.split(r"\n(?!  )", text):
        line, *margin = entry.split("\n  ")
        if block := _BLOCK.fullmatch(line):
            anchor, label, words = block.groups()
            words = _closed(words, (found[1] for found in map(_STRUCK.fullmatch, margin) if found))
            for note in margin:
                if (suggestion := _SUGGESTION.fullmatch(note)) and is_by(suggestion[1], agents):
                    words = _without_changes(words, suggestion[1])
                yield from _comment(anchor, note, agents)
            yield Passage(anchor, label + words)


def in_markdown(text: str, agents: Collection[str]) -> Iterator[Passage]:
    for paragraph in text.replace("\\\n", " ").split("\n"):
        yield from _paragraph(_LINK.sub(r"\1", paragraph), agents)


def _without_changes(words: str, suggestion: str) -> str:
    changes = _CHANGE.findall(suggestion)
    if not changes or any(kind == "deletes" for kind, _ in changes):
        return ""
    return _closed(words, [said for kind, said in changes if kind != "formats"])


def _closed(words: str, quoted: Iterable[str]) -> str:
    """A note says which words but not where, so every place where they stand is closed."""
    barred = [" ".join(json.loads(each, strict=False).split()) for each in quoted]
    if not all(said and said in words for said in barred):
        return ""
    closed = {
        at
        for said in barred
        for found in re.finditer(f"(?={re.escape(said)})", words)
        for at in range(found.start(), found.start() + len(said))
    }
    return "".join(GAP if at in closed else letter for at, letter in enumerate(words)) if closed else words


def _paragraph(line: str, agents: Collection[str]) -> Iterator[Passage]:
    pieces: list[str] = []
    struck_through: list[str] = []
    tracked_from: int | None = None
    deleted = struck = False
    at = 0
    for mark in _MARKUP.finditer(line):
        words = line[at : mark.start()] + (mark["literal"] or " " * bool(mark["space"]))
        pieces.append(GAP if struck else "" if deleted else words)
        at = mark.end()
        if mark["edge"] in ("++}", "--}") and tracked_from is None:
            # The page began inside this change.
            pieces = [GAP]
        if mark["edge"] in ("{++", "{--") and tracked_from is None:
            tracked_from = len(pieces)
        deleted = {"{--": True, "--}": False}.get(mark["edge"], deleted)
        struck ^= mark["edge"] == "~~"
        if mark["gap"]:
            pieces.append(GAP)
        if (note := mark["note"]) is None:
            continue
        # A note right after tracked text says whose it is.
        if tracked_from is not None and any(is_by(owner, agents) for owner in _OWNER.split(note)):
            pieces[tracked_from:] = [GAP]
        tracked_from = None
        if note.startswith(STRUCK_THROUGH):
            struck_through += _STRUCK.findall(_ESCAPED.sub(r"\1", note))
        yield from _comment("", note, agents)
    pieces.append("" if deleted or struck else line[at:])
    # A page may end before it says whose a change is.
    yield Passage("", _closed("".join(pieces[:tracked_from]), struck_through))


def _comment(anchor: str, note: str, agents: Collection[str]) -> Iterator[Passage]:
    if (comment := _COMMENT.fullmatch(note)) and not is_by(comment[1], agents):
        yield Passage(anchor, comment[2])
