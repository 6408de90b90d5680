"""Ranked search of one firm's folder of authorities. It runs in a worker process, since it reads files.

The index is a cache on this replica's disk, and each search first brings it up to date with the folder.
Each firm has its own index, so that not even the ranking depends on another firm's words.
"""

import os
import pathlib
import re
from collections.abc import Iterator
from hashlib import sha256
from urllib.parse import quote

import sqlalchemy as sa

from chambers_readers import READER_VERSION
from chambers_readers.formats import detect_format
from chambers_readers.pages import PagePart, decode_passages, encode_passages, paginate, searchable_text, trim
from chambers_runtime.shared.authorities.excerpts import NONE_LOADED, AuthorityExcerpt, SearchResults

_SUFFIXES = (".docx", ".md", ".pdf", ".txt")
_MAX_FILE_BYTES = 100 * 2**20
_EXCERPT_CHARACTERS = 1500
_EXCERPTS_PER_FILE = 2
_UNREADABLE_SHOWN = 10
_MAX_ATTEMPTS = 2
# Each file has a range of row ids, since FTS5 can find a file's rows quickly only by id.
_ROWS_PER_FILE = 2**24
_TERM = re.compile(r'["“]([^"“”]+)["”]|(\w+)')

_CREATE_INDEX = (
    "DROP TABLE IF EXISTS files",
    "DROP TABLE IF EXISTS passages",
    # `passages` counts the file's rows. It is NULL until the file has been read.
    "CREATE TABLE files"
    " (id INTEGER PRIMARY KEY, name TEXT UNIQUE, stamp TEXT, passages INTEGER, attempts INTEGER DEFAULT 0)",
    "CREATE VIRTUAL TABLE passages USING fts5"
    "(name, text, page UNINDEXED, encoded UNINDEXED, tokenize='porter unicode61 remove_diacritics 2')",
    f"PRAGMA user_version = {READER_VERSION}",
)
_RANKED = sa.text(
    "SELECT name, page, encoded FROM passages WHERE passages MATCH :query"
    " ORDER BY bm25(passages, 3, 1) LIMIT 200"
)
_UNREADABLE = sa.text("SELECT name FROM files WHERE coalesce(passages, 0) = 0 ORDER BY name")


def search(root: pathlib.Path, cache: pathlib.Path, firm: str, query: str, limit: int) -> SearchResults:
    # The firm's id is never joined to a path, since it may contain `..` or a slash.
    folder = next((each for each in root.iterdir() if each.name == firm and each.is_dir()), None)
    if folder is None:
        return NONE_LOADED
    cache.mkdir(mode=0o700, parents=True, exist_ok=True)
    index = cache / f"{sha256(os.fsencode(folder)).hexdigest()}.sqlite"
    engine = sa.create_engine(sa.URL.create("sqlite", database=str(index)), poolclass=sa.NullPool)
    with engine.connect() as connection:
        _update_index(connection, folder)
        unreadable = connection.scalars(_UNREADABLE).all()
        terms = _to_fts_query(query)
        ranked = connection.execute(_RANKED, {"query": terms}).all() if terms else []
    excerpts: list[AuthorityExcerpt] = []
    for name, page, encoded in ranked:
        if len(excerpts) < limit and sum(each.title == name for each in excerpts) < _EXCERPTS_PER_FILE:
            path = f"authorities://{quote(firm, safe='')}/{quote(name)}"
            excerpts.append(
                AuthorityExcerpt(path, name, trim(decode_passages(encoded, page)), anchor=f"p{page}")
            )
    notice = (
        f"{len(unreadable)} of the firm's files were not searched, as they are scans, damaged, too large "
        f"or not {', '.join(_SUFFIXES)}: {'; '.join(unreadable[:_UNREADABLE_SHOWN])}"
    )
    return SearchResults(excerpts, [notice] if unreadable else [])


def _to_fts_query(query: str) -> str:
    """Matches any of the words and quoted phrases. Nothing else in a query is syntax."""
    phrases = (" ".join(re.findall(r"\w+", phrase or word)) for phrase, word in _TERM.findall(query))
    return " OR ".join(f'"{each}"' for each in dict.fromkeys(phrases) if each)


def _update_index(connection: sa.Connection, folder: pathlib.Path) -> None:
    execute = connection.exec_driver_sql
    if execute("PRAGMA user_version").scalar() != READER_VERSION:
        for statement in _CREATE_INDEX:
            execute(statement)
    on_disk = {name: (file, stamp) for name, file, stamp in _list_files(folder)}
    new = {name: stamp for name, (_, stamp) in on_disk.items()}
    for number, name, stamp in execute("SELECT id, name, stamp FROM files").all():
        if new.get(name) == stamp:
            del new[name]
        else:
            first = number * _ROWS_PER_FILE
            execute("DELETE FROM passages WHERE rowid BETWEEN ? AND ?", (first, first + _ROWS_PER_FILE - 1))
            execute("DELETE FROM files WHERE id = ?", (number,))
    for row in new.items():
        execute("INSERT INTO files (name, stamp) VALUES (?, ?)", row)
    unread = execute("SELECT id, name FROM files WHERE passages IS NULL AND attempts < ?", (_MAX_ATTEMPTS,))
    for number, name in unread.all():
        # The attempt is saved first, so that a file that crashes this process cannot fail every search.
        execute("UPDATE files SET attempts = attempts + 1 WHERE id = ?", (number,))
        connection.commit()
        parts = _read_parts(on_disk[name][0])
        for row_id, (page, _, _, passages) in enumerate(parts, number * _ROWS_PER_FILE):
            execute(
                "REPLACE INTO passages (rowid, name, text, page, encoded) VALUES (?, ?, ?, ?, ?)",
                (row_id, name, searchable_text(passages), page, encode_passages(passages)),
            )
        execute("UPDATE files SET passages = ? WHERE id = ?", (len(parts), number))
    connection.commit()


def _read_parts(file: pathlib.Path) -> list[PagePart]:
    """The parts that have words. There are none if the file cannot be read."""
    try:
        if file.suffix.lower() not in _SUFFIXES or file.stat().st_size > _MAX_FILE_BYTES:
            return []
        _, read = detect_format(file, file.name, save_attachment=lambda name, data: None)
        parts = paginate(read(), _EXCERPT_CHARACTERS)
        return [part for part in parts if searchable_text(part.passages).strip()]
    except Exception:
        return []


def _list_files(folder: pathlib.Path, prefix: str = "") -> Iterator[tuple[str, pathlib.Path, str]]:
    """Yields each file's name, its path, and a stamp that changes when the file does.

    Links are not followed, since one could lead into another firm's folder.
    """
    for entry in os.scandir(folder):
        name = prefix + os.fsencode(entry.name).decode(errors="backslashreplace")
        # `~$` marks Word's lock on an open file.
        if entry.name.startswith((".", "~$")) or entry.name in ("Thumbs.db", "desktop.ini"):
            continue
        if entry.is_dir(follow_symlinks=False):
            yield from _list_files(folder / entry.name, f"{name}/")
        elif entry.is_file(follow_symlinks=False):
            stat = entry.stat()
            yield name, folder / entry.name, f"{stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns}"
