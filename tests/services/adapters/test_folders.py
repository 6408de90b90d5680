"""Uploading a folder or a zip, and listing one folder."""

import io
import struct
import zipfile

import pytest

from chambers_core.errors import NotFound, Unavailable
from chambers_vfs import local_files
from chambers_vfs.folders import upload_folder

pytestmark = pytest.mark.asyncio(loop_scope="module")

FILES = {
    "index.txt": b"Index",
    "Leases/a.txt": b"Rent",
    "Leases/Zoe\u0308 100%/a.txt": b"Rent",
    "Leases 2/b.txt": b"Term",
    "leases_/broken.pdf": b"%PDF-1.4 nothing",
}


def zipped(files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(saved := io.BytesIO(), "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return saved.getvalue()


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


def reasons(result):
    return {each.name: each.reason for each in result.failed}


async def test_a_folder_and_its_zip_give_the_same_files_each_in_its_folder(vfs, matter, tmp_path):
    root, litter = f"files://{matter}", {".DS_Store": b"x", "__MACOSX/._index.txt": b"x", "~$a.docx": b"x"}
    write(tmp_path, {"room.ZIP": zipped(FILES | litter | {"Empty/": b""})})
    progress = []

    first = await upload_folder(
        vfs, write(tmp_path / "room", FILES | litter), root, progress=lambda *at: progress.append(at)
    )
    second = await upload_folder(vfs, tmp_path / "room.ZIP", root)

    paths = {each.name: each.path for each in first.files}
    assert (set(paths), first.failed) == (set(FILES), [])
    assert {each.name: each.path for each in second.files} == paths
    assert [each.name for each in second.files if "damaged" in each.notice] == ["leases_/broken.pdf"]
    assert progress[-1] == (sum(map(len, FILES.values())),) * 2
    for folder, names in {
        "": FILES,
        "/Leases": list(FILES)[1:3],
        "/Leases/Zoë 100%": list(FILES)[2:3],
    }.items():
        assert {each.path for each in (await vfs.list(root + folder)).entries} == {
            paths[each] for each in names
        }
    assert not (await vfs.list(f"{root}/Leases", query="term")).entries
    with pytest.raises(NotFound, match="no such folder"):
        await vfs.list(f"{root}/leases")


async def test_after_a_break_only_what_is_missing_is_sent(vfs, matter, tmp_path, monkeypatch):
    upload, sent = vfs.upload, []

    async def send_two(path, name, content, **options):
        if len(sent) == 2:
            raise Unavailable("The gateway is down.")
        sent.append(name)
        return await upload(path, name, content, **options)

    monkeypatch.setattr(vfs, "upload", send_two)
    source, target = write(tmp_path, FILES), f"files://{matter}/Data room"
    counts = []
    for _ in range(4):
        sent.clear()
        result = await upload_folder(vfs, source, target, concurrency=1)
        counts.append((len(sent), len(result.files), len(result.failed)))

    assert counts == [(2, 2, 3), (2, 4, 1), (1, 5, 0), (0, 5, 0)]
    assert len((await vfs.list(target)).entries) == 5


async def test_bad_files_and_zip_bombs_are_named_and_the_rest_go_on(vfs, matter, tmp_path, monkeypatch):
    nested = b"Deep"
    for name in ("deep.txt", "3.zip", "2.zip", "1.zip"):
        nested = zipped({name: nested})
    liar = bytearray(zipped({"liar.txt": bytes(10**6)}))
    struct.pack_into("<I", liar, liar.rindex(b"PK\x01\x02") + 24, 10)
    monkeypatch.setattr(local_files, "MAX_ZIP_FILES", 20)
    files = {
        "mixed.zip": zipped(
            {"good.txt": b"Good", "bomb.txt": bytes(11 * 2**20), "../up.txt": b"Up", "a\\b.txt": b"B"}
        ),
        "many small.zip": zipped({f"{number}.txt": bytes(4 * 2**20) for number in range(3)}),
        "crowd.zip": zipped({f"{number}.txt": b"" for number in range(21)}),
        "cut.zip": zipped({"a.txt": b"Text"})[:40],
        "lzma.zip": zipped({"a.txt": b"Text"}, zipfile.ZIP_LZMA),
        "liar.zip": bytes(liar),
        "nested.zip": nested,
    }
    (write(tmp_path, files) / "link").symlink_to(tmp_path)

    result = await upload_folder(vfs, tmp_path, f"files://{matter}")

    assert [each.name for each in result.files] == ["mixed.zip/good.txt", "mixed.zip/a/b.txt"]
    expected = {
        "mixed.zip/bomb.txt": "zip bomb",
        "mixed.zip/../up.txt": "`..`",
        "many small.zip": "zip bomb",
        "crowd.zip": "more than 20 files",
        "cut.zip": "damaged",
        "lzma.zip/a.txt": "unusual",
        "liar.zip/liar.txt": "damaged",
        "nested.zip/1.zip/2.zip/3.zip": "inside 3 other zips",
        "link": "link",
    }
    assert reasons(result).keys() == expected.keys()
    assert [name for name, words in expected.items() if words not in reasons(result)[name]] == []
