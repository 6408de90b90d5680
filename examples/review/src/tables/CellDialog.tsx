import type { Chambers, tables } from "@chambers/web/client";
import { useState } from "react";

import { Dialog, LoadingOrError } from "../components/Dialog";
import { SourcePassage } from "../components/SourcePassage";
import { useAction } from "../hooks/useAsync";

const NO_VALUE: Record<string, string> = { pending: "Working…", not_found: "Not found", failed: "Failed" };

/** A cell's value, with each warning in words. */
export function CellSummary({ cell, type }: { cell: tables.Cell; type?: string }) {
  const value = type === "amount" ? cell.value.replace(/(?<!\.\d*)\d(?=(\d{3})+(?!\d))/g, "$&,") : cell.value;
  const tags = {
    good: [
      cell.meets === true && "Meets position",
      cell.reviewedBy && (cell.corrected ? "Corrected" : "Confirmed"),
    ],
    bad: [cell.meets === false && "Does not meet position"],
    doubt: [
      cell.state === "unverified" && "Unverified",
      cell.stale && "Source has changed",
      cell.partial && "Source partly read",
      cell.citations.some(({ recognised }) => recognised) && "From a scan",
    ],
  };
  return (
    <>
      <bdi className="cell-value">{value || NO_VALUE[cell.state]}</bdi>
      {Object.entries(tags).flatMap(([kind, labels]) =>
        labels.filter(Boolean).map((label) => (
          <span key={String(label)} className="cell-tag" data-kind={kind}>
            {label}
          </span>
        )),
      )}
      {cell.reason && <bdi className="cell-reason muted">{cell.reason}</bdi>}
    </>
  );
}

interface Props {
  chambers: Chambers;
  table: tables.Table;
  row: tables.Row;
  name: string;
  onClose: () => void;
}

/** Shows a cell's cited passages in their source, and lets the person confirm or correct it. */
export function CellDialog({ chambers, table, row, name, onClose }: Props) {
  const column = table.columns.find((each) => each.name === name);
  const cell = row.cells.find((each) => each.column === name);
  if (!column || !cell) return null;
  const review = (value: string, meets?: boolean) =>
    chambers.tables.review({ path: table.path, source: row.source, column: column.name, value, meets });
  return (
    <Dialog title={`${column.name}: ${row.title}`} onClose={onClose}>
      <div className="cell-details">
        <p className="muted" dir="auto">
          {column.question} {column.position && `Our position: ${column.position}`}
        </p>
        <p>
          <CellSummary cell={cell} type={column.type} />
        </p>
        {cell.reviewedBy && <p className="muted">Reviewed by {cell.reviewedBy}.</p>}
        <ReviewForm
          key={`${cell.state} ${cell.value}`}
          column={column}
          cell={cell}
          onSave={(value, meets) => review(value, meets).then(onClose)}
        />
        {cell.citations.map((citation, number) => (
          <SourcePassage
            key={`${number} ${citation.quote}`}
            chambers={chambers}
            source={{ ...citation, path: row.source, title: row.title }}
          />
        ))}
      </div>
    </Dialog>
  );
}

interface FormProps {
  column: tables.Column;
  cell: tables.Cell;
  onSave: (value: string, meets?: boolean) => Promise<void>;
}

function ReviewForm({ column, cell, onSave }: FormProps) {
  const [value, setValue] = useState(cell.value);
  const [meets, setMeets] = useState(cell.meets);
  const { busy, error, run } = useAction();
  const choices = column.type === "yes_no" ? ["Yes", "No"] : column.choices;
  const field = {
    "aria-label": "Answer",
    value,
    onChange: ({ target }: { target: { value: string } }) => setValue(target.value),
  };
  const isSame = value === cell.value && meets === cell.meets && !["pending", "failed"].includes(cell.state);
  return (
    <form
      className="cell-review"
      onSubmit={(event) => {
        event.preventDefault();
        run(() => onSave(value, column.position ? (meets ?? false) : undefined));
      }}
    >
      {choices.length ? (
        <select {...field}>
          {["", ...choices].map((choice) => (
            <option key={choice} value={choice}>
              {choice || "Not found"}
            </option>
          ))}
        </select>
      ) : (
        <input {...field} type={column.type === "date" ? "date" : "text"} placeholder="Not found" />
      )}
      {column.position && (
        <label>
          <input type="checkbox" checked={meets ?? false} onChange={({ target }) => setMeets(target.checked)} />{" "}
          Meets position
        </label>
      )}
      <button className="primary" disabled={busy}>
        {isSame ? "Confirm" : "Save correction"}
      </button>
      {error && <LoadingOrError error={error} />}
    </form>
  );
}
