/** The parts of the edit language that a page needs. They are JSON, so they keep its names. */

/** An export leaves out what is `internal`. */
export type Audience = "internal" | "external";

/** A comment to reply to, or text in a block. Without `find`, the comment is on the whole block. */
export type CommentPlace =
  | { reply_to: string }
  | {
      block_id: string;
      expected_block_hash?: string;
      find?: string;
      context_before?: string;
      context_after?: string;
    };

interface Shift {
  block_id: string;
  old: string;
  /** Null if the clause goes, or loses its number. */
  new: string | null;
}

export interface BatchResult {
  content_version_id: string;
  results: { status: string; message: string; comment_id?: string }[];
  renumbered: Shift[];
  /** Citations of those labels. `label` is that of the block that cites. */
  references: (Shift & { label: string | null; text: string })[];
  /** Says how many more there are, where a list is cut short. */
  unlisted?: string;
}
