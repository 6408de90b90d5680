import type { Entry } from "@chambers/web/client";
import { useRef, useState } from "react";

import { Blank } from "./Blank";
import { type Session, explain } from "./session";
import type { Matter } from "./useMatter";
import { when } from "./wording";

interface Props {
  session: Session;
  matter: Matter;
  refresh: () => Promise<void>;
  open: (path: string) => void;
}

export function Documents({ session, matter: { documents, error }, refresh, open }: Props) {
  const [upload, setUpload] = useState<{ name: string; error?: string }>();
  const chooser = useRef<HTMLInputElement>(null);
  const busy = upload !== undefined && !upload.error;

  async function send(file: File | undefined) {
    if (!file || busy) return;
    setUpload({ name: file.name });
    try {
      const { path } = await session.chambers.upload(`documents://${session.matter}`, file);
      await refresh();
      open(path);
    } catch (failure) {
      setUpload({ name: file.name, error: explain(failure) });
    }
  }

  if (error)
    return (
      <Blank title="This matter cannot be opened" retry={() => void refresh()}>
        {error}
      </Blank>
    );
  return (
    <main
      className="documents"
      onDragOver={(event) => event.preventDefault()}
      onDrop={(event) => {
        event.preventDefault();
        void send(event.dataTransfer.files[0]);
      }}
    >
      <h1>Documents</h1>
      {!documents && (
        <p className="quiet" role="status">
          Loading…
        </p>
      )}
      {documents?.length === 0 && <p className="quiet">This matter has no documents yet.</p>}
      <ul>
        {documents?.map((entry) => (
          <li key={entry.path}>
            <button onClick={() => open(entry.path)}>
              <bdi>{entry.title}</bdi>
              <span className="quiet">Changed {changed(entry)}</span>
            </button>
          </li>
        ))}
      </ul>
      <div className="dropzone">
        <button className="primary" disabled={busy} onClick={() => chooser.current?.click()}>
          Upload a Word file
        </button>
        <p className="quiet" role="status">
          {busy
            ? `Uploading ${upload.name}…`
            : "Or drop one here. Its formatting and tracked changes are kept."}
        </p>
        <input
          ref={chooser}
          type="file"
          accept=".docx,.dotx,.docm"
          hidden
          onChange={({ target }) => {
            void send(target.files?.[0]);
            target.value = "";
          }}
        />
      </div>
      {upload?.error && (
        <p className="problem" role="alert">
          <bdi>{upload.name}</bdi> was not uploaded. {upload.error}
        </p>
      )}
    </main>
  );
}

function changed({ detailsJson }: Entry): string {
  return when((JSON.parse(detailsJson || "{}") as { changed?: string }).changed ?? "");
}
