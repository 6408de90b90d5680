// Usage: node dist/src/main.js GATEWAY_PUBLIC_KEY [PORT]. It has no TLS, so it listens only on loopback.
import { createPublicKey } from "node:crypto";
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import * as grpc from "@grpc/grpc-js";
import { loadSync } from "@grpc/proto-loader";
import { HealthImplementation } from "grpc-health-check";
import type { ProtoGrpcType } from "../generated/adapter.js";
import type { AdapterServiceHandlers } from "../generated/chambers/adapter/v1/AdapterService.js";
import { toRpcError } from "./errors.js";
import { create, edit, list, namespace, read } from "./reminders.js";
import { type Call, TicketVerifier } from "./tickets.js";

const [keyFile, port = "0"] = process.argv.slice(2);
if (!keyFile) {
  console.error("Give the gateway's public key, such as .chambers/keys/gateway.pub, and optionally a port.");
  process.exit(2);
}
const tickets = new TicketVerifier(createPublicKey(readFileSync(keyFile)), namespace.name);

function unary<Request, Response>(
  handle: (request: Request, metadata: grpc.Metadata) => Promise<Response>,
): grpc.handleUnaryCall<Request, Response> {
  return ({ request, metadata }, done) => {
    handle(request, metadata).then(
      (response) => {
        done(null, response);
      },
      (error: unknown) => {
        done(toRpcError(error));
      },
    );
  };
}

function op<Request, Response>(name: string, serve: (call: Call, request: Request) => Response) {
  return unary(async (request: Request & { path: string }, metadata) =>
    serve(await tickets.authorize(metadata, name, request.path), request),
  );
}

// gRPC answers UNIMPLEMENTED for the calls that are left out.
const handlers: Partial<AdapterServiceHandlers> = {
  Describe: unary(async (_, metadata) => {
    await tickets.authorizeDescribe(metadata);
    return { namespaces: [namespace] };
  }),
  Read: op("read", read),
  List: op("list", list),
  Create: op("create", create),
  Edit: op("edit", edit),
};

const includeDirs = [fileURLToPath(new URL("../../../../protos", import.meta.url))];
const definition = loadSync("chambers/adapter/v1/adapter.proto", { includeDirs, defaults: true, enums: String });
const { AdapterService } = (grpc.loadPackageDefinition(definition) as unknown as ProtoGrpcType).chambers.adapter.v1;

const server = new grpc.Server();
server.addService(AdapterService.service, handlers as AdapterServiceHandlers);
new HealthImplementation({ "": "SERVING" }).addToServer(server);
server.bindAsync(`127.0.0.1:${port}`, grpc.ServerCredentials.createInsecure(), (error, bound) => {
  if (error) throw error;
  console.log(`Listening on 127.0.0.1:${String(bound)}`);
});
