import type { MessageInitShape } from "@bufbuild/protobuf";
import type { Client } from "@connectrpc/connect";

import type {
  CreateTableRequestSchema,
  ReviewCellRequestSchema,
  Row,
  Table,
  TableService,
  UpdateTableRequestSchema,
} from "../generated/chambers/agent/v1/tables_pb.js";
import { collect, toFile } from "./files.js";
import { backOff, isPermanentError, newRequestId, withIdleTimeout, withRetries } from "./retries.js";

export interface TableSnapshot {
  table: Table;
  /** The rows whose sources the person may read, in order. A row that has not changed is the same object. */
  rows: Row[];
  /** False while the first rows are still arriving. */
  loaded: boolean;
}

/** Review tables. Each write is retried after a break, and takes effect once. */
export class Tables {
  readonly #service: Client<typeof TableService>;

  constructor(service: Client<typeof TableService>) {
    this.#service = service;
  }

  /** Starts a table, and returns its path. It fills in the background. */
  async create(table: MessageInitShape<typeof CreateTableRequestSchema>): Promise<string> {
    const request = { requestId: newRequestId(), ...table };
    return (await withRetries(() => this.#service.createTable(request))).table?.path ?? "";
  }

  /** Adds sources, adds or removes columns, reruns cells, or stops the work. */
  async update(change: MessageInitShape<typeof UpdateTableRequestSchema>): Promise<void> {
    const request = { requestId: newRequestId(), ...change };
    await withRetries(() => this.#service.updateTable(request));
  }

  /** Corrects a cell, or confirms it by giving the value that it has. */
  async review(cell: MessageInitShape<typeof ReviewCellRequestSchema>): Promise<void> {
    const request = { requestId: newRequestId(), ...cell };
    await withRetries(() => this.#service.reviewCell(request));
  }

  async list(matter: string): Promise<Table[]> {
    const tables: Table[] = [];
    let pageToken = "";
    do {
      const page = await this.#service.listTables({ matter, pageToken });
      tables.push(...page.tables);
      pageToken = page.nextPageToken;
    } while (pageToken);
    return tables;
  }

  async export(path: string, format: "xlsx" | "csv" = "xlsx"): Promise<File> {
    return toFile(await collect(this.#service.exportTable({ path, format })));
  }

  /** Yields the table as it loads and each time that it changes, until aborted. It reconnects after a break. */
  async *watch(path: string, signal = new AbortController().signal): AsyncGenerator<TableSnapshot> {
    const open = (signal: AbortSignal) => this.#service.watchTable({ path, follow: true }, { signal });
    let loaded = false;
    for (let failures = 0; !signal.aborted; failures++) {
      const rows = new Map<string, Row>();
      try {
        for await (const { table, current, ...change } of withIdleTimeout(open, signal)) {
          failures = 0;
          for (const row of change.rows) rows.set(row.source, row);
          for (const source of change.removed) rows.delete(source);
          // After a break, the rows already shown stay until the new stream has caught up.
          if (!table || (loaded && !current)) continue;
          loaded = current;
          yield { table, rows: [...rows.values()].sort((a, b) => a.number - b.number), loaded };
        }
      } catch (error) {
        if (isPermanentError(error)) throw error;
      }
      await backOff(failures, signal);
    }
  }
}
