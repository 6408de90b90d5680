export { bindStory } from "./binding.js";
export { BODY, type Block, computeBlockId, listBlocks } from "./blocks.js";
export { showCursors } from "./cursors.js";
export { ContractEditing } from "./editing/index.js";
export { chambersExtensions } from "./extensions.js";
export { Layout } from "./layout.js";
export { DiffSuggestion } from "./suggestions.js";
export { blockText, computeTextHash } from "./text.js";
