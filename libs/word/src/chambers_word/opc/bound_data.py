"""Keeps the data behind content controls equal to their text (ECMA-376 Part 1, 17.5.2.6).

Otherwise the data would still hold rejected text, and Word would put it back on opening the file.
"""

import re

from lxml import etree

from chambers_word.markup.wml import Element, W
from chambers_word.opc.package import Package, PackageDraft

# Word writes only such paths. Any other could take very long to evaluate.
_SIMPLE_PATH = re.compile(r"(?:/@?[\w.:-]+(?:\[[0-9]+\])?)+")
_PREFIX_MAPPING = re.compile(r"""xmlns:([\w.-]+)\s*=\s*["']([^"']+)""")


def has_bindings(story: Element) -> bool:
    return next(story.iter("{*}dataBinding"), None) is not None


def update_bound_data(draft: PackageDraft, stories: list[str]) -> None:
    """Replaces each stored value that was the text of a control, if that has changed or is gone."""
    main = draft.original.main
    before, after = _bound_texts(draft.original, stories), _bound_texts(draft, stories)
    properties = [link.target for link in draft.relationships("") if link.kind.lower().endswith("properties")]
    for name in (*draft.related(main, "customXml"), *filter(draft.__contains__, properties)):
        root = draft.xml(name)
        unchanged = draft.serialize(root)
        for binding, old in before.items():
            if (new := after.get(binding, "")) != old:
                _replace_value(root, *binding, old, new)
        if (data := draft.serialize(root)) != unchanged:
            draft.write(name, data)


def _bound_texts(package: Package | PackageDraft, stories: list[str]) -> dict[tuple[str, str], str]:
    """Maps each binding's path and prefixes to its control's text, with pending changes accepted."""
    return {
        (binding.get(W + "xpath", ""), binding.get(W + "prefixMappings", "")): "".join(
            text.text or "" for text in control.iter(W + "t")
        )
        for name in stories
        for control in package.xml(name).iter(W + "sdt")
        for binding in control.iterfind(f"{W}sdtPr/{{*}}dataBinding")
    }


def _replace_value(root: Element, path: str, prefixes: str, old: str, new: str) -> None:
    if not _SIMPLE_PATH.fullmatch(path):
        return
    path, _, attribute = path.partition("/@")
    try:
        found = root.xpath(path, namespaces=dict(_PREFIX_MAPPING.findall(prefixes)))
    except etree.XPathError:
        return
    for element in found:
        if not attribute and "".join((element.text or "").splitlines()) == old:
            element.text = new
        for name, value in element.items():
            if value == old and name.rpartition("}")[2] == attribute.rpartition(":")[2]:
                element.set(name, new)
