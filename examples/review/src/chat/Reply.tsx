import { type ChambersMessage, type Citation, standingParts, withCitations } from "@chambers/web/chat";
import type { Entry } from "@chambers/web/client";
import { type ChatAddToolApproveResponseFunction, isToolUIPart } from "ai";
import { memo } from "react";

import type { Passage } from "../desk/passages";
import { Prose } from "./Prose";
import { Step } from "./Step";

const ENDINGS: Record<string, string> = {
  "step-cap": "It stopped at its limit of steps. Ask it to go on.",
  budget: "It stopped at its budget.",
  refusal: "The model declined to go on.",
  "cut-off": "The reply was cut off. Ask for less at a time.",
  cancelled: "Stopped. Any suggestions made so far stand.",
};

interface Props {
  message: ChambersMessage;
  running: boolean;
  documents?: Entry[];
  show: (path: string, passage: Passage) => void;
  answer: ChatAddToolApproveResponseFunction;
}

export const Reply = memo(function Reply({ message, running, documents, show, answer }: Props) {
  const parts = standingParts(message);
  const texts = parts.map((part) => (part.type === "text" ? withCitations(message, part) : []));
  const citations = texts.flat().filter((piece) => typeof piece !== "string");
  const titleOf = (path: string) => documents?.find((entry) => entry.path === path)?.title;
  const { ending = running ? "" : "cancelled", errorText } = message.metadata ?? {};

  function cite(citation: Citation) {
    const { path, anchor, quote, verified } = citation;
    const number = citations.indexOf(citation) + 1;
    return (
      <button
        className="citation"
        data-verified={verified}
        aria-label={`Source ${number}${verified ? "" : ", not verified"}`}
        title={`“${quote}”`}
        disabled={!titleOf(path)}
        onClick={() => show(path, { blockId: anchor, quote })}
      >
        {number}
        {!verified && "?"}
      </button>
    );
  }

  return (
    <div className="reply">
      {parts.map((part, at) =>
        isToolUIPart(part) ? (
          <Step key={at} {...{ part, running, titleOf, answer }} />
        ) : (
          part.type === "text" && <Prose key={at} pieces={texts[at] ?? []} cite={cite} />
        ),
      )}
      {citations.length > 0 && (
        <ol className="sources" aria-label="Sources">
          {citations.map((citation, at) => (
            <li key={at}>
              {cite(citation)}
              <span>
                <q>{citation.quote}</q>
                {citation.path !== citations[at - 1]?.path || !citation.verified ? (
                  <>
                    {" "}
                    <bdi>{titleOf(citation.path) ?? citation.title}</bdi>
                  </>
                ) : null}
                {!citation.verified && (
                  <strong>Not verified: these words were not found in what was read.</strong>
                )}
              </span>
            </li>
          ))}
        </ol>
      )}
      {errorText ? (
        <p className="problem">{errorText}</p>
      ) : (
        ENDINGS[ending] && <p className="caution">{ENDINGS[ending]}</p>
      )}
    </div>
  );
});
