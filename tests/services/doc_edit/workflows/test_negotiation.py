"""A negotiation's calls, over gRPC."""

import pytest

from chambers.docedit.v1 import docedit_pb2 as pb
from chambers.vfs.v1 import verbs_pb2
from chambers_core.errors import Conflict, Denied, Invalid, Unauthenticated
from chambers_vfs.ops import Op
from chambers_vfs.tickets import Caller
from tests.services.doc_edit.negotiation import REDLINED, SECRET, add_comment, respond
from tests.support.editing import Editor, edit, withdraw, word_file
from tests.support.trust import BOB
from tests.support.word_checks import paragraph_texts, revision_authors
from tests.support.word_files import unzip_parts


def leaks(data):
    return any(SECRET.encode() in part for part in unzip_parts(data).values())


async def test_comments_are_listed_and_only_an_internal_export_has_the_internal_ones(service):
    path = await service.upload(word_file("Pay within 14 days."))
    batch = await service.edit(
        path,
        add_comment(SECRET, "14"),
        add_comment("Short.", "days", audience="external"),
        edit("Pay", "Settle"),
    )
    assert (batch["renumbered"], batch["references"]) == ([], [])
    [listed] = await service.call("ListThreads", Op.REVIEW, pb.ListThreadsRequest(path=path))
    assert [(each.quote, each.comments[0].audience) for each in listed.threads] == [
        ("14", "internal"),
        ("days", "external"),
    ]

    within_firm = await service.export(path, with_internal=True)
    assert leaks(within_firm)
    for each in (path, await service.upload(within_firm)):
        pieces = await service.call("Download", Op.DOWNLOAD, verbs_pb2.DownloadRequest(path=each))
        assert not leaks(b"".join(piece.data for piece in pieces))
        assert not leaks(await service.export(each))
    assert revision_authors(await service.export(path, author="Alice Ash")) == {"Alice Ash"}


async def test_a_withdrawn_comments_id_is_not_given_again(service):
    path = await service.upload(word_file("Pay"))
    first = (await service.edit(path, add_comment("A", "Pay")))["results"][0]["comment_id"]
    assert (await service.edit(path, withdraw(first), caller=None))["results"][0]["status"] == "not_owner"
    assert (await service.edit(path, withdraw(first)))["results"][0]["status"] == "applied"
    assert (await service.edit(path, add_comment("B", "Pay")))["results"][0]["comment_id"] != first


async def test_a_person_confirms_recommendations_and_then_takes_a_clean_copy(service):
    path = await service.upload(REDLINED)
    ids = [each.id for each in (await service.suggestions(path)).suggestions]
    await service.edit(path, *map(respond, ids, ("accept", "reject", "accept")), add_comment(SECRET, "2"))
    card = (await service.suggestions(path)).suggestions[1]
    assert (card.recommendation.decision, card.recommendation.author) == (pb.DECISION_REJECT, "Lawrence")
    one = await service.decide(path, pb.DECISION_AS_RECOMMENDED, one={"id": card.id, "hash": card.hash})
    with pytest.raises(Conflict):
        await service.export(path, clean=True)
    await service.decide(
        path, pb.DECISION_AS_RECOMMENDED, many={"content_version_id": one.content_version_id}
    )
    assert paragraph_texts(await service.export(path, clean=True)) == ["Cap 2", "Cap 3", "Cap 6"]
    with pytest.raises(Invalid):
        await service.export(path, clean=True, with_internal=True)


async def test_compare_takes_two_versions_or_two_documents_each_under_its_own_ticket(service):
    path, other = [await service.upload(word_file(f"Pay within {days} days.")) for days in (14, 60)]
    first = (await service.edit(path, add_comment(SECRET, "Pay")))["content_version_id"]
    await service.edit(path, edit("14", "30"))

    async def compare(**fields):
        messages = await service.call("Compare", Op.DOWNLOAD, pb.CompareRequest(path=path, **fields))
        data = b"".join(each.data for each in messages)
        assert not leaks(data)
        return Editor(data).redline, [change.suggested_text for each in messages for change in each.changes]

    def ticket(op, to, caller=None):
        return service.trust.ticket(op, to, caller)[0][1].removeprefix("Bearer ")

    assert await compare(content_version_id=first) == (["Pay within [-14-]{+30+} days."], ["30"])
    assert (await compare(other_path=other, other_ticket=ticket(Op.DOWNLOAD, other)))[1] == ["60"]
    with pytest.raises(Unauthenticated):
        await compare(other_path=other)
    for wrong in (
        ticket(Op.DOWNLOAD, path),
        ticket(Op.READ, other),
        ticket(Op.DOWNLOAD, other, Caller(person=BOB)),
    ):
        with pytest.raises(Denied):
            await compare(other_path=other, other_ticket=wrong)
