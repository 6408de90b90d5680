import type { ReactNode } from "react";

export function Dialog({
  title,
  onClose,
  children,
}: {
  title: string;
  onClose: () => void;
  children: ReactNode;
}) {
  return (
    <dialog ref={showModal} aria-label={title} onClose={onClose}>
      <header>
        <h2>{title}</h2>
        <form method="dialog">
          <button className="link">Close</button>
        </form>
      </header>
      {children}
    </dialog>
  );
}

/** Shown while a request is loading, or after it has failed. */
export function LoadingOrError({ error }: { error?: string }) {
  return error ? (
    <p className="error" role="alert">
      {error}
    </p>
  ) : (
    <p className="muted" role="status">
      Working…
    </p>
  );
}

function showModal(dialog: HTMLDialogElement | null): void {
  dialog?.showModal();
}
