import type { ExportOptions } from "@chambers/web/client";
import { useId, useState } from "react";

import type { Opened } from "../desk/useOpenDocument";
import { explain } from "../session";
import { CleanCopy } from "./CleanCopy";
import { Dialog } from "./Dialog";
import { save } from "./save";

const REDLINE = "Tracked changes and the comments meant for them. Nothing internal.";

interface Props {
  opened: Opened;
  /** The lawyer's. */
  name: string;
  live: boolean;
  onNotice: (message: string) => void;
}

/** The button itself always gives the file that is safe to send, whatever was last picked from its menu. */
export function Download({ opened, name, live, onNotice }: Props) {
  const menu = useId();
  const [downloading, setDownloading] = useState(false);
  const [cleaning, setCleaning] = useState(false);
  const disabled = downloading || !live;

  async function download(options: ExportOptions = {}) {
    setDownloading(true);
    try {
      await opened.provider.saved();
      const file = await opened.document.download(options);
      save(file, options.withInternal ? `INTERNAL ${file.name}` : file.name);
    } catch (error) {
      onNotice(explain(error));
    }
    setDownloading(false);
  }

  const item = (title: string, detail: string, pick: () => unknown) => (
    <button popoverTarget={menu} popoverTargetAction="hide" onClick={pick}>
      <b>{title}</b> <small>{detail}</small>
    </button>
  );
  return (
    <>
      <button className="primary" title={REDLINE} disabled={disabled} onClick={() => void download()}>
        Download
      </button>
      <button className="more" aria-label="Other downloads" popoverTarget={menu} disabled={disabled}>
        ▾
      </button>
      <div className="menu" id={menu} popover="auto">
        {item("Redline for the other side", REDLINE, () => download())}
        {item("Redline under my name", `The same, with all our changes and comments as ${name}.`, () =>
          download({ author: name }),
        )}
        {item("With our internal notes", "Internal comments and explanations too. Keep it in the firm.", () =>
          download({ withInternal: true }),
        )}
        {item("Clean copy", "The agreed text alone, once nothing is pending.", () => setCleaning(true))}
      </div>
      {cleaning && (
        <Dialog title="Clean copy" close={() => setCleaning(false)}>
          <CleanCopy {...opened} />
        </Dialog>
      )}
    </>
  );
}
