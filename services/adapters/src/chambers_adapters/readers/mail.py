"""Saved emails: the message as text, and each attachment as a file."""

from collections.abc import Callable, Iterator
from email.message import EmailMessage, Message
from mimetypes import guess_extension
from pathlib import Path

from chambers_adapters.readers.mime import SavedMail
from chambers_adapters.readers.web import text_of_html

Attach = Callable[[str, Iterator[bytes]], None]

_HEADERS = ("From", "To", "Cc", "Bcc", "Date", "Subject")


def lines_of_mail(file: Path, attach: Attach) -> Iterator[str]:
    mail = SavedMail(file)
    for name in _HEADERS:
        for value in mail.message.get_all(name, ()):
            yield f"{name}: {' '.join(str(value).split())}\n"
    yield from _parts(mail, mail.message, attach)


def _parts(mail: SavedMail, part: EmailMessage, attach: Attach) -> Iterator[str]:
    kind, name = part.get_content_type(), part.get_filename()
    inner = [each for each in part.iter_parts() if isinstance(each, EmailMessage)]
    if kind == "message/rfc822":
        attach(name or f"{inner[0]['Subject'] or 'message'}.eml", mail.source(inner[0]))
    elif part.is_multipart():
        if kind == "multipart/alternative":
            # The last is what a mail program shows, and what any attachments hang from.
            inner = inner[-1:] if any(_is_said(each) for each in inner[-1].walk()) else inner
        for each in inner:
            yield from _parts(mail, each, attach)
    elif _is_said(part):
        text = _decoded(b"".join(mail.payload(part)), part.get_content_charset("utf-8"))
        yield f"\n{text_of_html(text) if kind == 'text/html' else text}\n"
    else:
        attach(name or f"attachment{guess_extension(kind) or ''}", mail.payload(part))


def _is_said(part: Message) -> bool:
    attached = part.get_filename() or part.get_content_disposition() == "attachment"
    return part.get_content_type() in ("text/plain", "text/html") and not attached


def _decoded(data: bytes, charset: str) -> str:
    try:
        # Mail that says Latin-1 or ASCII is often in their supersets.
        return data.decode({"iso-8859-1": "cp1252", "us-ascii": "utf-8"}.get(charset, charset))
    except (LookupError, UnicodeError):
        return data.decode("cp1252", errors="replace")
