"""Ranked search of one firm's folder of authorities.

The folder is the truth. The index is a cache on this replica's disk, which each search brings up to date.
Every firm has an index of its own, so that not even the ranking depends on another firm's words.
"""

import os
import pathlib
import re
from collections.abc import Iterator
from hashlib import sha256
from urllib.parse import quote

import sqlalchemy as sa

from chambers_runtime.shared.authorities.results import NONE_LOADED, Source, Sources
from chambers_runtime.shared.authorities.texts import SUFFIXES, passages_of

_SCHEMA = (
    "CREATE TABLE IF NOT EXISTS files"
    " (id INTEGER PRIMARY KEY, name TEXT UNIQUE, stamp TEXT, passages INTEGER)",
    "CREATE VIRTUAL TABLE IF NOT EXISTS passages"
    " USING fts5(name, text, page UNINDEXED, tokenize='porter unicode61 remove_diacritics 2')",
)
_RANKED = (
    "SELECT name, page, text FROM passages WHERE passages MATCH :query"
    " ORDER BY bm25(passages, 3, 1) LIMIT 200"
)
# A file's passages take a range of row ids, which is the one thing by which FTS5 can find them quickly.
_ROWS_PER_FILE = 2**24
_PASSAGES_PER_FILE = 2
_UNREADABLE_SHOWN = 10
_TERM = re.compile(r'["“]([^"“”]+)["”]|(\w+)')


def search(root: pathlib.Path, cache: pathlib.Path, firm: str, query: str, limit: int) -> Sources:
    # Looked up by name, never joined: a firm's id is not known to be safe in a path.
    folder = next((each for each in root.iterdir() if each.name == firm and each.is_dir()), None)
    if folder is None:
        return NONE_LOADED
    cache.mkdir(mode=0o700, parents=True, exist_ok=True)
    index = cache / f"{sha256(os.fsencode(folder)).hexdigest()}.sqlite"
    engine = sa.create_engine(sa.URL.create("sqlite", database=str(index)), poolclass=sa.NullPool)
    with engine.begin() as connection:
        _refresh(connection, folder)
        unreadable = connection.scalars(
            sa.text("SELECT name FROM files WHERE passages = 0 ORDER BY name")
        ).all()
        terms = _terms(query)
        ranked = connection.execute(sa.text(_RANKED), {"query": terms}).all() if terms else []
    sources: list[Source] = []
    for name, page, text in ranked:
        if len(sources) < limit and sum(each.title == name for each in sources) < _PASSAGES_PER_FILE:
            path = f"authorities://{quote(firm, safe='')}/{quote(name)}"
            sources.append(Source(path=path, anchor=f"p{page}", title=name, text=text))
    notice = (
        f"{len(unreadable)} of the firm's files were not searched, as they are scans, damaged, too large "
        f"or not {', '.join(SUFFIXES)}: {'; '.join(unreadable[:_UNREADABLE_SHOWN])}"
    )
    return Sources(sources=sources, notices=[notice] if unreadable else [])


def _terms(query: str) -> str:
    """Any of the words and quoted phrases. Nothing else in a query is syntax."""
    phrases = (" ".join(re.findall(r"\w+", phrase or word)) for phrase, word in _TERM.findall(query))
    return " OR ".join(f'"{each}"' for each in dict.fromkeys(phrases) if each)


def _refresh(connection: sa.Connection, folder: pathlib.Path) -> None:
    for statement in _SCHEMA:
        connection.execute(sa.text(statement))
    present = {name: (file, stamp) for name, file, stamp in _files(folder)}
    for number, name, stamp in connection.execute(sa.text("SELECT id, name, stamp FROM files")).all():
        if name in present and present[name][1] == stamp:
            del present[name]
            continue
        rows = {"first": number * _ROWS_PER_FILE, "last": (number + 1) * _ROWS_PER_FILE - 1}
        connection.execute(sa.text("DELETE FROM passages WHERE rowid BETWEEN :first AND :last"), rows)
        connection.execute(sa.text("DELETE FROM files WHERE id = :id"), {"id": number})
    for name, (file, stamp) in present.items():
        passages = passages_of(file) if file.suffix.lower() in SUFFIXES else []
        number = connection.execute(
            sa.text("INSERT INTO files (name, stamp, passages) VALUES (:name, :stamp, :passages)"),
            {"name": name, "stamp": stamp, "passages": len(passages)},
        ).lastrowid
        if passages:
            connection.execute(
                sa.text("INSERT INTO passages (rowid, name, text, page) VALUES (:row, :name, :text, :page)"),
                [
                    {"row": row, "name": name, "text": text, "page": page}
                    for row, (page, text) in enumerate(passages, number * _ROWS_PER_FILE)
                ],
            )


def _files(folder: pathlib.Path, prefix: str = "") -> Iterator[tuple[str, pathlib.Path, str]]:
    """Links are not followed, since one could lead into another firm's folder."""
    for entry in os.scandir(folder):
        name = prefix + os.fsencode(entry.name).decode(errors="backslashreplace")
        # `~$` marks Word's lock on an open file.
        if entry.name.startswith((".", "~$")) or entry.name in ("Thumbs.db", "desktop.ini"):
            continue
        if entry.is_dir(follow_symlinks=False):
            yield from _files(folder / entry.name, f"{name}/")
        elif entry.is_file(follow_symlinks=False):
            found = entry.stat()
            yield name, folder / entry.name, f"{found.st_size} {found.st_mtime_ns} {found.st_ctime_ns}"
