import json

import pytest

from tests.support import uploads
from tests.support.manual import examples

pytestmark = pytest.mark.asyncio(loop_scope="module")


async def test_the_examples_do_what_the_page_says(vfs, matter):
    [contacts], [definition, artifact] = (examples("namespaces.md", each) for each in ("csv", "json"))

    await vfs.load(f"contacts://{matter}", "contacts.csv", contacts.encode())
    await vfs.load("forms://england-wales", "N1.pdf", uploads.claim_form())
    await vfs.load("forms://england-wales", "forms.json", definition.encode())
    filled = await vfs.create(f"artifacts://{matter}", json.loads(artifact))

    [contact] = (await vfs.list(f"contacts://{matter}", query="muller")).entries
    assert (contact.title, contact.details) == (
        "Zoë Müller",
        {"organisation": "Müller GmbH", "email": "zoe@example.com"},
    )
    assert "Zoë Müller" in (await vfs.read(filled.path)).text
