import re

from tests.support.manual import DOCS

PAGE = (DOCS / "architecture.md").read_text()
LINKS = dict(re.findall(r"^\[`(\w+)`\]: (\S+)$", PAGE, re.MULTILINE))


def test_each_name_on_the_page_is_defined_in_the_file_that_it_links_to():
    used = re.findall(r"\[`(\w+)`\](?![:(])(?:`\.(\w+)`)?", PAGE)
    assert {name for name, _ in used} == LINKS.keys()
    for name, method in used:
        file = DOCS / LINKS[name]
        source = file.read_text()
        assert name == file.stem or re.search(rf"^(class |def |async def )?{name}\b", source, re.MULTILINE), (
            name
        )
        assert not method or f" def {method}(" in source, (name, method)
