// What a test does to the review page. browser.py loads it into a Node process.
import { readFile } from "node:fs/promises";
import { chromium as launcher } from "playwright-core";

const browser = await launcher.launch({ executablePath: chromium, args: ["--disable-quic"] });
/** Errors that a page has thrown, and its attempts to reach another host. */
const faults = [];

async function visit(url) {
  const context = await browser.newContext({ viewport: { width: 1440, height: 900 }, locale: "en-GB" });
  await context.grantPermissions(["clipboard-read", "clipboard-write"]);
  const page = await context.newPage();
  page.setDefaultTimeout(60_000);
  page.on("pageerror", (error) => faults.push(error.stack));
  page.on("request", (request) => request.url().includes(new URL(url).host) || faults.push(request.url()));
  await page.goto(url);
  return page;
}

/** Closes every page, and gives their faults. */
async function leave() {
  await Promise.all(browser.contexts().map((context) => context.close()));
  return faults.splice(0);
}

const button = (within, name) => within.getByRole("button", { name, exact: true });
const body = (page) => page.locator("[data-part=Document] .ProseMirror");
const shot = (page, name) => page.screenshot({ path: `${screenshots}/${name}.png` });
const cards = (page, count) =>
  page.waitForFunction((n) => document.querySelectorAll(".card").length === n, count);

async function pick(page, title) {
  await page.locator(".documents li").getByText(title, { exact: true }).click();
  await body(page).waitFor();
}

async function saved(page) {
  await page.waitForFunction(() => /Saved|Closed/.test(document.querySelector(".sync").textContent));
  const [refusal] = await page.locator(".banner.problem").allTextContents();
  if (refusal) throw new Error(refusal);
}

async function download(page, control = page.locator(".toolbar > .primary")) {
  await saved(page);
  const [file] = await Promise.all([page.waitForEvent("download"), control.click()]);
  return readFile(await file.path(), "base64");
}

/** Selects from the `|` in one phrase to the `|` in another. A phrase lies within one stretch of text. */
async function select(page, from, to = from) {
  await body(page).evaluate(
    ({ editor }, phrases) => {
      const [from, to] = phrases.map((phrase) => {
        const found = [];
        editor.state.doc.descendants((node, pos) => {
          const at = node.text?.indexOf(phrase.replace("|", "")) ?? -1;
          if (at >= 0) found.push(pos + at + phrase.indexOf("|"));
        });
        if (!found.length) throw new Error(`No text says ${phrase}`);
        return found[0];
      });
      editor.view.focus();
      editor.chain().setTextSelection({ from, to }).scrollIntoView().run();
    },
    [from, to],
  );
}

/** Puts on the system's clipboard what another program would. */
function offer(page, formats) {
  return page.evaluate((formats) => navigator.clipboard.write([new ClipboardItem(formats)]), formats);
}

/** The id, text and hash of each of the body's blocks, as the browser computes them. */
function blocks(page) {
  return body(page).evaluate(async ({ editor }) => {
    const { listBlocks, blockText, computeTextHash } = await import("/probe.js");
    return listBlocks(editor.state.doc).map(({ id, node }) => [
      id,
      blockText(node),
      computeTextHash(blockText(node)),
    ]);
  });
}

const actions = { visit, leave, button, body, shot, cards, pick, saved, download, select, offer, blocks };
Object.assign(globalThis, actions, { browser });
