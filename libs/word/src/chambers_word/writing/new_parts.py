"""Lets a story use a picture or a header that its file lacks, since an edit can change only the stories.

In place of a relationship's id, the XML then says what the part is to be. Saving adds the part.
"""

import re
from base64 import b64decode, b64encode
from contextlib import suppress
from functools import cache
from itertools import count
from zlib import crc32

from chambers_core.errors import Invalid
from chambers_word.markup import wml
from chambers_word.markup.wml import R, W
from chambers_word.opc.package import PackageDraft
from chambers_word.scrub.media import scrub_picture

_PREFIX = "new:"
_PICTURE, _COPY = f"{_PREFIX}picture:", f"{_PREFIX}copy:"


def new_picture_id(data: bytes) -> str:
    return _PICTURE + b64encode(data).decode()


def copied_header_id(rel_id: str) -> str:
    """For a copy of this header as it is in the original file."""
    return _COPY + rel_id


def add_new_parts(draft: PackageDraft, source: str) -> None:
    """Adds the parts that this part asks for, and gives it their ids."""
    if f'="{_PREFIX}'.encode() not in draft.read(source):
        return
    root, add = draft.xml(source), cache(lambda wanted: _add_part(draft, source, wanted))
    for element in root.iter("*"):
        for name in (R + "id", R + "embed"):
            if (wanted := element.get(name, "")).startswith(_PREFIX):
                element.set(name, add(wanted))
    draft.write(source, draft.serialize(root))


def _add_part(draft: PackageDraft, source: str, wanted: str) -> str:
    for link in draft.original.relationships(draft.original.main):
        if link.kind == "header" and wanted == copied_header_id(link.id):
            return _copy_header(draft, source, link.target)
    with suppress(ValueError):
        if picture := scrub_picture(b64decode(wanted.removeprefix(_PICTURE))):
            name = _unused_name(draft, f"word/media/image1.{picture.extension}")
            return draft.add_part(source, "image", name, picture.content_type, picture.data)
    raise Invalid("A new picture or header is damaged; reject the suggestion that adds it.")


def _copy_header(draft: PackageDraft, source: str, header: str) -> str:
    name, root = _unused_name(draft, header), draft.original.xml(header)
    # Only one element in a file may have each of these ids.
    for element in list(root.iter("*")):
        element.attrib.pop(wml.PARA_ID, "")
        if element.tag in (W + "bookmarkStart", W + "bookmarkEnd", W + "id"):
            wml.remove(element)
        elif str(element.tag).endswith("}docPr"):
            element.set("id", str(crc32(f"{name} {element.get('id')}".encode()) % 2**30))
    rel_id = draft.add_part(source, "header", name, draft.content_type(header), draft.serialize(root))
    draft.copy_relationships(header, name)
    return rel_id


def _unused_name(draft: PackageDraft, like: str) -> str:
    names = (re.sub(r"[0-9]*(\.\w+)?$", rf"{number}\1", like, count=1) for number in count(1))
    return next(each for each in names if each not in draft)
