import type { Extensions } from "@tiptap/core";

import { marks } from "./marks.js";
import { nodes } from "./nodes.js";
import { DiffSuggestion } from "./suggestions.js";
import { HideWithdrawn } from "./withdrawn.js";

/**
 * The whole schema of a Chambers document, for the body and for every other story.
 *
 * Load all of it. The Yjs binding deletes, for everyone, any content that the editor's schema lacks.
 */
export const chambersExtensions: Extensions = [...nodes, DiffSuggestion, ...marks, HideWithdrawn];
