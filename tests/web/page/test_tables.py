"""A review table on the page, from the form that starts it to its workbook."""

import io
import threading
from base64 import b64decode

import openpyxl

from tests.support.reviewing import CONSENT_CLAUSE, contract, review


def test_a_table_fills_in_shows_its_passages_and_takes_a_correction(site, ui):
    matter, release = site.sample().matter, threading.Event()
    files = {"<b>a.txt": contract(1), "b.txt": contract(2, consent=False), "c.pdf": b"%PDF-1.7\n"}
    for name, content in files.items():
        site.vfs("upload", f"files://{matter}", name, content)
    site.api.policy = lambda request: release.wait(90) and review(request)

    ui(
        """
        page = await visit(url);
        await page.getByRole("link", { name: "Tables" }).click();
        await button(page, "New table").click();
        await page.getByLabel("Title").fill("Key terms");
        await page.getByLabel("Column name").fill("Consent");
        await page.getByLabel("Question", { exact: true }).fill("Is consent needed?");
        await page.getByLabel("Type").selectOption("yes_no");
        await page.getByLabel("Our position").fill("Consent is needed");
        const buffer = Buffer.from("name,question,type\\nFee,What is the fee?,amount");
        await page.getByLabel("CSV file").setInputFiles({ name: "c.csv", mimeType: "text/csv", buffer });
        await screenshot(page, "table-form");
        await button(page, "Start").click();
        await page.getByText("4 cells to go").waitFor();
        """,
        url=site.page_url(matter),
    )
    release.set()
    shown = ui(
        """
        await page.getByText("3 files · 1 file with failed cells").waitFor();
        await page.reload();
        await page.getByText("3 files · 1 file with failed cells").waitFor();
        await screenshot(page, "table-grid");
        const values = await page.locator("tbody th, tbody .cell-value").allTextContents();
        await page.locator("tbody button").first().click();
        const quoted = await page.locator("dialog mark").textContent();
        await screenshot(page, "table-cell");
        await page.getByLabel("Answer").selectOption("No");
        await button(page, "Save correction").click();
        await page.locator("tbody").getByText("Corrected").waitFor();
        await page.locator("thead").getByRole("button", { name: "Fee" }).click();
        await screenshot(page, "table-column");
        await button(page, "Remove column").click();
        await page.locator("thead").getByText("Fee").waitFor({ state: "detached" });
        const [file] = await Promise.all([page.waitForEvent("download"), button(page, "Excel").click()]);
        const data = Buffer.concat(await (await file.createReadStream()).toArray()).toString("base64");
        return { values, quoted, name: file.suggestedFilename(), data };
        """
    )

    assert shown["values"] == [
        *["<b>a.txt", "Yes", "£ 2,000.50"],
        *["b.txt", "Not found", "£ 3,000.50"],
        *["c.pdf", "Failed", "Failed"],
    ]
    assert (shown["quoted"], shown["name"]) == (f"{CONSENT_CLAUSE} of contract 1", "Key terms.xlsx")
    sheet = openpyxl.load_workbook(io.BytesIO(b64decode(shown["data"])))["Answers"]
    assert list(sheet.values)[1] == ("<b>a.txt", "No", "Yes")
