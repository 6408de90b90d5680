"""Adds parts and relationships to a test's Word file, and searches a saved one."""

import posixpath

from tests.support.word_files import unzip_parts, zip_parts

OOXML = "http://schemas.openxmlformats.org"
MAIN = "word/document.xml"
W15 = 'xmlns:w15="http://schemas.microsoft.com/office/word/2012/wordml"'


def with_part(file, rel_id, kind, name, content=None, *, source=MAIN, content_type="application/xml"):
    """Without `content`, `name` is an external address."""
    parts = {key: value.decode("latin-1") for key, value in unzip_parts(file).items()}
    rels = posixpath.join(posixpath.dirname(source), "_rels", posixpath.basename(source) + ".rels")
    uri = kind if "/" in kind else f"{OOXML}/officeDocument/2006/relationships/{kind}"
    target = f'Target="{name}" TargetMode="External"' if content is None else f'Target="/{name}"'
    empty = f'<Relationships xmlns="{OOXML}/package/2006/relationships"></Relationships>'
    parts[rels] = parts.get(rels, empty).replace(
        "</R", f'<Relationship Id="{rel_id}" Type="{uri}" {target}/></R'
    )
    if content is not None:
        override = f'<Override PartName="/{name}" ContentType="{content_type}"/></Types>'
        parts["[Content_Types].xml"] = parts["[Content_Types].xml"].replace("</Types>", override)
    encoded = {key: value.encode("latin-1") for key, value in parts.items()}
    return zip_parts(encoded | ({} if content is None else {name: content}))


def with_people(file, *names):
    people = "".join(f'<w15:person w15:author="{name}"/>' for name in names)
    return with_part(file, "people", "people", "word/people.xml", f"<w15:people {W15}>{people}</w15:people>")


def holding(file, word):
    """The parts that have the word in their name or their content."""
    return {name for name, content in unzip_parts(file).items() if word.encode() in name.encode() + content}


def picture(number=1, rel_id="picture"):
    drawing = f"{OOXML}/drawingml/2006"
    return (
        f'<w:r><w:drawing><wp:inline xmlns:wp="{drawing}/wordprocessingDrawing" xmlns:a="{drawing}/main" '
        f'xmlns:pic="{drawing}/picture"><wp:extent cx="9" cy="9"/><wp:docPr id="{number}" name="p"/>'
        f'<a:graphic><a:graphicData uri="{drawing}/picture"><pic:pic><pic:nvPicPr>'
        '<pic:cNvPr id="0" name="p"/>'
        f'<pic:cNvPicPr/></pic:nvPicPr><pic:blipFill><a:blip r:embed="{rel_id}"/></pic:blipFill><pic:spPr/>'
        "</pic:pic></a:graphicData></a:graphic></wp:inline></w:drawing></w:r>"
    )
