"""The typeface that most of a document is in, which is often not that of its default style."""

from collections import Counter
from itertools import islice

from chambers_word.files.package import Package
from chambers_word.formats.styles import Styles
from chambers_word.markup.names import W
from chambers_word.markup.values import child, value

_SAMPLE = 500


def usual_typeface(package: Package, styles: Styles) -> str | None:
    weights: Counter[str | None] = Counter()
    for paragraph in islice(package.xml(package.main).iter(W + "p"), _SAMPLE):
        of_style = styles.run_property("rFonts", value(paragraph, "pPr/pStyle"))
        for run in paragraph.iterchildren(W + "r"):
            fonts = child(run, "rPr/rFonts")
            typeface = (None if fonts is None else fonts.get(W + "ascii")) or of_style
            weights[typeface if isinstance(typeface, str) else None] += len(run.findtext(W + "t") or "")
    return max(weights, key=weights.__getitem__, default=None)
