"""The media types of Word files, and the errors that identify files of other types."""

from chambers_core.errors import Invalid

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


def wrong_file_error(data: bytes) -> Invalid:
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
