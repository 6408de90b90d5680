"""The archive in which a matter is exported."""

import io
import zipfile

from chambers_gateway.admin.zip_stream import ZipStream


def test_names_are_safe_to_unpack_and_unique():
    names = {
        "../../etc/passwd": "__/__/etc/passwd",
        "/a\\b:c?.txt": "_/a_b_c_.txt",
        "NUL.txt": "_NUL.txt",
        "é.txt": "é.txt",
        "E\u0301.TXT": "E\u0301 (2).TXT",
        "契" * 99 + ".pdf": "契" * 50 + ".pdf",
        "end. ": "end._",
    }
    stream = ZipStream()
    sent = b"".join(stream.add(name, b"1") + stream.add("", b"2") for name in names) + stream.close()
    with zipfile.ZipFile(io.BytesIO(sent)) as archive:
        assert {name: archive.read(name) for name in archive.namelist()} == dict.fromkeys(
            names.values(), b"12"
        )
