"""A reviewer resolves and deletes comments, and the history says who did."""

import pytest

from chambers.docedit.v1 import docedit_pb2 as pb
from chambers_core.errors import Conflict, Invalid, NotFound
from chambers_vfs.ops import Op
from tests.services.doc_edit.negotiation import SECRET, THEIRS, add_comment, comment_threads
from tests.support.editing import Editor
from tests.support.trust import ALICE
from tests.support.word_checks import new_audit_errors, paragraph_texts
from tests.support.word_files import unzip_parts, zip_parts


async def act(service, path, action, *ids):
    comments = {"action": f"ACTION_{action.upper()}", "ids": ids}
    return await service.decide(path, pb.DECISION_UNSPECIFIED, comments=comments)


async def add(service, path, text, audience="external", **place):
    batch = await service.edit(path, add_comment(text, audience=audience, **place))
    return batch["results"][0]["comment_id"]


def resolved_in(file):
    return {each.text: each.resolved for each in Editor(file).document.comments()}


async def test_a_resolved_thread_is_done_in_word_until_it_is_reopened(service):
    path = await service.upload(THEIRS)
    thread = ["1", await add(service, path, "Agreed.", reply_to="1")]
    secret = await add(service, path, SECRET, "internal", reply_to="1")
    await add(service, path, "Open.", find="End")

    await act(service, path, "resolve", *thread, secret)

    [listed] = await service.call("ListThreads", Op.REVIEW, pb.ListThreadsRequest(path=path))
    assert [each.resolved for each in listed.threads] == [True, False]
    sent = await service.export(path)
    assert resolved_in(sent) == {"Too short": True, "Agreed.": True, "Open.": False}
    assert unzip_parts(sent)["word/commentsExtended.xml"].count(b'w15:done="1"') == 2
    assert new_audit_errors(THEIRS, sent) == []

    returned = await service.upload(sent)
    await act(service, returned, "reopen", *thread)
    assert not any(resolved_in(await service.export(returned)).values())


async def test_anyones_comment_can_be_deleted_and_leaves_no_trace_in_the_file(service):
    path = await service.upload(THEIRS)
    rash = await add(service, path, SECRET, reply_to="1")
    kept = await add(service, path, "No.", reply_to="1")
    lone = await add(service, path, SECRET, find="days")

    await act(service, path, "delete", rash)
    before = (await act(service, path, "delete", lone)).content_version_id
    await act(service, path, "delete", "1", kept)

    assert comment_threads(Editor(await service.export(path, content_version_id=before))) == [
        ("Pay", "Too short", "No.")
    ]
    sent = await service.export(path)
    assert b"comment" not in b"".join(unzip_parts(sent).values())
    assert (paragraph_texts(sent), new_audit_errors(THEIRS, sent)) == (paragraph_texts(THEIRS), [])


async def test_a_new_comment_does_not_take_the_id_and_so_the_words_of_a_deleted_one(service):
    parts = {name: each.replace(b'w:id="1"', b'w:id="900001"') for name, each in unzip_parts(THEIRS).items()}
    path = await service.upload(zip_parts(parts))

    await act(service, path, "delete", "900001")
    await add(service, path, "New.", find="End")

    assert comment_threads(Editor(await service.export(path))) == [("End", "New.")]


async def test_a_reviewer_acts_only_on_a_thread_as_they_saw_it(service):
    path = await service.upload(THEIRS)
    reply = await add(service, path, "Wait.", reply_to="1")
    version = (await service.suggestions(path)).content_version_id

    for refusal, *asked in [
        (Conflict, "delete", "1"),
        (Conflict, "resolve", "1"),
        (Invalid, "resolve", reply),
        (Invalid, "unspecified", "1", reply),
        (Invalid, "delete"),
        (NotFound, "delete", reply, "7"),
    ]:
        with pytest.raises(refusal):
            await act(service, path, *asked)

    assert (await act(service, path, "reopen", "1", reply)).content_version_id == version


async def test_the_history_gives_names(service):
    path = await service.upload(THEIRS)
    await act(service, path, "delete", await add(service, path, "No.", find="End"))

    listed = await service.call("ListVersions", Op.REVIEW, pb.ListVersionsRequest(path=path))

    assert ALICE.name != ALICE.id
    assert [(each.action, each.person_name, each.agent_name) for each in listed.versions] == [
        ("delete-comment", ALICE.name, ""),
        ("edit", ALICE.name, "Lawrence"),
        ("upload", ALICE.name, ""),
    ]
