"""Holds what is stored to what the people were told."""

from collections import Counter
from functools import partial

import sqlalchemy as sa

from chambers_ops.services import Service
from chambers_vfs.tickets import Ticket
from tests.ops.databases import open_database
from tests.ops.faults.workload import MARKER, PEOPLE
from tests.support.typists import plain_text
from tests.support.word_checks import paragraph_texts

_OPS = {"upload": "upload", "edit": "edit", "type": "sync", "accept": "review", "reject": "review"}


async def find_violations(office):
    vfs, found, stored = await office.vfs(PEOPLE[0]), [], Counter()
    for path in office.documents:
        texts, copies = await _copies(office, vfs, path)
        if any(each != copies[0] for each in copies) or any(each != texts[0] for each in texts):
            found.append(f"The copies of {path} differ.")
        stored.update(MARKER.findall(" ".join(texts[0])))
    for namespace in ("notes", "files"):
        token = None
        while token != "":
            page = await office.persist(
                partial(vfs.list, f"{namespace}://{office.matter}", page_token=token or "")
            )
            stored.update(marker for each in page.entries for marker in MARKER.findall(each.title))
            token = page.next_page_token
    for marker in stored.keys() | office.book.allowed.keys():
        if stored[marker] not in office.book.allowed.get(marker, {0}):
            found.append(f"{marker} is stored {stored[marker]} times.")
    return found + list(_in_the_databases(office))


async def _copies(office, vfs, path):
    """The document's text in each replica and in Word, and its Yjs form in each replica and each editor."""
    texts, typists = [], []
    for replica in office.cluster.of(Service.DOC_EDIT):
        editor = await office.editor(PEOPLE[0], path, replica.address)
        texts.append(await office.persist(editor.texts))
        typists.append(await office.persist(editor.opened))
    texts.append(paragraph_texts((await office.persist(partial(vfs.download, path))).content, "accept"))
    for editor, typist in office.typists:
        if editor.path == path:
            await office.persist(partial(editor.catch_up, typist))
            typists.append(typist)
    texts += [list(map(plain_text, typist.texts)) for typist in typists]
    return texts, [[text.diff() for text in typist.texts] for typist in typists]


def _in_the_databases(office):
    def rows(service, query):
        with open_database(service, office.cluster.data, office.cluster.database) as connection:
            return connection.execute(query).all()

    audit = rows(Service.GATEWAY, sa.text("SELECT * FROM audit WHERE outcome = 'allowed'"))
    recorded = {(row.person, row.op, row.path, row.request_id) for row in audit}
    # A decision goes straight to doc-edit, so its record is that of its ticket, like a push's.
    writes = sa.text("SELECT person, op, path, request_id FROM requests WHERE op != 'review'")
    for service in (Service.ADAPTERS, Service.DOC_EDIT):
        for write in set(map(tuple, rows(service, writes))) - recorded:
            yield f"The write {write} has no audit record."

    decided, times = Counter(), {}
    for row in audit:
        times.setdefault((row.person, row.run, row.op, row.path), []).append(row.at)
    columns = "matter, document, version, action, person, run, made_at, suggestions"
    for row in rows(
        Service.DOC_EDIT, sa.text(f"SELECT {columns} FROM versions").columns(suggestions=sa.JSON)
    ):
        path, op = f"documents://{row.matter}/{row.document}", _OPS[row.action]
        asked = times.get((row.person, row.run, op, path.rpartition("/")[0] if op == "upload" else path), ())
        if not any(0 <= row.made_at - at <= 2 * Ticket.LIFETIME_SECONDS for at in asked):
            yield f"Version {row.version} of {path} has no audit record."
        decided.update((path, each) for each in row.suggestions if op == "review")
    for decision, told in Counter(office.book.decided).items():
        if (told, decided[decision]) != (1, 1):
            yield f"The decision {decision} was told {told} times, and stored {decided[decision]}."

    runs = rows(Service.RUNTIME, sa.text("SELECT id, state FROM runs"))
    if sorted(map(tuple, runs)) != sorted((run, "finished") for run in office.book.runs):
        yield "The stored runs are not those that were reported, each finished."
