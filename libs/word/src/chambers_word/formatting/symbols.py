"""Converts symbol font characters to Unicode. These fonts use the codes of letters, or those plus 0xF000."""

import re

from chambers_word.markup.wml import W, parse_element
from chambers_word.tree import Span

_UNICODE_BY_FONT = {
    "symbol": {
        **dict(enumerate("ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ", 0x41)),
        **dict(enumerate("αβχδεφγηιϕκλμνοπθρστυϖωξψζ", 0x61)),
        **dict(enumerate("°±″≥×∝∂•÷≠≡≈…", 0xB0)),
        **{ord(character): character for character in "!#%&()+,./0123456789:;<=>?[]"},
        0x2A: "∗", 0x2D: "−", 0xA0: "€", 0xA2: "′", 0xA3: "≤", 0xA5: "∞", 0xA8: "♦", 0xAB: "↔", 0xAC: "←",
        0xAE: "→", 0xBE: "—", 0xD2: "®", 0xD3: "©", 0xD4: "™", 0xD6: "√", 0xDE: "⇒", 0xE0: "◊", 0xE2: "®",
        0xE3: "©", 0xE4: "™", 0xE5: "∑",
    },
    "wingdings": {
        0x6C: "●", 0x6E: "■", 0x6F: "□", 0x71: "❑", 0x75: "◆", 0x76: "❖", 0x78: "⌧", 0xA7: "▪", 0xA8: "◻",
        0xD8: "➢", 0xE8: "➔", 0xFB: "✗", 0xFC: "✓", 0xFD: "☒", 0xFE: "☑",
    },
    "wingdings 2": {0x4F: "✗", 0x50: "✓", 0x52: "☑", 0x54: "☒", 0xA3: "☐"},
}  # fmt: skip
_CODE = re.compile("[0-9A-Fa-f]{1,4}")
_FIRST_NON_LATIN, _FIRST_SURROGATE = 0x100, 0xD800


def symbol_to_unicode(font: str, code: int) -> str | None:
    return _UNICODE_BY_FONT.get(font.lower(), {}).get(code & 0xFF)


def is_symbol_font(font: str) -> bool:
    return font.lower().startswith(("symbol", "wingdings", "webdings"))


def symbol_code(digits: str) -> int:
    return int(digits, 16) if _CODE.fullmatch(digits) else 0


def symbol_character(font: str, code: int) -> str:
    """Returns the character that this code displays in this font, or else the font and the code."""
    is_unicode = code >= _FIRST_NON_LATIN or not is_symbol_font(font)
    if is_unicode and code < _FIRST_SURROGATE:
        character = chr(code) if code >= _FIRST_NON_LATIN else bytes([code]).decode("cp1252", "replace")
        if character.isprintable():
            return character
    return symbol_to_unicode(font, code) or " ".join([*font[:31].split(), f"{code:04X}"])


def symbol_text(span: Span) -> str | None:
    """Returns what a `w:sym` displays. Other spans give `None`."""
    if span.atom is None or not span.atom.xml.startswith("<w:sym "):
        return None
    symbol = parse_element(span.atom.xml, "sym")
    return symbol_character(symbol.get(W + "font", ""), symbol_code(symbol.get(W + "char", "")))
