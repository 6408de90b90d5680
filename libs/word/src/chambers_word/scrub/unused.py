"""Removes the custom styles and the lists that nothing uses. Pasting brings them in from other documents."""

from collections.abc import Iterator

from chambers_word.fragments import Element
from chambers_word.names import W
from chambers_word.scrub.surgery import remove

_Key = tuple[str, str | None]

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


def _is_standard(element: Element) -> bool:
    custom, default = (element.get(W + name) in ("1", "true", "on") for name in ("customStyle", "default"))
    return element.tag == W + "style" and (default or not custom)


def _references(root: Element) -> Iterator[_Key]:
    return ((_REFERS_TO[str(each.tag)], each.get(W + "val")) for each in root.iter(*_REFERS_TO))
