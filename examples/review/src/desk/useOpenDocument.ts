import { Layout } from "@chambers/web";
import type { ChambersDocument } from "@chambers/web/client";
import { ChambersProvider } from "@chambers/web/sync";
import { useEffect, useState } from "react";

import type { Session } from "../session";
import { colourOf } from "../wording";
import { Review } from "./review";

export interface Opened {
  document: ChambersDocument;
  provider: ChambersProvider;
  layout: Layout;
  review: Review;
  person: string;
}

export function useOpenDocument({ chambers, person }: Session, path: string): Opened | undefined {
  const [opened, setOpened] = useState<Opened>();
  useEffect(() => {
    if (!path) return;
    const document = chambers.document(path);
    const provider = new ChambersProvider(document);
    provider.awareness.setLocalStateField("user", { color: colourOf(person) });
    const layout = new Layout();
    const warn = (event: Event) => {
      if (provider.state.unsaved) event.preventDefault();
    };
    addEventListener("beforeunload", warn);
    // eslint-disable-next-line react-hooks/set-state-in-effect -- a connection is opened here, not derived
    setOpened({ document, provider, layout, person, review: new Review(document, provider, layout) });
    return () => {
      removeEventListener("beforeunload", warn);
      setOpened(undefined);
      void provider.destroy();
    };
  }, [chambers, person, path]);
  return opened?.document.path === path ? opened : undefined;
}
