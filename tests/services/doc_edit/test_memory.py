import gc
import weakref

from chambers_core.collector import collect_everything, collector_paused, exempt_newcomers
from chambers_docedit.model.document import Document
from chambers_docedit.offline import OfflineDocument
from chambers_docedit.planner.request import parse_request
from chambers_docedit.views.narrowing import ReadOptions
from chambers_docedit.views.pages import whole_view
from chambers_word.reading.reader import Reader
from chambers_word.writing.writer import Writer
from tests.support.editing import edit, word_file


def work_on_a_file() -> None:
    file = OfflineDocument(word_file("Pay within 14 days."))
    whole_view(file.document, ReadOptions(), "")
    file.edit(parse_request({"commands": [edit("14", "30", explanation="Why.")]}), "Lawrence")
    file.save()


def large_things() -> int:
    return sum(type(each) in (Document, Reader, Writer) for each in gc.get_objects())


def test_a_finished_file_is_freed_without_waiting_for_the_collector():
    work_on_a_file()
    gc.collect()
    with collector_paused():
        before = large_things()
        work_on_a_file()
        assert large_things() == before


async def test_a_large_tree_is_not_searched_and_a_cycle_exempted_with_it_is_freed_in_the_end():
    def cycle():
        pass

    freed = weakref.ref(cycle)
    cycle.itself = cycle
    try:
        with collector_paused():
            tree = [[] for _ in range(100_000)]
            exempt_newcomers()
        del cycle
        gc.collect()
        assert (freed() is not None, any(each is tree for each in gc.get_objects())) == (True, False)
        await collect_everything()
        assert freed() is None
    finally:
        gc.unfreeze()
