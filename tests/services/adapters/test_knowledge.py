import io
import json

import pytest
from pypdf import PdfReader

from chambers_core.errors import Invalid, NotFound
from chambers_vfs.ops import Op
from tests.support import uploads
from tests.support.reference import running_reference
from tests.support.trust import RIVAL_ALICE

pytestmark = pytest.mark.asyncio(loop_scope="module")

FORMS = "forms://england-wales"


def records(*rows):
    return json.dumps(rows).encode()


@pytest.fixture(scope="module")
def claim_form():
    return uploads.claim_form()


@pytest.fixture
def fill(firm, vfs, matter, claim_form):
    async def fill(values, form="N1"):
        await vfs.load(FORMS, "N1.pdf", claim_form)
        await vfs.load(
            FORMS,
            "forms.json",
            records({"id": "N1", "title": "Claim form", "fields": [{"name": "claimant", "required": True}]}),
        )
        lawrence = await firm.agent(matter, forms=[Op.READ], artifacts=[Op.CREATE])
        return await lawrence.create(
            f"artifacts://{matter}", {"name": "Claim", "from_path": f"{FORMS}/{form}", "values": values}
        )

    return fill


async def test_an_agent_fills_a_form_that_a_person_downloads(firm, vfs, fill):
    made = await fill({"claimant": "Zoë (Lee)", "urgent": True, "court": "York", "track": "fast"})

    file = await vfs.download(made.path)
    filled = {name: field.value for name, field in PdfReader(io.BytesIO(file.content)).get_fields().items()}
    assert filled == {"claimant": "Zoë (Lee)", "urgent": "/Yes", "court": "York", "track": "/fast"}
    assert (file.name, file.media_type) == ("Claim.pdf", "application/pdf")
    assert "[Field claimant] Zoë (Lee)" in (await vfs.read(made.path)).text
    assert json.loads((await vfs.read(f"{FORMS}/N1")).text)["fields"] == [
        {"name": "claimant", "type": "text", "label": "Claimant's name", "required": True, "max_length": 40},
        {"name": "urgent", "type": "checkbox"},
        {"name": "court", "type": "choice", "choices": ["Leeds", "York"]},
        {"name": "track", "type": "choice", "choices": ["small", "fast"]},
    ]
    with pytest.raises(NotFound):
        await firm.gateway.vfs(RIVAL_ALICE).read(f"{FORMS}/N1")


@pytest.mark.parametrize(
    ("wrong", "why"),
    [
        ({"claimant": " "}, "required"),
        ({"claimant": "x" * 41}, "40 characters"),
        ({"urgent": "no"}, "checkbox"),
        ({"court": "Hull"}, "choices"),
        ({"defendant": "Jo"}, "not one of its fields"),
    ],
)
async def test_values_that_do_not_fit_save_nothing(vfs, matter, fill, wrong, why):
    with pytest.raises(Invalid, match=why):
        await fill({"claimant": "Jo"} | wrong)

    assert not (await vfs.list(f"artifacts://{matter}")).entries


async def test_a_form_of_the_firms_own_needs_no_pdf(vfs, fill):
    questions = [{"name": f"q{n}", "label": f"Question {n}"} for n in range(30)]
    await vfs.load(FORMS, "own.json", records({"id": "own", "questions": questions}))

    made = await fill({"q29": 12}, "own")

    assert (await vfs.read(made.path, {"page": 3})).text.endswith(
        "Question 29\n[empty box or bar]\n[Field q29] 12"
    )


async def test_a_precedent_starts_a_document_and_is_replaced_by_name(firm, vfs, matter):
    root = "precedents://acme"
    await vfs.load(
        root, "p.csv", b'id,title,description,text\nletter,Letter,For endings,"Dear {client},\n<&>"'
    )
    assert (await vfs.read(f"{root}/letter")).text.endswith("[p1]\nDear {client},\n\n<&>")
    newer = await vfs.create(f"documents://{matter}", {"title": "x", "markdown": "Goodbye, {client}."})
    await vfs.load(root, "letter.docx", (await vfs.download(newer.path)).content)
    lawrence = await firm.agent(matter, precedents=[Op.READ, Op.LIST], documents=[Op.CREATE])

    [found] = (await lawrence.list(root, query="endings goodbye")).entries
    made = await lawrence.create(
        f"documents://{matter}", {"title": "Ours", "from_path": str(found.path), "fields": {"client": "Jo"}}
    )

    assert (found.title, list(made.details["filled"])) == ("Letter", ["client"])


@pytest.mark.parametrize(
    ("root", "name", "content", "why"),
    [
        ("precedents://acme", "a.pdf", uploads.pdf("Lease"), "Word file"),
        ("precedents://acme", "a.csv", b"id,title\nnone,Lease", "not here"),
        (FORMS, "a.pdf", uploads.pdf("Flat"), "no fields"),
        (FORMS, "a.pdf", b"Nonsense", "not a PDF"),
    ],
    ids=range(4),
)
async def test_a_file_that_does_not_belong_is_refused(vfs, root, name, content, why):
    with pytest.raises(Invalid, match=why):
        await vfs.load(root, name, content)


@pytest.mark.parametrize(
    ("name", "content"),
    [("a.jsonl", b'{"id": "lines", "text": "Dear Sir"}\n'), ("a.tsv", b"id\ttext\ntabs\tDear Sir\n")],
)
async def test_records_load_in_the_same_formats_as_elsewhere(vfs, name, content):
    assert (await vfs.load("precedents://acme", name, content)).details == {"loaded": 1}


async def test_loading_the_same_file_again_stores_nothing(trust, tmp_path, claim_form):
    async with running_reference(trust, tmp_path) as firm:
        for _ in range(2):
            assert (
                (await firm.gateway.vfs().load(FORMS, "N1.pdf", claim_form))
                .details["version"]
                .startswith("1-")
            )

        assert len(firm.gateway.sql("SELECT id FROM contents", "adapters")) == 1
