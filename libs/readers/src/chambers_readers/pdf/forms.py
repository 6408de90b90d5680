"""Lists and fills the fields of a fillable PDF."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel
from pypdf import PdfReader, PdfWriter
from pypdf.errors import FileNotDecryptedError
from pypdf.generic import DictionaryObject, NameObject, NumberObject, TextStringObject

from chambers_core.errors import Invalid

_READ_ONLY, _REQUIRED, _RADIO, _PUSH_BUTTON = 1, 2, 1 << 15, 1 << 16
_MULTILINE, _COMBO, _COMB = 1 << 12, 1 << 17, 1 << 24
_OFF = "/Off"
_FONT_SIZE = re.compile(r"[\d.]+(?=\s+Tf)")
_LEGIBLE_POINTS = 6


class FormField(BaseModel):
    name: str
    type: Literal["text", "checkbox", "choice"]
    label: str = ""
    required: bool = False
    choices: list[str] = []
    max_length: int | None = None


def list_form_fields(file: Path) -> list[FormField]:
    with _open_form(file) as reader:
        return [field for field, _ in _read_fields(reader)]


def fill_form(file: Path, values: Mapping[str, str | bool], target: Path) -> None:
    """The caller checks the values first. The fields stay fillable, so that a person can correct them."""
    with _open_form(file) as reader:
        states = {field.name: known for field, known in _read_fields(reader)}
        filled = {name: states[name].get(value, str(value)) for name, value in values.items()}
        writer = PdfWriter(clone_from=reader)
        # Acrobat would show the XFA copy of the form, which would still be empty.
        _as_dict(writer.root_object["/AcroForm"]).pop("/XFA", None)
        # The form's own font may lack other letters, so the viewer is asked to draw those itself.
        redraw = not all(value.isascii() for value in filled.values())
        too_long = dict.fromkeys(_fit_fonts(writer, filled))
        if not too_long:
            writer.update_page_form_field_values(None, filled, auto_regenerate=redraw)
            writer.write(target)
            return
    names = ", ".join(map(repr, too_long))
    raise Invalid(f"The value of {names} does not fit its box; shorten it or use fewer lines.")


def _fit_fonts(writer: PdfWriter, filled: Mapping[str, str]) -> Iterator[str]:
    """Makes the font smaller where a value needs that, and yields each field where it would be illegible."""
    form = _as_dict(writer.root_object["/AcroForm"])
    boxes = [(page, _as_dict(each)) for page in writer.pages for each in page.annotations or ()]
    for page, box in boxes:
        field = box if "/T" in box else _as_dict(box.get("/Parent"))
        name, flags = _full_name(field), int(field.get_inherited("/Ff", 0))
        is_typed = field.get_inherited("/FT") == "/Tx" or flags & _COMBO
        if not (value := filled.get(name, "").strip()) or not is_typed or flags & _COMB:
            continue
        style = str(box.get_inherited("/DA", form.get("/DA", "")))
        style = style if _FONT_SIZE.search(style) else "/Helv 0 Tf 0 g"
        own = float(_FONT_SIZE.findall(style)[-1])
        # Size 0 is automatic. Only with it does pypdf wrap lines, or tell the largest size that fits.
        box[NameObject("/DA")] = TextStringObject(_FONT_SIZE.sub("0", style))
        # The first trial is of what cannot be wrapped.
        trials = [(max(value.split(), key=len), flags & ~_MULTILINE)] if flags & _MULTILINE else []
        sizes = []
        for text, trial_flags in (*trials, (filled[name], flags)):
            field[NameObject("/Ff")] = NumberObject(trial_flags)
            writer.update_page_form_field_values(page, {name: text}, auto_regenerate=None)
            drawn: Any = _as_dict(box.get("/AP")).get("/N")
            found = _FONT_SIZE.search(drawn.get_object().get_data().decode("latin-1")) if drawn else None
            sizes.append(float(found[0]) if found else _LEGIBLE_POINTS)
        is_cut = sizes[0] < sizes[1] if trials else len(value.splitlines()) > 1
        if is_cut or sizes[-1] < min(own or _LEGIBLE_POINTS, _LEGIBLE_POINTS):
            yield name
        elif not trials and own <= sizes[0]:
            box[NameObject("/DA")] = TextStringObject(style)


def _full_name(field: DictionaryObject) -> str:
    parent = _full_name(_as_dict(field["/Parent"])) if "/Parent" in field else ""
    return ".".join(filter(None, (parent, str(field.get("/T", "")))))


@contextmanager
def _open_form(file: Path) -> Iterator[PdfReader]:
    try:
        with file.open("rb") as stream:
            yield PdfReader(stream)
    except FileNotDecryptedError:
        raise Invalid("The form is encrypted; use a copy that opens without a password.") from None
    except Exception:
        raise Invalid("The form is not a PDF that can be filled; use a fresh copy of it.") from None


def _read_fields(reader: PdfReader) -> Iterator[tuple[FormField, dict[str | bool, str]]]:
    """Yields each field, with a map from the values that a caller gives to the ones that the PDF stores."""
    for name, summary in (reader.get_fields() or {}).items():
        source = _as_dict(summary.indirect_reference)
        kids = [_as_dict(each) for each in source.get("/Kids", ())]
        kind, flags = source.get_inherited("/FT"), int(source.get_inherited("/Ff", 0))
        is_group = any("/T" in kid for kid in kids)
        if is_group or kind not in ("/Tx", "/Btn", "/Ch") or flags & (_READ_ONLY | _PUSH_BUTTON):
            continue
        label = str(source.get("/TU", ""))
        field = FormField(name=name, type="text", label=label, required=bool(flags & _REQUIRED))
        stored: dict[str | bool, str] = {}
        if kind == "/Tx":
            field.max_length = int(source.get_inherited("/MaxLen", 0)) or None
        elif kind == "/Ch":
            options = [each.get_object() for each in source.get_inherited("/Opt", ())]
            pairs = [each if isinstance(each, list) else (each, each) for each in options]
            stored = {str(shown): str(value) for value, shown in pairs}
        else:
            appearances = (_as_dict(_as_dict(each.get("/AP")).get("/N")) for each in kids or [source])
            stored = {state[1:]: state for appearance in appearances for state in appearance if state != _OFF}
            if len(stored) == 1 and not flags & _RADIO:
                field.type, stored = "checkbox", {True: next(iter(stored.values())), False: _OFF}
        if stored and field.type != "checkbox":
            field.type, field.choices = "choice", [str(each) for each in stored]
        yield field, stored


def _as_dict(value: Any) -> DictionaryObject:
    found = value.get_object() if value is not None else None
    return found if isinstance(found, DictionaryObject) else DictionaryObject()
