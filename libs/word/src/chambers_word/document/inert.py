"""Finds the tracked changes that change nothing, which nobody should be asked to review.

Some editors record a property change whose old and new properties are equal, and Word tracks a page number
that it has recalculated. They stay in the tree and in the file until all changes are accepted or rejected.
"""

from chambers_word.display.fields import PAGE_FIELDS, PAGE_NUMBER, find_fields
from chambers_word.markup.revisions import changes_nothing, find_revisions, is_by, property_values
from chambers_word.markup.wml import parse_element
from chambers_word.tree import Attrs, Node, Suggestion


def effective_ids(node: Node) -> set[str]:
    """The ids of the suggestions that change something in this node."""
    spans = node.spans
    stored = "".join(xml for name, xml in node.attrs.items() if name.startswith("word"))
    found = {each.id for each in node.suggestions if not _is_inert(each, stored)}
    page_numbers = {
        at
        for field in find_fields(spans)
        if field.name in PAGE_FIELDS
        for at in field.result
        if spans[at].atom is None and PAGE_NUMBER.fullmatch(spans[at].text)
    }
    for at, span in enumerate(spans):
        for each in span.suggestions:
            is_page_number = each.imported and at in page_numbers
            if not (is_page_number or _is_inert(each, span.atom.xml if span.atom else "")):
                found.add(each.id)
    return found


def _is_inert(suggestion: Suggestion, xml: str) -> bool:
    if suggestion.kind != "format" or not suggestion.imported:
        return False
    if not suggestion.embedded:
        return _properties(suggestion.added) == _properties(suggestion.removed)
    own = [each for each in find_revisions(xml) if is_by(each, suggestion.author)]
    return bool(own) and all(map(changes_nothing, own))


def _properties(changed: Attrs) -> Attrs:
    """The marks or attributes, with the XML among them in a form that ignores its order."""
    word = changed.get("word", "")
    properties = parse_element(word if isinstance(word, str) else word.get("xml", ""), "rPr")
    return {**changed, "word": property_values(properties)}
