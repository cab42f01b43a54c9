import { runsOf, sizeOf, type Row } from "./rows.ts";

/** Short output stays exactly as it was printed. */
const WORTH_GROUPING = 1000;
const NAMES_IN_A_ROW = 12;
const HIT = /^([^\s:]+\.[A-Za-z]\w*|[^\s:]*\/[^\s:]+):(?=\d+:)/;
const PATH = /^([\w.@+/-]*\/)[\w.@+-]+$/;

/** Says each file of a search, and each folder of a listing, once. Within the limit, nothing is lost. */
export function groupPaths(rows: Row[], limit: number): Row[] {
  if (sizeOf(rows) < WORTH_GROUPING) return rows;
  const share = (pattern: RegExp): number =>
    rows.filter(({ text }) => pattern.test(text.slice(0, 500))).length / rows.length;
  if (share(HIT) > 0.8) {
    const hits = groupHits(rows);
    // Their indentation is worth less than the hits that it would push out.
    return sizeOf(hits) <= limit
      ? hits
      : hits.map((row) => ({ ...row, text: row.text.replace(/^(\d+:)\s+/, "$1"), cut: true }));
  }
  // A file that holds a few paths among other lines must reach the model as it is, or edits to it would miss.
  return share(/^[\w.@+/-]+$/) > 0.95 ? groupNames(rows) : rows;
}

/** As ripgrep does: the file, then `line:text` for each hit. */
function groupHits(rows: Row[]): Row[] {
  return runsOf(rows, (text) => HIT.exec(text.slice(0, 500))?.[1]).flatMap(({ key, rows: run }) =>
    key === undefined || run.length < 2
      ? run
      : [
          { text: `${key}:`, line: run[0]?.line },
          ...run.map((row) => ({ ...row, text: row.text.slice(key.length + 1) })),
        ],
  );
}

/** As a shell would write them: `src/{a.ts,b.ts}`. */
function groupNames(rows: Row[]): Row[] {
  return runsOf(rows, (text) => (text.length > 500 ? undefined : PATH.exec(text)?.[1])).flatMap(
    ({ key, rows: run }) => {
      if (key === undefined || run.length < 2) return run;
      return Array.from({ length: Math.ceil(run.length / NAMES_IN_A_ROW) }, (_, index) => {
        const part = run.slice(index * NAMES_IN_A_ROW, (index + 1) * NAMES_IN_A_ROW);
        const names = part.map(({ text }) => text.slice(key.length));
        return { text: names.length > 1 ? `${key}{${names.join(",")}}` : key + names.join(""), line: part[0]?.line };
      });
    },
  );
}
