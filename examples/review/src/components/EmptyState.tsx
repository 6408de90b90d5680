import type { ReactNode } from "react";

/** Explains why there is nothing to show. */
export function EmptyState({
  title,
  children,
  onRetry,
}: {
  title: string;
  children: ReactNode;
  onRetry?: () => void;
}) {
  return (
    <div className="empty-state" role="alert">
      <h2>{title}</h2>
      <p>{children}</p>
      {onRetry && <button onClick={onRetry}>Try again</button>}
    </div>
  );
}
