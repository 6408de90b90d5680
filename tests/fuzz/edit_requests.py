"""A damaged edit request is refused, or answered command by command, and leaves a valid document."""

import json
from random import Random

from chambers_core.errors import Invalid, TooLarge
from chambers_docedit.engine.planner.batch import plan_batch
from chambers_docedit.engine.planner.commands import COMMANDS
from chambers_docedit.engine.planner.request import Author, parse_request
from chambers_docedit.engine.planner.results import BatchResult
from chambers_docedit.engine.review.cards import list_cards
from chambers_vfs.bodies import dump_json_object, load_json_object
from chambers_word.tree import SuggestionSource
from tests.support import scenarios
from tests.support.editing import DATE, ReplicaEditor
from tests.support.fuzzing import mutate
from tests.support.laws import shape

_FIELDS = sorted(
    {each.alias or name for model in COMMANDS.values() for name, each in model.model_fields.items()}
)
_VALUES = (
    None, True, 0, -1, 2, 10**30, 1e308, float("nan"), [], [None], ["bold"], {}, {"level": 6},
    [{"kind": "link"}],
    "", " ", "\0", "\x0b", "\ud83d", "\ufffe", "\u0301", "\n", "\t\r\n", "all", "s1", "doc[0]:paragraph",
    "a" * 3000,
    "> " * 200 + "a", "- " * 200 + "a", "*a" * 500, "[" * 500, "|a|\n|-|\n||", "```", "#", "![a](b)", "&#0;",
    "[a](javascript:b)", "<w:p/>", "999999999. a", *COMMANDS,
)  # fmt: skip


def _request(random, editor):
    commands = editor.expand([*scenarios.batch(random, editor, 3), scenarios.amendments(random, editor)[0]])
    for _ in range(random.randint(1, 4)):
        command = random.choice(commands)
        name = random.choice(random.choice((_FIELDS, sorted(command))))
        command[name] = random.choice(random.choice((_VALUES, _VALUES, editor.ids)))
    text = json.dumps({"commands": commands})
    return mutate(text.encode(), random).decode(errors="replace") if random.random() < 0.2 else text


def case(seed):
    random = Random(seed)
    editor = ReplicaEditor(scenarios.document(random))
    author = Author("Lawrence", SuggestionSource.AGENT, lambda each: each.author == "Lawrence")
    for _ in range(10):
        text = _request(random, editor)
        try:
            request = parse_request(load_json_object(text))
            planned = plan_batch(editor.document, request, author, version="v1", date=DATE)
        except (Invalid, TooLarge):
            continue
        assert len(planned.results) == len(request.commands)
        dump_json_object(BatchResult(content_version_id="v1", results=planned.results)).encode()
        if planned.change:
            editor.replica.apply(planned.change)
    list_cards(editor.document)
    assert shape(editor.copy().document) == shape(editor.document)
    ReplicaEditor(editor.export(with_internal=True))
