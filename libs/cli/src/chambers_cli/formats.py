"""An output is what its name says. Programs go by the name, and Word refuses a file that belies it."""

from pathlib import Path

from chambers_core.errors import Invalid

_WORD = (".docx", ".dotx", ".docm", ".dotm")
_OFFICE = (".pdf", ".doc", ".dot", ".rtf", ".odt", ".pages", ".xlsx", ".xls", ".pptx", ".msg")
_ARCHIVES = (".zip", ".tar", ".gz", ".tgz", ".7z")
_PICTURES = (".png", ".jpg", ".tif", ".gif")
_TEXT = {".txt", ".md", ".csv", ".json", ".xml", ".html", ".eml"}
_SPELLINGS = {".jpeg": ".jpg", ".tiff": ".tif", ".htm": ".html"}


def check_name(out: Path, real_name: str) -> None:
    """Refuse a name that promises another format than `real_name` does. Some, like `a.tmp`, promise none."""
    promised, real = _format_of(out), _format_of(Path(real_name))
    if promised and real and promised != real and not (promised == ".txt" and real in _TEXT):
        raise Invalid(
            f"The output is a {real} file, and Chambers does not convert it to {promised}; "
            f"name it {out.with_suffix(real)}."
        )


def as_named(out: Path, word_file: bytes) -> bytes:
    """As with Word's Save As, the name decides between a document and a template."""
    from chambers_word.opc.package import Package

    if _format_of(out) in _WORD:
        return Package.open(word_file).convert_to(_format_of(out)[1:])
    check_name(out, "output.docx")
    return word_file


def _format_of(path: Path) -> str:
    suffix = _SPELLINGS.get(path.suffix.lower(), path.suffix.lower())
    return suffix if suffix in (*_WORD, *_OFFICE, *_ARCHIVES, *_PICTURES, *_TEXT) else ""
