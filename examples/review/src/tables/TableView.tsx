import type { TableSnapshot, tables } from "@chambers/web/client";
import { memo, useEffect, useState } from "react";

import { LoadingOrError } from "../components/Dialog";
import { EmptyState } from "../components/EmptyState";
import { saveFile } from "../export/saveFile";
import { pluralize } from "../format";
import { useAction } from "../hooks/useAsync";
import type { PageProps } from "../pages/props";
import { errorMessage } from "../session";
import { AdditionsDialog } from "./AdditionsDialog";
import { CellDialog, CellSummary } from "./CellDialog";
import { ColumnDialog } from "./ColumnDialog";

interface CellPlace {
  source: string;
  column: string;
}

/** One table as a grid, which fills in as its cells are answered. */
export function TableView({ session: { chambers, matter }, id: path }: PageProps) {
  const [{ snapshot, failure }, setState] = useState<{ snapshot?: TableSnapshot; failure?: string }>({});
  const [opened, setOpened] = useState<CellPlace>();
  const [openedColumn, setOpenedColumn] = useState<tables.Column>();
  const [adding, setAdding] = useState(false);
  const [filter, setFilter] = useState("");
  const { busy, error, run } = useAction();

  useEffect(() => {
    const watching = new AbortController();
    (async () => {
      for await (const next of chambers.tables.watch(path, watching.signal)) setState({ snapshot: next });
    })().catch((reason: unknown) => setState({ failure: errorMessage(reason) }));
    return () => watching.abort();
  }, [chambers, path]);

  if (failure) return <EmptyState title="This table cannot be opened">{failure}</EmptyState>;
  if (!snapshot)
    return (
      <main className="documents">
        <LoadingOrError />
      </main>
    );
  const { table, rows } = snapshot;
  const openedRow = rows.find(({ source }) => source === opened?.source);
  const types = table.columns.map(({ type }) => type).join();
  const canRerun = table.paused || rows.some(({ cells }) => cells.some(needsRerun));
  const action = (label: string, start: () => Promise<unknown>) => (
    <button disabled={busy} onClick={() => run(start)}>
      {label}
    </button>
  );
  return (
    <main className="review-table">
      <header>
        <div>
          <h1 dir="auto">{table.title}</h1>
          <p className="muted" role="status">
            {describeProgress(snapshot)}
          </p>
        </div>
        <input
          type="search"
          aria-label="Filter rows"
          placeholder="Filter rows"
          value={filter}
          onChange={({ target }) => setFilter(target.value)}
        />
        <button onClick={() => setAdding(true)}>Add files or questions</button>
        {canRerun && action("Run again", () => chambers.tables.update({ path, rerun: true }))}
        {table.pendingCells > 0 && action("Stop", () => chambers.tables.update({ path, stop: true }))}
        {action("Excel", () => chambers.tables.export(path).then(saveFile))}
        {action("CSV", () => chambers.tables.export(path, "csv").then(saveFile))}
      </header>
      {error && <LoadingOrError error={error} />}
      <div className="table-scroller">
        <table>
          <thead>
            <tr>
              <th scope="col">File</th>
              {table.columns.map((column) => (
                <th key={column.name} scope="col" dir="auto" title={column.question}>
                  <button onClick={() => setOpenedColumn(column)}>{column.name}</button>
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {rows
              .filter((row) => matches(row, filter))
              .map((row) => (
                <GridRow key={row.source} row={row} types={types} onOpen={setOpened} />
              ))}
          </tbody>
        </table>
      </div>
      {opened && openedRow && (
        <CellDialog
          chambers={chambers}
          table={table}
          row={openedRow}
          name={opened.column}
          onClose={() => setOpened(undefined)}
        />
      )}
      {openedColumn && (
        <ColumnDialog
          column={openedColumn}
          onRemove={() => chambers.tables.update({ path, removeColumns: [openedColumn.name] })}
          onClose={() => setOpenedColumn(undefined)}
        />
      )}
      {adding && (
        <AdditionsDialog
          matter={matter}
          onSubmit={(additions) => chambers.tables.update({ path, ...additions })}
          onClose={() => setAdding(false)}
        />
      )}
    </main>
  );
}

interface RowProps {
  row: tables.Row;
  /** The columns' types, joined with commas. A new array would redraw every row at each change. */
  types: string;
  onOpen: (place: CellPlace) => void;
}

const GridRow = memo(function GridRow({ row, types, onOpen }: RowProps) {
  return (
    <tr>
      <th scope="row" dir="auto">
        {row.title}
      </th>
      {row.cells.map((cell, index) => (
        <td key={cell.column} data-state={cell.state}>
          <button onClick={() => onOpen({ source: row.source, column: cell.column })}>
            <CellSummary cell={cell} type={types.split(",")[index]} />
          </button>
        </td>
      ))}
    </tr>
  );
});

function needsRerun({ state, stale, reviewedBy }: tables.Cell): boolean {
  return !reviewedBy && (stale || state === "failed" || state === "unverified");
}

function matches({ title, cells }: tables.Row, filter: string): boolean {
  const texts = [title, ...cells.map(({ value, state }) => `${value} ${state.replace("_", " ")}`)];
  return texts.join("\n").toLowerCase().includes(filter.trim().toLowerCase());
}

function describeProgress({ table, rows, loaded }: TableSnapshot): string {
  const failed = rows.filter(({ cells }) => cells.some(({ state }) => state === "failed")).length;
  const hidden = table.rowCount - rows.length;
  return [
    pluralize(table.rowCount, "file"),
    table.pendingCells && `${pluralize(table.pendingCells, "cell")} to go`,
    table.paused && "paused until it is run again",
    failed && `${pluralize(failed, "file")} with failed cells`,
    loaded ? hidden && `${pluralize(hidden, "row")} that you may not read` : "loading…",
  ]
    .filter(Boolean)
    .join(" · ");
}
