"""Draws a plain fillable PDF, for a firm's own form that has none."""

import io
import textwrap
from collections.abc import Mapping
from typing import Any

from pypdf import PdfWriter
from pypdf.generic import (
    ArrayObject,
    ContentStream,
    DictionaryObject,
    NameObject,
    NumberObject,
    PdfObject,
    TextStringObject,
)

from chambers_core.errors import Invalid

_WIDTH, _HEIGHT, _MARGIN, _LINE, _BOX = 595, 842, 60, 14, 34
_MULTILINE, _PRINTED = 1 << 12, 4
_SHRINKS_TO_FIT = "/Helv 0 Tf 0 g"
_FONT = {"Type": "/Font", "Subtype": "/Type1", "BaseFont": "/Helvetica", "Encoding": "/WinAnsiEncoding"}


def questionnaire(title: str, labels: Mapping[str, str]) -> bytes:
    """A box for each name, under its label."""
    writer, fields = PdfWriter(), ArrayObject()
    resources = {"Font": {"Helv": _FONT}}
    waiting = list(labels.items())
    while waiting:
        page = writer.add_blank_page(_WIDTH, _HEIGHT)
        page[NameObject("/Resources")] = _object(resources)
        drawing, top = _written(title, _HEIGHT - _MARGIN, 14)
        while waiting:
            name, label = waiting[0]
            question, below = _written(label, top - _LINE, 10)
            if (bottom := below - _BOX + _LINE // 2) < _MARGIN:
                break
            box = {"Subtype": "/Widget", "FT": "/Tx", "F": _PRINTED, "Ff": _MULTILINE}
            widget = _object(box | {"Rect": [_MARGIN, bottom, _WIDTH - _MARGIN, bottom + _BOX]})
            widget |= {
                NameObject("/T"): TextStringObject(name),
                NameObject("/DA"): TextStringObject(_SHRINKS_TO_FIT),
            }
            fields.append(writer.add_annotation(page, widget).indirect_reference)
            drawing += f"{question} {_MARGIN} {bottom} {_WIDTH - 2 * _MARGIN} {_BOX} re S "
            top, waiting = bottom - _LINE, waiting[1:]
        (content := ContentStream(None, writer)).set_data(drawing.encode())
        page.replace_contents(content)
    writer.root_object[NameObject("/AcroForm")] = _object({"Fields": fields, "DR": resources})
    writer.write(saved := io.BytesIO())
    return saved.getvalue()


def _written(text: str, top: int, size: int) -> tuple[str, int]:
    """The operators that print it, and where the next line would go."""
    try:
        lines = [line.encode("cp1252").hex() for line in textwrap.wrap(text, 850 // size)]
    except UnicodeError:
        raise Invalid(
            "A form drawn from `questions` takes only Western letters; load a fillable PDF."
        ) from None
    shown = " T* ".join(f"<{line}> Tj" for line in lines)
    return f"BT /Helv {size} Tf {_LINE} TL {_MARGIN} {top} Td {shown} ET ", top - _LINE * len(lines)


def _object(value: Any) -> Any:
    match value:
        case PdfObject():
            return value
        case dict():
            return DictionaryObject({NameObject(f"/{name}"): _object(each) for name, each in value.items()})
        case list():
            return ArrayObject(map(_object, value))
    return NumberObject(value) if isinstance(value, int) else NameObject(value)
