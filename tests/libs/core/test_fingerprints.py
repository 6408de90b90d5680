import time
from random import Random

from chambers_core.fingerprints import attribute, take_fingerprints
from chambers_core.passages import AuthorKind, Passage, PassageSpan, SpanState, rendered
from tests.support.fuzzing import seeds


def test_exactly_the_agents_words_are_recognised_however_the_lines_are_wrapped():
    for seed in seeds(200):
        random = Random(seed)
        words = [f"w{number}{random.choice(['', '', '', 'é', ',', '.'])}" for number in range(60)] + ["end."]
        own = set(random.sample(words, 8))
        kinds = {True: AuthorKind.AGENT, False: AuthorKind.UNKNOWN}
        sent = Passage(tuple(PassageSpan(f"{word} ", author_kind=kinds[word in own]) for word in words))
        text = "".join(word + random.choice([" ", " ", "\n", "\u00a0 "]) for word in words)

        marked = attribute([Passage((PassageSpan(text),))], take_fingerprints([sent]), is_excerpt=False)

        assert rendered(marked) == text, seed
        live = "".join(span.text if span.state is SpanState.LIVE else " " for span in marked[0].spans)
        assert live.split() == [word for word in words if word not in own], seed


def test_a_long_table_takes_linear_time():
    cells = [Passage((PassageSpan(f"cell {number}"),)) for number in range(20_000)]
    started = time.process_time()
    marked = attribute(cells, take_fingerprints(cells, all_by_agent=True), is_excerpt=False)
    assert not [span for each in marked for span in each.spans if span.state is SpanState.LIVE and span.text]
    assert time.process_time() - started < 10  # Hashing from each cell to the next full stop takes minutes.
