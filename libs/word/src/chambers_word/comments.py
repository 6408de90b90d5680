"""Reads the comments in a file's margin. Their anchors are marks and atoms in the text."""

from chambers_word.fragments import Element
from chambers_word.names import W
from chambers_word.package import Package
from chambers_word.reader import PARA_ID
from chambers_word.tree import Attrs, updated

_W15 = "{http://schemas.microsoft.com/office/word/2012/wordml}"


def read_comments(package: Package) -> dict[str, Attrs]:
    """By id: `author`, `date` and `text`, with `replyTo` and `resolved` where they apply."""
    comments = _elements(package, "comments", W + "comment")
    threading = {
        each.get(_W15 + "paraId"): each for each in _elements(package, "commentsExtended", _W15 + "commentEx")
    }
    # A thread refers to a comment by the id of its last paragraph.
    by_paragraph = {_last_paragraph(comment): comment.get(W + "id") for comment in comments}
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
        extra = threading.get(_last_paragraph(comment))
        if extra is not None:
            parent = by_paragraph.get(extra.get(_W15 + "paraIdParent", "none"))
            facts = updated(facts, {"replyTo": parent, "resolved": extra.get(_W15 + "done") == "1" or None})
        found[comment.get(W + "id", "")] = facts
    return found


def _elements(package: Package, kind: str, tag: str) -> list[Element]:
    return [
        element for name in package.related(package.main, kind) for element in package.xml(name).iter(tag)
    ]


def _last_paragraph(comment: Element) -> str:
    return next((each.get(PARA_ID, "") for each in comment.iterchildren(W + "p", reversed=True)), "")
