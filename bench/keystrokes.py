"""Times typing in a long contract with many suggestions, on the review page in Chromium."""

import tempfile
from contextlib import closing
from pathlib import Path
from statistics import median, quantiles

from bench.harness.contracts import EDITS, contract
from bench.harness.timing import print_table
from chambers_docedit import Document
from tests.support.web_stack import WebStack, web_stack
from tests.web.frontend import build
from tests.web.page.browser import Browser, build_page

CASES = ((200, 50), (2_000, 200))
WORDS = "and the Provider shall give the Customer prompt written notice of each such event " * 2
PAUSE_MS = 120

# Latency runs from the key's arrival at the browser until the main thread produces the frame that shows it.
_OPEN = """
    await page.getByText("Long", { exact: true }).waitFor();
    const started = Date.now();
    await openDocument(page, "Long");
    await waitForCards(page, pending);
    const opening = Date.now() - started;
    await page.getByLabel("Mode").selectOption("Suggesting");
    await body(page).evaluate(({ editor }) => {
        const ends = [];
        editor.state.doc.descendants((node, pos) => void (node.text?.length > 99 && ends.push(pos + 50)));
        editor.view.focus();
        editor.chain().setTextSelection(ends[ends.length >> 1]).scrollIntoView().run();
        window.latencies = [];
        addEventListener("keydown", ({ timeStamp }) => requestAnimationFrame(() => {
            const { port1, port2 } = new MessageChannel();
            port1.onmessage = () => latencies.push(performance.now() - timeStamp);
            port2.postMessage(0);
        }), true);
    });
    return opening;
"""

_TYPE = """
    await sleep(1000);
    const meter = await page.context().newCDPSession(page);
    await meter.send("Performance.enable", { timeDomain: "threadTicks" });
    const busy = async () => {
        const { metrics } = await meter.send("Performance.getMetrics");
        return metrics.find(({ name }) => name === "TaskDuration").value;
    };
    const before = await busy();
    await page.keyboard.type(words, { delay });
    const cpu = (1000 * ((await busy()) - before)) / words.length;
    await waitUntilSaved(page);
    return [cpu, await page.evaluate(() => latencies.splice(0))];
"""

# A copy of the editor's elements has the same text and styles, but only the browser handles its keys.
_REMOVE_EDITOR = """
    await body(page).evaluate((editor) => {
        const copy = editor.cloneNode(true);
        editor.replaceWith(copy);
        const typed = [...copy.querySelectorAll("ins")].find((ins) => /such event/.test(ins.textContent));
        copy.focus();
        getSelection().collapse(typed, 0);
        typed.scrollIntoView({ block: "center" });
    });
"""


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        package = build(Path(folder))
        with (
            web_stack(Path(folder, "data"), page=build_page(package)) as stack,
            closing(Browser(package, Path(folder))) as browser,
        ):
            rows = [measure(stack, browser, *case) for case in CASES]
    columns = [
        "Paragraphs",
        "Suggestions",
        "Opening, ms",
        "Key to frame, ms",
        "95th percentile",
        "CPU a key, ms",
        "Bare: key to frame, ms",
        "Bare: CPU a key, ms",
    ]
    print_table("Typing on the review page", columns, rows)


def measure(stack: WebStack, browser: Browser, paragraphs: int, pending: int) -> list[object]:
    matter, file = stack.sample().matter, contract(paragraphs)
    path = stack.vfs("upload", f"documents://{matter}", "Long.docx", file).path
    blocks = [block for block in Document(file).blocks() if len(block.text) > 20]
    addition = {
        "type": "insert",
        "position": "after",
        "text": " Acting reasonably.",
        "explanation": "Fairer.",
    }
    commands = [
        {**addition, "block_id": blocks[number * len(blocks) // pending].id} for number in range(pending)
    ]
    for start in range(0, pending, EDITS):
        stack.vfs("edit", path, {"commands": commands[start : start + EDITS]})
    browser("page = await visit(url)", url=stack.page_url(matter))
    opening = browser(_OPEN, pending=pending)
    cpu, latencies = browser(_TYPE, words=WORDS, delay=PAUSE_MS)
    suggestions = Document(stack.vfs("download", path).content).suggestions()
    assert [each.suggested_text for each in suggestions].count(WORDS) == 1
    browser(_REMOVE_EDITOR)
    bare_cpu, bare_latencies = browser(_TYPE)
    assert (len(latencies), len(bare_latencies)) == (len(WORDS), len(WORDS))
    assert browser("return closePages()") == []
    typing = [median(latencies), quantiles(latencies, n=20)[-1], cpu]
    return [paragraphs, pending, opening, *typing, median(bare_latencies), bare_cpu]


if __name__ == "__main__":
    main()
