import gc
import weakref

from chambers_core.collector import collect_everything, collector_paused, exempt_newcomers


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
