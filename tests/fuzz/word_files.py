"""A mangled Word file either opens, and can then be read, decided and saved, or is refused."""

import random
from copy import deepcopy

from lxml import etree

from chambers_core.errors import Invalid, TooLarge
from chambers_docedit import Document
from tests.support.word_files import docx, run, unzip_parts, zip_parts
from tests.support.word_markup import LIST, NUMBERED, p, tag
from tests.support.word_revision_kinds import ANYWHERE, IN_THE_BODY
from tests.support.word_rewriting import rewrite_every_block
from tests.support.word_structures import NEIGHBOURS, PARTS

BODIES = [case.tracked for case in (ANYWHERE | IN_THE_BODY).values()] + [*map(p, NEIGHBOURS.values())]
STYLES = tag("style", tag("name", val="heading 1") + tag("pPr", NUMBERED), type="paragraph", styleId="H")
VALUES = ("", "0", "-1", "1", "9", "1e9", "2147483647", "9" * 5000, "NaN", "٣", "%9{", "?", "end", "é\n")


def mutate(root, generator):
    elements = list(root.iter())
    element, other = generator.choice(elements[1:] or elements), generator.choice(elements)
    name = generator.choice(element.keys() or [None])
    match generator.randrange(7):
        case 0 if name:
            del element.attrib[name]
        case 1 | 2 if name:
            element.set(name, generator.choice(VALUES))
        case 3:
            element.tag = other.tag
        case 4:
            other.insert(generator.randint(0, len(other)), deepcopy(element))
        case 5:
            element.append(etree.Comment("note"))
            element[-1].tail = "stray"
        case _ if element is not root:
            element.getparent().remove(element)


def mangled(seed):
    generator = random.Random(seed)
    body = (
        "".join(generator.sample(BODIES, 3)) + p(run("Title", "<w:b/>") * 2, style=tag("pStyle", val="H")) * 2
    )
    parts = unzip_parts(docx(body, header=generator.choice(BODIES), styles=STYLES, numbering=LIST, **PARTS))
    name = generator.choice(["word/document.xml"] * 20 + list(parts))
    root = etree.fromstring(parts[name])
    for _ in range(generator.randint(1, 6)):
        mutate(root, generator)
        # Each mutation picks among elements, so the XML comments are stripped after serialising.
        xml = etree.tostring(root)
        etree.strip_tags(root, etree.Comment)
    data = bytearray(zip_parts(parts | {name: xml}))
    if generator.random() < 0.1:
        data[generator.randrange(len(data))] = generator.randrange(256)
    return bytes(data)


def use(data, *, accept):
    try:
        file = Document(data)
        file.read("map")
    except (Invalid, TooLarge):
        return "refused"
    file.suggestions()
    Document(rewrite_every_block(data))
    (file.accept if accept else file.reject)()
    Document(file.save())
    return "works"


def case(seed):
    return use(mangled(seed), accept=seed % 2 == 0)
