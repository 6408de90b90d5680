"""What can be done with a stored document, whichever API asks."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import NamedTuple, TypeVar

from pydantic import BaseModel

from chambers_core.database import Database
from chambers_core.errors import Conflict, Invalid, TooLarge
from chambers_core.requests import find_result, once
from chambers_docedit.api.commits import Commits
from chambers_docedit.api.watchers import Watchers
from chambers_docedit.engine.compare.comparison import DEFAULT_AUTHOR, Comparison, compare_files
from chambers_docedit.engine.create.copies import Leftover, make_clean_copy
from chambers_docedit.engine.model.change import DocumentChange
from chambers_docedit.engine.planner.batch import plan_batch
from chambers_docedit.engine.planner.request import Author, EditRequest, check_author_name, revision_date
from chambers_docedit.engine.planner.results import BatchResult
from chambers_docedit.engine.review.comments import CommentAction, plan_comment_action
from chambers_docedit.engine.review.selection import SelectMany, SelectOne, plan_decision
from chambers_docedit.settings import DocEditSettings
from chambers_docedit.storage import store
from chambers_docedit.storage.cache import DocumentCache, OpenDocument
from chambers_docedit.storage.keys import DocumentKey
from chambers_docedit.storage.store import TYPING, NewVersion, SuggestionOwner
from chambers_docedit.workers import Workers
from chambers_docedit.yjs.conversion import export_word_file, media_type
from chambers_docedit.yjs.pushes import apply_push, validate_push
from chambers_vfs.kit import Call, File, Write
from chambers_word.tree import SuggestionSource

R = TypeVar("R", bound=BaseModel)
T = TypeVar("T")

_EDIT_ATTEMPTS = 2
# Typing needs no second look, so unlike an edit it can lose several races and still be right.
_PUSH_ATTEMPTS = 8
# A full batch of ordinary commands touches fewer.
_QUICK_NODES = 200
_ACTIONS = {True: "accept", False: "reject", None: "confirm"}


class DecisionResult(BaseModel):
    content_version_id: str
    decided: list[str]
    skipped: list[str]


class _Intent(NamedTuple):
    """A change that has been planned, and what the log is to say of it."""

    change: DocumentChange
    suggestions: list[str]
    explanations: list[str]


class DocumentService:
    def __init__(
        self, database: Database, workers: Workers, watchers: Watchers, settings: DocEditSettings
    ) -> None:
        self._database = database
        self._workers = workers
        self._commits = Commits(database, workers, watchers)
        self._open = DocumentCache(database, workers, settings.document_cache_bytes)
        self._most_growth = settings.document_growth_bytes

    async def read(self, key: DocumentKey, view: Callable[[OpenDocument], T], version_id: str = "") -> T:
        """`view` may run in another thread, and must keep nothing of the document."""

        def viewing(opened: OpenDocument) -> Awaitable[T]:
            return self._open.work_on(opened, partial(view, opened))

        if version_id:
            return await self._open.use_past(key, key.version(version_id), viewing)
        return await self._open.use(key, viewing)

    async def edit(self, call: Write, request: EditRequest) -> BatchResult:
        run, owner = call.caller.run, SuggestionOwner.of(call.caller)
        if run and request.direct_structure:
            raise Invalid("An agent cannot set direct_structure; leave it out.")
        if run and run.direct_structure:
            request = request.model_copy(update={"direct_structure": True})

        def planning(opened: OpenDocument) -> tuple[_Intent, BatchResult]:
            self._check_room(opened, 0)
            source = SuggestionSource.AGENT if run else SuggestionSource.PERSON
            author = Author(call.caller.author, source, lambda each: opened.owners.get(each.id) == owner)
            planned = plan_batch(
                opened.document, request, author, version=opened.version_id, date=revision_date()
            )
            result = planned.result(_after(opened, planned.change))
            return _Intent(planned.change, planned.created_ids, planned.explanations), result

        return await self._write(call, "edit", BatchResult, planning)

    async def decide(
        self, call: Write, choice: SelectOne | SelectMany, shown: str | None, *, accept: bool | None
    ) -> DecisionResult:
        """`shown` is the version that the reviewer saw, where the choice has no hash to go by.

        Where `accept` is `None`, the reviewer confirms what was recommended.
        """

        def planning(opened: OpenDocument) -> tuple[_Intent, DecisionResult]:
            if shown not in (None, opened.version_id):
                raise Conflict(
                    "The document has changed since it was shown; look at it again before deciding."
                )
            change, decided, skipped = plan_decision(opened.document, choice, accept=accept)
            result = DecisionResult(
                content_version_id=_after(opened, change), decided=decided, skipped=skipped
            )
            return _Intent(change, decided, []), result

        return await self._write(call, _ACTIONS[accept], DecisionResult, planning)

    async def decide_comments(self, call: Write, action: CommentAction, ids: set[str]) -> DecisionResult:
        def planning(opened: OpenDocument) -> tuple[_Intent, DecisionResult]:
            change = plan_comment_action(opened.document, action, ids)
            result = DecisionResult(
                content_version_id=_after(opened, change), decided=sorted(ids), skipped=[]
            )
            return _Intent(change, result.decided, []), result

        return await self._write(call, action, DecisionResult, planning)

    async def push(self, call: Call, update: bytes) -> str:
        """Store an editor's update, and give the version. One that is stored already changes nothing."""

        async def attempt(opened: OpenDocument) -> str | None:
            self._check_room(opened, len(update))
            is_quick = await self._workers.aside(call.firm, partial(validate_push, opened.replica, update))
            won = await self._commits.commit(
                opened, lambda: NewVersion(TYPING, call.caller, apply_push(opened.replica, update)), is_quick
            )
            return opened.version_id if won else None

        return await self._racing(key_of(call), _PUSH_ATTEMPTS, attempt)

    async def export(
        self, key: DocumentKey, version_id: str = "", *, with_internal: bool = False, author: str = ""
    ) -> File:
        head = await self._database.read(store.head, key)
        version = key.version(version_id) if version_id else head.version
        package, log = await self._database.read(store.package_and_log, key, version)
        content = await self._workers.run(
            key.firm,
            export_word_file,
            package,
            [each.update for each in log],
            with_internal,
            author and check_author_name(author),
        )
        return File(head.file_name, media_type(head.file_name), content)

    async def clean_copy(self, key: DocumentKey, version_id: str) -> tuple[File, list[Leftover]]:
        file = await self.export(key, version_id)
        data, leftovers = await self._workers.run(key.firm, make_clean_copy, file.content)
        name = file.name.rpartition(".")[0] + ".docx"
        return File(name, media_type(name), data), leftovers

    async def compare(self, firm: str, first: File, second: File, author: str) -> Comparison:
        return await self._workers.run(
            firm, compare_files, first.content, second.content, author or DEFAULT_AUTHOR
        )

    async def erase(self, firm: str, matter: str) -> None:
        await self._database.erase(store.erase, firm, matter)
        self._open.drop_matter(firm, matter)

    async def _write(
        self, call: Write, action: str, kind: type[R], planning: Callable[[OpenDocument], tuple[_Intent, R]]
    ) -> R:
        async def attempt(opened: OpenDocument) -> R | None:
            if (first := await self._database.read(find_result, call.request, kind)) is not None:
                return first
            intent, result = await self._workers.aside(call.firm, partial(planning, opened))
            if not intent.change:
                return await self._database.write(once, call.request, kind, lambda: result)
            won = await self._commits.commit(
                opened,
                lambda: NewVersion(action, call.caller, opened.replica.apply(intent.change), *intent[1:]),
                len(intent.change) < _QUICK_NODES,
                (call.request, result),
            )
            return result if won else None

        return await self._racing(key_of(call), _EDIT_ATTEMPTS, attempt)

    async def _racing(
        self, key: DocumentKey, attempts: int, attempt: Callable[[OpenDocument], Awaitable[T | None]]
    ) -> T:
        """An attempt gives `None` if another replica committed first. Then catch up, and try again."""
        for _ in range(attempts):
            if (result := await self._open.use(key, attempt)) is not None:
                return result
        raise Conflict(
            "Others kept changing the document, so nothing was applied; read it again and reissue."
        )

    def _check_room(self, opened: OpenDocument, added: int) -> None:
        if opened.growth + added > self._most_growth:
            raise TooLarge(
                f"The document's changes would pass {self._most_growth / 2**20:.3g} MB; "
                "export it, upload the file, and carry on in that."
            )


def key_of(call: Call) -> DocumentKey:
    return DocumentKey.at(call.firm, call.path)


def _after(opened: OpenDocument, change: DocumentChange) -> str:
    return opened.key.version_id(opened.version + bool(change))
