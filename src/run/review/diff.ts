import { attributeOf, readText } from "../../git/trees.ts";
import type { ChangedFile, Repository } from "../../git/types.ts";
import { displayPath } from "../../paths.ts";
import { isDocument, roleOf } from "../../proof/trees/roles.ts";
import { clipLine } from "../../text.ts";
import type { RunSetup } from "../types.ts";
import type { Review, SkipReason } from "./types.ts";

/** A file with more changed lines is data, whatever it is called. */
const MAX_LINES = 20_000;
const MAX_LINE_WIDTH = 2000;
const LOCK_FILE =
  /(^|\/)([^/]+[.-]lock(\.(json|ya?ml|hcl|toml)|b|file)?|npm-shrinkwrap\.json|go(\.work)?\.sum|pylock\.toml|Package\.resolved)$/;
const GENERATED_PATH =
  /(^|\/)(node_modules|vendor|dist)\/|\.(min\.(js|css)|(js|css)\.map|pb\.go|snap)$|_pb2(_grpc)?\.pyi?$/;
const GENERATED_HEADER = /^\W{1,6}(Code generated .* DO NOT EDIT|@generated\b)/m;
const HUNK = /^@@ -\d+(?:,\d+)? \+(\d+)(?:,(\d+))? @@/;
/** The diff is asked for by the file, so a name must not be read as a pattern. */
const DIFF = ["--literal-pathspecs", "-c", "core.quotePath=false", "diff-tree", "-r", "-p", "-M"];

/** A share of the diff that fits one message. */
export interface Part {
  text: string;
  /** The files that end in it. */
  paths: string[];
}

/** The files to read, most important first, and those that are left out. */
export async function chooseFiles(
  { repo, trusted, start, workingDirectory }: RunSetup,
  changed: ChangedFile[],
): Promise<{ files: ChangedFile[]; skipped: Review["skipped"] }> {
  const marks = await generatedMarks(repo, trusted, changed);
  const reasonFor = async ({ path, status, added, removed = 0 }: ChangedFile): Promise<SkipReason | undefined> => {
    if (workingDirectory !== "." && !path.startsWith(`${workingDirectory}/`)) return "outside";
    if (added === undefined) return "binary";
    if (marks.get(path) ?? (LOCK_FILE.test(path) || GENERATED_PATH.test(path))) return "generated";
    if (added + removed > MAX_LINES) return "large";
    // A header that this change adds to an old file must not hide that file.
    const text = marks.has(path) ? "" : await readText(repo, status === "added" ? start.commit : start.base, path);
    return GENERATED_HEADER.test(text?.slice(0, 500) ?? "") ? "generated" : undefined;
  };
  const files: ChangedFile[] = [];
  const skipped: Review["skipped"] = [];
  for (const file of changed) {
    const reason = await reasonFor(file);
    if (reason) skipped.push({ path: file.path, reason });
    else files.push(file);
  }
  const rank = ({ path }: ChangedFile): number =>
    isDocument(path) ? 4 : ["source", "setting", "test", "support"].indexOf(roleOf(path));
  const size = ({ added = 0, removed = 0 }: ChangedFile): number => added + removed;
  return { files: files.toSorted((a, b) => rank(a) - rank(b) || size(b) - size(a)), skipped };
}

/** What the trusted commit's `.gitattributes` say with `linguist-generated`, either way. */
async function generatedMarks(repo: Repository, trusted: string, files: ChangedFile[]): Promise<Map<string, boolean>> {
  const paths = files.map(({ path }) => path);
  const values = await attributeOf(repo, trusted, "linguist-generated", paths);
  return new Map(
    paths.flatMap((path, at) =>
      values[at] === "unspecified" ? [] : [[path, values[at] === "set" || values[at] === "true"] as const],
    ),
  );
}

/** The diff in parts of about `size` characters. Lines carry their new numbers, and a long file goes on in the next part. */
export async function* partsOf(
  repo: Repository,
  from: string,
  to: string,
  files: ChangedFile[],
  size: number,
): AsyncGenerator<Part> {
  let part: Part = { text: "", paths: [] };
  for (const file of files) {
    const heading = `\n### ${JSON.stringify(displayPath(file.path))}`;
    const lines = numbered(await patchLines(repo, from, to, file));
    if (part.text && part.text.length + lines.join("\n").length > size) {
      yield part;
      part = { text: "", paths: [] };
    }
    part.text += `${heading} (${file.status}${file.from ? ` from ${JSON.stringify(displayPath(file.from))}` : ""})\n`;
    for (const line of lines) {
      if (part.text.length > size) {
        yield part;
        part = { text: `${heading} (continued)\n`, paths: [] };
      }
      part.text += `${line}\n`;
    }
    part.paths.push(file.path);
  }
  if (part.text) yield part;
}

/** Whether these lines of the new file are inside one hunk, where a forge takes a comment. */
export async function isInOneHunk(
  { repo, start }: RunSetup,
  file: ChangedFile,
  first: number,
  last: number,
): Promise<boolean> {
  return (await patchLines(repo, start.base, start.commit, file)).some((line) => {
    const [, from, count = 1] = HUNK.exec(line) ?? [];
    return Number(from) <= first && last < Number(from) + Number(count);
  });
}

async function patchLines(repo: Repository, from: string, to: string, file: ChangedFile): Promise<string[]> {
  // An argument cannot hold bytes that are not UTF-8, so such a file comes without its lines.
  const paths = [file.path, ...(file.from ? [file.from] : [])];
  const lines = (await repo.gitBytes([...DIFF, from, to, "--", ...paths])).toString().split(/\r?\n/);
  const firstHunk = lines.findIndex((line) => HUNK.test(line));
  const modes = lines.slice(0, firstHunk < 0 ? undefined : firstHunk).filter((line) => /^(old|new) mode /.test(line));
  return [...modes, ...(firstHunk < 0 ? [] : lines.slice(firstHunk, -1))];
}

function numbered(lines: string[]): string[] {
  let next = 0;
  return lines.map((line) => {
    next = Number(HUNK.exec(line)?.[1] ?? next);
    return `${/^([ +]|$)/.test(line) ? next++ : ""}${clipLine(line, MAX_LINE_WIDTH)}`;
  });
}
