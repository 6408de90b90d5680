"""The operations on a stored document, which the `documents` adapter and `DocEditService` share.

Every write takes the same steps: lock the cached document, plan the change, apply it to the replica, and
commit its update if the stored version has not moved. If another process committed first, it starts again.
"""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Generic, NamedTuple, TypeVar

from pydantic import BaseModel
from pydantic_core import to_json

from chambers_core.database import Database
from chambers_core.errors import Conflict, Denied, Invalid, TooLarge
from chambers_core.requests import find_result, once
from chambers_docedit.api.exports import ExportOptions, TextChange, export_file, list_changes
from chambers_docedit.api.watchers import Watchers
from chambers_docedit.engine.compare.comparison import DEFAULT_AUTHOR, Comparison, compare_files
from chambers_docedit.engine.create.copies import Leftover, make_clean_copy
from chambers_docedit.engine.model.document import EditableDocument, copy_document, open_file
from chambers_docedit.engine.model.steps import DocumentChange
from chambers_docedit.engine.planner.batch import plan_batch
from chambers_docedit.engine.planner.request import Author, EditRequest, check_author_name, revision_date
from chambers_docedit.engine.planner.results import BatchResult
from chambers_docedit.engine.review.comments import CommentAction, plan_comment_action
from chambers_docedit.engine.review.decision import SelectMany, SelectOne, plan_decision
from chambers_docedit.settings import DocEditSettings
from chambers_docedit.storage import history, provenance, store
from chambers_docedit.storage.cache import DocumentCache, OpenDocument
from chambers_docedit.storage.deletion import delete_document
from chambers_docedit.storage.keys import NAMESPACE, DocumentKey
from chambers_docedit.storage.store import TYPING, LogEntry, NewVersion, SuggestionOwner
from chambers_docedit.workers import Workers, run_to_completion
from chambers_docedit.yjs.authorship import TypingAuthor
from chambers_docedit.yjs.block_versions import PushBase
from chambers_docedit.yjs.conversion import media_type
from chambers_docedit.yjs.encoding import EMPTY_UPDATE
from chambers_docedit.yjs.pushes import apply_push, validate_push
from chambers_vfs.admin import Deletion
from chambers_vfs.kit import Call, File, Page, Write
from chambers_vfs.paths import Path
from chambers_word.tree import SuggestionSource

R = TypeVar("R", bound=BaseModel)
T = TypeVar("T")

_EDIT_ATTEMPTS = 4
# A push is cheaper to retry than an edit, which must be planned again each time.
_PUSH_ATTEMPTS = 8
_RESERVATION_POLL_SECONDS = 0.002
_FINGERPRINTS_PER_PAGE = 10_000
_ACTIONS = {True: history.ACCEPT, False: history.REJECT, None: history.CONFIRM}
_AS_STORED = ExportOptions()


class DecisionResult(BaseModel):
    content_version_id: str
    decided: list[str]
    skipped: list[str]


class PlannedWrite(NamedTuple, Generic[R]):
    change: DocumentChange | None
    version: NewVersion | None
    result: R


class DocumentService:
    def __init__(
        self, database: Database, workers: Workers, watchers: Watchers, settings: DocEditSettings
    ) -> None:
        self._database = database
        self._workers = workers
        self._watchers = watchers
        self._cache = DocumentCache(database, workers, settings.document_cache_bytes)
        self._max_growth = settings.document_growth_bytes
        self._has_lost_race = False

    async def read(self, key: DocumentKey, view: Callable[[OpenDocument], T], version_id: str = "") -> T:
        """Return `view(document)`. It may run in a thread, and must keep no reference to the document."""
        version = await self._database.read(store.find_version, key, version_id) if version_id else None
        async with self._cache.open_version(key, version) if version else self._cache.open(key) as opened:
            return await self._cache.run(opened, view)

    async def keep_open(self, key: DocumentKey, first_version: EditableDocument) -> None:
        await self._cache.add(key, first_version)

    async def edit(self, call: Write, request: EditRequest) -> BatchResult:
        run, owner = call.caller.run, SuggestionOwner.from_caller(call.caller)
        if run and request.direct_structure:
            raise Invalid("An agent cannot set direct_structure; leave it out.")
        if run and run.direct_structure:
            request = request.model_copy(update={"direct_structure": True})
        source = SuggestionSource.AGENT if run else SuggestionSource.PERSON
        others = {path: await self._open_source(call, Path.parse(path)) for path in request.source_paths}

        async def plan(opened: OpenDocument) -> PlannedWrite[BatchResult]:
            self._check_growth(opened, 0)
            author = Author(call.caller.author, source, partial(opened.is_owner, owner))
            sources = {path: other or opened.document for path, other in others.items()}
            planner = partial(plan_batch, version=opened.version_id, date=revision_date(), sources=sources)
            batch = await self._workers.run(call.firm, planner, opened.document, request, author)
            version = NewVersion("edit", call.caller, batch.created_ids, batch.explanations)
            return PlannedWrite(batch.change, version, batch.result(_version_after(opened, batch.change)))

        return await self.write(call, BatchResult, plan)

    async def _open_source(self, call: Write, path: Path) -> EditableDocument | None:
        """Return a private copy of a document to copy from, or `None` if it is the one being edited."""
        if path not in call.sources:
            raise Denied(
                "copy_from names a path that the ticket does not; send the edit through the gateway."
            )
        if path == call.path:
            return None
        if path.namespace == NAMESPACE:
            key = DocumentKey.from_path(call.firm, path)
            return await self.read(key, lambda opened: copy_document(opened.document))
        if path not in call.files:
            raise Invalid("The file in copy_from did not come with the call; send it through the gateway.")
        return (await self._workers.convert_in_thread(call.firm, open_file, await call.files[path].read()))[1]

    async def decide(
        self, call: Write, choice: SelectOne | SelectMany, shown_version: str | None, accept: bool | None
    ) -> DecisionResult:
        """Accept or reject suggestions. If `accept` is `None`, follow each one's recommendation.

        `shown_version` is the version that the reviewer saw. It guards a choice that has no hash.
        """

        async def plan(opened: OpenDocument) -> PlannedWrite[DecisionResult]:
            if shown_version not in (None, opened.version_id):
                raise Conflict(
                    "The document has changed since it was shown; look at it again before deciding."
                )
            change, decided, skipped = await self._workers.run(
                call.firm, plan_decision, opened.document, choice, accept=accept
            )
            version_id = _version_after(opened, change)
            result = DecisionResult(content_version_id=version_id, decided=decided, skipped=skipped)
            return PlannedWrite(change, NewVersion(_ACTIONS[accept], call.caller, decided), result)

        return await self.write(call, DecisionResult, plan)

    async def decide_comments(self, call: Write, action: CommentAction, ids: set[str]) -> DecisionResult:
        async def plan(opened: OpenDocument) -> PlannedWrite[DecisionResult]:
            change = await self._workers.run(call.firm, plan_comment_action, opened.document, action, ids)
            version_id = _version_after(opened, change)
            result = DecisionResult(content_version_id=version_id, decided=sorted(ids), skipped=[])
            return PlannedWrite(change, NewVersion(action, call.caller, result.decided), result)

        return await self.write(call, DecisionResult, plan)

    async def write(
        self, call: Write, result_type: type[R], plan: Callable[[OpenDocument], Awaitable[PlannedWrite[R]]]
    ) -> R:
        """Plan a change on the locked document and commit it. A repeated request gets its first result."""
        for _ in range(_EDIT_ATTEMPTS):
            async with self._cache.open(DocumentKey.from_call(call)) as opened:
                if first := await self._database.read(find_result, call.request, result_type):
                    return first
                if stored := await self._apply_and_commit(opened, await plan(opened), call):
                    return stored
        raise _too_many_conflicts()

    async def push(self, call: Call, update: bytes, base: PushBase | None) -> str | None:
        """Store an editor's update and return the version id. A repeated update changes nothing.

        Returns `None`, and stores nothing, if someone else has changed the same blocks since `base`.
        """
        author, editor = TypingAuthor.of(call.caller), base.client_id if base else None
        for _ in range(_PUSH_ATTEMPTS):
            async with self._cache.open(DocumentKey.from_call(call)) as opened:
                self._check_growth(opened, len(update))
                if base and opened.replica.block_versions.is_stale(base):
                    return None
                await self._workers.run(call.firm, validate_push, opened.replica, update)
                if not await self._reserve(opened):
                    continue
                opened.is_dirty = True
                applied = await self._workers.run(
                    call.firm, apply_push, opened.replica, update, author, editor
                )
                if await self._commit(opened, applied, NewVersion(TYPING, call.caller)):
                    return opened.version_id
        raise _too_many_conflicts()

    async def export(
        self, key: DocumentKey, version_id: str = "", options: ExportOptions = _AS_STORED
    ) -> File:
        info = await self._database.read(store.get_info, key)
        version = (
            await self._database.read(store.find_version, key, version_id) if version_id else info.version
        )
        options = options._replace(author=options.author and check_author_name(options.author))
        package, log = await self._database.read(store.get_package_and_log, key, version)
        if options.outgoing and log[-1].action == TYPING:
            await self._database.write(history.keep_version, key, version)
        facts = await self._database.read(history.get_baseline_facts, key)
        content, fingerprints = await self._workers.convert(
            key.firm, export_file, package, log, facts, options
        )
        if fingerprints is not None:
            # Nothing in the file says what an agent wrote, so we must know its words if they come back.
            await self._database.write(provenance.record_export, key, fingerprints)
        return File(info.file_name, media_type(info.file_name), content)

    async def list_changes(self, key: DocumentKey, versions: list[int]) -> dict[int, list[TextChange]]:
        package, log = await self._database.read(store.get_package_and_log, key, versions[-1])
        return await self._workers.convert(key.firm, list_changes, package, log, set(versions))

    async def read_fingerprints(self, key: DocumentKey, page_token: str) -> Page:
        """Return a page of the matter's fingerprints. A page token is the digest that comes before it."""
        found = await self._database.read(provenance.of_matter, key.firm, key.matter)
        digests = sorted(each for each in found if each > page_token)
        page = {each: found[each] for each in digests[:_FINGERPRINTS_PER_PAGE]}
        return Page(
            text=to_json(page).decode(), next_page_token=max(page) if len(page) < len(digests) else ""
        )

    async def clean_copy(self, key: DocumentKey, version_id: str) -> tuple[File, list[Leftover]]:
        file = await self.export(key, version_id)
        data, leftovers = await self._workers.convert(key.firm, make_clean_copy, file.content)
        name = file.name.rpartition(".")[0] + ".docx"
        return File(name, media_type(name), data), leftovers

    async def compare(self, firm: str, first: File, second: File, author: str) -> Comparison:
        return await self._workers.convert(
            firm, compare_files, first.content, second.content, author or DEFAULT_AUTHOR
        )

    async def delete(self, call: Write) -> Deletion:
        deletion = await self._database.erase(
            delete_document, key := DocumentKey.from_call(call), call.request
        )
        self._cache.evict(key)
        return deletion

    async def erase(self, firm: str, matter: str) -> None:
        await self._database.erase(store.erase_matter, firm, matter)
        self._cache.evict_matter(firm, matter)

    async def _apply_and_commit(
        self, opened: OpenDocument, planned: PlannedWrite[R], call: Write
    ) -> R | None:
        """Return the request's stored result, or `None` if another process committed first."""
        change, version, result = planned
        if version is None or not (change or version.details):
            return await self._database.write(once, call.request, type(result), lambda: result)
        if not await self._reserve(opened):
            return None
        opened.is_dirty = True
        update = EMPTY_UPDATE
        if change:
            update = await self._workers.run(opened.key.firm, opened.replica.apply, change)
        return result if await self._commit(opened, update, version, (call.request, result)) else None

    async def _reserve(self, opened: OpenDocument) -> bool:
        """Reserve the next version before changing the replica. Returns False if the document is stale.

        Yjs cannot undo, so a race that is lost after the change costs a reload. A reservation avoids that
        for one more transaction, which is worth it only for a large document when other processes write too.
        """
        if not (self._has_lost_race and opened.is_large):
            return True
        while True:
            status = await self._database.write(store.reserve, opened.key, opened.version)
            if status != "busy":
                return status == "reserved"
            await asyncio.sleep(_RESERVATION_POLL_SECONDS)

    async def _commit(
        self, opened: OpenDocument, update: bytes, version: NewVersion, reply: store.Reply | None = None
    ) -> bool:
        """Store the update that made the document dirty. Unless this succeeds, the cache will reload it."""
        version = version._replace(tag=opened.own_tag)
        transaction = self._database.write(store.commit, opened.key, opened.version, update, version, reply)
        if not await run_to_completion(transaction):
            self._has_lost_race = True
            return False
        if update:
            owner = SuggestionOwner.from_caller(version.caller)
            opened.advance(
                LogEntry(opened.version + 1, update, owner, version.action, version.suggestions, version.tag)
            )
            self._watchers.notify(opened.key)
        opened.is_dirty = False
        return True

    def _check_growth(self, opened: OpenDocument, added: int) -> None:
        if opened.growth + added > self._max_growth:
            raise TooLarge(
                f"The document's changes would pass {self._max_growth / 2**20:.3g} MB; "
                "export it, upload the file, and carry on in that."
            )


def next_version_id(opened: OpenDocument) -> str:
    return opened.key.version_id(opened.version + 1, opened.own_tag)


def _version_after(opened: OpenDocument, change: DocumentChange) -> str:
    return next_version_id(opened) if change else opened.version_id


def _too_many_conflicts() -> Conflict:
    return Conflict("Others kept changing the document, so nothing was applied; read it again and resend.")
