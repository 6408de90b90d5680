"""A block's text and hash. The editor computes the same values in JavaScript."""

import re
from hashlib import sha256

from chambers_word.tree import Node, accepted_text, find_suggestion

SHORT_HASH = 8
"""How many digits of a hash a model is shown, and the fewest that it may send."""

# JavaScript's `\s`, which has U+FEFF and lacks Python's U+001C to U+001F and U+0085.
_OTHER_SPACES = "\t\n\v\f\r\u00a0\u1680\u2028\u2029\u202f\u205f\u3000\ufeff" + "".join(
    map(chr, range(0x2000, 0x200B))
)
SPACES = " " + _OTHER_SPACES

_OTHER_SPACE = re.compile(f"[{_OTHER_SPACES}]")
_SPACE_RUN = re.compile("  +")


def collapse_spaces(text: str) -> str:
    # The plain space is the only one that Python counts as printable.
    if not text.isprintable():
        text = _OTHER_SPACE.sub(" ", text)
    return _SPACE_RUN.sub(" ", text) if "  " in text else text


def normalise_spaces(text: str) -> str:
    return collapse_spaces(text).strip(" ")


def text_hash(text: str) -> str:
    try:
        data = normalise_spaces(text).encode()
    except UnicodeEncodeError:
        # JavaScript encodes a lone surrogate as U+FFFD.
        data = normalise_spaces(text).encode("utf-16", "surrogatepass").decode("utf-16", "replace").encode()
    return sha256(data).hexdigest()


def text_of(block: Node) -> str:
    return normalise_spaces(accepted_text(block.spans))


def has_text(block: Node) -> bool:
    return any(span.plain_text.strip(SPACES) and not find_suggestion(span, "delete") for span in block.spans)


def hash_of(block: Node) -> str:
    return text_hash(accepted_text(block.spans))


def kind_of(block: Node) -> str:
    """Our blocks are all paragraphs with a `kind`. A standard editor has a node type for each kind."""
    return str(block.attrs.get("kind", block.type))


def heading_level(node: Node) -> int:
    """From 1, or 0 for anything but a heading."""
    return int(node.attrs.get("level", 1)) if kind_of(node) == "heading" else 0
