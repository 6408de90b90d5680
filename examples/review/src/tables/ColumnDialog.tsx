import type { tables } from "@chambers/web/client";

import { Dialog, LoadingOrError } from "../components/Dialog";
import { useAction } from "../hooks/useAsync";

interface Props {
  column: tables.Column;
  onRemove: () => Promise<void>;
  onClose: () => void;
}

/** Shows a column's question, and lets the person remove the column. */
export function ColumnDialog({ column, onRemove, onClose }: Props) {
  const { busy, error, run } = useAction();
  return (
    <Dialog title={column.name} onClose={onClose}>
      <p dir="auto">{column.question}</p>
      {column.position && <p dir="auto">Our position: {column.position}</p>}
      <p className="muted">Removing this column deletes its answers and any corrections, for everyone.</p>
      {error && <LoadingOrError error={error} />}
      <button disabled={busy} onClick={() => run(() => onRemove().then(onClose))}>
        Remove column
      </button>
    </Dialog>
  );
}
