import { fenced, longestTicks } from "../../text.ts";
import { BREAK, unmention } from "../defuse.ts";
import { escapeHtml, oneLine, visible } from "../text.ts";

// A bare address is escaped too: as a link it would swallow the backslash or backtick that guards what follows it.
const SYNTAX = /[\\`*[\]~$]|(?<![a-z\d])_|_(?![a-z\d])|&(?=[#a-z])|:(?=\/\/)|(?<=www)\./gi;
// GitHub draws these instead of showing them, and a drawing can load images.
const DRAWN = /^(mermaid|math|geojson|topojson|stl|suggestion)$/i;

/** Text that renders as itself in the middle of a line. */
export function escapeText(text: string): string {
  return unmention(text)
    .replaceAll("[!", `[${BREAK}!`)
    .replace(SYNTAX, "\\$&")
    .replaceAll("<", "&lt;")
    .replaceAll("|", "&#124;");
}

/** Keeps a line of escaped text from opening a heading, quote, list, rule or table. */
export function escapeLineStart(line: string): string {
  return line.trim().replace(/^(?:(?=[#>+=:-])|\d+(?=[.)]))/, "$&\\");
}

/** Any text as one line that renders as itself. */
export function plain(text: string, limit = 200): string {
  return escapeLineStart(escapeText(oneLine(text, limit)));
}

/** Any text as one code span. */
export function code(text: string, limit = 200): string {
  const line = oneLine(visible(text.slice(0, limit * 8)), limit) || " ";
  const ticks = "`".repeat(longestTicks(line) + 1);
  return ticks.length > 1 ? `${ticks} ${line} ${ticks}` : `${ticks}${line}${ticks}`;
}

/** As `code`, for a line of HTML such as a `<summary>`, where Markdown is not read. */
export function htmlCode(text: string): string {
  return `<code>${escapeHtml(oneLine(text, 100))}</code>`;
}

/** Printable text as a code block that nothing in it can close. */
export function fence(text: string, language = "text"): string {
  const info = /^[\w+#-]{1,20}$/.test(language) && !DRAWN.test(language) ? language : "text";
  return fenced(text.trimEnd(), info);
}

/** `label` is Markdown. */
export function link(label: string, url: string): string {
  return `[${label}](${url.replace(/[ ()<>\\`|]/g, (sign) => `%${sign.charCodeAt(0).toString(16)}`)})`;
}
