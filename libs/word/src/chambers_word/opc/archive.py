"""Reads and writes the zip archive of a Word file, and identifies files of other types.

Entries stay compressed, so that saving can copy unchanged ones as they are. `zipfile` cannot do that, and
would compress a file full of scans again on every export.
"""

import io
import struct
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from typing import NamedTuple, Self

from chambers_core.errors import Invalid, TooLarge

MAX_PACKED_MB = 100
MAX_UNPACKED_MB = 500
MAX_ENTRIES = 20_000

DAMAGED = "This file is damaged or incomplete: get a fresh copy, or let Word repair it and save it again."

_DAMAGE = (zipfile.BadZipFile, zlib.error, struct.error, NotImplementedError, OverflowError, ValueError)
_MB = 1024 * 1024
_ADVICE = "shrink its pictures or split it, and try again"
_LOCAL_HEADER = b"PK\x03\x04"
_LOCAL_LENGTHS = struct.Struct("<4s22x2H")
_DIRECTORY_HEADER = b"PK\x01\x02"
_DIRECTORY_END = b"PK\x05\x06"
_ZIP_VERSION = 20
_ENCRYPTED_FLAG = 0x1
_UTF8_FLAG = 0x800
# Deflate expands about a thousandfold at most, which bounds the size of one unpacked chunk.
_CHUNK_BYTES = 16 * 1024
# Word also dates every entry 1 January 1980. A fixed date makes the output reproducible.
_TIME_AND_DATE = (0, 0x21)

MEDIA_TYPES = {
    "docx": "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
    "dotx": "application/vnd.openxmlformats-officedocument.wordprocessingml.template",
    "docm": "application/vnd.ms-word.document.macroEnabled.12",
    "dotm": "application/vnd.ms-word.template.macroEnabled.12",
}


_SAVE_AS = "open it in Word and save it as .docx"
_USE_DOCX = "choose a .docx file"

# Legacy Office files and encrypted modern ones both use this container. Its stream names tell them apart.
COMPOUND_FILE_SIGNATURE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
_BY_STREAM = {
    "EncryptedPackage": "This file is encrypted: open it in Word, remove its protection and save it again.",
    "__substg1.0_": "This is an Outlook message, not a Word document: save its attachment and use that.",
    "WordDocument": f"This is an old Word 97-2003 file (.doc): {_SAVE_AS}.",
    "Workbook": f"This is a spreadsheet, not a Word document: {_USE_DOCX}.",
    "PowerPoint Document": f"This is a presentation, not a Word document: {_USE_DOCX}.",
}
_BY_MEDIA_TYPE = {
    "opendocument.text": f"This is an OpenDocument file (.odt): {_SAVE_AS}.",
    "spreadsheet": _BY_STREAM["Workbook"],
    "ms-excel": _BY_STREAM["Workbook"],
    "presentation": _BY_STREAM["PowerPoint Document"],
    "ms-powerpoint": _BY_STREAM["PowerPoint Document"],
}


class ZipEntry(NamedTuple):
    name: str
    method: int
    crc: int
    size: int
    packed: bytes | memoryview

    @classmethod
    def of(cls, name: str, data: bytes) -> Self:
        packed = zlib.compress(data, zlib.Z_BEST_SPEED, wbits=-zlib.MAX_WBITS)
        return cls(name, zipfile.ZIP_DEFLATED, zlib.crc32(data), len(data), packed)

    def unpack(self) -> bytes:
        if self.method == zipfile.ZIP_STORED:
            return bytes(self.packed)
        return zlib.decompressobj(-zlib.MAX_WBITS).decompress(self.packed)

    def unpack_chunks(self) -> Iterator[bytes | memoryview]:
        """Unpacking a large part in one piece would hold the GIL, and stall the service's other calls."""
        if self.method == zipfile.ZIP_STORED:
            yield self.packed
            return
        unpacker = zlib.decompressobj(-zlib.MAX_WBITS)
        for start in range(0, len(self.packed), _CHUNK_BYTES):
            if not unpacker.eof:
                # One byte past the declared size is enough to catch an entry that understates it.
                yield unpacker.decompress(self.packed[start : start + _CHUNK_BYTES], self.size + 1)


def list_entries(data: bytes) -> list[zipfile.ZipInfo]:
    """Reads only the archive's directory, and checks it against the limits."""
    if not data.startswith((_LOCAL_HEADER, _DIRECTORY_END)):
        raise _wrong_file_error(data)
    if len(data) > MAX_PACKED_MB * _MB:
        raise TooLarge(f"This file is larger than {MAX_PACKED_MB} MB: {_ADVICE}.")
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            listing = archive.infolist()
    except _DAMAGE:
        raise Invalid(DAMAGED) from None
    _check_listing(listing, len(data))
    return listing


def read_entries(data: bytes) -> list[ZipEntry]:
    """Returns every entry in order, after checking its declared size and checksum."""
    try:
        return [_read_entry(data, info) for info in list_entries(data)]
    except _DAMAGE:
        raise Invalid(DAMAGED) from None


def write_entries(entries: Sequence[ZipEntry]) -> bytes:
    """Builds a zip file. The limits keep it far below the sizes that need Zip64."""
    body = io.BytesIO()
    directory = io.BytesIO()
    for entry in entries:
        name = entry.name.encode()
        flags = 0 if name.isascii() else _UTF8_FLAG
        header = struct.pack("<5H", _ZIP_VERSION, flags, entry.method, *_TIME_AND_DATE)
        header += struct.pack("<3LH2x", entry.crc, len(entry.packed), entry.size, len(name))
        offset = struct.pack("<10xL", body.tell())
        directory.writelines((_DIRECTORY_HEADER, struct.pack("<H", _ZIP_VERSION), header, offset, name))
        body.writelines((_LOCAL_HEADER, header, name, entry.packed))
    end = struct.pack("<4x2H2L2x", len(entries), len(entries), directory.tell(), body.tell())
    body.writelines((directory.getvalue(), _DIRECTORY_END, end))
    return body.getvalue()


def _check_listing(listing: list[zipfile.ZipInfo], file_size: int) -> None:
    if len(listing) > MAX_ENTRIES:
        raise TooLarge(f"This file holds more than {MAX_ENTRIES:,} parts: split it, and try again.")
    if sum(info.file_size for info in listing) > MAX_UNPACKED_MB * _MB:
        raise TooLarge(f"This file unpacks to more than {MAX_UNPACKED_MB} MB: {_ADVICE}.")
    if any(info.flag_bits & _ENCRYPTED_FLAG for info in listing):
        raise Invalid("This is an encrypted zip archive: unpack it, and use the Word document inside.")
    # Overlapping entries would multiply both the work of opening and the size of a saved copy.
    if sum(info.compress_size for info in listing) > file_size:
        raise Invalid(DAMAGED)


def _read_entry(data: bytes, info: zipfile.ZipInfo) -> ZipEntry:
    signature, name_length, extra_length = _LOCAL_LENGTHS.unpack_from(data, info.header_offset)
    if signature != _LOCAL_HEADER or info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise Invalid(DAMAGED)
    start = info.header_offset + _LOCAL_LENGTHS.size + name_length + extra_length
    packed = memoryview(data)[start : start + info.compress_size]
    entry = ZipEntry(info.filename, info.compress_type, info.CRC, info.file_size, packed)
    size = crc = 0
    for chunk in entry.unpack_chunks():
        if (size := size + len(chunk)) > entry.size:
            break
        crc = zlib.crc32(chunk, crc)
    if (size, crc) != (entry.size, entry.crc):
        raise Invalid(DAMAGED)
    return entry


def _wrong_file_error(data: bytes) -> Invalid:
    """Returns the error for a file that is not a zip archive."""
    head = data[:1024]
    if not data:
        return Invalid("This file is empty: check that it was saved or downloaded in full.")
    if head.startswith(COMPOUND_FILE_SIGNATURE):
        for stream, message in _BY_STREAM.items():
            if stream.encode("utf-16-le") in data:
                return Invalid(message)
        return Invalid(f"This is an old Office file, such as a .doc: {_SAVE_AS}.")
    if b"%PDF-" in head:
        return Invalid(f"This is a PDF, not a Word document: use the original, or {_SAVE_AS}.")
    if head.startswith(b"{\\rtf"):
        return Invalid(f"This is a Rich Text file (.rtf): {_SAVE_AS}.")
    if b'progid="Word.Document"' in head:
        return Invalid(f"This is a Word XML file (.xml): {_SAVE_AS}.")
    return Invalid(f"This is not a Word document: {_USE_DOCX}.")


def wrong_archive_error(media_type: str) -> Invalid:
    """Returns the error for a zip archive that declares some other media type."""
    for word, message in _BY_MEDIA_TYPE.items():
        if word in media_type:
            return Invalid(message)
    return Invalid(f"This is a zip archive, not a Word document: {_USE_DOCX}.")
