"""Reads a saved email: the message as text, and each attachment as a file."""

import binascii
import codecs
import re
import secrets
from collections.abc import Callable, Collection, Iterator
from email import policy
from email.message import EmailMessage, Message
from email.parser import BytesFeedParser
from itertools import filterfalse, groupby, islice, pairwise
from mimetypes import guess_extension
from pathlib import Path

from chambers_core.passages import Passage, PassageSpan
from chambers_readers.text import html_to_text, text_passage

SaveAttachment = Callable[[str, Iterator[bytes]], None]

_HEADERS = ("From", "To", "Cc", "Bcc", "Date", "Subject")
_ERASED_NOTE = (
    b"Content-Type: text/plain\r\nContent-Disposition: attachment; filename=erased.txt\r\n\r\n"
    b"An attachment was taken out of this email when a matter was erased.\r\n"
)
_BASE64_LINE = re.compile(rb"[A-Za-z0-9+/]{60,}\r?\n")
_NOT_BASE64 = re.compile(rb"[^A-Za-z0-9+/]")
_LONG_RUN_LINES = 100
_BLOCK_BYTES = 2**20


def read_mail(file: Path, save_attachment: SaveAttachment) -> Iterator[Passage]:
    mail = _MailFile(file)
    for header in _HEADERS:
        for value in mail.message.get_all(header, ()):
            yield Passage((PassageSpan(f"{header}: {' '.join(str(value).split())}\n"),))
    for part in _leaf_parts(mail.message):
        kind, name = part.get_content_type(), part.get_filename()
        if kind == "message/rfc822":
            name = name or f"{_subparts(part)[0]['Subject'] or 'message'}.eml"
            save_attachment(name, mail.forwarded_message(part))
        elif _is_body(part):
            text = _decode_text(b"".join(mail.payload(part)), part.get_content_charset("utf-8"))
            yield text_passage(f"\n{html_to_text(text) if kind == 'text/html' else text}\n")
        else:
            save_attachment(name or f"attachment{guess_extension(kind) or ''}", mail.payload(part))


def remove_attachments(file: Path, numbers: Collection[int], target: Path) -> None:
    """Replaces each with a short note, so that the others keep their numbers. All other bytes stay."""
    mail = _MailFile(file)
    attachments = list(islice(filterfalse(_is_body, _leaf_parts(mail.message)), max(numbers)))
    with target.open("wb") as stream:
        stream.writelines(mail.replace_parts([attachments[number - 1] for number in numbers], _ERASED_NOTE))


def _leaf_parts(part: EmailMessage) -> Iterator[EmailMessage]:
    """The body parts and the attachments, in order."""
    if part.get_content_type() == "message/rfc822" or not part.is_multipart():
        yield part
        return
    inner = _subparts(part)
    # The last alternative is what a mail program shows, and it holds any attachments.
    if part.get_content_type() == "multipart/alternative" and any(map(_is_body, inner[-1].walk())):
        inner = inner[-1:]
    for each in inner:
        yield from _leaf_parts(each)


def _is_body(part: Message) -> bool:
    attached = part.get_filename() or part.get_content_disposition() == "attachment"
    return part.get_content_type() in ("text/plain", "text/html") and not attached


def _decode_text(data: bytes, charset: str) -> str:
    try:
        # Mail that says Latin-1 or ASCII is often really in a superset of that charset.
        return data.decode({"iso-8859-1": "cp1252", "us-ascii": "utf-8"}.get(charset, charset))
    except (LookupError, UnicodeError):
        return data.decode("cp1252", errors="replace")


class _MailFile:
    """An email that is parsed without loading its attachments.

    The standard parser would hold several copies of each. So in `message`, each long run of base64 is
    replaced by a placeholder that says where the run is in the file.
    """

    def __init__(self, file: Path) -> None:
        self._file = file
        self._placeholder = secrets.token_hex(8)
        parser = BytesFeedParser(EmailMessage, policy=policy.default)
        for line in self._lines_with_placeholders():
            parser.feed(line.removeprefix(codecs.BOM_UTF8))
        self.message = parser.close()

    def payload(self, part: Message) -> Iterator[bytes]:
        """The part's decoded content, in blocks."""
        raw = str(part.get_payload())
        if self._placeholder in raw and _is_base64(part):
            return _decode_base64(self._expand_placeholders(raw.encode(errors="replace")))
        data = part.get_payload(decode=True)
        return self._expand_placeholders(data if isinstance(data, bytes) else b"")

    def forwarded_message(self, part: EmailMessage) -> Iterator[bytes]:
        """The message that the part holds, as a file of its own."""
        inner = _subparts(part)[0]
        blocks = self._expand_placeholders(inner.as_bytes(policy=policy.default.clone(refold_source="none")))
        # Some mail programs encode a forwarded message. The standard forbids that, so the parser leaves it.
        return _decode_base64(blocks) if _is_base64(part) and not inner.keys() else blocks

    def replace_parts(self, parts: Collection[Message], replacement: bytes) -> Iterator[bytes]:
        """The file's bytes, with `replacement` in place of each of these parts."""
        if self.message in parts:
            kept = (each for each in self.message.raw_items() if not each[0].lower().startswith("content-"))
            yield "".join(f"{name}: {value}\r\n" for name, value in kept).encode(errors="surrogateescape")
            yield replacement
            return
        text, at = b"".join(self._lines_with_placeholders()), 0
        for part, start, end in _part_ranges(self.message, text, 0, len(text)):
            if part in parts:
                yield from self._expand_placeholders(text[at:start])
                yield replacement
                at = end
        yield from self._expand_placeholders(text[at:])

    def _lines_with_placeholders(self) -> Iterator[bytes]:
        at = 0
        with self._file.open("rb") as stream:
            for encoded, run in groupby(stream, lambda line: bool(_BASE64_LINE.fullmatch(line))):
                lines = iter(run)
                head = list(islice(lines, _LONG_RUN_LINES))
                start, at = at, at + sum(map(len, head))
                if encoded and len(head) == _LONG_RUN_LINES:
                    last = head[-1]
                    for last in lines:
                        at += len(last)
                    ending = last[len(last.rstrip()) :]
                    yield f"{self._placeholder}-{start}-{at - len(ending)}".encode() + ending
                    continue
                yield from head
                for line in lines:
                    at += len(line)
                    yield line

    def _expand_placeholders(self, data: bytes) -> Iterator[bytes]:
        first, *rest = re.split(rf"{self._placeholder}-(\d+)-(\d+)".encode(), data)
        yield first
        with self._file.open("rb") as stream:
            for start, end, after in zip(rest[::3], rest[1::3], rest[2::3], strict=True):
                for at in range(stream.seek(int(start)), int(end), _BLOCK_BYTES):
                    yield stream.read(min(_BLOCK_BYTES, int(end) - at))
                yield after


def _subparts(part: EmailMessage) -> list[EmailMessage]:
    return [each for each in part.iter_parts() if isinstance(each, EmailMessage)]


def _part_ranges(part: EmailMessage, text: bytes, start: int, end: int) -> Iterator[tuple[Message, int, int]]:
    """The byte range of the part and of each part inside it, split exactly as the standard parser splits."""
    yield part, start, end
    ranges = [(start, end)] * len(inner := _subparts(part))
    if inner and part.get_content_maintype() == "multipart":
        boundary = re.escape(str(part.get_boundary()).encode(errors="surrogateescape"))
        line = rb"(?:\xef\xbb\xbf)?--%b(?:--)?[ \t]*(?:\r\n?|\n|\Z)" % boundary
        dividers = re.compile(rb"(?<![^\r\n])(?:%b)+" % line).finditer(text, start, end)
        edges = [*(each.span() for each in dividers), (end, end)]
        ranges = [(before[1], after[0]) for before, after in pairwise(edges)]
    for each, bounds in zip(inner, ranges, strict=False):
        yield from _part_ranges(each, text, *bounds)


def _is_base64(part: Message) -> bool:
    return str(part.get("Content-Transfer-Encoding", "")).strip().lower() == "base64"


def _decode_base64(blocks: Iterator[bytes]) -> Iterator[bytes]:
    rest = b""
    for block in blocks:
        letters = rest + _NOT_BASE64.sub(b"", block)
        whole = len(letters) - len(letters) % 4
        yield binascii.a2b_base64(letters[:whole])
        rest = letters[whole:]
    if len(rest) > 1:
        yield binascii.a2b_base64(rest.ljust(4, b"="))
