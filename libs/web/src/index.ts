export { bindStory } from "./binding.js";
export { BODY, type Block, computeBlockId, listBlocks } from "./blocks.js";
export { chambersExtensions } from "./extensions.js";
export { DiffSuggestion } from "./suggestions.js";
export { blockText, computeTextHash } from "./text.js";
