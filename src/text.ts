/** Cuts the middle out of a long text, on character boundaries. `head` is the share kept from its beginning. */
export function clip(text: string, length: number, head = 0.5): string {
  if (text.length <= length) return text;
  const { first, last, leftOut } = endsOf(text, Math.floor(length * head), Math.floor(length * (1 - head)));
  return [first, `[${leftOut} characters left out]`, last].filter(Boolean).join("\n");
}

/** As `clip`, for a line that must stay one. */
export function clipLine(text: string, width: number): string {
  if (text.length <= width) return text;
  const { first, last, leftOut } = endsOf(text, Math.ceil(width * 0.7), Math.floor(width * 0.2));
  return `${first}[… ${formatCount(leftOut)} characters …]${last}`;
}

/** `1,234,567`. */
export function formatCount(count: number): string {
  return Math.round(count).toLocaleString("en-US");
}

/** Never splits a surrogate pair. */
function endsOf(text: string, head: number, tail: number): { first: string; last: string; leftOut: number } {
  const first = text.slice(0, head).replace(/[\ud800-\udbff]$/, "");
  const last = text.slice(text.length - tail).replace(/^[\udc00-\udfff]/, "");
  return { first, last, leftOut: text.length - first.length - last.length };
}

/** One word of a shell command. */
export function shellQuote(word: string): string {
  return /^[\w./@+-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/** Renders the first items, and counts the rest in one more entry. */
export function firstFew<T, R>(items: readonly T[], limit: number, render: (item: T) => R): (R | string)[] {
  const shown = items.slice(0, Math.ceil(limit)).map((item) => render(item));
  return shown.length < items.length ? [...shown, `and ${formatCount(items.length - shown.length)} more`] : shown;
}

/** The length of the longest run of backticks. */
export function longestTicks(text: string): number {
  return (text.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length), 0);
}

/** A Markdown code block that nothing in the text can close. */
export function fenced(text: string, language = ""): string {
  const ticks = "`".repeat(Math.max(3, longestTicks(text) + 1));
  return `${ticks}${language}\n${text}\n${ticks}`;
}
