"""Removes unused custom styles and lists. Pasting brings them in from other documents."""

import re
from collections.abc import Iterator

from chambers_word.formatting.numbering import Numbering
from chambers_word.formatting.styles import Styles
from chambers_word.markup.elements import Element, W, child_value, parse_int, remove

_Key = tuple[str, str | None]

_LABEL_TOKEN = re.compile(r"(%[1-9])|\w+\s*")
_ID_OF = {W + tag: f"{tag}Id" for tag in ("style", "num", "abstractNum", "numPicBullet")}
_STYLE_REFERENCES = ["pStyle", "rStyle", "tblStyle", "basedOn", "next", "link", "styleLink", "numStyleLink"]
_REFERS_TO = {
    **{W + tag: "styleId" for tag in _STYLE_REFERENCES},
    W + "numId": "numId",
    W + "abstractNumId": "abstractNumId",
    W + "lvlPicBulletId": "numPicBulletId",
}


def remove_unused(stories: list[Element], definitions: list[Element]) -> None:
    unused: dict[_Key, list[Element]] = {}
    used = list(stories)
    for element in (each for root in definitions for each in root):
        name = _ID_OF.get(str(element.tag))
        if name is None or _is_standard(element):
            used.append(element)
        else:
            unused.setdefault((name, element.get(W + name)), []).append(element)
    while used:
        for key in _references(used.pop()):
            used += unused.pop(key, [])
    for elements in unused.values():
        for element in elements:
            remove(element)


def blank_unused_levels(stories: list[Element], lists: Element, styles: Styles) -> None:
    """Removes words such as "Acme Schedule" from unused list levels. Numbers and punctuation stay."""
    numbering = Numbering(lists, styles)
    positions = {
        numbering.list_position(
            child_value(each, "pStyle"),
            parse_int(child_value(each, "numPr/numId")),
            parse_int(child_value(each, "numPr/ilvl")),
        )
        for story in stories
        for each in (paragraph.find(W + "pPr") for paragraph in story.iter(W + "p"))
    }
    printed = {numbering.element(*position) for position in positions if position}
    for level in set(lists.iter(W + "lvl")) - printed:
        for label in level.iter(W + "lvlText"):
            # A bullet is one character, which may be a letter.
            if len(text := label.get(W + "val", "")) > 1:
                label.set(W + "val", _LABEL_TOKEN.sub(lambda token: token[1] or "", text))


def _is_standard(element: Element) -> bool:
    custom, default = (element.get(W + name) in ("1", "true", "on") for name in ("customStyle", "default"))
    return element.tag == W + "style" and (default or not custom)


def _references(root: Element) -> Iterator[_Key]:
    return ((_REFERS_TO[str(each.tag)], each.get(W + "val")) for each in root.iter(*_REFERS_TO))
