from chambers_ops.services import Service
from chambers_vfs.admin import MembershipChange
from tests.support.messages_api import call, reply, text
from tests.support.word_checks import paragraph_texts

TYPE = """
    const both = [[page, `a${round}bcdefgh`], [other, `z${round}yxwvuts`]];
    await Promise.all(both.map(([each, keys]) => each.keyboard.type(keys, { delay: 25 })));
"""


def test_two_people_type_while_an_agent_edits_their_clause_and_doc_edit_crashes(do, site):
    sample = site.sample("ben")
    do.open(site, sample.matter, "Services Agreement")
    do.open(site, sample.matter, "Services Agreement", "ben", "other")
    do('await select(page, "shall pay| each invoice"); await select(other, "date of the invoice|")')

    def ask_for(find, replace):
        command = {"type": "edit", "find": find, "replace": replace, "explanation": "Fairer."}
        editing = call("edit", path=sample.path, body={"commands": [command]})
        site.api.answer_with(reply(editing), reply(text("Done.")))
        do('await third.getByLabel("Message to Lawrence").fill("Go"); await third.keyboard.press("Enter")')

    do("third = await visit(url)", url=site.page_url(sample.matter))
    ask_for("within 14 days of", "within 30 days of")
    do(f"{TYPE} await cards(page, 1)", round=1)
    do("""await page.locator('[data-cursor="Ben"]').waitFor({ state: "attached" })""")
    do('await page.getByRole("listitem", { name: "Ben" }).waitFor(); await shot(page, "together")')

    do(f"typing = (async () => {{ {TYPE} }})()", round=2)
    with site.stopped(Service.DOC_EDIT, crash=True):
        do(f"await typing; {TYPE}", round=3)
        do('await page.getByText("Reconnecting").waitFor(); await shot(page, "offline")')
    do("await saved(page); await saved(other)")
    ask_for("paid in the three months", "paid in the 12 months")
    do(f"{TYPE} await Promise.all([page, other].flatMap((each) => [saved(each), cards(each, 2)]))", round=4)

    adas, bens = ("".join(keys.format(n) for n in "1234") for keys in ("a{}bcdefgh", "z{}yxwvuts"))
    clause = f"shall pay{adas} each invoice within 30 days of the date of the invoice{bens}"
    ours, theirs = do(
        """
        const has = async (each) => (await blocks(each)).some(([, text]) => text.includes(clause));
        await until(async () => (await has(page)) && (await has(other)));
        return [await blocks(page), await blocks(other)];
        """,
        clause=clause,
    )
    assert ours == theirs
    assert clause in "".join(paragraph_texts(do.download(), "accept"))


def test_someone_taken_off_the_matter_is_told_and_cannot_open_it(do, site):
    sample = site.sample("ben")
    do(
        'page = await visit(url); await page.locator(".documents li").waitFor()',
        url=site.page_url(sample.matter, "ben"),
    )
    site.assign(sample.matter, "ben", MembershipChange.REMOVE)
    do("""
        await page.locator(".documents li").click();
        await page.getByText("This document cannot be opened").waitFor();
        await shot(page, "refused");
    """)
    assert do("return body(page).count()") == 0
