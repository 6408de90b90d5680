import { useState } from "react";

import { Dialog, LoadingOrError } from "../components/Dialog";
import { useAction } from "../hooks/useAsync";

const TYPES = { text: "Text", yes_no: "Yes or no", date: "Date", amount: "Amount", choice: "A choice" };
const BLANK = { name: "", question: "", type: "text", choices: "", position: "" };

export interface Additions {
  title: string;
  sources: string[];
  columns: (Omit<typeof BLANK, "choices"> & { choices: string[] })[];
  columnsCsv: Uint8Array;
}

interface Props {
  isNew?: boolean;
  matter: string;
  onSubmit: (additions: Additions) => Promise<void>;
  onClose: () => void;
}

/** Asks for the files and questions of a new table, or for more of either. */
export function AdditionsDialog({ isNew = false, matter, onSubmit, onClose }: Props) {
  const [title, setTitle] = useState("");
  const [wanted, setWanted] = useState({ files: isNew, documents: false, folder: "" });
  const [columns, setColumns] = useState([BLANK]);
  const [csv, setCsv] = useState<File>();
  const { busy, error, run } = useAction();

  async function submit() {
    const files = [`files://${matter}`, ...split(wanted.folder, "/")].join("/");
    await onSubmit({
      title,
      sources: [...(wanted.files ? [files] : []), ...(wanted.documents ? [`documents://${matter}`] : [])],
      columns: columns
        .filter(({ name, question }) => name || question)
        .map((each) => ({ ...each, choices: each.type === "choice" ? split(each.choices, "|") : [] })),
      columnsCsv: new Uint8Array((await csv?.arrayBuffer()) ?? new ArrayBuffer(0)),
    });
    onClose();
  }

  const checkbox = (name: "files" | "documents", label: string) => (
    <label>
      <input
        type="checkbox"
        checked={wanted[name]}
        onChange={({ target }) => setWanted({ ...wanted, [name]: target.checked })}
      />{" "}
      {label}
    </label>
  );

  return (
    <Dialog title={isNew ? "New table" : "Add files or questions"} onClose={onClose}>
      <form
        className="table-form"
        onSubmit={(event) => {
          event.preventDefault();
          run(submit);
        }}
      >
        {isNew && (
          <label>
            Title <input value={title} maxLength={200} onChange={({ target }) => setTitle(target.value)} />
          </label>
        )}
        <fieldset>
          <legend>{isNew ? "Rows" : "Add a row for each new item among"}</legend>
          {checkbox("files", "Files")}
          <input
            aria-label="Folder"
            placeholder="In any folder"
            disabled={!wanted.files}
            value={wanted.folder}
            onChange={({ target }) => setWanted({ ...wanted, folder: target.value })}
          />
          {checkbox("documents", "Working documents")}
        </fieldset>
        {columns.map((column, index) => {
          const field = (name: keyof typeof BLANK, label: string) => ({
            name,
            "aria-label": label,
            placeholder: label,
            value: column[name],
            onChange: ({ target }: { target: { value: string } }) =>
              setColumns(columns.map((each, at) => (at === index ? { ...each, [name]: target.value } : each))),
          });
          return (
            <fieldset key={index}>
              <legend>Question {index + 1}</legend>
              <input {...field("name", "Column name")} required={Boolean(column.question)} />
              <select {...field("type", "Type")}>
                {Object.entries(TYPES).map(([value, label]) => (
                  <option key={value} value={value}>
                    {label}
                  </option>
                ))}
              </select>
              <input {...field("question", "Question")} required={Boolean(column.name)} />
              {column.type === "choice" && <input {...field("choices", "Choices, as Low | High")} required />}
              <input {...field("position", "Our position (optional)")} />
            </fieldset>
          );
        })}
        <button type="button" className="link" onClick={() => setColumns([...columns, BLANK])}>
          Add another question
        </button>
        <label>
          Or take questions from a CSV file{" "}
          <input type="file" accept=".csv,.tsv,.txt" onChange={({ target }) => setCsv(target.files?.[0])} />
        </label>
        {error && <LoadingOrError error={error} />}
        <button className="primary" disabled={busy}>
          Start
        </button>
      </form>
    </Dialog>
  );
}

function split(text: string, separator: string): string[] {
  return text.split(separator).flatMap((each) => each.trim() || []);
}
