export {
  approvalsAnswered,
  type ChambersMessage,
  type Citation,
  standingParts,
  withCitations,
} from "./messages.js";
export { ChambersChatTransport, type ChatOptions, type TurnBody } from "./transport.js";
