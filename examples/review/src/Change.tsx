export function Change({ originalText, suggestedText }: { originalText: string; suggestedText: string }) {
  if (!originalText && !suggestedText) return null;
  return (
    <p className="change">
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
