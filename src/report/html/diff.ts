import { parsePatch } from "diff";
import { visible } from "../text.ts";
import { describeLines } from "../wording.ts";
import { codeSpan, type Content, disclosure, type Markup, markup } from "./markup.ts";

/** Files start folded once this many lines are on show. */
const OPEN_LINES = 400;

/** A git patch, file by file. It may be cut anywhere, so only each file's header goes through a parser. */
export function diffView(diff: string): Content {
  let shown = 0;
  return diff
    .split(/(?<=\n)(?=diff --git )/)
    .filter((part) => part.trim())
    .map((part) => {
      const lines = part.replace(/\r?\n$/, "").split(/\r?\n/);
      const start = lines.findIndex((line) => line.startsWith("@@ ") || line === "GIT binary patch");
      const header = start < 0 ? lines : lines.slice(0, start);
      const hunks = lines[start]?.startsWith("@@ ") ? lines.slice(start) : [];
      const count = (sign: string): number => hunks.filter((line) => line.startsWith(sign)).length;
      const size = start >= 0 && describeLines([hunks.length > 0 ? { added: count("+"), removed: count("-") } : {}]);
      const notes = header.filter((line) => !/^(diff --git|index|---|\+\+\+) /.test(line));
      shown += hunks.length;
      const body = markup`<div class="diff">${numbered([...notes, ...hunks])}</div>`;
      return disclosure(codeSpan(nameOf(header)), size, body, { open: shown <= OPEN_LINES });
    });
}

function nameOf(header: string[]): string {
  const [file] = parsePatch(header.filter((line) => /^(diff --git|rename) /.test(line)).join("\n"));
  return file?.newFileName?.replace(/^b\//, "") ?? header[0] ?? "";
}

/** Removed lines carry their old number, and all others their new one. */
function numbered(lines: string[]): Markup[] {
  let [before, after] = [0, 0];
  return lines.map((line) => {
    const row = (kind: string, number?: number): Markup =>
      markup`<div class="${kind}" data-line="${number}"><span>${visible(line)}</span></div>`;
    if (line.startsWith("+")) return row("added", after++);
    if (line.startsWith("-")) return row("removed", before++);
    if (line.startsWith(" ")) {
      before++;
      return row("same", after++);
    }
    const hunk = /^@@ -(\d+)\S* \+(\d+)/.exec(line);
    if (hunk) [before, after] = [Number(hunk[1]), Number(hunk[2])];
    return row("meta");
  });
}
