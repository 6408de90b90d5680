"""Reads one upload, and its attachments, into files beside it, so that their text is never held whole."""

import errno
import hashlib
import json
import secrets
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from chambers_core.errors import ChambersError, TooLarge
from chambers_core.words import words_in
from chambers_readers.formats import UNKNOWN, format_of
from chambers_readers.passages import DAMAGED, Passage, printable
from chambers_vfs.results import LONGEST_FILE_NAME

MOST_ATTACHMENTS = 200
MOST_WORDS = 100_000
MOST_CHARACTERS = 128 * 2**20
TOO_BIG = "This file is too large or complex to read: split it, or print it to PDF, and upload that."

_DEEPEST_ATTACHMENT = 5


@dataclass
class Extraction:
    name: str
    location: Path
    media_type: str = UNKNOWN
    pages: int = 0
    whole: bool = False
    """It was read to its end."""
    notice: str = ""
    """Why it has no text, or not all of it."""
    words: str = ""
    passages_file: Path | None = None
    attachments: list["Extraction"] = field(default_factory=list)

    def sha256(self) -> str:
        with self.location.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()

    def passages(self) -> Iterator[Passage]:
        if self.passages_file:
            with self.passages_file.open(encoding="utf-8") as lines:
                yield from (Passage(*json.loads(line)) for line in lines)


def extract(file: Path, name: str, folder: Path) -> Extraction:
    """Never fails for what is in the file: the result's notice says what was wrong."""
    upload = Extraction(name, file)
    waiting = [(upload, 0)]

    # The list grows as emails are read.
    for found, depth in waiting:

        def attach(name: str, data: Iterator[bytes], mail: Extraction = found, depth: int = depth) -> None:
            if len(waiting) > MOST_ATTACHMENTS or depth == _DEEPEST_ATTACHMENT:
                mail.notice = "It has too many attachments to list them all: upload the rest on their own."
                return
            with (saved := folder / secrets.token_hex(8)).open("wb") as target:
                target.writelines(data)
            plain = " ".join(printable(name).replace("/", "-").replace("\\", "-").split())
            mail.attachments.append(Extraction(plain[-LONGEST_FILE_NAME:] or "attachment", saved))
            waiting.append((mail.attachments[-1], depth + 1))

        try:
            found.media_type, read = format_of(found.location, found.name, attach)
            _write(found, read(), folder / secrets.token_hex(8))
            found.whole = True
        except ChambersError as error:
            found.notice = error.message
        except MemoryError:
            found.notice = TOO_BIG
        except Exception as error:
            # Each library has errors of its own for a bad file. A full disk is no fault of the file's.
            if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
                raise
            found.notice = DAMAGED
        if not (found.pages or found.notice):
            found.notice = "This file holds no text. If it holds pictures, print it to PDF and upload that."
    return upload


def _write(found: Extraction, passages: Iterator[Passage], target: Path) -> None:
    """What was read before a fault is kept."""
    words: set[str] = set()
    folded: set[str] = set()
    characters = 0
    with target.open("w", encoding="utf-8") as lines:
        found.passages_file = target
        try:
            for passage in passages:
                if (characters := characters + len(passage.text)) > MOST_CHARACTERS:
                    raise TooLarge(TOO_BIG)
                lines.write(json.dumps(passage, ensure_ascii=False) + "\n")
                found.pages = passage.page
                if len(words) < MOST_WORDS:
                    # Later pages mostly repeat the words of earlier ones, and folding is the slow part.
                    fresh = set(passage.text.split()) - folded
                    words |= words_in(" ".join(fresh))
                    if len(folded) < MOST_WORDS:
                        folded |= fresh
                elif not found.notice:
                    found.notice = f"A query searches only as far as page {passage.page - 1}: read the rest."
        finally:
            found.words = " ".join(words)
