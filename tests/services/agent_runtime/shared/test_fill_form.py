import io
import json

from pypdf import PdfReader

from chambers_cli.testing import running_firm
from chambers_runtime import Call, Step
from tests.support import uploads

FORM = "forms://england-wales/N1"


async def test_only_values_that_fit_are_saved_in_the_forms_pdf(agents):
    results = []

    def script(message):
        values = {"claimant": "Zoë Lee", "urgent": True, "court": "York"}
        wrong = [{"court": "Hull"}, {"urgent": "no"}, {"judge": "Wren"}, {"claimant": "x" * 41}]
        calls = [Call("fill_form", form=FORM, name="Claim", values=values | each) for each in [*wrong, {}]]
        results.extend(
            (yield Step("", Call("fill_form", form="forms://scotland/N1", name="A", values={}), *calls))
        )

    async with running_firm(agents=agents) as firm:
        matter, vfs = await firm.open_matter(), firm.vfs()
        await firm.vfs("admin").load("forms://england-wales", "N1.pdf", uploads.claim_form())
        await firm.run("clerk", "Fill in the claim form.", script, scope=matter)
        [saved] = (await vfs.list(f"artifacts://{matter}")).entries
        fields = PdfReader(io.BytesIO((await vfs.download(saved.path)).content)).get_fields()

    assert [each.failed for each in results] == [True] * 5 + [False]
    assert "'court' takes one of its choices" in results[1].text
    assert json.loads(results[-1].text) == {"path": str(saved.path), "left_blank": ["track"]}
    assert [fields[each].value for each in ("claimant", "urgent", "court")] == ["Zoë Lee", "/Yes", "York"]
