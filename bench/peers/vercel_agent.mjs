// The Vercel AI SDK, with no UI message stream between it and the socket. Its server matches agent_server.py.

import { existsSync, readFileSync } from "node:fs";
import { appendFile } from "node:fs/promises";
import { createServer } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";

import { anthropic } from "@ai-sdk/anthropic";
import grpc from "@grpc/grpc-js";
import { loadSync } from "@grpc/proto-loader";
import { stepCountIs, streamText, tool } from "ai";
import { z } from "zod";

const [gateway, token, folder] = process.argv.slice(2);
const protos = loadSync("chambers/vfs/v1/vfs.proto", { includeDirs: [join(import.meta.dirname, "../../protos")] });
const { VfsService } = grpc.loadPackageDefinition(protos).chambers.vfs.v1;
const vfs = new VfsService(gateway, grpc.credentials.createInsecure());
const metadata = new grpc.Metadata();
metadata.set("authorization", `Bearer ${token}`);

const model = anthropic("claude-sonnet-4-6");
const read = tool({
  description: "Read the content at a path.",
  inputSchema: z.object({ path: z.string() }),
  execute: ({ path }) =>
    new Promise((resolve, reject) => {
      vfs.Read({ path }, metadata, (error, page) => (error ? reject(error) : resolve(page.text)));
    }),
});

const server = createServer(async (request, response) => {
  const { thread, message } = await json(request);
  const file = join(folder, thread);
  const saves = existsSync(file) ? readFileSync(file, "utf8").trimEnd().split("\n") : [];
  let unsaved = [{ role: "user", content: message }];
  const result = streamText({
    model,
    system: "Advise the lawyer.",
    messages: [...saves.flatMap((save) => JSON.parse(save)), ...unsaved],
    tools: { read },
    maxOutputTokens: 32_000,
    stopWhen: stepCountIs(20),
    async onStepFinish(step) {
      const added = step.response.messages.slice(step.toolResults.length ? -2 : -1);
      await appendFile(file, `${JSON.stringify([...unsaved, ...added])}\n`, { flush: true });
      unsaved = [];
    },
  });
  response.writeHead(200, { "content-type": "text/event-stream" });
  const send = (event) => response.write(`data: ${JSON.stringify(event)}\n\n`);
  for await (const part of result.fullStream) {
    if (part.type === "text-delta") send({ text: part.text });
    else if (part.type === "tool-result") send({ output: part.output });
  }
  response.end();
});
server.listen(0, "127.0.0.1", () => console.log(`127.0.0.1:${server.address().port}`));
