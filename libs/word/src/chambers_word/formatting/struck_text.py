"""Plain text that still shows what is struck through."""

from itertools import groupby

from chambers_word.formatting.runs import all_plainly_visible, is_struck
from chambers_word.formatting.styles import Styles
from chambers_word.tree import Node, accepted_text

STRIKE = "~~"


def marked_text(block: Node, styles: Styles) -> str:
    """With tracked changes accepted, and `~~` on either side of struck words."""
    if all_plainly_visible(block.spans, styles, block.attrs.get("styleId")):
        return accepted_text(block.spans)
    stretches = groupby(block.spans, lambda span: is_struck(span.marks, styles, block.attrs.get("styleId")))
    texts = ((struck, accepted_text(spans)) for struck, spans in stretches)
    return "".join(f"{STRIKE}{text}{STRIKE}" if struck and text.strip() else text for struck, text in texts)
