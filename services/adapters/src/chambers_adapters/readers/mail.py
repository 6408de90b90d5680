"""Saved emails: the message as text, and each attachment as a file."""

from collections.abc import Callable, Iterator
from email import policy
from email.message import EmailMessage, Message
from email.parser import BytesFeedParser
from mimetypes import guess_extension
from pathlib import Path

from chambers_adapters.readers.web import text_of_html

Attach = Callable[[str, bytes], None]

_HEADERS = ("From", "To", "Cc", "Bcc", "Date", "Subject")
_BLOCK_BYTES = 2**16


def lines_of_mail(file: Path, attach: Attach) -> Iterator[str]:
    parser = BytesFeedParser(EmailMessage, policy=policy.default)
    with file.open("rb") as stream:
        parser.feed(stream.read(_BLOCK_BYTES).removeprefix(b"\xef\xbb\xbf"))
        while block := stream.read(_BLOCK_BYTES):
            parser.feed(block)
    message = parser.close()
    for name in _HEADERS:
        for value in message.get_all(name, ()):
            yield f"{name}: {' '.join(str(value).split())}\n"
    yield from _parts(message, attach)


def _parts(part: EmailMessage, attach: Attach) -> Iterator[str]:
    kind, name = part.get_content_type(), part.get_filename()
    inner = [each for each in part.iter_parts() if isinstance(each, EmailMessage)]
    if kind == "message/rfc822":
        attach(
            name or f"{inner[0]['Subject'] or 'message'}.eml",
            inner[0].as_bytes(policy=policy.default.clone(refold_source="none")),
        )
    elif part.is_multipart():
        if kind == "multipart/alternative":
            # The last is what a mail program shows, and what any attachments hang from.
            inner = inner[-1:] if any(_is_said(each) for each in inner[-1].walk()) else inner
        for each in inner:
            yield from _parts(each, attach)
    elif _is_said(part):
        text = _decoded(part)
        yield f"\n{text_of_html(text) if kind == 'text/html' else text}\n"
    else:
        attach(name or f"attachment{guess_extension(kind) or ''}", _payload(part))


def _is_said(part: Message) -> bool:
    attached = part.get_filename() or part.get_content_disposition() == "attachment"
    return part.get_content_type() in ("text/plain", "text/html") and not attached


def _payload(part: Message) -> bytes:
    data = part.get_payload(decode=True)
    return data if isinstance(data, bytes) else b""


def _decoded(part: Message) -> str:
    data, charset = _payload(part), part.get_content_charset("utf-8")
    try:
        # Mail that says Latin-1 or ASCII is often in their supersets.
        return data.decode({"iso-8859-1": "cp1252", "us-ascii": "utf-8"}.get(charset, charset))
    except (LookupError, UnicodeError):
        return data.decode("cp1252", errors="replace")
