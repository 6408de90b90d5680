from random import Random

import pytest

from chambers_docedit import Status
from chambers_word.opc.unused import without_unused
from tests.support import scenarios
from tests.support.corpus import corpus_files
from tests.support.editing import ReplicaEditor
from tests.support.fuzzing import seeds
from tests.support.laws import send_and_check_laws


def negotiate(editor: ReplicaEditor, seed: int, size: int) -> list:
    """We propose, a colleague answers, we think again, and we propose more."""
    random, results = Random(seed), []
    for author in ("Lawrence", "Alice", None, "Lawrence"):
        commands = scenarios.batch(random, editor, size) if author else scenarios.amendments(random, editor)
        results += send_and_check_laws(editor, commands, author=author or "Lawrence", seed=seed)
    return results


@pytest.mark.parametrize("seed", seeds(60))
def test_the_laws_hold_on_generated_documents(seed):
    negotiate(ReplicaEditor(scenarios.document(Random(seed))), seed, size=5)


@pytest.mark.parametrize("path", corpus_files("contracts"))
@pytest.mark.sampled(3)
def test_the_laws_hold_on_real_contracts(path):
    # One contract has a header that no section uses, and an export removes it.
    editor = ReplicaEditor(without_unused(path.read_bytes()))
    results = send_and_check_laws(editor, scenarios.batch(Random(path.name), editor, 15))
    assert Status.APPLIED in {result.status for result in results}


def test_the_generated_commands_both_succeed_and_fail():
    results = [
        each
        for seed in range(6)
        for each in negotiate(ReplicaEditor(scenarios.document(Random(seed))), seed, 5)
    ]
    statuses = [result.status for result in results]
    assert len(statuses) / 3 < statuses.count(Status.APPLIED) < len(statuses)
    assert {Status.NOT_FOUND, Status.OVERLAP_CONFLICT, Status.NOT_OWNER} <= set(statuses)
