"""Tells what a file is, by its bytes before its name, and chooses its reader."""

import re
import zipfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path, PurePath
from typing import NoReturn

from chambers_core.errors import Invalid
from chambers_readers.decoding import encoding_of
from chambers_readers.mail import Attach, lines_of_mail
from chambers_readers.passages import DAMAGED, PASSAGE_CHARACTERS, Passage, paged
from chambers_readers.pdf import PDF, passages_of_pdf
from chambers_readers.pictures import passages_of_picture, picture_type
from chambers_readers.sheets import lines_of_sheets
from chambers_readers.web import text_of_html
from chambers_readers.word import lines_of_word
from chambers_word.opc.file_types import COMPOUND_FILE_SIGNATURE, MEDIA_TYPES

Format = tuple[str, Callable[[], Iterator[Passage]]]

WORD = MEDIA_TYPES["docx"]
UNKNOWN = "application/octet-stream"

_EXCEL = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
_OPEN_SHEET = "application/vnd.oasis.opendocument.spreadsheet"
_MAIL = re.compile(rb"(?i)(received|return-path|delivered-to|mime-version|message-id):")
_TEXT_TYPES = {".csv": "text/csv", ".md": "text/markdown"}
_SAVE_AS_DOCX = "open it in Word, save it as .docx and upload that."
_UNREAD = {
    ".doc": f"This is an old Word file: {_SAVE_AS_DOCX}",
    ".rtf": f"This is a Rich Text file: {_SAVE_AS_DOCX}",
    ".odt": f"This is an OpenDocument file: {_SAVE_AS_DOCX}",
    ".msg": "This is an Outlook message: save it as .eml and upload that.",
    ".heic": "This is a HEIC photograph: export it as JPEG and upload that.",
    ".zip": "This is a zip archive: unpack it and upload its files.",
    **dict.fromkeys((".pdf", ".docx", ".xlsx", ".png", ".jpg", ".jpeg", ".tif", ".tiff"), DAMAGED),
}


def format_of(file: Path, name: str, attach: Attach) -> Format:
    """Its media type, and a reader that raises `Invalid` with the reason if there is nothing to read."""
    suffix = PurePath(name).suffix.lower()
    with file.open("rb") as stream:
        head = stream.read(1024)
    unread = _UNREAD.get(suffix, "This kind of file cannot be read: save it as PDF and upload that.")
    if not head:
        return _unreadable("This file is empty: check that it was saved in full, and upload it again.")
    if head.startswith(b"%PDF-") or (suffix == ".pdf" and b"%PDF-" in head):
        return PDF, partial(passages_of_pdf, file)
    if head.startswith(b"PK\x03\x04"):
        return _zipped(file) or _unreadable(unread)
    if head.startswith(COMPOUND_FILE_SIGNATURE):
        if suffix == ".xls":
            return "application/vnd.ms-excel", lambda: paged(lines_of_sheets(file))
        # Office wraps an encrypted file of the new kind in the old container.
        locked = "This file is encrypted, or of an old kind: save a copy without a password and upload that."
        return _unreadable(locked if suffix in (".docx", ".xlsx", ".pptx") else unread)
    if head.startswith(b"{\\rtf"):
        return _unreadable(_UNREAD[".rtf"])
    if media_type := picture_type(file):
        return media_type, partial(passages_of_picture, file)
    if suffix == ".eml" or _MAIL.match(head):
        return "message/rfc822", lambda: paged(lines_of_mail(file, attach))
    if (encoding := encoding_of(file)) is None:
        return _unreadable(unread)
    if suffix in (".html", ".htm"):
        # Not text/html, which a browser would run if the download were opened from the firm's origin.
        return "text/plain", lambda: paged([text_of_html(file.read_text(encoding))])
    return _TEXT_TYPES.get(suffix, "text/plain"), lambda: paged(_blocks(file, encoding))


def _zipped(file: Path) -> Format | None:
    with zipfile.ZipFile(file) as archive:
        names = {name.lower().replace("\\", "/") for name in archive.namelist()}
        declared = archive.open("mimetype").read(100) if "mimetype" in archive.namelist() else b""
    if any(name.startswith("word/") for name in names):
        return WORD, lambda: paged(lines_of_word(file))
    if (is_excel := any(name.startswith("xl/") for name in names)) or declared == _OPEN_SHEET.encode():
        return _EXCEL if is_excel else _OPEN_SHEET, lambda: paged(lines_of_sheets(file))
    return None


def _blocks(file: Path, encoding: str) -> Iterator[str]:
    with file.open(encoding=encoding) as stream:
        yield from iter(partial(stream.read, PASSAGE_CHARACTERS), "")


def _unreadable(reason: str) -> Format:
    def refuse() -> NoReturn:
        raise Invalid(reason)

    return UNKNOWN, refuse
