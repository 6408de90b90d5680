"""A second matter, for what is slow to make or cannot be erased: a scan, usage, a sent version and a hold."""

import json

from chambers_docedit import Document
from chambers_ops.keys import LocalKeys
from tests.ops.firm import running_firm
from tests.support import uploads
from tests.support.editing import edit, word_file
from tests.support.gateway import NEW_MATTER, eventually
from tests.support.messages_api import MessagesApi, reply, text


async def populate(data, database):
    """Returns the ids that `observe` takes."""
    # The gateway records a claim other than `sub` once it has given a firm's ids.
    issuer = LocalKeys.ensure(data).issuer.model_dump(mode="json", exclude_defaults=True)
    by_claim = {"CHAMBERS_ISSUERS": json.dumps([issuer | {"claims": {"id": "firm"}}])}
    async with running_firm(data, database, by_claim) as firm:
        await firm.vfs("ada", "other").list("matters://other")

    with MessagesApi() as api:
        api.answer_with(reply(text("The rent is due.")))
        async with (
            running_firm(data, database, api.environment | {"CHAMBERS_SCRIPT": ""}) as firm,
            firm.agents() as client,
        ):
            matter = client.matter((await firm.vfs().create("matters://acme", NEW_MATTER)).id)
            await firm.vfs().upload(
                f"files://{matter}", "scan.pdf", uploads.pdf(uploads.scan("The rent is due", *[""] * 13))
            )
            lease = await firm.vfs().upload(
                f"documents://{matter}", "Lease.docx", word_file("Pay rent in 14 days.")
            )
            document = client.document(lease.path)
            await document.set_origin("theirs")
            for old, new in (("14", "30"), ("Pay", "Remit")):
                body = {"commands": [edit(old, new) | {"explanation": "As agreed."}]}
                result = await firm.vfs().edit(lease.path, body)
                if old == "14":
                    await document.mark_sent(result["content_version_id"])
            await client.usage.set_cap(1_000_000, matter=matter, period="total")
            await client.run("lawrence", "Is the rent due?", scope=matter.id)
            await matter.set_legal_hold()
            await eventually(lambda: _search(matter), 120)
    return {"matter": matter.id, "document": str(lease.path)}


async def observe(firm, created):
    async with firm.agents() as client:
        matter, document = client.matter(created["matter"]), client.document(created["document"])
        await eventually(lambda: _search(matter), 120)
        sent = Document((await firm.vfs().download(created["document"])).content)
        usage = await client.usage.report("agent", matter=matter)
        return {
            "found": await _search(matter),
            "legal_hold": (await matter.status()).legal_hold,
            "baseline": (await document.baseline()).model_dump(mode="json"),
            "outgoing": [[each.original_text, each.suggested_text] for each in sent.suggestions()],
            "usage": [each.model_dump(mode="json") for each in usage.rows],
            "caps": [each.model_dump(mode="json") for each in await client.usage.caps()],
        }


async def _search(matter):
    """Returns nothing until both the scan and the document are found."""
    paths = sorted({str(each.path) for each in (await matter.search("rent")).passages})
    return paths if len(paths) == 2 else []
