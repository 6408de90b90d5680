import io
import random
import struct
import subprocess
import sys
import tracemalloc
import zipfile

import pytest

from chambers_core.errors import Invalid, TooLarge
from chambers_ops.demo.sample import agreement
from chambers_word.formatting.numbering import Numbering
from chambers_word.formatting.styles import Styles
from chambers_word.markup.wml import W_NS, W
from chambers_word.opc import archive
from chambers_word.opc.package import Package, Relationship
from chambers_word.opc.unused import remove_unused
from tests.support.corpus import corpus_files
from tests.support.word_checks import changed_parts, new_audit_errors, outline, paragraph_texts
from tests.support.word_files import docx, paragraph, unzip_parts, zip_parts
from tests.support.word_markup import replace_in_parts, strict

MAIN = "word/document.xml"
MAIN_RELS = "word/_rels/document.xml.rels"
TYPES = "[Content_Types].xml"
MAIN_TYPE = "application/vnd.openxmlformats-officedocument.wordprocessingml.document.main+xml"
COMMENTS_TYPE = "application/vnd.openxmlformats-officedocument.wordprocessingml.comments+xml"
COMPOUND_FILE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(504)
FILE = docx(paragraph("Héllo"), header=paragraph("Draft"), links={"site": "https://example.com/?a=1&b=2"})


def add_comments(draft, source=MAIN, name="word/comments.xml"):
    return draft.add_part(source, "comments", name, COMMENTS_TYPE, f'<comments xmlns="{W_NS}"/>'.encode())


def with_main(xml):
    return zip_parts(unzip_parts(FILE) | {MAIN: xml})


def rename_parts(rename):
    return zip_parts({rename(name): xml for name, xml in unzip_parts(FILE).items()})


MAIN_XML = unzip_parts(FILE)[MAIN].decode()
STRICT = strict(FILE)
UNUSUAL_FILES = {
    "template": replace_in_parts(FILE, ("document.main", "template.main")),
    "macros": replace_in_parts(FILE, (MAIN_TYPE, "application/vnd.ms-word.document.macroEnabled.main+xml")),
    "strict": STRICT,
    "byte order mark": with_main("\ufeff" + MAIN_XML),
    "utf-16": with_main(MAIN_XML.replace("UTF-8", "UTF-16").encode("utf-16")),
    "another main part": replace_in_parts(FILE, ("document.xml", "document2.xml")),
    "absolute targets": replace_in_parts(
        FILE, ('Target="header', 'Target="/word/header'), ('Target="word', 'Target="/word')
    ),
    "dotted targets": replace_in_parts(FILE, ('Target="header', 'Target="../word/./header')),
    "upper case": rename_parts(str.upper),
    "backslashes": rename_parts(lambda name: name.replace("/", "\\")),
    "escapes": replace_in_parts(
        FILE, ("header.xml", "tête 1.xml"), ('Target="tête 1', 'Target="t%C3%AAte%201')
    ),
    "folder entries": zip_parts({"word/": b""} | unzip_parts(FILE)),
}


@pytest.mark.parametrize("data", UNUSUAL_FILES.values(), ids=UNUSUAL_FILES)
def test_unusual_files_open_and_can_be_changed(data):
    package = Package.open(data)
    root = package.xml(package.main)
    text = next(root.iter(W + "t"))
    assert text.text == "Héllo"

    text.text = "Bye"
    draft = package.draft()
    draft.write(package.main, package.serialize(root))
    link = add_comments(draft, package.main)
    saved = Package.open(draft.save())

    [header] = saved.related(saved.main, "header")
    assert [saved.xml(part).findtext(f".//{W}t") for part in (saved.main, header)] == ["Bye", "Draft"]
    assert Relationship(link, "comments", "word/comments.xml", False) in saved.relationships(saved.main)
    assert header in saved.parts
    assert list(unzip_parts(draft.save())) == [*unzip_parts(data), "word/comments.xml"]


def test_a_strict_file_stays_strict_and_its_text_is_unchanged():
    quoted = f'Write xmlns:w="{W_NS}" there'
    package = Package.open(STRICT)
    root = package.xml(MAIN)
    next(root.iter(W + "t")).text = quoted
    draft = package.draft()
    draft.write(MAIN, package.serialize(root))
    add_comments(draft)

    assert draft.read(MAIN).count(b"schemas.openxmlformats.org/wordprocessingml") == 1
    assert b"schemas.openxmlformats.org/officeDocument" not in draft.read(MAIN) + draft.read(MAIN_RELS)
    assert paragraph_texts(draft.save()) == [quoted]


@pytest.mark.parametrize("path", corpus_files())
def test_rewriting_the_main_part_of_a_real_file_changes_nothing_else(path):
    data = path.read_bytes()
    package = Package.open(data)
    draft = package.draft()
    draft.write(package.main, package.serialize(package.xml(package.main)) + b"\n")
    saved = draft.save()

    assert changed_parts(data, saved) == {package.main}
    assert list(unzip_parts(saved)) == list(unzip_parts(data))
    assert outline(saved) == outline(data)


def test_relationships_are_resolved_and_missing_parts_are_not_related():
    parts = unzip_parts(FILE)
    del parts["word/header.xml"]
    package = Package.open(zip_parts(parts))
    assert package.relationships(MAIN) == [
        Relationship("header", "header", "word/header.xml", False),
        Relationship("site", "hyperlink", "https://example.com/?a=1&b=2", True),
    ]
    assert package.related(MAIN, "header") == []


def test_a_draft_with_no_real_change_saves_the_original_bytes():
    package = Package.open(FILE)
    draft = package.draft()
    draft.write(MAIN, package.read(MAIN))
    assert draft.save() == FILE


def test_a_draft_does_not_change_its_package():
    package = Package.open(FILE)
    package.draft().keep_parts([MAIN])
    package.xml(MAIN).clear()
    assert package.draft().save() == FILE
    assert len(package.xml(MAIN)) == 1


def test_a_part_can_be_added_linked_from_and_removed():
    draft = Package.open(FILE).draft()
    add_comments(draft)
    links = [add_comments(draft, "word/comments.xml", f"word/{name}.xml") for name in "ab"]
    draft.unrelate("word/comments.xml", set(links))
    remove_unused(draft)
    added = Package.open(draft.save())

    assert links == ["rId1", "rId2"]
    assert added.related(MAIN, "comments") == ["word/comments.xml"]
    assert added.content_type("word/comments.xml") == COMMENTS_TYPE
    assert new_audit_errors(FILE, added.data) == []

    draft = added.draft()
    draft.unrelate(MAIN, {link.id for link in draft.relationships(MAIN) if link.kind == "comments"})
    remove_unused(draft)
    assert changed_parts(FILE, draft.save()) == {TYPES, MAIN_RELS}
    assert b"comments" not in draft.read(TYPES) + draft.read(MAIN_RELS)


def test_a_new_relationship_takes_an_id_that_is_free():
    draft = Package.open(docx("<w:p/>", links={"rId2": "https://example.com"})).draft()
    assert add_comments(draft) == "rId3"


def test_saving_copies_untouched_parts_without_packing_them_again():
    stored = io.BytesIO(FILE)
    with zipfile.ZipFile(stored, "a") as package:
        package.writestr("word/media/scan.bmp", bytes(5000), zipfile.ZIP_STORED)
    draft = Package.open(stored.getvalue()).draft()
    draft.write(MAIN, b"<changed/>")

    assert bytes(5000) in draft.save()
    assert {info.date_time for info in zipfile.ZipFile(io.BytesIO(draft.save())).infolist()} == {
        (1980, 1, 1, 0, 0, 0)
    }


def with_directory_field(data, offset, layout, number):
    """The file with one field changed in the directory record of its last entry."""
    changed = bytearray(data)
    struct.pack_into(layout, changed, data.rindex(b"PK\x01\x02") + offset, number)
    return bytes(changed)


FLAGS, CRC, SIZE = (8, "<H"), (16, "<L"), (24, "<L")
WRONG_FILES = {
    "empty": (b"", "is empty"),
    "text": (b"Dear Sirs", "not a Word document"),
    "pdf": (b"%PDF-1.7\n", "is a PDF"),
    "rtf": (b"{\\rtf1\\ansi}", "Rich Text"),
    "flat xml": (b'<?xml version="1.0"?><?mso-application progid="Word.Document"?>', "Word XML"),
    "doc": (COMPOUND_FILE + "WordDocument".encode("utf-16-le"), "Word 97-2003"),
    "encrypted": (COMPOUND_FILE + "EncryptedPackage".encode("utf-16-le"), "is encrypted"),
    "xls": (COMPOUND_FILE + "Workbook".encode("utf-16-le"), "spreadsheet"),
    "odt": (zip_parts({"mimetype": "application/vnd.oasis.opendocument.text"}), "OpenDocument"),
    "xlsx": (replace_in_parts(FILE, ("wordprocessingml.document", "spreadsheetml.sheet")), "spreadsheet"),
    "pptx": (
        replace_in_parts(FILE, ("wordprocessingml.document", "presentationml.presentation")),
        "presentation",
    ),
    "zip": (zip_parts({"notes.txt": "Hello"}), "zip archive"),
    "encrypted zip": (with_directory_field(FILE, *FLAGS, 1), "encrypted zip"),
    "truncated": (FILE[:-100], "damaged"),
    "bad checksum": (with_directory_field(FILE, *CRC, 7), "damaged"),
    "no main part": (replace_in_parts(FILE, ('Target="word/document', 'Target="word/gone')), "damaged"),
    "two main parts": (zip_parts(unzip_parts(FILE) | {"WORD/document.xml": MAIN_XML}), "damaged"),
    "malformed": (with_main("<privileged></advice>"), "malformed XML"),
    "entity": (with_main('<!DOCTYPE a [<!ENTITY e SYSTEM "privileged.txt">]><a>&e;</a>'), "DTD"),
}


@pytest.mark.parametrize(("data", "cause"), WRONG_FILES.values(), ids=WRONG_FILES)
def test_a_wrong_file_is_named_in_one_sentence_with_a_next_step(data, cause):
    with pytest.raises(Invalid, match=rf"^This [^:]*{cause}[^:]*: [^:]+\.$") as refusal:
        Package.open(data).xml(MAIN)
    assert ". " not in refusal.value.message
    assert "privileged" not in refusal.value.message


def test_each_limit_is_refused_by_name(monkeypatch):
    with pytest.raises(TooLarge, match="larger than 100 MB"):
        Package.open(FILE.ljust(100 * 2**20 + 1))
    with pytest.raises(TooLarge, match="unpacks to more than 500 MB"):
        Package.open(with_directory_field(FILE, *SIZE, 500 * 2**20))
    with pytest.raises(TooLarge, match="nested too deeply"):
        Package.open(with_main("<a>" * 300 + "</a>" * 300)).xml(MAIN)
    monkeypatch.setattr(archive, "MAX_ENTRIES", 3)
    with pytest.raises(TooLarge, match="more than 3 parts"):
        Package.open(FILE)


def test_a_part_that_understates_its_size_is_not_unpacked():
    liar = with_directory_field(
        zip_parts(unzip_parts(FILE) | {"word/large.bin": bytes(20_000_000)}), *SIZE, 10
    )
    tracemalloc.start()
    try:
        with pytest.raises(Invalid, match="damaged"):
            Package.open(liar)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 1_000_000


def mutate(data, rng):
    changed = bytearray(data)
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(changed))
        changed[at : at + rng.choice((0, 1, 1, 1, 1, 4))] = [
            rng.choice((0, 255, *b'-09%{/"', rng.randrange(256)))
        ]
    return bytes(changed)


def test_a_corrupt_file_either_works_or_is_refused():
    rng = random.Random(1)
    whole = agreement()
    parts = unzip_parts(whole)
    outcomes = set()
    for _ in range(600):
        name = rng.choice(
            [None, None, None, TYPES, "_rels/.rels", MAIN_RELS, "word/styles.xml", "word/numbering.xml"]
        )
        data = zip_parts(parts | {name: mutate(parts[name], rng)}) if name else mutate(whole, rng)
        try:
            package = Package.open(data)
            numbering = Numbering.of(package, Styles.of(package))
            if position := numbering.list_position("Subclause", None, None):
                numbering.counter().next(*position)
            draft = package.draft()
            add_comments(draft, package.main)
        except (Invalid, TooLarge):
            outcomes.add("refused")
        else:
            assert unzip_parts(draft.save())[MAIN] == parts[MAIN]
            outcomes.add("works")
    assert outcomes == {"works", "refused"}


def test_the_library_loads_nothing_heavy():
    code = "import sys, chambers_word.formatting.numbering; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    ).stdout.split()
    assert not {"grpc", "pycrdt", "pydantic", "sqlalchemy"} & set(loaded)
