"""The archive in which a matter is exported."""

import io
import zipfile

from chambers_gateway.handover import Handover


def test_any_name_is_safe_to_unpack_and_none_hides_another():
    names = {
        "../../etc/passwd": "__/__/etc/passwd",
        "/a\\b:c?.txt": "_/a_b_c_.txt",
        "NUL.txt": "_NUL.txt",
        "é.txt": "é.txt",
        "E\u0301.TXT": "E\u0301 (2).TXT",
        "契" * 99 + ".pdf": "契" * 50 + ".pdf",
        "end. ": "end._",
    }
    handover = Handover()
    sent = b"".join(handover.add(name, b"1") + handover.add("", b"2") for name in names) + handover.close()
    with zipfile.ZipFile(io.BytesIO(sent)) as archive:
        assert {name: archive.read(name) for name in archive.namelist()} == dict.fromkeys(
            names.values(), b"12"
        )
