"""The seven laws of editing, as one assertion."""

from itertools import groupby
from random import Random

from chambers_docedit.engine.model.document import EditableDocument
from chambers_docedit.engine.model.steps import TOMBSTONE
from chambers_docedit.engine.planner.results import CommandResult, Status
from chambers_docedit.yjs.replica import Replica
from chambers_word.comments.model import detached_threads
from chambers_word.document.context import part_of
from chambers_word.document.proposals import revert_all
from chambers_word.document.text import kind_of, text_of
from chambers_word.formatting.runs import character_style
from chambers_word.reading.story_reader import story_parts
from chambers_word.tree import PARAGRAPH_MARK, Node, Span, find_suggestion, format_changes, merge_spans
from tests.support import plain_model
from tests.support.editing import Editor, ReplicaEditor
from tests.support.plain_model import FORMAT_MARKS, UNKNOWN, PlainBlock
from tests.support.typists import Typist

# From the private use area, so that no document has them already.
_KEYS = "\ue000\ue001\ue002\ue003\ue004\ue005"


def send_and_check_laws(
    editor: Editor | ReplicaEditor,
    commands: list[dict],
    *,
    author: str = "Lawrence",
    seed: int = 0,
    plain: bool = True,
    **request,
) -> list[CommandResult]:
    """Sends the batch, checks every law on copies of the document's replica, and returns the results.

    `plain` is false where the commands rely on forgiving matches, which the plain model cannot follow.
    """
    after = editor.mirror if isinstance(editor, Editor) else editor
    random, before, commands = Random(seed), after.copy(), editor.expand(commands)
    results = editor.send(*commands, author=author, **request)
    succeeded = [each for each, result in zip(commands, results, strict=True) if not result.status.failed]
    amends = any(each["type"] in ("refine", "withdraw") for each in succeeded)

    _rejecting_restores(before, after, results, amends=amends)
    changing = [each for each, result in zip(commands, results, strict=True) if result.diff_suggestion_id]
    if (
        plain
        and not amends
        and all("block_id" in each and each.get("occurrence") != "all" for each in changing)
    ):
        _accepting_gives_the_plain_result(before, after, changing)
    _order_does_not_matter(after, random)
    _word_keeps_everything(after)
    _word_keeps_the_comments(after)
    _failures_change_nothing(before, after, succeeded, {"author": author, **request})
    _no_keystroke_is_lost(before, after, random)
    assert_index_is_fresh(after)
    return results


def shape(document: EditableDocument, *, comments: bool = True) -> list:
    """Returns the document's whole content as a value that can be compared."""

    def uncommented(span: Span) -> Span:
        return span._replace(marks={k: v for k, v in span.marks.items() if not k.startswith("comment:")})

    def of(node: Node):
        children = [of(child) for child in node.children if child.type != TOMBSTONE]
        # Where a cell must keep one of two empty paragraphs, it may be either.
        attrs = {**node.attrs, "id": node.attrs.get("id") if node.content != () else None}
        content = (
            node.content if comments or not node.content else merge_spans(map(uncommented, node.content))
        )
        return node.type, attrs, content, node.suggestions, children

    # A story of notes that has lost its only note is not written to the file.
    return [story for story in map(of, document.stories.values()) if story[-1]]


def plain_blocks(editor: ReplicaEditor) -> list[PlainBlock]:
    blocks = []
    for block in editor.blocks:
        spans = [span for span in block.spans if not find_suggestion(span, "delete")]
        letters = [
            (letter, FORMAT_MARKS.intersection(span.marks)) for span in spans for letter in span.plain_text
        ]
        spaced = []
        for is_space, run in groupby(letters, lambda each: each[0].isspace()):
            spaced += [(" ", frozenset())] if is_space else run
        row = next((each for each in editor.document.ancestors(block) if each.type == "tableRow"), None)
        in_row = list(map(editor.document.id_of, row.blocks())) if row else []
        blocks.append(PlainBlock(editor.document.id_of(block), spaced, kind_of(block), in_row))
        blocks[-1].label = label.full if (label := editor.document.labels.get(block)) else ""
        if row and (cell := editor.document.parent(block)) in row.children:
            rows = (
                each for each in editor.document.parent(row).flow() if not find_suggestion(each, "delete")
            )
            cells = (
                each for other in rows for each in list(other.flow())[list(row.flow()).index(cell) :][:1]
            )
            blocks[-1].column = [list(map(editor.document.id_of, each.blocks())) for each in cells]
        blocks[-1].joins_next = any(
            (each.kind, each.text) == ("delete", PARAGRAPH_MARK) for each in block.suggestions
        )
    return blocks


def assert_index_is_fresh(editor: ReplicaEditor) -> None:
    def facts(document: EditableDocument):
        name = document.id_of
        nodes = [node for story in document.stories.values() for node in story.walk() if node.type != "doc"]
        assert all(document.find(name(node)) is node for node in nodes)
        assert sorted(nodes, key=document.position) == nodes
        return (
            shape(document),
            list(map(name, nodes)),
            {each: list(map(name, document.suggestion_nodes(each))) for each in document.suggestion_ids},
            {name(block): text for block, text in document.folded.items()},
            {name(block): label for block, label in document.labels.items()},
            {name(block): threads for block, threads in document.threads.items()},
            document.maps,
        )

    assert facts(editor.document) == facts(editor.copy().document)


def _rejecting_restores(
    before: ReplicaEditor, after: ReplicaEditor, results: list[CommandResult], *, amends: bool
) -> None:
    undone = after.copy()
    if amends:
        before = before.copy()
        assert before.reject().skipped == undone.reject().skipped == []
    elif made := {result.diff_suggestion_id for result in results} - {None}:
        [revision] = {card.revision_id for card in undone.cards if card.id in made}
        # Corrected references are the last suggestion in the group of their cause.
        corrections = {card.id for card in undone.cards if card.comment.startswith("Corrects the cross-ref")}
        assert set(undone.reject(revision_id=revision).decided) - corrections == made
    # A comment is not a suggestion, so rejecting leaves it.
    assert shape(undone.document, comments=False) == shape(before.document, comments=False)
    if not amends:
        assert_index_is_fresh(undone)


def _accepting_gives_the_plain_result(
    before: ReplicaEditor, after: ReplicaEditor, commands: list[dict]
) -> None:
    accepted = after.copy()
    assert accepted.accept().skipped == []
    assert accepted.cards == []
    assert_index_is_fresh(accepted)
    wanted = plain_model.apply_commands(plain_blocks(before), commands)
    found = [block for block in plain_blocks(accepted) if block.text.strip()]
    assert [block.text.split() for block in found] == [block.text.split() for block in wanted]
    for model, block in zip(wanted, found, strict=True):
        assert model.kind in (UNKNOWN, block.kind)
        letters = ([each for each in one.letters if not each[0].isspace()] for one in (model, block))
        for (_, marks), (letter, got) in zip(*letters, strict=True):
            # A style may already supply the formatting that the command asked for.
            assert marks in (UNKNOWN, got) or _is_styled(after.document.find(block.id)), (block.text, letter)


def _is_styled(block: Node) -> bool:
    return "styleId" in block.attrs or any(character_style(span.marks) for span in block.spans)


def _order_does_not_matter(editor: ReplicaEditor, random: Random) -> None:
    independent = [card.id for card in editor.cards if not card.accepted_with and not card.rejected_with]
    decisions = [
        (each, random.random() < 0.5) for each in random.sample(independent, min(len(independent), 8))
    ]
    outcomes = []
    for order in (decisions, decisions[::-1]):
        copy = editor.copy()
        for suggestion_id, accept in order:
            # A format change is removed with its text.
            if copy.document.suggestion_nodes(suggestion_id):
                (copy.accept if accept else copy.reject)(suggestion_id)
        assert not any(card.disturbed for card in copy.cards)
        assert_index_is_fresh(copy)
        outcomes.append(shape(copy.document))
    assert outcomes[0] == outcomes[1]


def _word_keeps_everything(editor: ReplicaEditor) -> None:
    """Word records a change to a last paragraph mark on the mark before, so only its effect is compared."""

    def blocks(document: EditableDocument) -> list[Node]:
        """A file has its notes in the order of their references, and the tree has new ones last."""
        atoms = (span.atom for block in document.blocks() for span in block.spans if span.atom)
        cited = [key for atom in atoms for key in atom.attached if "note" in key]
        copies = header_copies(document)
        parts = {block: part_of(document, block) for block in document.blocks() if block not in copies}
        return sorted(parts, key=lambda block: cited.index(parts[block]) if parts[block] in cited else -1)

    def header_copies(document: EditableDocument) -> list:
        """A new schedule's section break adds a header to the file. It must be an exact copy of another."""
        original, parts = editor.document.definitions.package, story_parts(document.definitions.package)
        new = {story: name for story, name in parts if story.startswith("header") and name not in original}
        known = ["".join(original.xml(each).itertext()) for each in original.related(original.main, "header")]
        assert all(
            "".join(document.definitions.package.xml(each).itertext()) in known for each in new.values()
        )
        return [block for story in new for block in document.stories[story].blocks()]

    def recorded(span: Span, document: EditableDocument) -> list:
        """Word records several format changes of a run as one, which is none if they cancel out."""
        pending = [each for each in span.suggestions if each.id in document.suggestion_ids]
        if len(formats := format_changes(span)) > 1:
            merged = formats if revert_all(formats, span.marks) == span.marks else formats[1:]
            pending = [each for each in pending if each not in merged]
        return [(each.kind, each.author) for each in pending]

    def changes(document: EditableDocument) -> list:
        return [
            [(letter, recorded(span, document)) for span in block.spans for letter in span.plain_text]
            for block in blocks(document)
        ]

    def outcome(one: ReplicaEditor, accept: bool) -> list:
        one = one.copy()
        (one.accept if accept else one.reject)()
        return [(text_of(block), kind_of(block)) for block in blocks(one.document)] + one.labels

    reopened = ReplicaEditor(editor.export())
    assert changes(reopened.document) == changes(editor.document)
    assert {card.author for card in reopened.cards} == {card.author for card in editor.cards}
    assert [each for each in zip(reopened.texts, reopened.labels, strict=True) if each[0]] == [
        each for each in zip(editor.texts, editor.labels, strict=True) if each[0]
    ]
    for accept in (True, False):
        assert outcome(reopened, accept) == outcome(editor, accept)


def _word_keeps_the_comments(editor: ReplicaEditor) -> None:
    """Every thread survives saving and any decision, and only an internal file has the internal ones."""

    def comments(one: ReplicaEditor) -> set:
        threads = (thread for beside in one.document.threads.values() for thread in beside)
        # A thread that has lost its text stays in the firm.
        detached = detached_threads(one.document.stories, one.document.comments)
        return {
            (thread.id, comment._replace(audience="internal") if thread.id in detached else comment)
            for thread in threads
            for comment in thread.comments
        }

    if not (ours := comments(editor)):
        return
    assert {comment.id for _, comment in ours} == editor.document.comments.keys()
    external = {each for each in ours if each[1].audience == "external"}
    internal_copy = ReplicaEditor(editor.export(with_internal=True))
    assert comments(internal_copy) >= ours
    assert (
        comments(ReplicaEditor(editor.export()))
        == comments(ReplicaEditor(internal_copy.export()))
        == external
    )
    accepted = editor.copy()
    accepted.accept()
    assert comments(ReplicaEditor(accepted.export(with_internal=True))) == (left := comments(accepted))
    # Accepting may remove a thread's text, which makes it internal, and changes nothing else.
    assert {(key, each._replace(audience="")) for key, each in left} == {
        (key, each._replace(audience="")) for key, each in ours
    }
    assert {each for each in left if each[1].audience == "external"} <= external


def _failures_change_nothing(
    before: ReplicaEditor, after: ReplicaEditor, succeeded: list[dict], request: dict
) -> None:
    without = before.copy()
    if succeeded:
        without.send(*succeeded, **request, dry_run=True)
        assert without.updates == before.updates
        assert {each.status for each in without.send(*succeeded, **request)} <= {
            Status.APPLIED,
            Status.NO_CHANGE,
        }
    assert shape(without.document) == shape(after.document)
    assert without.document.maps == after.document.maps


def _no_keystroke_is_lost(before: ReplicaEditor, after: ReplicaEditor, random: Random) -> None:
    typist, server = Typist(before.replica.snapshot()), after.copy()
    if not typist.texts:
        return
    for key in _KEYS:
        typist.type_anywhere(key, random)
    repair = server.push(typist.push())
    for update in [*after.updates[len(before.updates) :], repair]:
        typist.doc.apply_update(update)
    everything = "".join(span.text for block in server.blocks for span in block.spans)
    assert [everything.count(key) for key in _KEYS] == [1] * len(_KEYS)
    assert _tracked_letters(server) == _tracked_letters(after)
    theirs = Replica.load([typist.doc.get_update()], server.document.definitions)
    assert shape(theirs.document) == shape(server.document)
    assert_index_is_fresh(server)


def _tracked_letters(editor: ReplicaEditor) -> list:
    spans = (span for block in editor.blocks for span in block.spans)
    return [(letter, span.suggestions) for span in spans for letter in span.text if letter not in _KEYS]
