"""Extracts the passages of an upload and its attachments to disk, so that none is in memory whole."""

import errno
import hashlib
import logging
import resource
import secrets
import signal
import sys
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TypeVar, TypeVarTuple

from chambers_core.errors import ChambersError, TooLarge
from chambers_core.passages import rendered
from chambers_core.words import words_in
from chambers_readers import READER_VERSION
from chambers_readers.formats import UNKNOWN, WORD, detect_format
from chambers_readers.images import DAMAGED
from chambers_readers.mail import SaveAttachment
from chambers_readers.pages import PagePart, encode_passages, paginate, printable, searchable_text
from chambers_readers.scans.pages import NOT_INSTALLED, RecognisedPages, ScannedPages, is_installed
from chambers_vfs.limits import MAX_FILE_BYTES, MAX_FILE_NAME_LENGTH

Arguments = TypeVarTuple("Arguments")
T = TypeVar("T")

MAX_ATTACHMENTS = 200
MAX_WORDS = 100_000
TOO_BIG = "This file is too large or complex to read: split it, or print it to PDF, and upload that."
INTERRUPTED = (
    "Reading this file was interrupted, and will be tried again. If this notice stays, the file is too large "
    "or complex: split it, or print it to PDF, and upload that."
)
TOO_MANY_ATTACHMENTS = "It has too many attachments to list them all: upload the rest on their own."

_MAX_ATTACHMENT_DEPTH = 5
_MAX_ATTACHED_BYTES = _MAX_ATTACHMENT_DEPTH * MAX_FILE_BYTES
"""Of all that one upload unpacks to. Only zips can reach it."""
_MAX_CHARACTERS = 128 * 2**20
_MAX_CPU_SECONDS = 100
_MAX_JOB_SECONDS = 120
_MAX_MEMORY_BYTES = 2 * 2**30


@dataclass
class Extraction:
    """What a reader got from one file."""

    name: str
    location: Path
    media_type: str = UNKNOWN
    pages: int = 0
    complete: bool = False
    """The file was read to its end."""
    notice: str = ""
    """Why some or all of its text is missing."""
    words: str = ""
    """The words to index, separated by spaces."""
    parts_file: Path | None = None
    attachments: list["Extraction"] = field(default_factory=list)
    waiting_pages: list[int] = field(default_factory=list)
    """The pictured pages to give to `recognise_page`. Then extract the file again, with the results."""
    unread_pages: list[int] = field(default_factory=list)
    """The pictured pages that have no recognised text."""

    @property
    def reader_version(self) -> int:
        """An interrupted extraction is stored as stale, so that it is made again."""
        return 0 if self.notice == INTERRUPTED else READER_VERSION

    def sha256(self) -> str:
        with self.location.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()

    def encoded_parts(self) -> Iterator[tuple[int, int, bool, str]]:
        """The fields of each `PagePart`, with its passages as `encode_passages` gave them."""
        if self.parts_file:
            with self.parts_file.open(encoding="utf-8") as lines:
                for line in lines:
                    page, part, pictured, passages = line[:-1].split(" ", 3)
                    yield int(page), int(part), pictured == "True", passages


def extract(
    file: Path,
    name: str,
    folder: Path,
    with_attachments: bool = True,
    recognised: RecognisedPages | None = None,
) -> Extraction:
    """Writes its output into `folder`. A bad file raises nothing: the result's notice says what was wrong."""
    upload = Extraction(name, file)
    queue = [(upload, 0)]

    def save_attachment(mail: Extraction, depth: int, name: str, data: Iterator[bytes]) -> None:
        if not with_attachments:
            return
        size = sum(each.location.stat().st_size for each, _ in queue[1:])
        if len(queue) > MAX_ATTACHMENTS or depth == _MAX_ATTACHMENT_DEPTH or size > _MAX_ATTACHED_BYTES:
            mail.notice = TOO_MANY_ATTACHMENTS
            return
        with (saved := folder / secrets.token_hex(8)).open("wb") as target:
            target.writelines(data)
        safe_name = " ".join(printable(name).replace("/", "-").replace("\\", "-").split())
        mail.attachments.append(Extraction(safe_name[-MAX_FILE_NAME_LENGTH:] or "attachment", saved))
        queue.append((mail.attachments[-1], depth + 1))

    # The queue grows as emails and zips are read.
    for extraction, depth in queue:
        scans = ScannedPages(recognised if recognised and extraction is upload else {})
        _extract_one(extraction, folder, partial(save_attachment, extraction, depth), scans)
    return upload


def _extract_one(
    extraction: Extraction, folder: Path, save_attachment: SaveAttachment, scans: ScannedPages
) -> None:
    extraction.waiting_pages, extraction.unread_pages = scans.waiting, scans.unread
    try:
        extraction.media_type, read = detect_format(extraction.location, extraction.name, save_attachment)
        _write_parts(extraction, paginate(scans.merge(read())), folder / secrets.token_hex(8))
        extraction.complete = True
    except ChambersError as error:
        extraction.notice = error.message
    except MemoryError:
        extraction.notice = TOO_BIG
    except Exception as error:
        # Each library has its own errors for a bad file. A full disk is not the file's fault.
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise
        extraction.notice = DAMAGED
    # A Word file that has only pictures still gets a page, of markers.
    is_empty = not (extraction.words if extraction.media_type == WORD else extraction.pages)
    if is_empty and not extraction.notice:
        extraction.notice = "This file holds no text. If it holds pictures, print it to PDF and upload that."
    if scans.waiting and not (extraction.notice or is_installed()):
        extraction.notice = NOT_INSTALLED


def _write_parts(extraction: Extraction, parts: Iterator[PagePart], target: Path) -> None:
    """If the reader fails, the parts that it gave before that are kept."""
    words: set[str] = set()
    seen_tokens: set[str] = set()
    characters = 0
    with target.open("w", encoding="utf-8") as lines:
        extraction.parts_file = target
        try:
            for page, part, pictured, passages in parts:
                if (characters := characters + len(rendered(passages))) > _MAX_CHARACTERS:
                    raise TooLarge(TOO_BIG)
                lines.write(f"{page} {part} {pictured} {encode_passages(passages)}\n")
                extraction.pages = page
                if len(words) < MAX_WORDS:
                    # Later pages mostly repeat the words of earlier ones, and normalising them is slow.
                    new_tokens = set(searchable_text(passages).split()) - seen_tokens
                    words |= words_in(" ".join(new_tokens))
                    if len(seen_tokens) < MAX_WORDS:
                        seen_tokens |= new_tokens
                elif not extraction.notice:
                    extraction.notice = f"A query searches only as far as page {page - 1}: read the rest."
        finally:
            extraction.words = " ".join(words)


def run_with_limits(work: Callable[[*Arguments], T], *arguments: *Arguments) -> T:
    """Limits the time and memory of one job in a worker process. Even a small file can exhaust either."""
    # The libraries' log messages and warnings quote the file.
    logging.disable()
    warnings.simplefilter("ignore")
    if sys.platform == "linux":
        resource.setrlimit(resource.RLIMIT_DATA, (_MAX_MEMORY_BYTES, _MAX_MEMORY_BYTES))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # Processor time measures the file. The alarm may only mean that the machine is busy.
    signal.signal(signal.SIGPROF, _raise_too_large)
    signal.setitimer(signal.ITIMER_PROF, _MAX_CPU_SECONDS, 1)
    # The alarm has no handler, so it ends the process even inside a C library.
    signal.alarm(_MAX_JOB_SECONDS)
    try:
        return work(*arguments)
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.alarm(0)


def _raise_too_large(*_: object) -> None:
    raise TooLarge(TOO_BIG)
