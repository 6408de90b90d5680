// The other end of frontend.py. It runs inside a built copy of libs/web.
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import * as client from "@chambers/web/client";
import * as sync from "@chambers/web/sync";
import * as Y from "yjs";

const baseUrl = process.argv[2];

/** A person's client, on a network that records each call and can be cut. */
function signIn(token) {
  let line = new AbortController();
  const calls = [];
  const chambers = new client.Chambers({
    baseUrl,
    token,
    async fetch(url, init) {
      if (line.signal.aborted) throw line.signal.reason;
      calls.push(url.split("/").at(-1));
      // Not `AbortSignal.any`, which Node 20 may collect while it is in use.
      const call = new AbortController();
      for (const signal of [init.signal, line.signal]) {
        signal.addEventListener("abort", () => call.abort(signal.reason));
      }
      return fetch(url, { ...init, signal: call.signal });
    },
  });
  const cut = () => line.abort(new TypeError("fetch failed"));
  const mend = () => void (line = new AbortController());
  const count = (name) => calls.filter((call) => call === name).length;
  return Object.assign(chambers, { cut, mend, count });
}

/** A provider with its document loaded, and a way to type in the first paragraph. */
async function openEditor(token, path, doc) {
  const network = signIn(token);
  const provider = new sync.ChambersProvider(network.document(path), doc);
  const statuses = new Set();
  provider.subscribe(() => statuses.add(provider.state.status));
  await provider.loaded();
  const body = provider.doc.getXmlFragment("default");
  const [first] = body.createTreeWalker((node) => node instanceof Y.XmlText && node.length > 0);
  const type = (text) => [...text].forEach((key) => first.insert(first.length, key));
  const text = () => first.toDelta().map(({ insert }) => insert).join("");
  return Object.assign(provider, { network, statuses, body, first, type, text });
}

async function until(holds, seconds = 60) {
  const deadline = Date.now() + seconds * 1000;
  while (!(await holds())) {
    if (Date.now() > deadline) throw new Error(`Never came true: ${holds}`);
    await sleep(20);
  }
}

const codeOf = (promise) => promise.then(() => "OK", (error) => client.Code[error.code]);

Object.assign(globalThis, client, sync, { Y, baseUrl, signIn, openEditor, until, codeOf, sleep });
const AsyncFunction = until.constructor;
for await (const line of createInterface({ input: process.stdin })) {
  const { code, values } = JSON.parse(line);
  Object.assign(globalThis, values);
  const reply = await new AsyncFunction(code)().then(
    (result) => ({ result }),
    (error) => ({ error: error.stack }),
  );
  console.log(JSON.stringify(reply));
}
process.exit();
