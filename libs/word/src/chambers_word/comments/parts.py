"""Reads and writes the parts that store comments, their threads and their resolved state."""

import re
from collections.abc import Set
from zlib import crc32

from lxml import etree

from chambers_word.comments.model import INTERNAL, INTERNAL_TAG, Comments, flatten_threads, is_internal
from chambers_word.markup import wml
from chambers_word.markup.wml import W15, Element, R, W
from chambers_word.opc.package import WORD_CONTENT_TYPE, Package, PackageDraft
from chambers_word.tree import Attrs, merge_attrs

_THREADS = "http://schemas.microsoft.com/office/2011/relationships/commentsExtended"
# The order matters: each part refers to a comment by an id that the previous part defines.
_EXTENSION_PARTS = ("commentsExtended", "commentsIds", "commentsExtensible")
_INTERNAL_PREFIX = re.compile(r"\s*\[internal\]\s?", re.IGNORECASE)


def read_comments(package: Package) -> dict[str, Attrs]:
    """Maps each id to `author`, `date` and `text`, plus `replyTo`, `resolved` and `audience` where set."""
    comments = _elements(package, "comments", W + "comment")
    threads = _elements(package, "commentsExtended", W15 + "commentEx")
    threading = {each.get(W15 + "paraId"): each for each in threads}
    # A thread refers to a comment by the id of its last paragraph.
    by_paragraph = {_last_paragraph_id(comment): comment.get(W + "id") for comment in comments}
    found: dict[str, Attrs] = {}
    for comment in comments:
        lines = ("".join(t.text or "" for t in each.iter(W + "t")) for each in comment.iter(W + "p"))
        author, date = comment.get(W + "author", ""), comment.get(W + "date", "")
        fields = {"author": author, "date": date, "text": "\n".join(lines)}
        if tag := _INTERNAL_PREFIX.match(fields["text"]):
            fields |= {"text": fields["text"][tag.end() :], "audience": INTERNAL}
        extra = threading.get(_last_paragraph_id(comment))
        if extra is not None:
            parent = by_paragraph.get(extra.get(W15 + "paraIdParent", "none"))
            resolved = extra.get(W15 + "done") == "1"
            fields = merge_attrs(fields, {"replyTo": parent, "resolved": resolved or None})
        found[comment.get(W + "id", "")] = fields
    return flatten_threads(found)


def _elements(package: Package, kind: str, tag: str) -> list[Element]:
    names = package.related(package.main, kind)
    return [element for name in names for element in package.shared_xml(name).iter(tag)]


def _last_paragraph_id(comment: Element) -> str:
    return next((each.get(wml.PARA_ID, "") for each in comment.iterchildren(W + "p", reversed=True)), "")


def save_comments(draft: PackageDraft, main: str, wanted: Comments, in_file: Comments) -> None:
    removed, added = in_file.keys() - wanted.keys(), sorted(wanted.keys() - in_file.keys(), key=int)
    if removed and not wanted:
        for name in [each for kind in ("comments", *_EXTENSION_PARTS) for each in draft.related(main, kind)]:
            _remove_unused_links(draft, name, set())
            draft.remove_part(name)
    elif removed:
        _remove(draft, main, removed)
    resolved = {
        key: state
        for key, each in wanted.items()
        if (state := bool(each.get("resolved"))) != bool(in_file.get(key, {}).get("resolved"))
    }
    if added or resolved:
        name, root = draft.part_of_kind(main, "comments")
        root.extend(_build_comment(key, wanted[key]) for key in added)
        replies = {key: wanted[key]["replyTo"] for key in added if "replyTo" in wanted[key]}
        if replies or resolved:
            _write_threads(draft, main, root, replies, resolved)
        draft.write(name, draft.serialize(root))


def _build_comment(key: str, comment: Attrs) -> Element:
    author = wml.ILLEGAL_XML_CHARS.sub("\ufffd", comment["author"])
    element = wml.new_element("comment", id=key, author=author, date=comment["date"])
    for line in (INTERNAL_TAG * is_internal(comment) + comment["text"]).split("\n"):
        wml.add_text(etree.SubElement(etree.SubElement(element, W + "p"), W + "r"), line)
    element[0].insert(0, reference := wml.new_element("r"))
    reference.append(wml.new_element("annotationRef"))
    return element


def _write_threads(
    draft: PackageDraft, main: str, root: Element, replies: dict[str, str], resolved: dict[str, bool]
) -> None:
    if not draft.related(main, "commentsExtended"):
        empty = etree.Element(W15 + "commentsEx", nsmap={"w15": W15[1:-1]})
        draft.remove_part(name := "word/commentsExtended.xml")
        content_type = WORD_CONTENT_TYPE.format("commentsExtended")
        draft.add_part(main, _THREADS, name, content_type, draft.serialize(empty))
    threads = draft.xml(name := draft.related(main, "commentsExtended")[0])
    comments = {each.get(W + "id"): each for each in root.iter(W + "comment")}
    listed = {each.get(W15 + "paraId"): each for each in threads}

    def ensure_entry(key: str) -> Element:
        if (para_id := _ensure_paragraph_id(comments[key])) not in listed:
            listed[para_id] = etree.SubElement(threads, W15 + "commentEx", {W15 + "paraId": para_id})
        return listed[para_id]

    for reply, parent in replies.items():
        ensure_entry(parent)
        ensure_entry(reply).set(W15 + "paraIdParent", _ensure_paragraph_id(comments[parent]))
    for key in sorted(resolved):
        ensure_entry(key).set(W15 + "done", "1" if resolved[key] else "0")
    kept = [prefix for prefix in root.nsmap if prefix]
    etree.cleanup_namespaces(root, {"w14": wml.W14_NS}, kept)
    draft.write(name, draft.serialize(threads))


def _ensure_paragraph_id(comment: Element) -> str:
    """Returns the id of the comment's last paragraph, assigning one if needed."""
    if not _last_paragraph_id(comment):
        if comment.find(W + "p") is None:
            comment.append(wml.new_element("p"))
        number = crc32(f"comment {comment.get(W + 'id')}".encode()) % 0x7FFFFFFE + 1
        comment.findall(W + "p")[-1].set(wml.PARA_ID, f"{number:08X}")
    return _last_paragraph_id(comment)


def _remove(draft: PackageDraft, main: str, removed: Set[str]) -> None:
    names: set[str | bytes] = set()
    for name in draft.related(main, "comments"):
        root = draft.xml(name)
        for comment in [each for each in root if each.get(W + "id") in removed]:
            names.update(filter(None, (each.get(wml.PARA_ID) for each in comment.iter(W + "p"))))
            root.remove(comment)
        draft.write(name, draft.serialize(root))
        used = {value for each in root.iter("*") for key, value in each.items() if key.startswith(R)}
        _remove_unused_links(draft, name, used)
    for name in (each for kind in _EXTENSION_PARTS for each in draft.related(main, kind)):
        root = draft.xml(name)
        for entry in list(root.iterchildren("*")):
            ids = {text for key, text in entry.items() if key.endswith(("}paraId", "}durableId"))}
            if not names.isdisjoint(ids):
                names |= ids
                root.remove(entry)
        draft.write(name, draft.serialize(root))


def _remove_unused_links(draft: PackageDraft, source: str, used: Set[str]) -> None:
    """Removes the links and pictures that only deleted comments used."""
    unused = [link for link in draft.relationships(source) if link.id not in used]
    if unused:
        draft.unrelate(source, {link.id for link in unused})
        needed = {link.target for part in draft.parts for link in draft.relationships(part)}
        for link in unused:
            if not link.external and link.target not in needed:
                draft.remove_part(link.target)
