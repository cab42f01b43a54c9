// Shorter spellings of searches, listings and numbered lines.
import { formatCount } from "../../text.ts";
import { runsOf, sizeOf, type Row } from "./rows.ts";

/** Short output stays exactly as it was printed. */
const WORTH_GROUPING = 1000;
const NAMES_IN_A_ROW = 12;
/** The file of a search's hit. With no line number after it, only a path with a folder and an extension counts. */
const HIT = /^(?:[^\s:]+\.[A-Za-z]\w*|[^\s:]*\/[^\s:]+)(?=:\d+:)|^[^\s:]*\/[^\s:/]+\.[A-Za-z]\w*(?=:[^:])/;
/** A line of `ls -l`: its mode, links and owners, its size, its date, and its name. */
const DETAILS = /^([-dl][-rwxsStT]{9}\S? +\d+ +\S+ +\S+) +(\d[\d.]*[KMGT]?) ([A-Z][a-z]{2} +\d+ +[\d:]+) (.+)/;
const PATH = /^([\w.@+/-]*\/)[\w.@+-]+$/;
const HEADING = /^[^\s:]+:$/;
const NAMES = /^[\w.@+~=,*/ \t'-]*$/;

/** `cat -n` and `nl` pad their numbers, at two tokens a line. */
export function unpadNumbers(rows: Row[]): Row[] {
  const numbered = rows.filter(({ text }) => /^ {1,5}\d+\t/.test(text)).length;
  if (numbered < 10 || numbered < 0.8 * rows.length) return rows;
  return rows.map((row) => ({ ...row, text: row.text.replace(/^ {1,5}(?=\d+\t)/, "") }));
}

/** Says each file of a search, and each folder of a listing, once. Within the limit, nothing is lost. */
export function groupPaths(rows: Row[], limit: number): Row[] {
  if (sizeOf(rows) < WORTH_GROUPING) return rows;
  const share = (pattern: RegExp): number =>
    rows.filter(({ text }) => pattern.test(text.slice(0, 500))).length / rows.length;
  if (share(DETAILS) > 0.8) return groupDetails(rows);
  const files = filesOfHits(rows);
  if (files.filter(Boolean).length > 0.8 * rows.length) {
    const hits = groupHits(rows, files);
    // Their indentation is worth less than the hits that it would push out.
    return sizeOf(hits) <= limit
      ? hits
      : hits.map((row) => ({ ...row, text: row.text.replace(/^(\d+:)\s+/, "$1"), cut: true }));
  }
  // A file that holds a few paths among other lines must reach the model as it is, or edits to it would miss.
  return share(/^[\w.@+/-]+$/) > 0.95 ? groupNames(rows) : rows;
}

/** The file that each row comes from. grep sets context lines off with `-`, which a name may hold too, so hits tell. */
function filesOfHits(rows: Row[]): (string | undefined)[] {
  const files = rows.map(({ text }) => HIT.exec(text.slice(0, 500))?.[0]);
  for (const order of [[...rows.keys()], [...rows.keys()].toReversed()]) {
    let near: string | undefined;
    for (const index of order) {
      const text = rows[index]?.text ?? "";
      if (near !== undefined && text.startsWith(near) && /^-\d+-/.test(text.slice(near.length))) files[index] = near;
      near = files[index];
    }
  }
  return files;
}

/** As ripgrep does: the file, then `line:text` for each hit. */
function groupHits(rows: Row[], files: (string | undefined)[]): Row[] {
  return runsOf(rows, (_, index) => files[index]).flatMap(({ key, rows: run }) =>
    key === undefined || run.length < 2
      ? run
      : [
          { text: `${key}:`, line: run[0]?.line },
          ...run.map((row) => ({ ...row, text: row.text.slice(key.length + 1) })),
        ],
  );
}

/** What neighbours in `ls -l` share, then each one's name and size. */
function groupDetails(rows: Row[]): Row[] {
  const detailsOf = (text: string): string[] => (text.length > 500 ? [] : (DETAILS.exec(text)?.slice(1) ?? []));
  const sharedBy = (text: string): string | undefined => {
    const [owners, , date] = detailsOf(text);
    return owners && `${owners} ${date}`.replace(/ +/g, " ");
  };
  const entryOf = ({ text }: Row): string => {
    const [, size, , name = ""] = detailsOf(text);
    return `${quoted(name)} (${size})`;
  };
  return runsOf(rows, sharedBy).flatMap(({ key, rows: run }) =>
    key === undefined ? run : inRows(run, (part) => `${key}: ${part.map(entryOf).join(" ")}`),
  );
}

function inRows(run: Row[], write: (part: Row[]) => string): Row[] {
  return Array.from({ length: Math.ceil(run.length / NAMES_IN_A_ROW) }, (_, index) => {
    const part = run.slice(index * NAMES_IN_A_ROW, (index + 1) * NAMES_IN_A_ROW);
    return { text: write(part), line: part[0]?.line };
  });
}

/** As a shell would write them: `src/{a.ts,b.ts}`. */
function groupNames(rows: Row[]): Row[] {
  return runsOf(rows, (text) => (text.length > 500 ? undefined : PATH.exec(text)?.[1])).flatMap(
    ({ key, rows: run }) => {
      if (key === undefined || run.length < 2) return run;
      return inRows(run, (part) => {
        const names = part.map(({ text }) => text.slice(key.length));
        return names.length > 1 ? `${key}{${names.join(",")}}` : key + names.join("");
      });
    },
  );
}

/**
 * The output of `ls -R`, one line for each folder. When that is over `limit`, the deepest folders are left out, since
 * the top of a tree says more than its first and last branches do. Nothing for any other output.
 */
export function compactTree(rows: Row[], limit: number): Row[] | undefined {
  const top = rows[0]?.text.replace(/\/?:$/, "/") ?? "";
  if (!HEADING.test(rows[0]?.text ?? "")) return undefined;
  const folders: { path: string; names: string[]; line?: number }[] = [];
  for (const [index, { text, line }] of rows.entries()) {
    const isHeading = index === 0 || (rows[index - 1]?.text === "" && text.startsWith(top) && text.endsWith(":"));
    if (isHeading) folders.push({ path: index === 0 ? top : `${text.slice(top.length, -1)}/`, names: [], line });
    else if (text !== "")
      folders.at(-1)?.names.push(
        ...text
          .slice(0, 2000)
          .split(/\t\s*| {2,}/)
          .map(quoted),
      );
  }
  const plain = rows.filter(({ text }) => NAMES.test(text) || HEADING.test(text)).length;
  if (folders.length < 3 || plain < 0.9 * rows.length || rows[1]?.text.startsWith("total ")) return undefined;

  const lines = folders.map(({ path, names, line }, index) => ({
    text: `${path}: ${names.join(" ")}`,
    line,
    depth: index === 0 ? 0 : path.split("/").length,
  }));
  if (sizeOf(lines) <= limit) return lines;
  let room = limit;
  const fits = ({ text }: Row): boolean => text.length < room && (room -= text.length + 1) >= 0;
  const byDepth = lines.toSorted((one, other) => one.depth - other.depth);
  const end = byDepth.findIndex((line) => !fits(line));
  if (end === 0) return undefined;
  const kept = new Set(byDepth.slice(0, end));
  const note = `[${formatCount(lines.length - end)} more folders: list the one that you need]`;
  return [...lines.filter((line) => kept.has(line)), { text: note, cut: true }];
}

function quoted(name: string): string {
  return name.includes(" ") && !name.startsWith("'") ? JSON.stringify(name) : name;
}
