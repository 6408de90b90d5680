// The globals that a test's JavaScript can use, in both Node and Chromium.
import * as chat from "@chambers/web/chat";
import * as client from "@chambers/web/client";
import * as sync from "@chambers/web/sync";
import * as ai from "ai";
import * as Y from "yjs";
import { config } from "zod/v4";

// The SDK's validator would compile code, which the page's security policy forbids.
config({ jitless: true });

const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** Returns a client whose `fetch` counts calls and can be disconnected. */
function signIn(token) {
  let connection = new AbortController();
  const calls = [];
  const chambers = new client.Chambers({
    baseUrl: globalThis.baseUrl,
    token,
    async fetch(url, init) {
      if (connection.signal.aborted) throw connection.signal.reason;
      calls.push(url.split("/").at(-1));
      // Not `AbortSignal.any`, which Node 20 may collect while it is in use.
      const call = new AbortController();
      for (const signal of [init.signal, connection.signal]) {
        signal.addEventListener("abort", () => call.abort(signal.reason));
      }
      return fetch(url, { ...init, signal: call.signal });
    },
  });
  const disconnect = () => connection.abort(new TypeError("fetch failed"));
  const reconnect = () => void (connection = new AbortController());
  const count = (name) => calls.filter((call) => call === name).length;
  return Object.assign(chambers, { disconnect, reconnect, count });
}

/** Returns a loaded provider, with functions to type in and read the first paragraph. */
async function openEditor(token, path, doc) {
  const network = signIn(token);
  const provider = new sync.ChambersProvider(network.document(path), doc);
  const statuses = new Set();
  provider.subscribe(() => statuses.add(provider.state.status));
  await provider.loaded();
  const body = provider.doc.getXmlFragment("default");
  const [first] = body.createTreeWalker((node) => node instanceof Y.XmlText && node.length > 0);
  const type = (text) => [...text].forEach((key) => first.insert(first.length, key));
  const text = () =>
    first
      .toDelta()
      .map(({ insert }) => insert)
      .join("");
  return Object.assign(provider, { network, statuses, body, first, type, text });
}

async function until(predicate, seconds = 60) {
  const deadline = Date.now() + seconds * 1000;
  while (!(await predicate())) {
    if (Date.now() > deadline) throw new Error(`Timed out waiting for: ${predicate}`);
    await sleep(20);
  }
}

const codeOf = (promise) =>
  promise.then(
    () => "OK",
    (error) => client.Code[error.code],
  );

/** The class behind `useChat`, without React. The thread is kept in the URL, as a page would keep it. */
async function openChat(token, options) {
  const network = signIn(token);
  const transport = new chat.ChambersChatTransport(network, {
    agent: "lawrence",
    threadId: location.hash.slice(1),
    onThread: (id) => (location.hash = id),
    ...options,
  });
  const state = {
    status: "ready",
    messages: await transport.loadMessages(),
    snapshot: (thing) => structuredClone(thing),
    pushMessage: (message) => state.messages.push(structuredClone(message)),
    replaceMessage: (at, message) => (state.messages[at] = structuredClone(message)),
  };
  const conversation = new ai.AbstractChat({
    transport,
    state,
    sendAutomaticallyWhen: chat.approvalsAnswered,
  });
  const textOf = (message) =>
    chat
      .standingParts(message)
      .map(({ text }) => text ?? "")
      .join("");
  const texts = () => state.messages.map(textOf);
  return Object.assign(conversation, { network, texts });
}

Object.assign(globalThis, chat, client, sync, { ai, Y, signIn, openEditor, openChat, until, codeOf, sleep });
