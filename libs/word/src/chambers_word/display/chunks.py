"""Reads a web page, a web archive or plain text that `w:altChunk` embeds in a Word file."""

import email

from chambers_core.passages import PassageSpan
from chambers_word.notation import with_notation

_ARCHIVES = ("message/rfc822", "multipart/related", "application/x-mimearchive")


def read_text_chunk(data: bytes, content_type: str, charset: str = "") -> list[PassageSpan]:
    """Empty if the chunk is of another type."""
    # Few files have a chunk, and importing these takes longer than reading a contract.
    from chambers_word.charsets import declared_charset, decode_text
    from chambers_word.html.content import html_spans

    for part in email.message_from_bytes(data).walk() if content_type in _ARCHIVES else ():
        if part.get_content_maintype() == "text" and isinstance(body := part.get_payload(decode=True), bytes):
            return read_text_chunk(body, part.get_content_type(), part.get_content_charset(""))
    if "html" in content_type:
        return with_notation(html_spans(decode_text(data, charset or declared_charset(data))))
    return [PassageSpan(decode_text(data, charset))] if content_type == "text/plain" else []
