"""A damaged update is refused, or leaves a document that can be read, reloaded and saved."""

from random import Random

from pycrdt import XmlElement, XmlFragment, XmlText

from chambers_core.errors import ChambersError
from chambers_docedit.engine.review.cards import list_cards
from chambers_docedit.engine.views.pages import ReadOptions, render_view
from chambers_docedit.yjs.replica import Replica
from tests.support import scenarios
from tests.support.editing import ReplicaEditor
from tests.support.fuzzing import mutate
from tests.support.laws import shape
from tests.support.typists import Typist


def case(seed):
    random = Random(seed)
    server = ReplicaEditor(scenarios.document(random))
    server.send(*scenarios.batch(random, server, 4))
    typist = Typist(server.replica.snapshot())
    body = typist.doc.get("default", type=XmlFragment)
    new = XmlElement("paragraph", {"level": 2, "kind": "heading"}, [XmlText("New 😀 text")])
    body.children.insert(1, new).children[0].format(0, 3, {"textStyle": {"fontSize": "9pt"}})
    for key in ("é", "😀", "x"):
        typist.type_anywhere(key, random)
    del body.children[0]
    base, update = server.replica.snapshot(), typist.push()
    for _ in range(40):
        copy = server.copy()
        try:
            applied = copy.push(mutate(update, random))
        except ChambersError:
            continue
        list_cards(copy.document)
        render_view(copy.document, ReadOptions(), "")
        restarted = Replica.load([base, applied or b"\0\0"], server.document.definitions)
        assert shape(restarted.document) == shape(copy.document)
        ReplicaEditor(copy.export())
