export function TextDiff({ originalText, suggestedText }: { originalText: string; suggestedText: string }) {
  if (!originalText && !suggestedText) return null;
  return (
    <p className="text-diff">
      {originalText === suggestedText ? (
        originalText
      ) : (
        <>
          {originalText && <del>{originalText}</del>} {suggestedText && <ins>{suggestedText}</ins>}
        </>
      )}
    </p>
  );
}
