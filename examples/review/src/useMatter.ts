import type { Entry } from "@chambers/web/client";
import { useCallback, useEffect, useState } from "react";

import { type Session, explain } from "./session";

export interface Matter {
  title?: string;
  documents?: Entry[];
  error?: string;
}

/** The matter's title and documents, and a way to fetch them again. */
export function useMatter({ chambers, firm, matter }: Session): [Matter, () => Promise<void>] {
  const [state, setState] = useState<Matter>({});
  const refresh = useCallback(
    () =>
      Promise.all([
        chambers.vfs.read({ path: `matters://${firm}/${matter}` }),
        chambers.list(`documents://${matter}`),
      ]).then(
        ([{ text }, documents]) => setState({ title: (JSON.parse(text) as Matter).title, documents }),
        (error: unknown) => setState((before) => ({ ...before, error: explain(error) })),
      ),
    [chambers, firm, matter],
  );
  useEffect(() => void refresh(), [refresh]);
  return [state, refresh];
}
