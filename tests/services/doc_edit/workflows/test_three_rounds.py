"""A whole negotiation of a real contract. We act for the customer, and the other side uses LibreOffice."""

import asyncio

import pytest

from chambers.docedit.v1 import docedit_pb2 as pb
from chambers_core.errors import Conflict
from chambers_docedit import Document
from chambers_vfs.ops import Op
from tests.services.doc_edit.negotiation import add_comment, move, respond, rows
from tests.support.corpus import corpus_files
from tests.support.doc_edit import running_doc_edit
from tests.support.editing import delete, edit, insert
from tests.support.libreoffice import decide_all, mark_up, needs_libreoffice
from tests.support.word_checks import new_audit_errors, paragraph_texts, revision_authors
from tests.support.word_files import unzip_parts

PRIVATE = "zorblax"
CONFIRMATION = "Provider will confirm the deletion in writing."
TRAINING = ("Training", "Two sessions a year")


def holds(data, *words):
    return [each for each in words if any(each.encode() in part for part in unzip_parts(data).values())]


def accepted_texts(data):
    return [" ".join(each.split()) for each in paragraph_texts(data, "accept") if each.strip()]


@needs_libreoffice
@pytest.mark.parametrize("path", corpus_files("contracts", "common-paper-cloud-service-agreement"))
async def test_three_rounds(path, trust, tmp_path):
    # Their draft has been through their editor, whose first save makes changes of its own to the footers.
    original = (await asyncio.to_thread(mark_up, path, tmp_path / "theirs")).read_bytes()
    blocks = Document(original).blocks()

    def clause(label):
        return [block.id for block in blocks if block.full_label == label][-1]

    async def send(to, *commands):
        batch = await service.edit(to, *({"explanation": f"{PRIVATE} advice"} | each for each in commands))
        assert [each["message"] for each in batch["results"] if each["status"] != "applied"] == []
        return batch

    async def outgoing(of, name):
        data = await service.export(of, author="Alice Achebe")
        assert holds(data, PRIVATE, "Lawrence", "[Internal]") == []
        (tmp_path / name).write_bytes(data)
        return tmp_path / name

    async def untracked(ours, theirs):
        [(_, bearer)] = trust.ticket(Op.DOWNLOAD, theirs)
        request = pb.CompareRequest(path=ours, other_path=theirs, other_ticket=bearer.split()[1])
        found = await service.call("Compare", Op.DOWNLOAD, request)
        return [
            (each.where, each.original_text, each.suggested_text) for some in found for each in some.untracked
        ]

    async with running_doc_edit(trust, tmp_path) as service:
        # We redline, and fix the references that the dry run shows.
        first = await service.upload(original)
        cited = (await service.edit(first, delete(block_id=clause("1.5")), dry_run=True))["references"]
        await send(
            first,
            delete(block_id=clause("1.5"), group="content"),
            edit("Section 1.6", "Section 1.5", block_id=cited[0]["block_id"], group="content"),
            delete("(Customer Content) and 1.6 ", block_id=cited[1]["block_id"], group="content"),
            edit("dispute within 15 days", "dispute within forty-five days"),
            insert("after", block_id=clause("5.5(b)"), text=f" {CONFIRMATION}"),
            move(clause("1.2"), clause("1.3")),
            rows("insert_row_after", "{auto_renewal_display}", *TRAINING),
            add_comment(
                "Our client's disputes go to a committee.", "dispute within 15 days", audience="external"
            ),
            add_comment(f"{PRIVATE}: we can live with 20.", "dispute within 15 days"),
        )
        sent = await outgoing(first, "first.docx")
        assert revision_authors(sent.read_bytes()) == {"Alice Achebe"}
        assert new_audit_errors(original, sent.read_bytes()) == []

        # They accept one change, counter another, comment, and make one without tracking it.
        returned = await asyncio.to_thread(
            mark_up,
            sent,
            tmp_path / "theirs",
            ("DecideAt", CONFIRMATION, ".uno:AcceptTrackedChange"),
            ("Retype", "forty-five", "twenty-five", True),
            ("AddComment", "User Accounts", "Pat Provider", "Why move support?"),
            ("Retype", "fails to cure a material", "fails to cure any", False),
        )
        second = await service.upload(returned.read_bytes())
        assert await untracked(first, second) == [("5.3(a)", "a material", "any")]

        # We answer, and the lawyer confirms.
        cards = (await service.suggestions(second)).suggestions
        assert not any(CONFIRMATION in card.suggested_text for card in cards)
        [counter] = [card for card in cards if "twenty-five" in card.suggested_text]
        [listed] = await service.call("ListThreads", Op.READ, pb.ListThreadsRequest(path=second))
        [question] = [each for each in listed.threads if each.comments[0].author == "Pat Provider"]
        answer = await send(
            second,
            respond(counter.id, "accept"),
            edit("cure any breach", "cure a material breach"),
            add_comment("It reads better there.", reply_to=question.id, audience="external"),
            add_comment(f"{PRIVATE}: they did not track this.", "cure any breach"),
        )
        shown = {"content_version_id": answer["content_version_id"]}
        assert counter.id in (await service.decide(second, pb.DECISION_AS_RECOMMENDED, many=shown)).decided
        with pytest.raises(Conflict):
            await service.export(second, clean=True)

        # They accept all that is left, and we check that they did no more.
        sent = await outgoing(second, "second.docx")
        assert holds(sent.read_bytes(), "It reads better there.")
        [returned] = await asyncio.to_thread(decide_all, [sent], "accept", tmp_path / "theirs")
        third = await service.upload(returned.read_bytes())
        assert await untracked(second, third) == []
        await send(third, add_comment(f"{PRIVATE}: ready to sign.", "twenty-five"))
        clean = await service.export(third, clean=True)

    agreed = [
        each.replace("Section 1.6", "Section 1.5")
        .replace("(Customer Content) and 1.6 ", "")
        .replace("dispute within 15 days", "dispute within twenty-five days")
        .replace(
            "delete Customer Content within 60 days.",
            f"delete Customer Content within 60 days. {CONFIRMATION}",
        )
        for each in accepted_texts(original)
        if not each.startswith("Customer Content. Provider")
    ]
    support = next(at for at, each in enumerate(agreed) if each.startswith("Support. During"))
    agreed.insert(support + 1, agreed.pop(support))
    renewal = agreed.index("{auto_renewal_display}") + 1
    agreed[renewal:renewal] = TRAINING
    assert accepted_texts(clean) == agreed
    labelled = {block.full_label: block.text[:8] for block in Document(clean).blocks()}
    assert [labelled.get(each) for each in ("1.2", "1.3", "1.6", "4.1")] == [
        "User Acc",
        "Support.",
        None,
        "Fees. Un",
    ]
    assert revision_authors(clean) == set()
    assert (
        holds(clean, PRIVATE, "Lawrence", "Alice", "Pat Provider", "committee", "forty-five", "w:comment")
        == []
    )
