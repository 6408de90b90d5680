import "@chambers/web/contract.css";
import "./styles/base.css";
import "./styles/chat.css";
import "./styles/desk.css";
import "./styles/exchange.css";
import "./styles/margin.css";

import { createRoot } from "react-dom/client";

import { App } from "./App";
import { Blank } from "./Blank";
import { signIn } from "./session";

const session = signIn();
createRoot(document.getElementById("page") ?? document.body).render(
  session ? (
    <App session={session} />
  ) : (
    <Blank title="You are not signed in">
      Open the whole link that <code>make web</code> printed.
    </Blank>
  ),
);
