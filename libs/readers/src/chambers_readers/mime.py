"""Parses an email without holding its attachments, as the standard parser would, several times over."""

import binascii
import codecs
import re
import secrets
from collections.abc import Collection, Iterator
from email import policy
from email.message import EmailMessage, Message
from email.parser import BytesFeedParser
from itertools import groupby, islice, pairwise
from pathlib import Path

_BASE64_LINE = re.compile(rb"[A-Za-z0-9+/]{60,}\r?\n")
_NOT_BASE64 = re.compile(rb"[^A-Za-z0-9+/]")
_LONG_RUN_LINES = 100
_BLOCK_BYTES = 2**20


class SavedMail:
    """In `message`, each long run of base64 is a mark that says where in the file the run is."""

    def __init__(self, file: Path) -> None:
        self._file = file
        self._mark = secrets.token_hex(8)
        parser = BytesFeedParser(EmailMessage, policy=policy.default)
        for line in self._marked_lines():
            parser.feed(line.removeprefix(codecs.BOM_UTF8))
        self.message = parser.close()

    def payload(self, part: Message) -> Iterator[bytes]:
        """Decoded, in blocks."""
        raw = str(part.get_payload())
        if self._mark in raw and _is_base64(part):
            return _from_base64(self._restored(raw.encode(errors="replace")))
        data = part.get_payload(decode=True)
        return self._restored(data if isinstance(data, bytes) else b"")

    def forwarded(self, part: EmailMessage) -> Iterator[bytes]:
        """The message that the part holds, as a file of its own."""
        inner = inner_parts(part)[0]
        blocks = self._restored(inner.as_bytes(policy=policy.default.clone(refold_source="none")))
        # The standard forbids encoding one, so the parser does not decode it, but some mail programs do it.
        return _from_base64(blocks) if _is_base64(part) and not inner.keys() else blocks

    def replacing(self, parts: Collection[Message], other: bytes) -> Iterator[bytes]:
        """The file, with another part in place of each of these."""
        if self.message in parts:
            kept = (each for each in self.message.raw_items() if not each[0].lower().startswith("content-"))
            yield "".join(f"{name}: {value}\r\n" for name, value in kept).encode(errors="surrogateescape")
            yield other
            return
        text, at = b"".join(self._marked_lines()), 0
        for part, start, end in _places(self.message, text, 0, len(text)):
            if part in parts:
                yield from self._restored(text[at:start])
                yield other
                at = end
        yield from self._restored(text[at:])

    def _marked_lines(self) -> Iterator[bytes]:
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
                    yield f"{self._mark}-{start}-{at - len(ending)}".encode() + ending
                    continue
                yield from head
                for line in lines:
                    at += len(line)
                    yield line

    def _restored(self, data: bytes) -> Iterator[bytes]:
        first, *rest = re.split(rf"{self._mark}-(\d+)-(\d+)".encode(), data)
        yield first
        with self._file.open("rb") as stream:
            for start, end, after in zip(rest[::3], rest[1::3], rest[2::3], strict=True):
                for at in range(stream.seek(int(start)), int(end), _BLOCK_BYTES):
                    yield stream.read(min(_BLOCK_BYTES, int(end) - at))
                yield after


def inner_parts(part: EmailMessage) -> list[EmailMessage]:
    return [each for each in part.iter_parts() if isinstance(each, EmailMessage)]


def _places(part: EmailMessage, text: bytes, start: int, end: int) -> Iterator[tuple[Message, int, int]]:
    """Where the part is, and each inside it. The standard parser does not say, so this splits as it does."""
    yield part, start, end
    spans = [(start, end)] * len(inner := inner_parts(part))
    if inner and part.get_content_maintype() == "multipart":
        boundary = re.escape(str(part.get_boundary()).encode(errors="surrogateescape"))
        line = rb"(?:\xef\xbb\xbf)?--%b(?:--)?[ \t]*(?:\r\n?|\n|\Z)" % boundary
        dividers = re.compile(rb"(?<![^\r\n])(?:%b)+" % line).finditer(text, start, end)
        edges = [*(each.span() for each in dividers), (end, end)]
        spans = [(before[1], after[0]) for before, after in pairwise(edges)]
    for each, span in zip(inner, spans, strict=False):
        yield from _places(each, text, *span)


def _is_base64(part: Message) -> bool:
    return str(part.get("Content-Transfer-Encoding", "")).strip().lower() == "base64"


def _from_base64(blocks: Iterator[bytes]) -> Iterator[bytes]:
    rest = b""
    for block in blocks:
        letters = rest + _NOT_BASE64.sub(b"", block)
        whole = len(letters) - len(letters) % 4
        yield binascii.a2b_base64(letters[:whole])
        rest = letters[whole:]
    if len(rest) > 1:
        yield binascii.a2b_base64(rest.ljust(4, b"="))
