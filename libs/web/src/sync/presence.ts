import * as encoding from "lib0/encoding";
import { applyAwarenessUpdate, type Awareness, removeAwarenessStates } from "y-protocols/awareness";
import type { Present } from "../generated/chambers/docedit/v1/docedit_pb.js";

const LONGEST_STATE = 2000;

/** This editor's state, as the server takes it. Of one that is too long, only the cursor is shared. */
export function ownPresence(awareness: Awareness): { clientId: number; stateJson: string } {
  const state = awareness.getLocalState();
  const whole = state ? JSON.stringify(state) : "";
  const stateJson =
    whole.length > LONGEST_STATE ? JSON.stringify({ cursor: state?.cursor as unknown }) : whole;
  return { clientId: awareness.clientID, stateJson };
}

/** Makes the other editors in `awareness` exactly those that the server lists. */
export function showPresent(awareness: Awareness, present: Present[], origin: unknown): void {
  const others = present.filter(({ clientId }) => clientId !== awareness.clientID);
  const encoder = encoding.createEncoder();
  encoding.writeVarUint(encoder, others.length);
  for (const other of others) {
    encoding.writeVarUint(encoder, other.clientId);
    encoding.writeVarUint(encoder, (awareness.meta.get(other.clientId)?.clock ?? 0) + 1);
    encoding.writeVarString(encoder, JSON.stringify(stateOf(other)));
  }
  applyAwarenessUpdate(awareness, encoding.toUint8Array(encoder), origin);

  const staying = new Set([awareness.clientID, ...others.map(({ clientId }) => clientId)]);
  const gone = [...awareness.getStates().keys()].filter((clientId) => !staying.has(clientId));
  removeAwarenessStates(awareness, gone, origin);
}

/** Who someone is comes from their ticket. Their colour is checked, as cursor plugins write it into a style. */
function stateOf({ person, name, stateJson }: Present): object {
  const state = JSON.parse(stateJson) as { user?: { color?: unknown } | null };
  const color = state.user?.color;
  const isColor = typeof color === "string" && /^#[0-9a-f]{6}$/i.test(color);
  return { ...state, user: { ...state.user, id: person, name, color: isColor ? color : undefined } };
}
