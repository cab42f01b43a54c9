import { fenced, longestTicks } from "../../text.ts";
import { BREAK, defuse, unmention } from "../defuse.ts";
import { escapeHtml, oneLine, visible } from "../text.ts";

/** The share of its usual length that each list and long text may take: 1, then less while the whole is too long. */
export type Room = number;

/** GitHub takes 65,536 characters; callers add a marker, and masking a secret can lengthen the text. */
export const BODY_LIMIT = 60_000;

/** Shortens the parts instead of cutting the whole, so that every section survives and every fence is closed. */
export function fit(render: (room: Room) => string, limit = BODY_LIMIT): string {
  for (let room = 1; ; room /= 2) {
    const text = defuse(render(room));
    if (text.length < limit || room < 0.001) return text;
  }
}

/** Joins the blocks that are there. */
export function blocks(...parts: (string | false | undefined)[]): string {
  return parts.filter(Boolean).join("\n\n");
}

export function bullets(items: string[]): string {
  return items.map((item) => listItem("-", item)).join("\n");
}

export function listItem(marker: string, body: string): string {
  return `${marker} ${body.replace(/\n(?=.)/g, `\n${" ".repeat(marker.length + 1)}`)}`;
}

export function quote(body: string): string {
  return body.replace(/^(?=.)/gm, " ").replace(/^/gm, ">");
}

/** Cells are one line of Markdown each. The columns in `numeric` align right. */
export function table(header: string[], rows: string[][], numeric: number[] = []): string {
  const rule = header.map((_, column) => (numeric.includes(column) ? "--:" : ":--"));
  return [header, rule, ...rows].map((row) => `| ${row.map(cell).join(" | ")} |`).join("\n");
}

/** `summary` is one line of HTML. */
export function folded(summary: string, body: string): string {
  return `<details><summary>${summary}</summary>\n\n${body}\n\n</details>`;
}

/** A pipe ends a cell even inside a code span, and renderers disagree about one that follows a backslash. */
function cell(markdown: string): string {
  return markdown.replaceAll("\\|", `\\${BREAK}|`).replaceAll("|", "\\|");
}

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
