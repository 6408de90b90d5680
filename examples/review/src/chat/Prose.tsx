import type { Citation } from "@chambers/web/chat";
import { type ComponentProps, type ReactNode, createContext, use } from "react";
import Markdown from "react-markdown";
import remarkGfm from "remark-gfm";

// A citation travels through the Markdown as a link that a model cannot forge.
const CITATION = `#${crypto.getRandomValues(new Uint32Array(2)).join("")}-`;
const Cited = createContext<(at: number) => ReactNode>(() => null);

/** A model's Markdown. Its HTML shows as text, and its links and images as their words: none can call out. */
export function Prose({
  pieces,
  cite,
}: {
  pieces: (string | Citation)[];
  cite: (citation: Citation) => ReactNode;
}) {
  // The word joiner keeps a `!` or a `\` before the link from changing its meaning.
  const markdown = pieces.map((piece, at) =>
    typeof piece === "string" ? piece : `\u2060[${at}](${CITATION}${at})`,
  );
  return (
    <Cited value={(at) => cite(pieces[at] as Citation)}>
      <Markdown remarkPlugins={[[remarkGfm, { singleTilde: false }]]} components={{ a: Link, img: Picture }}>
        {markdown.join("")}
      </Markdown>
    </Cited>
  );
}

function Link({ href = "", children }: ComponentProps<"a">) {
  const cited = use(Cited);
  if (href.startsWith(CITATION)) return cited(Number(href.slice(CITATION.length)));
  return href && !(typeof children === "string" && href.endsWith(children)) ? (
    <>
      {children} ({href})
    </>
  ) : (
    children
  );
}

function Picture({ alt }: ComponentProps<"img">) {
  return alt;
}
