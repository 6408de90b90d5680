import { BODY, ContractEditing, bindStory, chambersExtensions, showCursors } from "@chambers/web";
import { Editor } from "@tiptap/core";
import { type Ref, memo, useEffect, useLayoutEffect, useRef } from "react";
import * as Y from "yjs";

import type { Caret } from "./selection";
import type { Opened } from "./useOpenDocument";

const PARTS = [
  [/^header/, "Header"],
  [new RegExp(`^${BODY}$`), "Document"],
  [/^textBoxes/, "Text boxes"],
  [/^footnotes/, "Footnotes"],
  [/^endnotes/, "Endnotes"],
  [/^footer/, "Footer"],
] as const;

interface Props {
  opened: Opened;
  editable: boolean;
  onNotice: (message: string) => void;
  onEnter: (caret: Caret) => void;
}

/** The contract: an editor for its body, and one for each header, footer and set of notes that says anything. */
export const Sheet = memo(function Sheet({ ref, ...props }: Props & { ref: Ref<HTMLElement> }) {
  const { doc } = props.opened.provider;
  const saysAnything = (story: string) =>
    !doc
      .getXmlFragment(story)
      .createTreeWalker((each) => each instanceof Y.XmlText)
      .next().done;
  const stories = [...doc.share.keys()].sort();
  const parts = PARTS.flatMap(([pattern, name]) =>
    stories
      .filter((story) => pattern.test(story) && (story === BODY || saysAnything(story)))
      .map((story) => ({ story, name })),
  );
  // One header tops the page. Those of other sections would push the contract out of sight, so they go last.
  parts.push(...parts.splice(1, parts.findIndex(({ story }) => story === BODY) - 1));
  return (
    <article className="sheet" ref={ref}>
      {parts.map((part) => (
        <Story key={part.story} {...part} {...props} />
      ))}
    </article>
  );
});

function Story({
  opened: { provider, layout },
  story,
  name,
  editable,
  onNotice,
  onEnter,
}: Props & { story: string; name: string }) {
  const holder = useRef<HTMLElement>(null);
  const editor = useRef<Editor>(null);
  useLayoutEffect(() => {
    const made = new Editor({
      element: holder.current,
      extensions: [
        ...chambersExtensions,
        bindStory(provider.doc.getXmlFragment(story)),
        ContractEditing.configure({ onNotice }),
        layout.extension(story),
        showCursors(provider.awareness),
      ],
      onFocus: ({ editor }) => onEnter({ editor, story }),
      // A spelling checker may send what it checks to the browser's maker.
      editorProps: {
        attributes: { role: "textbox", "aria-label": name, "aria-multiline": "true", spellcheck: "false" },
      },
    });
    editor.current = made;
    return () => made.destroy();
  }, [provider, layout, story, name, onNotice, onEnter]);
  useEffect(() => editor.current?.setEditable(editable, false), [editable]);
  return <section ref={holder} className="story" data-part={name} />;
}
