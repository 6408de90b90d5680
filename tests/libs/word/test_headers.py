from random import Random

import pytest

from chambers_word.markup.wml import W
from chambers_word.opc import archive
from chambers_word.opc.headers import parse_sections
from chambers_word.opc.package import Package
from tests.support.word_files import docx, paragraph


def widths(root):
    return [each.get(W + "w") for each in root.iter(W + "pgSz")]


@pytest.mark.parametrize("chunk_bytes", [1, 7, 100, 10_000])
@pytest.mark.parametrize("commented_out", [False, True])
def test_every_section_is_found_wherever_a_chunk_ends(chunk_bytes, commented_out, monkeypatch):
    monkeypatch.setattr(archive, "_CHUNK_BYTES", chunk_bytes)
    random = Random(0)
    text = [paragraph(random.randbytes(40).hex()) for _ in range(90)]
    for at in (0, 30, 31, 60):
        text[at] = paragraph("End.", f'<w:sectPr><w:pgSz w:w="{at}"/></w:sectPr>')
    if commented_out:
        text[50], text[70] = "<!--", "-->"
    package = Package.open(docx("".join(text)))

    root = parse_sections(package)

    assert widths(root) == (["0", "30", "31", "11906"] if commented_out else ["0", "30", "31", "60", "11906"])
    assert bool(list(root.iter(W + "p"))) == commented_out
