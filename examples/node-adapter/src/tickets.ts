import type { KeyObject } from "node:crypto";
import { unescape } from "node:querystring";
import { type Metadata, status } from "@grpc/grpc-js";
import { jwtVerify } from "jose";
import { RpcError } from "./errors.js";

/** A call that the gateway has allowed. Identity comes from here, and never from a body. */
export interface Call {
  firm: string;
  person: string;
  run: string;
  op: string;
  path: string;
  scopeRef: string;
  rest: string;
}

interface Ticket {
  caller: { person: { id: string; firm: string }; run: { id: string } | null };
  op: string;
  path: string;
}

export class TicketVerifier {
  constructor(
    private readonly gatewayKey: KeyObject,
    private readonly namespace: string,
  ) {}

  async authorizeDescribe(metadata: Metadata): Promise<void> {
    await this.verify(metadata, "chambers-describe+jwt", "chambers:describe");
  }

  async authorize(metadata: Metadata, op: string, path: string): Promise<Call> {
    const ticket = await this.verify<Ticket>(metadata, "chambers-ticket+jwt", `chambers:adapter:${this.namespace}`);
    if (ticket.op !== op || !`${path}/`.startsWith(`${ticket.path}/`)) {
      throw new RpcError(status.PERMISSION_DENIED, "The ticket is for another op or path; ask the gateway again.");
    }
    const [scopeRef = "", ...rest] = path.slice(`${this.namespace}://`.length).split("/");
    if (![scopeRef, ...rest].every(isValidSegment)) {
      throw new RpcError(status.INVALID_ARGUMENT, "A part of the path is not valid; use a path from a listing.");
    }
    const { person, run } = ticket.caller;
    return { firm: person.firm, person: person.id, run: run?.id ?? "", op, path, scopeRef, rest: rest.join("/") };
  }

  private async verify<Claims>(metadata: Metadata, typ: string, audience: string): Promise<Claims> {
    const token = String(metadata.get("authorization")[0]).replace(/^Bearer /i, "");
    const rules = { algorithms: ["EdDSA"], requiredClaims: ["exp"], typ, audience };
    try {
      return (await jwtVerify<Claims>(token, this.gatewayKey, rules)).payload;
    } catch {
      throw new RpcError(status.UNAUTHENTICATED, "The call has no valid token; send it through the gateway.");
    }
  }
}

function isValidSegment(segment: string): boolean {
  const decoded = unescape(segment);
  if (decoded !== segment) return isValidSegment(decoded);
  return !/^\.{0,2}$|[/\\\p{Cc}]/u.test(segment);
}
