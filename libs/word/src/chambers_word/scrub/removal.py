"""Takes elements out of a part, and leaves it one that Word can open."""

from chambers_word.markup.elements import Element, W, new_element

_MUST_END_WITH_PARAGRAPH = [
    W + tag for tag in ["body", "tc", "hdr", "ftr", "footnote", "endnote", "txbxContent"]
]
_BLOCKS = (W + "p", W + "tbl", W + "sdt")


def remove(element: Element) -> None:
    if (parent := element.getparent()) is not None:
        parent.remove(element)


def unwrap(element: Element, holder: Element | None = None) -> None:
    """Put in its place what it holds, or what `holder` does."""
    for inner in list(element if holder is None else holder):
        element.addprevious(inner)
    remove(element)


def remove_picture(inner: Element) -> None:
    """Remove the whole drawing that this element is part of."""
    remove(next(inner.iterancestors(W + "drawing", W + "pict", W + "object"), inner))


def repair_empty_containers(root: Element) -> None:
    """Mend what has been left empty."""
    for outer, inner in ((W + "r", "*"), (W + "tr", W + "tc"), (W + "tbl", W + "tr")):
        for element in list(root.iter(outer)):
            held = element if inner == "*" else element.iter(inner)
            if all(each.tag == W + "rPr" for each in held):
                remove(element)
    for holder in list(root.iter(*_MUST_END_WITH_PARAGRAPH)):
        last = next(holder.iterchildren(*_BLOCKS, reversed=True), None)
        if last is None or (holder.tag == W + "tc" and not _ends_with_paragraph(last)):
            holder.insert(len(holder) - len(holder.findall(W + "sectPr")), new_element("p"))


def _ends_with_paragraph(block: Element) -> bool:
    inside = block.findall(f"{W}sdtContent/*")
    return _ends_with_paragraph(inside[-1]) if inside else block.tag == W + "p"
