"""Full garbage collections are rare, so a document must be freed by reference counting alone."""

import gc
import weakref

from chambers_docedit import Document
from chambers_docedit.engine.model.document import EditableDocument
from chambers_docedit.storage import cache
from chambers_word.opc.package import Package
from chambers_word.reading.story_reader import StoryReader
from chambers_word.tree import Node
from chambers_word.writing.story_writer import StoryWriter
from tests.support.doc_edit import running_doc_edit
from tests.support.editing import delete, edit, word_file
from tests.support.gateway import eventually, gc_disabled
from tests.support.word_markup import LIST, NUMBERED, p


def work_on_a_file() -> None:
    file = Document(word_file("Pay within 14 days.", p("No set-off.", style=NUMBERED), numbering=LIST))
    file.read()
    failing_group = [edit("Pay", "Settle", group="g"), edit("absent", "", group="g")]
    renumbering = delete(block_id=file.blocks()[1].id)
    commands = [edit("14", "30"), renumbering, *failing_group, {"type": "edit"}]
    request = {"commands": [each | {"explanation": "Why."} for each in commands]}
    statuses = [each.status for each in file.edit(request, author="Lawrence").results]
    assert statuses == ["applied", "applied", "skipped", "not_found", "invalid"]
    file.save(with_internal=True)


def count_large_objects() -> int:
    return sum(
        type(each) in (EditableDocument, Node, Package, StoryReader, StoryWriter) for each in gc.get_objects()
    )


def test_a_finished_file_is_freed_without_the_garbage_collector():
    work_on_a_file()
    gc.collect()
    with gc_disabled():
        before = count_large_objects()
        work_on_a_file()
        assert count_large_objects() == before


async def test_an_evicted_document_is_freed(trust, tmp_path, loaded, monkeypatch):
    monkeypatch.setattr(cache, "_LARGE_NODE_COUNT", 0)
    data = word_file("Pay within 14 days.")
    async with running_doc_edit(trust, tmp_path, document_cache_bytes=1) as service:
        with gc_disabled():
            path = await service.upload(data)
            await service.edit(path, edit("14", "30"))
            await service.push(path, b"\0\0")
            yjs, tree = weakref.ref(loaded[0]()._doc), weakref.ref(loaded[0]().document)
            await service.texts(await service.upload(data))
            await eventually(lambda: yjs() is None and tree() is None)
