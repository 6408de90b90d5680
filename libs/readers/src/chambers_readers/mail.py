"""Saved emails: the message as text, and each attachment as a file."""

from collections.abc import Callable, Collection, Iterator
from email.message import EmailMessage, Message
from itertools import filterfalse, islice
from mimetypes import guess_extension
from pathlib import Path

from chambers_readers.mime import SavedMail, inner_parts
from chambers_readers.web import text_of_html

Attach = Callable[[str, Iterator[bytes]], None]

_HEADERS = ("From", "To", "Cc", "Bcc", "Date", "Subject")
_ERASED = (
    b"Content-Type: text/plain\r\nContent-Disposition: attachment; filename=erased.txt\r\n\r\n"
    b"An attachment was taken out of this email when a matter was erased.\r\n"
)


def lines_of_mail(file: Path, attach: Attach) -> Iterator[str]:
    mail = SavedMail(file)
    for header in _HEADERS:
        for value in mail.message.get_all(header, ()):
            yield f"{header}: {' '.join(str(value).split())}\n"
    for part in _parts(mail.message):
        kind, name = part.get_content_type(), part.get_filename()
        if kind == "message/rfc822":
            attach(name or f"{inner_parts(part)[0]['Subject'] or 'message'}.eml", mail.forwarded(part))
        elif _is_said(part):
            text = _decoded(b"".join(mail.payload(part)), part.get_content_charset("utf-8"))
            yield f"\n{text_of_html(text) if kind == 'text/html' else text}\n"
        else:
            attach(name or f"attachment{guess_extension(kind) or ''}", mail.payload(part))


def without_attachments(file: Path, numbers: Collection[int], target: Path) -> None:
    """A note stands in for each, so the others keep their numbers. The rest stays byte for byte."""
    mail = SavedMail(file)
    attachments = list(islice(filterfalse(_is_said, _parts(mail.message)), max(numbers)))
    with target.open("wb") as stream:
        stream.writelines(mail.replacing([attachments[number - 1] for number in numbers], _ERASED))


def _parts(part: EmailMessage) -> Iterator[EmailMessage]:
    """What is said and what is attached, in order."""
    if part.get_content_type() == "message/rfc822" or not part.is_multipart():
        yield part
        return
    inner = inner_parts(part)
    # The last alternative is what a mail program shows, and what any attachments hang from.
    if part.get_content_type() == "multipart/alternative" and any(map(_is_said, inner[-1].walk())):
        inner = inner[-1:]
    for each in inner:
        yield from _parts(each)


def _is_said(part: Message) -> bool:
    attached = part.get_filename() or part.get_content_disposition() == "attachment"
    return part.get_content_type() in ("text/plain", "text/html") and not attached


def _decoded(data: bytes, charset: str) -> str:
    try:
        # Mail that says Latin-1 or ASCII is often in their supersets.
        return data.decode({"iso-8859-1": "cp1252", "us-ascii": "utf-8"}.get(charset, charset))
    except (LookupError, UnicodeError):
        return data.decode("cp1252", errors="replace")
