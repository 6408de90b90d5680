import { useEffect, useState } from "react";

import { explain } from "../session";

interface Answer<T> {
  value?: T;
  problem?: string;
}

/** Asks once. To ask something else, give the component another key. */
export function useAnswer<T>(ask: () => Promise<T>): Answer<T> {
  const [question] = useState(() => ask);
  const [answer, setAnswer] = useState<Answer<T>>({});
  useEffect(() => {
    question().then(
      (value) => setAnswer({ value }),
      (error: unknown) => setAnswer({ problem: explain(error) }),
    );
  }, [question]);
  return answer;
}
