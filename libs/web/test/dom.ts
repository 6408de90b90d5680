/** Import this first: ProseMirror looks for a browser as it loads. */

import { GlobalRegistrator } from "@happy-dom/global-registrator";

GlobalRegistrator.register();
