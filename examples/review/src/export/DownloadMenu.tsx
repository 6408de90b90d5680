import type { ExportOptions } from "@chambers/web/client";
import { useId, useState } from "react";

import { Dialog, LoadingOrError } from "../components/Dialog";
import type { OpenDocument } from "../editor/useOpenDocument";
import { useAsync } from "../hooks/useAsync";
import { errorMessage } from "../session";
import { saveFile } from "./saveFile";

const REDLINE_HINT = "Tracked changes and the comments meant for them. Nothing internal.";

interface Props {
  openDocument: OpenDocument;
  /** The signed-in lawyer's name. */
  name: string;
  live: boolean;
  onNotice: (message: string) => void;
}

/** The main button always downloads the file that is safe to send, whatever was last chosen from the menu. */
export function DownloadMenu({ openDocument, name, live, onNotice }: Props) {
  const menu = useId();
  const [downloading, setDownloading] = useState(false);
  const [cleanCopyOpen, setCleanCopyOpen] = useState(false);
  const disabled = downloading || !live;

  async function download(options: ExportOptions = {}) {
    setDownloading(true);
    try {
      await openDocument.provider.saved();
      const file = await openDocument.document.download(options);
      saveFile(file, options.withInternal ? `INTERNAL ${file.name}` : file.name);
    } catch (error) {
      onNotice(errorMessage(error));
    }
    setDownloading(false);
  }

  const menuItem = (title: string, detail: string, onSelect: () => unknown) => (
    <button popoverTarget={menu} popoverTargetAction="hide" onClick={onSelect}>
      <b>{title}</b> <small>{detail}</small>
    </button>
  );
  return (
    <>
      <button className="primary" title={REDLINE_HINT} disabled={disabled} onClick={() => void download()}>
        Download
      </button>
      <button className="more" aria-label="Other downloads" popoverTarget={menu} disabled={disabled}>
        ▾
      </button>
      <div className="menu" id={menu} popover="auto">
        {menuItem("Redline for the other side", REDLINE_HINT, () => download())}
        {menuItem("Redline under my name", `The same, with all our changes and comments as ${name}.`, () =>
          download({ author: name }),
        )}
        {menuItem(
          "With our internal notes",
          "Internal comments and explanations too. Keep it in the firm.",
          () => download({ withInternal: true }),
        )}
        {menuItem("Clean copy", "The agreed text alone, once nothing is pending.", () =>
          setCleanCopyOpen(true),
        )}
      </div>
      {cleanCopyOpen && (
        <Dialog title="Clean copy" onClose={() => setCleanCopyOpen(false)}>
          <CleanCopy {...openDocument} />
        </Dialog>
      )}
    </>
  );
}

/** Shows the report before offering the file, so that the lawyer reads it before sending anything. */
function CleanCopy({ document, provider }: OpenDocument) {
  const { value, error } = useAsync(() => provider.saved().then(() => document.cleanCopy()));
  if (!value) return <LoadingOrError error={error} />;
  return (
    <>
      <h3>
        {value.leftovers.length ? "Look at these before you send it" : "No placeholders or notes were found"}
      </h3>
      <ul className="result-list">
        {value.leftovers.map(({ kind, text, where }, index) => (
          <li key={index}>
            <span className="muted">{where}</span>
            <p className="text-diff">{text}</p>
            <p className="description">{kind.replaceAll("_", " ")}</p>
          </li>
        ))}
      </ul>
      <button className="primary" onClick={() => saveFile(value.file)}>
        Download the clean copy
      </button>
    </>
  );
}
