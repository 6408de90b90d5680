import { useEffect, useState } from "react";

import { errorMessage } from "../session";

interface AsyncState<T> {
  value?: T;
  error?: string;
}

/** Calls `load` once, on mount. To load something else, give the component another key. */
export function useAsync<T>(load: () => Promise<T>): AsyncState<T> {
  const [initialLoad] = useState(() => load);
  const [state, setState] = useState<AsyncState<T>>({});
  useEffect(() => {
    initialLoad().then(
      (value) => setState({ value }),
      (error: unknown) => setState({ error: errorMessage(error) }),
    );
  }, [initialLoad]);
  return state;
}
