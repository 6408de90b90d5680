"""HTML as text."""

import re

from lxml import html

_BLOCKS = ("p", "div", "br", "tr", "li", "blockquote", "pre", "h1", "h2", "h3", "h4", "h5", "h6")


def text_of_html(source: str) -> str:
    parser = html.HTMLParser(encoding="utf-8", huge_tree=True, remove_comments=True)
    page = html.document_fromstring(b"<p></p>" + " ".join(source.split()).encode(errors="replace"), parser)
    for unseen in list(page.iter("script", "style", "title")):
        unseen.drop_tree()
    for block in page.iter(*_BLOCKS):
        block.text, block.tail = f"\n{block.text or ''}", f"\n{block.tail or ''}"
    for cell in page.iter("td", "th"):
        cell.tail = " | " if cell.getnext() is not None else ""
    return re.sub(r"\s*\n\s*", "\n", page.text_content()).strip()
