import gc

from chambers_docedit.engine.document import Document
from chambers_docedit.engine.model.document import EditableDocument
from chambers_docedit.engine.views.options import ReadOptions
from chambers_docedit.engine.views.pages import render_view
from chambers_word.opc.package import Package
from chambers_word.reading.story_reader import StoryReader
from chambers_word.tree import Node
from chambers_word.writing.story_writer import StoryWriter
from tests.support.editing import delete, edit, word_file
from tests.support.gateway import gc_disabled
from tests.support.word_markup import LIST, NUMBERED, p


def work_on_a_file() -> None:
    file = Document(word_file("Pay within 14 days.", p("No set-off.", style=NUMBERED), numbering=LIST))
    render_view(file._tree, ReadOptions(), "")
    failing_group = [edit("Pay", "Settle", group="g"), edit("absent", "", group="g")]
    renumbering = delete(block_id=file._tree.id_of(list(file._tree.blocks())[1]))
    commands = [edit("14", "30"), renumbering, *failing_group, {"type": "edit"}]
    request = {"commands": [each | {"explanation": "Why."} for each in commands]}
    statuses = [each.status for each in file.edit(request, author="Lawrence").results]
    assert statuses == ["applied", "applied", "skipped", "not_found", "invalid"]
    file.save(with_internal=True)


def large_things() -> int:
    return sum(
        type(each) in (EditableDocument, Node, Package, StoryReader, StoryWriter) for each in gc.get_objects()
    )


def test_a_finished_file_is_freed_without_waiting_for_the_collector():
    """doc-edit exempts open documents from collection, so a ring would outlast its place in the cache."""
    work_on_a_file()
    gc.collect()
    with gc_disabled():
        before = large_things()
        work_on_a_file()
        assert large_things() == before
