import type { Opened } from "../desk/useOpenDocument";
import { Awaited } from "./Dialog";
import { save } from "./save";
import { useAnswer } from "./useAnswer";

/** The report comes before the file, so that it is read before anything is sent. */
export function CleanCopy({ document, provider }: Opened) {
  const { value, problem } = useAnswer(() => provider.saved().then(() => document.cleanCopy()));
  if (!value) return <Awaited problem={problem} />;
  return (
    <>
      <h3>{value.leftovers.length ? "Look at these before you send it" : "No placeholders or notes were found"}</h3>
      <ul className="findings">
        {value.leftovers.map(({ kind, text, where }, at) => (
          <li key={at}>
            <span className="quiet">{where}</span>
            <p className="change">{text}</p>
            <p className="structure">{kind.replaceAll("_", " ")}</p>
          </li>
        ))}
      </ul>
      <button className="primary" onClick={() => save(value.file)}>
        Download the clean copy
      </button>
    </>
  );
}
