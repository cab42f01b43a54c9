import { BREAK, defuse } from "../defuse.ts";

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
