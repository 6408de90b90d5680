"""Photographs and scans, and any page as an image that a model will accept."""

import io
from collections.abc import Iterator, Sequence
from pathlib import Path

from PIL import Image, ImageOps, UnidentifiedImageError

from chambers_core.errors import Invalid
from chambers_readers.passages import DAMAGED, Passage
from chambers_readers.pdf import PDF, picture_of_pdf

# The API scales down anything longer, and three of these must fit in one gRPC message.
LONGEST_SIDE = 1568
LARGEST_IMAGE_BYTES = 2**20

_FORMATS = ("JPEG", "PNG", "GIF", "TIFF", "WEBP", "BMP")


def picture_type(file: Path) -> str | None:
    try:
        with Image.open(file, formats=_FORMATS) as picture:
            # A phone's photograph with a depth map calls itself MPO.
            return "image/jpeg" if picture.format == "MPO" else picture.get_format_mimetype()
    except (UnidentifiedImageError, OSError):
        return None


def passages_of_picture(file: Path) -> Iterator[Passage]:
    with Image.open(file, formats=_FORMATS) as picture:
        # Only a TIFF's frames are pages.
        count = getattr(picture, "n_frames", 1) if picture.format == "TIFF" else 1
    # Damage is found now, so that the upload's result can tell of it.
    _frame(file, 1)
    return (Passage(page, 0, True, "") for page in range(1, count + 1))


def jpegs_of(file: Path, media_type: str, pages: Sequence[int]) -> list[bytes]:
    try:
        return [
            _jpeg(picture_of_pdf(file, page, LONGEST_SIDE) if media_type == PDF else _frame(file, page))
            for page in pages
        ]
    except Exception:
        raise Invalid(DAMAGED) from None


def _frame(file: Path, page: int) -> Image.Image:
    with Image.open(file, formats=_FORMATS) as opened:
        opened.seek(page - 1)
        opened.draft(None, (LONGEST_SIDE, LONGEST_SIDE))
        picture = ImageOps.exif_transpose(opened)
    if picture.mode.startswith("I;16"):
        picture = picture.convert("I").point(lambda level: level / 256)
    # Black and white, or a palette, would be scaled by dropping pixels, and thin strokes with them.
    picture = picture.convert(
        "RGBA" if picture.has_transparency_data else "L" if picture.mode == "1" else "RGB"
    )
    picture.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    if picture.mode == "RGBA":
        return Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture)
    return picture


def _jpeg(picture: Image.Image) -> bytes:
    for quality in (85, 60, 30, 10):
        saved = io.BytesIO()
        picture.convert("RGB").save(saved, "JPEG", quality=quality, comment=b"")
        if saved.tell() <= LARGEST_IMAGE_BYTES:
            break
    return saved.getvalue()
