export { ChambersProvider, type SyncState } from "./provider.js";
