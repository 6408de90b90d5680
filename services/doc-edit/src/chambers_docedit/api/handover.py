"""A matter's documents as a firm hands them over."""

from collections.abc import AsyncIterator
from dataclasses import replace
from datetime import UTC, datetime
from itertools import groupby
from pathlib import PurePath

from chambers_core.database import Database
from chambers_docedit.api.service import DocumentService
from chambers_docedit.storage import store
from chambers_docedit.storage.store import SESSION_SECONDS
from chambers_vfs.kit import File, MatterCall


async def handed_over(database: Database, library: DocumentService, call: MatterCall) -> AsyncIterator[File]:
    """For each, a folder: the document, its history, its first file, and how each sitting left it."""
    for head in await database.read(store.heads, call.firm, call.matter):
        key, suffix = head.key, PurePath(head.file_name).suffix
        current = await library.export(key, key.version_id(head.version), with_internal=True)
        yield replace(current, name=f"{key.document}/{head.file_name}")
        package = await database.read(store.package, key)
        yield File(f"{key.document}/versions/original{suffix}", current.media_type, package)

        rows = (await database.read(store.history, key, through=head.version, limit=head.version))[::-1]
        files = {}
        for _, (*_, last) in groupby(
            rows, lambda row: (row.person, row.agent, row.made_at // SESSION_SECONDS)
        ):
            files[last.version] = f"versions/{key.version_id(last.version)}{suffix}"
            file = await library.export(key, key.version_id(last.version), with_internal=True)
            yield replace(file, name=f"{key.document}/{files[last.version]}")
        history = [
            {
                "version": key.version_id(row.version),
                "time": datetime.fromtimestamp(row.made_at, UTC).isoformat(timespec="seconds"),
                **{
                    name: getattr(row, name)
                    for name in ("action", "person", "agent", "suggestions", "explanations")
                },
                "file": files.get(row.version),
            }
            for row in rows
        ]
        about = {"path": key.path, "title": head.title, "versions": history}
        yield File.of_json(f"{key.document}/history.json", about)
