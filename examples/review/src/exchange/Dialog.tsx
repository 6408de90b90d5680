import type { ReactNode } from "react";

export function Dialog({ title, close, children }: { title: string; close: () => void; children: ReactNode }) {
  return (
    <dialog ref={show} aria-label={title} onClose={close}>
      <header>
        <h2>{title}</h2>
        <form method="dialog">
          <button className="plain">Close</button>
        </form>
      </header>
      {children}
    </dialog>
  );
}

/** What stands in for an answer that has not come, or will not. */
export function Awaited({ problem }: { problem?: string }) {
  return problem ? (
    <p className="problem" role="alert">
      {problem}
    </p>
  ) : (
    <p className="quiet" role="status">
      Working…
    </p>
  );
}

function show(dialog: HTMLDialogElement | null): void {
  dialog?.showModal();
}
