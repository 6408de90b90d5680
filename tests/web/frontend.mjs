// Runs the JavaScript that frontend.py sends, inside a built copy of libs/web.
import { createInterface } from "node:readline";
import { runInThisContext } from "node:vm";

const [baseUrl, chromiumPath] = process.argv.slice(2);
const { run, reload, close } = await (chromiumPath ? inChromium() : inNode());

async function inNode() {
  await import("./globals.mjs");
  globalThis.importFile = (file) => import(file);
  return { run: runInThisContext };
}

async function inChromium() {
  const [{ chromium }, { build }] = await Promise.all([import("playwright-core"), import("esbuild")]);
  const bundle = await build({
    entryPoints: [`${import.meta.dirname}/globals.mjs`],
    bundle: true,
    write: false,
  });
  const browser = await chromium.launch({ executablePath: chromiumPath, args: ["--disable-quic"] });
  const page = await browser.newPage();
  await page.addInitScript(bundle.outputFiles[0].text);
  await page.goto(baseUrl);
  return {
    run: (source) => page.evaluate(source),
    reload: () => page.reload(),
    close: () => browser.close(),
  };
}

const values = { baseUrl };
for await (const line of createInterface({ input: process.stdin })) {
  const request = JSON.parse(line);
  const globals = JSON.stringify(Object.assign(values, request.values));
  const source = `Object.assign(globalThis, ${globals}), (async () => {${request.code}\n})()`;
  try {
    console.log(JSON.stringify({ result: await (request.reload ? void (await reload()) : run(source)) }));
  } catch (error) {
    console.log(JSON.stringify({ error: error.stack }));
  }
}
await close?.();
process.exit();
