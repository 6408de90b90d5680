"""A document to edit in a test, with its Yjs form kept in step as the service keeps it."""

from copy import copy

from chambers_docedit.engine.model.document import EditableDocument
from chambers_docedit.engine.planner.batch import plan_batch
from chambers_docedit.engine.planner.request import Author, parse_request
from chambers_docedit.engine.planner.results import CommandResult
from chambers_docedit.engine.review.cards import list_cards
from chambers_docedit.engine.review.selection import SelectMany, SelectOne, plan_decision
from chambers_docedit.yjs.pushes import apply_push
from chambers_docedit.yjs.replica import Replica
from chambers_docedit.yjs.validation import validate_push
from chambers_word.document.text import text_of
from chambers_word.formatting.runs import character_style
from chambers_word.tree import BODY, Node, SuggestionSource, find_suggestion
from chambers_word.word_file import WordFile
from tests.support.word_files import docx, paragraph

DATE = "2027-01-04T09:00:00Z"


def word_file(*paragraphs: str, **parts) -> bytes:
    """Each paragraph is plain text, or XML if it starts with `<w:`."""
    return docx("".join(each if each.startswith("<w:") else paragraph(each) for each in paragraphs), **parts)


class ReplicaEditor:
    def __init__(self, data: bytes) -> None:
        self.original = data
        file = WordFile(data)
        self.replica = Replica.from_document(EditableDocument(file.stories, file.definitions, file.comments))
        self.owners: dict[str, str] = {}
        self.updates: list[bytes] = []

    @classmethod
    def of(cls, *paragraphs: str, **parts) -> "ReplicaEditor":
        return cls(word_file(*paragraphs, **parts))

    @property
    def document(self) -> EditableDocument:
        return self.replica.document

    @property
    def version(self) -> str:
        return f"v{len(self.updates)}"

    @property
    def blocks(self) -> list[Node]:
        return list(self.document.stories[BODY].blocks())

    @property
    def ids(self) -> list[str]:
        return [self.document.id_of(block) for block in self.blocks]

    @property
    def texts(self) -> list[str]:
        return [text_of(block) for block in self.blocks]

    @property
    def labels(self) -> list[str]:
        return [label.text if (label := self.document.labels.get(block)) else "" for block in self.blocks]

    @property
    def redline(self) -> list[str]:
        return [redlined(block) for block in self.blocks]

    @property
    def cards(self):
        return list_cards(self.document)

    def copy(self) -> "ReplicaEditor":
        """Read afresh from the Yjs document."""
        other = copy(self)
        other.replica = Replica.load([self.replica.snapshot()], self.document.definitions)
        other.document.last_suggestion = self.document.last_suggestion
        other.owners, other.updates = dict(self.owners), list(self.updates)
        return other

    def styled(self, block_id: str) -> bool:
        """Whether a paragraph or character style has a say in the block's look."""
        block = self.document.find(block_id)
        return "styleId" in block.attrs or any(character_style(span.marks) for span in block.spans)

    def addressed(self, commands) -> list:
        """An int for a block's id stands for that block of the body."""
        ids = self.ids
        return [
            {"explanation": "Because."}
            | {k: ids[v] if k.endswith("block_id") and isinstance(v, int) else v for k, v in each.items()}
            if isinstance(each, dict)
            else each
            for each in commands
        ]

    def send(self, *commands: dict, author: str = "Lawrence", **request) -> list[CommandResult]:
        writer = Author(author, SuggestionSource.AGENT, lambda each: self.owners.get(each.id) == author)
        batch = parse_request({"commands": self.addressed(commands), **request})
        planned = plan_batch(self.document, batch, writer, version=self.version, date=DATE)
        self.owners.update(dict.fromkeys(planned.created_ids, author))
        self._apply(planned.change)
        self.renumbering = planned.renumbering
        return planned.results

    def send_one(self, command: dict, **request) -> CommandResult:
        return self.send(command, **request)[0]

    def push(self, update: bytes) -> bytes:
        """An editor's push."""
        validate_push(self.replica, update)
        return apply_push(self.replica, update)

    def accept(self, suggestion_id: str | None = None, **many):
        return self._decide(suggestion_id, many, accept=True)

    def reject(self, suggestion_id: str | None = None, **many):
        return self._decide(suggestion_id, many, accept=False)

    def confirm(self, suggestion_id: str | None = None, **many):
        return self._decide(suggestion_id, many, accept=None)

    def export(self, **options) -> bytes:
        """From the Yjs document alone, as the service does it."""
        file = WordFile(self.original)
        document = Replica.load([self.replica.snapshot()], file.definitions).document
        return file.save(document.stories, document.comments, **options)

    def _decide(self, suggestion_id, many, *, accept):
        ruling = plan_decision(
            self.document,
            SelectOne(suggestion_id, None) if suggestion_id else SelectMany(**many),
            accept=accept,
        )
        self._apply(ruling.change)
        return ruling

    def _apply(self, change) -> None:
        if change:
            self.updates.append(self.replica.apply(change))


def redlined(block: Node) -> str:
    """As `within [-14-]{+30+} days`, with `{+¶+}` or `[-¶-]` for a tracked paragraph mark."""

    def marked(text: str, item) -> str:
        text = f"[-{text}-]" if find_suggestion(item, "delete") else text
        return f"{{+{text}+}}" if find_suggestion(item, "insert") else text

    pieces = [marked(span.plain_text, span) for span in block.spans if span.plain_text]
    mark = marked("¶", block)
    return "".join([*pieces, mark if mark != "¶" else ""]).replace("+}{+", "").replace("-][-", "")


def edit(find: str | None, replace: str, **fields) -> dict:
    return {"type": "edit", "find": find, "replace": replace, **fields}


def delete(find: str | None = None, **fields) -> dict:
    return {"type": "delete", "find": find, **fields}


def insert(position: str, **fields) -> dict:
    return {"type": "insert", "position": position, **fields}


def restyle(find: str | None, *add: str | dict, remove=(), **fields) -> dict:
    marks = [{"kind": each} if isinstance(each, str) else each for each in add]
    return {"type": "format", "find": find, "add_marks": marks, "remove_marks": list(remove), **fields}


def withdraw(suggestion_id: str) -> dict:
    return {"type": "withdraw", "suggestion_id": suggestion_id}


def refine(suggestion_id: str, replace: str) -> dict:
    return {"type": "refine", "suggestion_id": suggestion_id, "replace": replace}
