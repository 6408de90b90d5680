"""Reads the comments in a file's margin. Their anchors are marks and atoms in the text."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping

from chambers_word.files.package import Package
from chambers_word.markup.fragments import Element
from chambers_word.markup.names import W
from chambers_word.markup.values import integer
from chambers_word.reading.reader import PARA_ID
from chambers_word.tree import Attrs, updated

W15 = "{http://schemas.microsoft.com/office/word/2012/wordml}"
INTERNAL = "internal"
INTERNAL_TAG = "[Internal] "
"""Opens an internal comment in a file. Any editor keeps it, and a lawyer can see it, type it or delete it."""
MARK = "comment:"
"""With a comment's id, the name of the mark on its text."""

_TAGGED = re.compile(r"\s*\[internal\]\s?", re.IGNORECASE)
# Clear of the numbers that Word gives to bookmarks and revisions.
_FIRST_ID = 900_001

Comments = Mapping[str, Attrs]


def is_internal(comment: Attrs) -> bool:
    return comment.get("audience") == INTERNAL


def next_comment_id(taken: Iterable[str]) -> str:
    return str(max([_FIRST_ID, *((integer(each) or 0) + 1 for each in taken)]))


def read_comments(package: Package) -> dict[str, Attrs]:
    """By id: `author`, `date` and `text`, with `replyTo`, `resolved` and `audience` where they apply."""
    comments = _elements(package, "comments", W + "comment")
    threading = {
        each.get(W15 + "paraId"): each for each in _elements(package, "commentsExtended", W15 + "commentEx")
    }
    # A thread refers to a comment by the id of its last paragraph.
    by_paragraph = {last_paragraph_id(comment): comment.get(W + "id") for comment in comments}
    found: dict[str, Attrs] = {}
    for comment in comments:
        lines = (
            "".join(text.text or "" for text in paragraph.iter(W + "t"))
            for paragraph in comment.iter(W + "p")
        )
        facts = {
            "author": comment.get(W + "author", ""),
            "date": comment.get(W + "date", ""),
            "text": "\n".join(lines),
        }
        if tag := _TAGGED.match(facts["text"]):
            facts |= {"text": facts["text"][tag.end() :], "audience": INTERNAL}
        extra = threading.get(last_paragraph_id(comment))
        if extra is not None:
            parent = by_paragraph.get(extra.get(W15 + "paraIdParent", "none"))
            facts = updated(facts, {"replyTo": parent, "resolved": extra.get(W15 + "done") == "1" or None})
        found[comment.get(W + "id", "")] = facts
    return in_threads(found)


def in_threads(comments: Comments) -> dict[str, Attrs]:
    """LibreOffice hangs a reply from the reply that it answers. Here, as in Word, all hang from the first."""
    replies: dict[str | None, list[str]] = defaultdict(list)
    for key, each in comments.items():
        replies[each.get("replyTo")].append(key)
    threaded, waiting = dict(comments), list(replies[None])
    while waiting:
        parent = threaded[key := waiting.pop()]
        # A colleague who answers an internal comment types no tag.
        inherited = {"replyTo": parent.get("replyTo", key)} | (
            {"audience": INTERNAL} if is_internal(parent) else {}
        )
        threaded |= {reply: {**comments[reply], **inherited} for reply in replies[key]}
        waiting += replies[key]
    return threaded


def _elements(package: Package, kind: str, tag: str) -> list[Element]:
    names = package.related(package.main, kind)
    return [element for name in names for element in package.shared_xml(name).iter(tag)]


def last_paragraph_id(comment: Element) -> str:
    return next((each.get(PARA_ID, "") for each in comment.iterchildren(W + "p", reversed=True)), "")
