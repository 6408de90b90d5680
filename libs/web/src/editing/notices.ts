const NOTICES = {
  "section-break": "A section break stands here, so these paragraphs stay apart. Remove it in Word.",
  "as-accepted": "Pasted as it would read with its suggestions accepted.",
  "left-behind":
    "Notes and pictures were not pasted. To move one, cut and paste it within the same part of the document.",
};

export type Notify = (notice: keyof typeof NOTICES) => void;

export function notifying(show: (message: string) => void): Notify {
  return (notice) => {
    show(NOTICES[notice]);
  };
}
