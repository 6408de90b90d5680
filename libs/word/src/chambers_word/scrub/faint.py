"""What stays in a copy though a reader may overlook it. White text may be a letterhead's, on a dark shape."""

import re
from collections.abc import Iterator

from chambers_word.formats.styles import Styles
from chambers_word.markup.fragments import Element
from chambers_word.markup.names import W
from chambers_word.markup.values import child, length, value

_NEAR_WHITE = re.compile("(?:F[0-9A-F]){3}", re.IGNORECASE)
SMALLEST_LEGIBLE = 4.0
_SHADED = {W + "r": "rPr/shd", W + "p": "pPr/shd", W + "tc": "tcPr/shd"}


def faint_things(root: Element, styles: Styles) -> Iterator[str]:
    for run in root.iter(W + "r"):
        if not (run.findtext(W + "t") or "").strip():
            continue
        if _NEAR_WHITE.fullmatch(_setting(run, "color", styles)) and not _is_shaded(run):
            yield "white text"
        if 0 < (length(_setting(run, "sz", styles), per_point=2) or 0) < SMALLEST_LEGIBLE:
            yield "tiny text"
    for picture in root.iter("{*}srcRect", "{*}imagedata"):
        is_frame = str(picture.tag).endswith("srcRect")
        cuts = (text for name, text in picture.items() if is_frame or name.startswith("crop"))
        if any(re.match(r"[0.]*[1-9]", cut) for cut in cuts):
            yield "the cropped edges of a picture"


def _setting(run: Element, name: str, styles: Styles) -> str:
    paragraph_style = value(next(run.iterancestors(W + "p"), None), "pPr/pStyle")
    own = value(run, f"rPr/{name}")
    return str(own or styles.run_property(name, paragraph_style, value(run, "rPr/rStyle")) or "")


def _is_shaded(run: Element) -> bool:
    shadings = (child(each, _SHADED[str(each.tag)]) for each in (run, *run.iterancestors(*_SHADED)))
    fills = (each.get(W + "fill", "auto") for each in shadings if each is not None)
    return any(fill != "auto" and not _NEAR_WHITE.fullmatch(fill) for fill in fills)
