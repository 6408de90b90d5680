import { defineConfig } from "vite";

export default defineConfig({
  // @chambers/web is linked from this repository, with copies of its own of these. There must be one of each.
  resolve: { dedupe: ["@tiptap/core", "@tiptap/pm", "ai", "y-prosemirror", "y-protocols", "yjs"] },
  build: {
    chunkSizeWarningLimit: 1500,
    // A dependency says "use client", which means nothing to a page with no server rendering.
    rolldownOptions: {
      onLog: (level, log, report) => log.code === "MODULE_LEVEL_DIRECTIVE" || report(level, log),
    },
  },
});
