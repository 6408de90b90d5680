import type { ReactNode } from "react";

/** Stands where there is nothing to show, and says why. */
export function Blank({
  title,
  children,
  retry,
}: {
  title: string;
  children: ReactNode;
  retry?: () => void;
}) {
  return (
    <div className="blank" role="alert">
      <h2>{title}</h2>
      <p>{children}</p>
      {retry && <button onClick={retry}>Try again</button>}
    </div>
  );
}
