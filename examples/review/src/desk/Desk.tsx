import type { Entry } from "@chambers/web/client";
import { useEffect, useState, useSyncExternalStore } from "react";

import { Blank } from "../Blank";
import { Compare } from "../exchange/Compare";
import { Download } from "../exchange/Download";
import { DRAFT, Margin } from "../margin/Margin";
import { Stepper } from "../margin/Stepper";
import { type Session, explain } from "../session";
import { type Passage, light, reveal } from "./passages";
import { type Caret, type Selected, selected } from "./selection";
import { Sheet } from "./Sheet";
import { Toolbar } from "./Toolbar";
import type { Opened } from "./useOpenDocument";

const NOTICE_MS = 8000;

interface Props {
  session: Session;
  opened: Opened;
  title: string;
  /** The matter's other documents. */
  others: Entry[];
  passage?: Passage;
  close: () => void;
}

export function Desk({ session, opened, title, others, passage, close }: Props) {
  const { provider, review } = opened;
  const status = useSyncExternalStore(provider.subscribe, () => provider.state.status);
  const shown = useSyncExternalStore(review.subscribe, () => review.shown);
  const [sheet, setSheet] = useState<HTMLElement | null>(null);
  const [active, setActive] = useState<string>();
  const [notice, setNotice] = useState("");
  const [caret, setCaret] = useState<Caret>();
  const [draft, setDraft] = useState<Selected>();

  useEffect(() => {
    const timer = setTimeout(setNotice, NOTICE_MS, "");
    return () => clearTimeout(timer);
  }, [notice]);

  useEffect(() => {
    if (!sheet || !passage) return;
    // eslint-disable-next-line react-hooks/set-state-in-effect -- only the drawn page can tell
    if (!reveal(sheet, passage)) setNotice("The cited text is not in this document now.");
    return () => light("cited", []);
  }, [sheet, passage]);

  function startComment() {
    const place = caret && selected(caret);
    if (place) {
      setDraft(place);
      setActive(DRAFT);
    } else setNotice("Select the text that you want to comment on.");
  }

  const live = status === "live";
  const ended = status === "ended" && explain(provider.state.error);
  return (
    <main className="desk">
      <Toolbar opened={opened} title={title} close={close}>
        {shown && <Stepper suggestions={shown.suggestions} active={active} />}
        <button disabled={!live} onClick={startComment}>
          Comment
        </button>
        <Compare {...{ opened, others, live }} chambers={session.chambers} />
        <Download {...{ opened, live }} name={session.name} onNotice={setNotice} />
      </Toolbar>
      <div role="alert">
        {status === "offline" && (
          <p className="banner">
            Reconnecting.{" "}
            {shown && "Keep this page open: what you type will be saved as soon as Chambers is back."}
          </p>
        )}
        {ended && shown && (
          <p className="banner problem">
            This document is no longer kept up to date. {ended}{" "}
            {provider.state.unsaved && "Your latest typing was not saved."}
          </p>
        )}
      </div>
      {ended && !shown ? (
        <Blank title="This document cannot be opened">{ended}</Blank>
      ) : (
        <div className="scroller">
          <div className="spread">
            {shown ? (
              <Sheet ref={setSheet} opened={opened} editable={!ended} onNotice={setNotice} onEnter={setCaret} />
            ) : (
              <div className="sheet loading" role="status" aria-label="Opening the document" />
            )}
            {shown && sheet && (
              <Margin
                {...{ shown, sheet, opened, live, active, setActive, draft }}
                endDraft={() => setDraft(undefined)}
                onNotice={setNotice}
              />
            )}
          </div>
        </div>
      )}
      <p className="notice" role="status">
        {notice}
      </p>
    </main>
  );
}
