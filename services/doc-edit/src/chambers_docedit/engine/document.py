"""A Word file that is read, edited and reviewed in this process, with no server and no Yjs."""

from hashlib import sha256
from typing import NamedTuple

from chambers_docedit.engine.model.change import DocumentChange
from chambers_docedit.engine.model.document import EditableDocument
from chambers_docedit.engine.planner.batch import BatchPlan, plan_batch
from chambers_docedit.engine.planner.request import Author, EditRequest, check_author_name, revision_date
from chambers_docedit.engine.review.advice import with_recommendations
from chambers_docedit.engine.review.choice import Many, One, Ruling, rule
from chambers_word.comments.model import find_explanations, is_internal
from chambers_word.tree import SuggestionSource
from chambers_word.word_file import WordFile


class LeftOut(NamedTuple):
    kind: str
    """`comment`, `explanation` or `recommendation`."""
    id: str
    author: str
    text: str


def version_of(data: bytes) -> str:
    return sha256(data).hexdigest()[:16]


class OfflineDocument:
    def __init__(self, data: bytes, *, with_internal: bool = False) -> None:
        """`with_internal` is for a file that is to stay within the firm."""
        self._file = WordFile(data)
        self.document = EditableDocument(self._file.stories, self._file.definitions, self._file.comments)
        self._with_internal = with_internal
        self._latest: bytes | None = data
        self._is_fit_to_save = with_internal or not any(map(is_internal, self._file.comments.values()))

    @property
    def version(self) -> str:
        """Of the file as it was opened or, once it has been changed or saved, as it is saved."""
        return version_of(self._latest or self.save())

    def edit(self, request: EditRequest, author: str) -> BatchPlan:
        """With no table of owners, a suggestion is one's own if it bears one's name."""
        writer = Author(
            check_author_name(author), SuggestionSource.AGENT, lambda suggestion: suggestion.author == author
        )
        version = self.version if request.content_version_id else ""
        planned = plan_batch(self.document, request, writer, version=version, date=revision_date())
        self._apply(planned.change)
        return planned

    def decide(self, *choices: One | Many, accept: bool) -> Ruling:
        ruling = rule(self.document, *choices, accept=accept)
        self._apply(ruling.change)
        return ruling

    def save(self) -> bytes:
        if self._latest is None or not self._is_fit_to_save:
            stories, comments = self.document.stories, self.document.comments
            if self._with_internal:
                stories, comments = with_recommendations(self.document, self._file.comments)
            self._latest = self._file.save(stories, comments, with_internal=self._with_internal)
            self._is_fit_to_save = True
        return self._latest

    def left_out(self) -> list[LeftOut]:
        """What the document holds and the saved file does not."""
        if self._with_internal:
            return []
        document = self.document
        internal = ((key, each) for key, each in document.comments.items() if is_internal(each))
        explained = find_explanations(document.marked(*document.suggestion_ids))
        return [
            *(
                LeftOut("recommendation", key, each["author"], f"{each['decision']}: {each['explanation']}")
                for key, each in document.recommendations.items()
            ),
            *(LeftOut("comment", key, each["author"], each["text"]) for key, each in internal),
            *(LeftOut("explanation", each.id, each.author, each.comment) for _, each in explained),
        ]

    def _apply(self, change: DocumentChange) -> None:
        if change:
            self.document.apply(change)
            self._latest = None
