"""The engine's public API: Word files that are read, edited, reviewed and compared in this process."""

from collections.abc import Callable, Iterable, Mapping
from copy import deepcopy
from hashlib import sha256
from typing import Any, NamedTuple

from pydantic import Field

from chambers_core.errors import Invalid, NotFound
from chambers_docedit.engine.check.findings import Finding
from chambers_docedit.engine.check.proofreader import check_document
from chambers_docedit.engine.compare.comparison import DEFAULT_AUTHOR, Comparison, compare_files
from chambers_docedit.engine.create.copies import CleanCopy, make_clean_copy
from chambers_docedit.engine.model.document import open_file
from chambers_docedit.engine.model.locations import LocationDescriber
from chambers_docedit.engine.model.steps import DocumentChange
from chambers_docedit.engine.outgoing.superseded import without_superseded
from chambers_docedit.engine.planner.batch import plan_batch
from chambers_docedit.engine.planner.request import Author, check_author_name, parse_request, revision_date
from chambers_docedit.engine.planner.results import BatchResult
from chambers_docedit.engine.review.cards import Card, list_cards
from chambers_docedit.engine.review.comments import with_recommendations
from chambers_docedit.engine.review.decision import SelectMany, SelectOne, plan_decision
from chambers_docedit.engine.views.block_map import MappedBlock, map_blocks
from chambers_docedit.engine.views.pages import View, parse_options, render_view, select_blocks
from chambers_word.comments.model import (
    find_explanations,
    flatten_threads,
    is_internal,
    keep_detached_internal,
)
from chambers_word.document.proposals import find_proposals
from chambers_word.formatting.paragraphs import FORMAT_ATTRS
from chambers_word.markup.wml import parse_int
from chambers_word.opc.identity import list_authors, rename_authors
from chambers_word.tree import Node, SuggestionSource, find_suggestion

_VERSION_LENGTH = 16

_Names = str | Iterable[str] | None


class EditResult(BatchResult):
    """The result of each command, and the clauses that the batch renumbers."""

    dry_run: bool = Field(exclude=True)

    @property
    def failed(self) -> bool:
        """Whether any command failed. The others were still applied."""
        return any(result.status.failed for result in self.results)


class ReviewResult(NamedTuple):
    decided: list[str]
    """The ids of the selected suggestions, and of those that had to be decided with them."""
    skipped: list[str]
    """The ids of those left pending, because someone else's typing is mixed into them."""


class DocumentComment(NamedTuple):
    id: str
    author: str
    date: str
    text: str
    internal: bool
    reply_to: str | None
    resolved: bool
    block_id: str | None
    """The block beside which its thread shows. It is `None` if the file anchors the thread nowhere."""
    quote: str
    """The text that its thread is about."""


class TextRun(NamedTuple):
    """Text with one format and one set of pending changes."""

    text: str
    marks: dict[str, Any]
    """The run's own formatting by name, such as `bold` or `textStyle`."""
    inserted: bool
    deleted: bool


class BlockContent(NamedTuple):
    id: str
    label: str | None
    """The full label, such as 8.1(a), or else the bullet."""
    runs: list[TextRun]
    format: dict[str, Any]
    """The paragraph's own formatting by name, such as `styleId` or `indentLeft`."""
    description: str
    """What its pending changes do that the runs do not show, such as `table row deleted`."""
    inserted: bool
    """Whether the paragraph mark, or the table row, is a pending insertion."""
    deleted: bool


class LeftOut(NamedTuple):
    kind: str
    """`comment`, `explanation`, `recommendation`, or `detached_comment` for one whose text was removed."""
    id: str
    author: str
    text: str


class Document:
    """A Word file in memory. It is not safe to use from several threads at once."""

    def __init__(self, data: bytes) -> None:
        self._original = _as_bytes(data)
        self._file, self._tree = open_file(self._original)
        self._locations = LocationDescriber(self._tree)
        self._version = content_version(self._original)

    @property
    def version(self) -> str:
        """The `content_version_id`. It is a hash of the file, and of each change since it was opened."""
        return self._version

    def read(
        self,
        view: View = "markdown",
        *,
        section_node_id: str | None = None,
        label: str | None = None,
        contains: str | None = None,
    ) -> str:
        """Returns the text as a model reads it, with pending suggestions and comments.

        The filters select one section, one numbered clause, or the blocks that contain some text.
        """
        filters = {"section_node_id": section_node_id, "label": label, "contains": contains}
        return render_view(self._tree, parse_options({"view": view, **filters}), self._version)

    def blocks(
        self,
        view: View = "map",
        *,
        section_node_id: str | None = None,
        label: str | None = None,
        contains: str | None = None,
    ) -> list[MappedBlock]:
        """Returns the blocks that `read` shows, with their text as if every suggestion were accepted."""
        filters = {"section_node_id": section_node_id, "label": label, "contains": contains}
        options = parse_options({"view": view, **filters})
        return list(map_blocks(self._tree, select_blocks(self._tree, options)))

    def check(self) -> list[Finding]:
        """Returns a proofreader's findings on the text as it would be with every suggestion accepted."""
        return check_document(self._tree)

    def content(self, block_id: str) -> BlockContent:
        """Returns a block's runs and formatting, including the text that is pending deletion."""
        return self._content(self._find(block_id))

    def changed_blocks(self) -> list[BlockContent]:
        """Returns the blocks and table rows that have pending suggestions, in reading order."""
        return [self._content(node) for node in self._tree.suggestion_nodes(*self._tree.suggestion_ids)]

    def locate(self, block_id: str) -> str:
        """Describes where a block is, so that a person can find it in Word."""
        return self._locations.of(self._find(block_id), quoting=True)

    def suggestions(self) -> list[Card]:
        """Returns the pending suggestions, in reading order."""
        return list_cards(self._tree)

    def comments(self) -> list[DocumentComment]:
        """Returns every comment and reply, including the internal ones."""
        anchors = {
            comment.id: (self._tree.id_of(block), thread.quote)
            for block, threads in self._tree.threads.items()
            for thread in threads
            for comment in thread.comments
        }
        return [
            DocumentComment(
                comment_id,
                comment["author"],
                comment["date"],
                comment["text"],
                is_internal(comment),
                comment.get("replyTo"),
                bool(comment.get("resolved")),
                *anchors.get(comment_id, (None, "")),
            )
            for comment_id, comment in self._tree.comments.items()
        ]

    def edit(
        self, request: Mapping[str, Any], *, author: str, read_source: Callable[[str], bytes] | None = None
    ) -> EditResult:
        """Applies a batch of commands as tracked changes. A command that fails changes nothing.

        `read_source` returns the Word file at a `copy_from` path. Without it, no other file is read.
        """
        if not isinstance(request, Mapping) or not request or "type" in request:
            raise Invalid('An edit request has the form {"commands": [...]}.')
        batch = parse_request(request)
        # A file records only names, so an author owns every suggestion that has their name.
        writer = Author(_author_name(author), SuggestionSource.AGENT, lambda each: each.author == author)
        sources = {
            each: open_file(_as_bytes(read_source(each)))[1] for each in batch.source_paths if read_source
        }
        planned = plan_batch(
            self._tree, batch, writer, version=self._version, date=revision_date(), sources=sources
        )
        self._apply(planned.change, (author, batch))
        return EditResult(**vars(planned.result(self._version)), dry_run=batch.dry_run)

    def accept(
        self, ids: _Names = None, *, author: _Names = None, revision_id: _Names = None
    ) -> ReviewResult:
        """Accepts every suggestion, or those that one argument selects, with any that they depend on."""
        return self._decide(ids, author, revision_id, accept=True)

    def reject(
        self, ids: _Names = None, *, author: _Names = None, revision_id: _Names = None
    ) -> ReviewResult:
        """Rejects every suggestion, or those that one argument selects, with any that depend on them."""
        return self._decide(ids, author, revision_id, accept=False)

    def save(self, *, with_internal: bool = False) -> bytes:
        """Returns the file for the other side, as `export` does.

        `with_internal` keeps internal comments, explanations and recommendations, for a file that stays
        within the firm.
        """
        # A string such as "false" is true, and would put internal comments in a file for the other side.
        if not isinstance(with_internal, bool):
            raise Invalid(f"`with_internal` must be True or False, not {type(with_internal).__name__}.")
        if not with_internal:
            return self.export()
        return self._file.save(*with_recommendations(self._tree, self._file.comments), with_internal=True)

    def export(self, our_authors: _Names = None, *, author: str = "") -> bytes:
        """Returns the file for the other side, without what one of our authors inserted and one deleted.

        `author` goes on all their changes and comments. With no authors named, it raises `Conflict` if a
        proposal seems to be one that a colleague replaced.
        """
        ours = set(_as_list(our_authors, "our_authors"))
        if author and not ours:
            raise Invalid("`author` renames our authors; name them with `our_authors`.")
        if ours and (unknown := ours - set(list_authors(self.save(with_internal=True)))):
            raise NotFound(f"No change or comment is by {' or '.join(sorted(unknown))}; read the document.")
        tree = without_superseded(self._tree, ours, {each.author for each in self.left_out()})
        data = self._file.save(tree.stories, tree.comments)
        return rename_authors(data, ours, _author_name(author)) if author else data

    def left_out(self) -> list[LeftOut]:
        """Returns what `save` leaves out of the file, unless it is given `with_internal`."""
        tree = self._tree
        comments = flatten_threads(keep_detached_internal(tree.stories, tree.comments))
        internal = ((key, comment) for key, comment in comments.items() if is_internal(comment))
        written = flatten_threads(tree.comments)
        kinds = {key: "comment" if is_internal(each) else "detached_comment" for key, each in written.items()}
        explained = find_explanations(tree.suggestion_nodes(*tree.suggestion_ids))
        return [
            *(
                LeftOut("recommendation", key, each["author"], f"{each['decision']}: {each['explanation']}")
                for key, each in tree.recommendations.items()
            ),
            *(LeftOut(kinds[key], key, each["author"], each["text"]) for key, each in internal),
            *(LeftOut("explanation", each.id, each.author, each.comment) for _, each in explained),
        ]

    def _find(self, block_id: str) -> Node:
        if not isinstance(block_id, str):
            raise Invalid(f"A block id is a string, not {type(block_id).__name__}.")
        if (node := self._tree.find(block_id)) is None:
            raise NotFound("No block has that id; list the blocks to see their ids.")
        return node

    def _content(self, node: Node) -> BlockContent:
        label = self._tree.labels.get(node)
        runs = [
            TextRun(
                span.plain_text,
                deepcopy({name: value for name, value in span.marks.items() if name != "word"}),
                inserted=bool(find_suggestion(span, "insert")),
                deleted=bool(find_suggestion(span, "delete")),
            )
            for span in node.spans
            if span.plain_text
        ]
        proposals = find_proposals(self._tree, [node]).values()
        return BlockContent(
            self._tree.id_of(node),
            (label and (label.full or label.text)) or None,
            runs,
            {name: value for name, value in node.attrs.items() if name in FORMAT_ATTRS and name != "word"},
            ", ".join(filter(None, (each.description for each in proposals))),
            inserted=bool(find_suggestion(node, "insert")),
            deleted=bool(find_suggestion(node, "delete")),
        )

    def _decide(self, ids: _Names, author: _Names, revision_id: _Names, *, accept: bool) -> ReviewResult:
        if sum(each is not None for each in (ids, author, revision_id)) > 1:
            raise Invalid("Give only one of `ids`, `author` and `revision_id`.")
        wanted = _as_list(ids, "ids")
        if unknown := [each for each in wanted if not self._tree.suggestion_nodes(each)]:
            raise NotFound(
                f"No pending suggestion has the id {' or '.join(unknown)}; read the document to see them."
            )
        selections: list[SelectOne | SelectMany] = [
            *(SelectOne(each, None) for each in wanted),
            *(SelectMany(author=each) for each in _as_list(author, "author")),
            *(SelectMany(revision_id=each) for each in _as_list(revision_id, "revision_id")),
        ]
        change, decided, skipped = plan_decision(self._tree, *(selections or [SelectMany()]), accept=accept)
        self._apply(change, (accept, decided))
        return ReviewResult(decided, skipped)

    def _apply(self, change: DocumentChange, cause: object) -> None:
        """`cause` says what was asked for, so that the same calls on one file give the same version."""
        if change:
            # If a new comment took the id of one that this change deletes, `save` would write the old text.
            used = (self._tree.last_comment_id, *self._tree.comments)
            self._tree.last_comment_id = max(used, key=lambda each: parse_int(each) or 0)
            self._tree.apply(change)
            self._locations = LocationDescriber(self._tree)
            self._version = content_version(repr((self._version, cause)).encode())


def compare(first: bytes | Document, second: bytes | Document, *, author: str = DEFAULT_AUTHOR) -> Comparison:
    """Compares two Word files, each as it would read with its tracked changes accepted."""
    return compare_files(_file_of(first), _file_of(second), _author_name(author))


def clean_copy(document: bytes | Document) -> CleanCopy:
    """Copies the agreed text without comments, hidden text or metadata. Nothing may be pending."""
    return make_clean_copy(_file_of(document))


def content_version(data: bytes) -> str:
    """Returns the `version` that this file has when it is opened, without opening it."""
    return sha256(_as_bytes(data)).hexdigest()[:_VERSION_LENGTH]


def _file_of(document: bytes | Document) -> bytes:
    if not isinstance(document, Document):
        return _as_bytes(document)
    return document._file.save(document._tree.stories, document._tree.comments)


def _as_bytes(data: object) -> bytes:
    if not isinstance(data, bytes | bytearray | memoryview):
        raise Invalid(
            f"Expected the bytes of a Word file, not {type(data).__name__}; "
            "to open a file, pass Path(name).read_bytes()."
        )
    return bytes(data)


def _author_name(author: object) -> str:
    if not isinstance(author, str):
        raise Invalid(f"The author's name is a string, not {type(author).__name__}.")
    return check_author_name(author)


def _as_list(given: _Names, argument: str) -> list[str]:
    if given is None:
        return []
    values = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    if not all(isinstance(each, str) for each in values):
        raise Invalid(f"`{argument}` must be a string or a list of strings.")
    # A filter that found nothing must not decide the whole document.
    if not values:
        raise Invalid(f"`{argument}` is empty; leave it out to decide every suggestion.")
    return values
