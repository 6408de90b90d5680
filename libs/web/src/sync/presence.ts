import * as encoding from "lib0/encoding";
import { applyAwarenessUpdate, type Awareness, removeAwarenessStates } from "y-protocols/awareness";

import type { Present } from "../generated/chambers/docedit/v1/docedit_pb.js";

const MAX_STATE_LENGTH = 2000;

/** Returns this editor's awareness state for a push. If the state is too long, only the cursor is sent. */
export function localPresence(awareness: Awareness): { clientId: number; stateJson: string } {
  const state = awareness.getLocalState();
  const json = state ? JSON.stringify(state) : "";
  const stateJson =
    json.length > MAX_STATE_LENGTH ? JSON.stringify({ cursor: state?.cursor as unknown }) : json;
  return { clientId: awareness.clientID, stateJson };
}

/** Replaces the other editors in `awareness` with those that the server lists. */
export function applyPresence(awareness: Awareness, present: Present[], origin: unknown): void {
  const others = present.filter(({ clientId }) => clientId !== awareness.clientID);
  const encoder = encoding.createEncoder();
  encoding.writeVarUint(encoder, others.length);
  for (const other of others) {
    encoding.writeVarUint(encoder, other.clientId);
    encoding.writeVarUint(encoder, (awareness.meta.get(other.clientId)?.clock ?? 0) + 1);
    encoding.writeVarString(encoder, JSON.stringify(stateOf(other)));
  }
  applyAwarenessUpdate(awareness, encoding.toUint8Array(encoder), origin);

  const current = new Set([awareness.clientID, ...others.map(({ clientId }) => clientId)]);
  const gone = [...awareness.getStates().keys()].filter((clientId) => !current.has(clientId));
  removeAwarenessStates(awareness, gone, origin);
}

/** A person's identity comes from their ticket. The colour is validated, as cursor plugins put it in a style. */
function stateOf({ person, name, stateJson }: Present): object {
  const state = JSON.parse(stateJson) as { user?: { color?: unknown } | null };
  const color = state.user?.color;
  const isColor = typeof color === "string" && /^#[0-9a-f]{6}$/i.test(color);
  return { ...state, user: { ...state.user, id: person, name, color: isColor ? color : undefined } };
}
