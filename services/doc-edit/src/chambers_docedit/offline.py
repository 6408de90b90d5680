"""A Word file that is read, edited and reviewed in this process, with no server and no Yjs."""

from hashlib import sha256

from chambers_core.errors import Invalid
from chambers_docedit.model.change import Change
from chambers_docedit.model.document import Document
from chambers_docedit.planner.batch import plan
from chambers_docedit.planner.commands import EditRequest
from chambers_docedit.planner.draft import Author, now
from chambers_docedit.planner.results import Result
from chambers_docedit.review.choice import Many, One, Ruling, rule
from chambers_word.fragments import NOT_XML
from chambers_word.tree import Source
from chambers_word.word_file import WordFile


def version_of(data: bytes) -> str:
    return sha256(data).hexdigest()[:16]


class OfflineDocument:
    def __init__(self, data: bytes) -> None:
        self._file = WordFile(data)
        self.document = Document(self._file.stories, self._file.definitions, self._file.comments)
        self._saved: bytes | None = data
        self._with_explanations = False

    @property
    def version(self) -> str:
        return version_of(self.save())

    def edit(self, request: EditRequest, author: str, *, with_explanations: bool = False) -> list[Result]:
        """With no table of owners, a suggestion is one's own if it bears one's name."""
        if not author.strip() or NOT_XML.search(author):
            raise Invalid("The author's name is blank or holds a control character; give a plain name.")
        self._with_explanations = with_explanations
        writer = Author(author, Source.AGENT, lambda suggestion: suggestion.author == author)
        version = self.version if request.content_version_id else ""
        planned = plan(self.document, request, writer, version=version, date=now())
        self._apply(planned.change)
        return planned.results

    def decide(self, choice: One | Many, *, accept: bool) -> Ruling:
        ruling = rule(self.document, choice, accept=accept)
        self._apply(ruling.change)
        return ruling

    def save(self) -> bytes:
        if self._saved is None:
            self._saved = self._file.save(self.document.stories, with_explanations=self._with_explanations)
        return self._saved

    def _apply(self, change: Change) -> None:
        if change:
            self.document.apply(change)
            self._saved = None
