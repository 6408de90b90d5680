import random
import subprocess
import sys

import pytest

from chambers_core.passages import rendered
from chambers_readers import extraction
from chambers_readers.extraction import extract
from chambers_readers.mail import remove_attachments
from chambers_readers.pages import decode_passages
from chambers_word.opc.builder import blank_file
from tests.support import uploads
from tests.support.word_files import docx

SAMPLES = {
    "a.pdf": uploads.claim_form(),
    "a.docx": blank_file(),
    "a.xlsx": uploads.workbook(A=[["x", 1]]),
    "a.png": uploads.picture((40, 40)),
    "a.eml": uploads.mail("Hi", "<p>Text", {"a.txt": b"Attached"}, "html").as_bytes(),
}


def page_texts(found):
    return [rendered(decode_passages(encoded, page)) for page, _, _, encoded in found.encoded_parts()]


@pytest.mark.parametrize("name", SAMPLES)
def test_a_damaged_file_gives_text_or_a_reason(tmp_path, name):
    rng = random.Random(name)
    for _ in range(40):
        content = bytearray(SAMPLES[name])
        at = rng.randrange(len(content))
        content[at : at + rng.randrange(50)] = rng.randbytes(rng.randrange(50))
        (tmp_path / "file").write_bytes(content)

        found = extract(tmp_path / "file", name, tmp_path)

        assert page_texts(found) or found.notice


def test_a_word_file_that_has_only_a_picture_says_that_it_has_no_text(tmp_path):
    (tmp_path / "file").write_bytes(docx("<w:p><w:r><w:drawing/></w:r></w:p>"))

    found = extract(tmp_path / "file", "a.docx", tmp_path)

    assert (page_texts(found), "holds no text" in found.notice) == (["[picture]\n\n"], True)


def test_a_file_says_when_a_limit_left_something_out(tmp_path, monkeypatch):
    monkeypatch.setattr(extraction, "MAX_WORDS", 100)
    monkeypatch.setattr(extraction, "MAX_ATTACHMENTS", 1)
    numbers = " ".join(map(str, range(5000))).encode()
    (tmp_path / "file").write_bytes(uploads.mail("Hi", "Text", {"a.txt": numbers, "b.txt": b"x"}).as_bytes())

    found = extract(tmp_path / "file", "a.eml", tmp_path)

    assert "too many attachments" in found.notice
    assert ["as far as page 1" in each.notice for each in found.attachments] == [True]


@pytest.mark.parametrize("size", [57 * 100, 57 * 100 + 1, 57 * 101 - 1, 3 * 2**20 + 2])
@pytest.mark.parametrize("ending", [b"\n", b"\r\n"])
def test_a_large_attachment_comes_out_whole_even_from_a_forwarded_email(tmp_path, size, ending):
    content = random.Random(size).randbytes(size)
    key = ("A" * 70 + "\n") * 150
    inner = uploads.mail("Inner", "Text", {"b.bin": content})
    outer = uploads.mail("Outer", f"{key}End", {"a.bin": content, "": inner})
    (tmp_path / "file").write_bytes(outer.as_bytes().replace(b"\n", ending))

    found = extract(tmp_path / "file", "a.eml", tmp_path)

    direct, forwarded = found.attachments
    assert direct.location.read_bytes() == forwarded.attachments[0].location.read_bytes() == content
    assert f"{key}End" in "".join(page_texts(found))


def text_and_attachments(file):
    found = extract(file, "a.eml", file.parent)
    return page_texts(found), [each.location.read_bytes() for each in found.attachments]


def test_removing_an_attachment_leaves_the_rest_even_of_a_malformed_email(tmp_path):
    rng, whole, rest = random.Random(1), tmp_path / "whole", tmp_path / "rest"
    files = {f"{size}.bin": rng.randbytes(size) for size in (30, 9000, 90)}
    mail = uploads.mail("Zoë", "Text", {"": uploads.mail("Inner", "Words", {"a.txt": b"Deep"})} | files)
    mail.get_body().add_alternative("<p>Text", subtype="html")
    mail.get_body().add_related(b"A logo", "image", "png")
    tidy = mail.as_bytes().splitlines(keepends=True)
    structure = [at for at, line in enumerate(tidy) if line.startswith((b"--", b"Content", b"\n"))]
    for _ in range(60):
        lines = list(tidy)
        for at in rng.sample(structure, 2):
            lines[at] = rng.choice([b"", lines[at] * 2, lines[at].replace(b"\n", b" \xff\n")])
        whole.write_bytes(b"".join(lines).replace(b"\n", rng.choice([b"\n", b"\r\n", b"\r"])))
        text, before = text_and_attachments(whole)
        if before:
            remove_attachments(whole, [(gone := rng.randrange(len(before))) + 1], rest)
            text_after, after = text_and_attachments(rest)
            assert b"taken out" in after.pop(gone)
            assert (text_after, after) == (text, before[:gone] + before[gone + 1 :])


def test_an_email_that_is_only_an_attachment_keeps_its_headers_when_that_is_removed(tmp_path):
    (tmp_path / "whole").write_bytes(b"Subject: Scan\nContent-Type: image/png; name=Lee.png\n\nPixels")

    remove_attachments(tmp_path / "whole", [1], rest := tmp_path / "rest")

    assert text_and_attachments(rest)[0] == ["Subject: Scan\n"]
    assert [each for each in (b"Lee", b"Pixels") if each in rest.read_bytes()] == []


@pytest.mark.parametrize("size", [10, 20_000])
def test_a_forwarded_email_is_read_even_if_it_was_encoded_as_a_file_would_be(tmp_path, size):
    inner = uploads.mail("Inner", "Words", {"a.bin": random.Random(1).randbytes(size)}).as_bytes()
    outer = uploads.mail("Outer", "Text", {"fwd.eml": inner}).as_bytes()
    (tmp_path / "file").write_bytes(outer.replace(b"application/octet-stream", b"message/rfc822"))

    assert text_and_attachments(tmp_path / "file")[1] == [inner]


def test_a_job_that_uses_up_its_processor_time_is_too_large_and_not_interrupted():
    script = (
        "from chambers_readers import extraction\n"
        "extraction._MAX_CPU_SECONDS = 0.05\n"
        "def work():\n    while True: pass\n"
        "extraction.run_with_limits(work)"
    )

    ended = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=False)

    assert f"TooLarge: {extraction.TOO_BIG}" in ended.stderr
