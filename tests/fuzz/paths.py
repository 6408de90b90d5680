"""Any text is either refused as a path or kept exactly, and repeated decoding never changes its segments."""

import posixpath
from random import Random
from urllib.parse import unquote

from chambers_core.errors import Invalid
from chambers_vfs.paths import Path
from tests.support.fuzzing import mutate

TRICKY_FRAGMENTS = (
    "/", "/", "\\", ".", "..", "%", "%2F", "%2f", "%5C", "%2e", "%25", "25", "2", "F", "%32", "%46", "e",
)  # fmt: skip
_FRAGMENTS = (
    *TRICKY_FRAGMENTS,
    "m1",
    "ü",
    " ",
    "\0",
    "://",
    "\u2028",
    "\ud800",
    "%c0%af",
    "%" + "25" * 500,
    "a" * 500,
)


def check(text):
    try:
        path = Path.parse(text)
    except Invalid:
        return
    assert str(path).encode() == text.encode()
    assert len(text.splitlines()) == 1
    assert Path("files", "m1").covers(path) == f"{text}/".startswith("files://m1/")
    tail = text.partition("://")[2]
    for _ in range(4):
        tail = unquote(tail).replace("\\", "/")
        assert posixpath.normpath(f"/{tail}") == f"/{tail}"
        assert tail.count("/") == len(path.rest)


def case(seed):
    random = Random(seed)
    text = "files://m1/" + "".join(random.choices(_FRAGMENTS, k=random.randint(0, 8)))
    check(text)
    check(mutate(text.encode(errors="replace"), random).decode(errors="surrogateescape"))
