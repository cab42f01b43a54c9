/**
 * As a shell's `case` matches: `*` is any text, slashes included, `?` any one character, and `[a-z]` one of these.
 * Unlike a regular expression, it never goes back further than the last star, so no word can stall it.
 */
export function matchesWildcards(pattern: string, text: string): boolean {
  if (pattern === text) return true;
  if (!/[*?[]/.test(pattern)) return false;
  const tokens = pattern.match(/\[[^\]]+\]|./gs) ?? [];
  let inPattern = 0;
  let inText = 0;
  let star = -1;
  let resume = 0;
  while (inText < text.length) {
    const token = tokens[inPattern];
    if (token === "*") {
      star = inPattern++;
      resume = inText;
    } else if (token !== undefined && fits(token, text.charAt(inText))) {
      inPattern++;
      inText++;
    } else if (star >= 0) {
      inPattern = star + 1;
      inText = ++resume;
    } else return false;
  }
  return tokens.slice(inPattern).every((token) => token === "*");
}

/** `a{b,c}` gives `ab` and `ac`. */
export function expandBraces(pattern: string): string[] {
  const braces = /\{([^{},]*,[^{}]*)\}/.exec(pattern);
  if (!braces) return [pattern];
  return (braces[1] ?? "").split(",").flatMap((choice) => expandBraces(pattern.replace(braces[0], () => choice)));
}

function fits(token: string, character: string): boolean {
  if (token.length === 1) return token === "?" || token === character;
  const isNegated = /^\[[!^]./.test(token);
  const ranges = token.slice(isNegated ? 2 : 1, -1).matchAll(/(.)(?:-(.))?/gs);
  return [...ranges].some(([, from = "", to = from]) => from <= character && character <= to) !== isNegated;
}
