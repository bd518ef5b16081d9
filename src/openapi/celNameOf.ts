const CEL_KEYWORDS =
  /^(true|false|null|in|as|break|const|continue|else|for|function|if|import|let|loop|package|namespace|return|var|void|while)$/;
const ESCAPES: Readonly<Record<string, string>> = {
  __: '__underscores__',
  '.': '__dot__',
  '-': '__dash__',
  '/': '__slash__',
};

/** A property's name as the rules of a CRD spell it. */
export function celNameOf(property: string): string {
  return CEL_KEYWORDS.test(property)
    ? `__${property}__`
    : property.replace(/__|[./-]/g, (found) => ESCAPES[found] ?? found);
}
