"""Adds comments to the parts that hold them, marks some as resolved, and takes others out."""

from collections.abc import Set
from zlib import crc32

from lxml import etree

from chambers_word.files.package import Draft
from chambers_word.margin.comments import INTERNAL_TAG, W15, Comments, is_internal, last_paragraph_id
from chambers_word.markup.fragments import NOT_XML, Element, new
from chambers_word.markup.names import R, W
from chambers_word.reading.reader import PARA_ID
from chambers_word.tree import Attrs
from chambers_word.writing.inline_writer import add_text

_THREADS = "http://schemas.microsoft.com/office/2011/relationships/commentsExtended"
_THREADS_TYPE = "application/vnd.openxmlformats-officedocument.wordprocessingml.commentsExtended+xml"
# In this order, since each names a comment by an id that the one before gives it.
_SIDE_PARTS = ("commentsExtended", "commentsIds", "commentsExtensible")


def save_comments(draft: Draft, main: str, wanted: Comments, in_file: Comments) -> None:
    going, coming = in_file.keys() - wanted.keys(), sorted(wanted.keys() - in_file.keys(), key=int)
    if going and not wanted:
        _remove_all(draft, main)
    elif going:
        _remove(draft, main, going)
    resolved = {
        key: now
        for key, each in wanted.items()
        if (now := bool(each.get("resolved"))) != bool(in_file.get(key, {}).get("resolved"))
    }
    if coming or resolved:
        name, root = draft.part_of_kind(main, "comments")
        root.extend(_element(key, wanted[key]) for key in coming)
        replies = {key: wanted[key]["replyTo"] for key in coming if "replyTo" in wanted[key]}
        if replies or resolved:
            _thread(draft, main, root, replies, resolved)
        draft.write(name, draft.serialise(root))


def _element(key: str, comment: Attrs) -> Element:
    element = new("comment", id=key, author=NOT_XML.sub("\ufffd", comment["author"]), date=comment["date"])
    for line in (INTERNAL_TAG * is_internal(comment) + comment["text"]).split("\n"):
        add_text(etree.SubElement(etree.SubElement(element, W + "p"), W + "r"), line)
    element[0].insert(0, sign := new("r"))
    sign.append(new("annotationRef"))
    return element


def _thread(
    draft: Draft, main: str, root: Element, replies: dict[str, str], resolved: dict[str, bool]
) -> None:
    if not draft.related(main, "commentsExtended"):
        empty = etree.Element(W15 + "commentsEx", nsmap={"w15": W15[1:-1]})
        draft.remove_part(name := "word/commentsExtended.xml")
        draft.add_part(main, _THREADS, name, _THREADS_TYPE, draft.serialise(empty))
    threads = draft.xml(name := draft.related(main, "commentsExtended")[0])
    comments = {each.get(W + "id"): each for each in root.iter(W + "comment")}
    listed = {each.get(W15 + "paraId"): each for each in threads}

    def entry_of(key: str) -> Element:
        if (own := _named(comments[key])) not in listed:
            listed[own] = etree.SubElement(threads, W15 + "commentEx", {W15 + "paraId": own})
        return listed[own]

    for reply, parent in replies.items():
        entry_of(parent)
        entry_of(reply).set(W15 + "paraIdParent", _named(comments[parent]))
    for key in sorted(resolved):
        entry_of(key).set(W15 + "done", "1" if resolved[key] else "0")
    kept = [prefix for prefix in root.nsmap if prefix]
    etree.cleanup_namespaces(root, {"w14": PARA_ID[1:].partition("}")[0]}, kept)
    draft.write(name, draft.serialise(threads))


def _named(comment: Element) -> str:
    """The id of its last paragraph, which is given one if need be."""
    if not last_paragraph_id(comment):
        if comment.find(W + "p") is None:
            comment.append(new("p"))
        number = crc32(f"comment {comment.get(W + 'id')}".encode()) % 0x7FFFFFFE + 1
        comment.findall(W + "p")[-1].set(PARA_ID, f"{number:08X}")
    return last_paragraph_id(comment)


def _remove(draft: Draft, main: str, going: Set[str]) -> None:
    names: set[str | bytes] = set()
    for name in draft.related(main, "comments"):
        root = draft.xml(name)
        for comment in [each for each in root if each.get(W + "id") in going]:
            names.update(filter(None, (each.get(PARA_ID) for each in comment.iter(W + "p"))))
            root.remove(comment)
        draft.write(name, draft.serialise(root))
        _release(draft, name, {v for each in root.iter("*") for k, v in each.items() if k.startswith(R)})
    for name in (each for kind in _SIDE_PARTS for each in draft.related(main, kind)):
        root = draft.xml(name)
        for entry in list(root.iterchildren("*")):
            own = {text for key, text in entry.items() if key.endswith(("}paraId", "}durableId"))}
            if not names.isdisjoint(own):
                names |= own
                root.remove(entry)
        draft.write(name, draft.serialise(root))


def _remove_all(draft: Draft, main: str) -> None:
    for name in [each for kind in ("comments", *_SIDE_PARTS) for each in draft.related(main, kind)]:
        _release(draft, name, set())
        draft.remove_part(name)


def _release(draft: Draft, source: str, used: Set[str]) -> None:
    """A comment's links and pictures go with it."""
    unused = [link for link in draft.relationships(source) if link.id not in used]
    if unused:
        draft.unrelate(source, {link.id for link in unused})
        needed = {link.target for part in draft.parts for link in draft.relationships(part)}
        for link in unused:
            if not link.external and link.target not in needed:
                draft.remove_part(link.target)
