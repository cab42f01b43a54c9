import { posix } from "node:path";
import { isEmpty } from "../run/result.ts";
import type { Result } from "../run/types.ts";
import { defuseVisibly } from "./defuse.ts";
import { formatCounted, oneLine } from "./text.ts";
import type { CommitStyle } from "./types.ts";

/** The types to try for each kind of change, best first. */
const TYPES = {
  fix: ["fix", "bugfix", "bug"],
  feature: ["feat", "feature"],
  refactor: ["refactor", "chore"],
  docs: ["docs", "doc"],
  test: ["test", "tests"],
  chore: ["chore", "build"],
};
/** Folders that say nothing about which part of a project changed. */
const GENERIC_FOLDER = /^(\.|src|lib|packages|apps|crates|pkg|internal|cmd|tests?|__tests__|spec)$/;

/** Splits `type(scope)!: text`. A subject with no such prefix is all text. */
export function parseSubject(subject: string): { type?: string; scope?: string; mark?: string; text: string } {
  const [, type, scope, mark, text = subject] = /^([\w./-]+)(?:\(([^()]*)\))?(!)?: +(.*)$/.exec(subject) ?? [];
  return { type: type?.toLowerCase(), scope, mark, text };
}

/** The model's title as one inert line, without Markdown's marks, and in the repository's style. */
export function titleOf(result: Result, limit: number, style?: CommitStyle): string {
  const given =
    withoutMarks(oneLine(result.title, 500)) || `Change ${formatCounted(result.change?.files.length ?? 0, "file")}`;
  const styled = style ? inStyle(given, result, style) : given;
  const title = defuseVisibly(style?.fullStop ? styled.replace(/(?<![.?!…])$/, ".") : styled, style?.owner);
  if (title.length <= limit) return title;
  const space = title.lastIndexOf(" ", limit - 1);
  return space > limit / 2 ? `${title.slice(0, space)}…` : oneLine(title, limit);
}

function withoutMarks(title: string): string {
  const bare = title
    .replace(/^#+ /, "")
    // Gitea's mark of a draft, which the model sees in the pull request's title.
    .replace(/^(WIP:|\[WIP\]) */i, "")
    .replace(/^(`+|\*{1,3}|_{1,3}|"|')((?:(?!\1).)+)\1\.?$/, "$2")
    .replace(/^[*_]*(?:(?:commit|pr|pull request) )?(?:title|subject)[*_]*:(?:\*\*|__)? */i, "")
    .replace(/(?<!\.)\.$/, "")
    .trim();
  return bare === title ? title : withoutMarks(bare);
}

function inStyle(
  title: string,
  result: Result,
  { types, scopes, needsScope, hasAreas, lowerCase }: CommitStyle,
): string {
  const given = parseSubject(title);
  // A name such as `URL` or `GitHub` keeps its capital, unless commitlint would refuse that.
  const cased = (text: string): string =>
    lowerCase ? text.replace(/^(?!I\b)\p{Lu}(?=\p{Ll}*(?!\p{L}))/u, (first) => first.toLowerCase()) : text;
  const folders = (result.change?.files ?? []).flatMap(({ path }) => posix.dirname(path).split("/"));
  const area = folders.find((folder) => (scopes ? scopes.includes(folder) : !GENERIC_FOLDER.test(folder)));
  if (!types && given.type) return title;
  if (!types) return hasAreas && area ? `${area}: ${cased(title)}` : cased(title);

  const files = result.change?.files;
  const isDocs = files?.every(({ path }) => /\.(md|rst|txt|adoc)$/i.test(path));
  const byFiles = files?.length === 0 ? "chore" : isDocs ? "docs" : undefined;
  // On a follow-up, the claim is about the whole branch, and the files are this commit's.
  const kind = (result.description && byFiles) ?? result.claim?.kind ?? byFiles ?? "fix";
  const type = [given.type, ...TYPES[kind]].find((name) => name && types.includes(name)) ?? types[0];
  // A prefix that is no type, as in `parser: ...`, is a scope.
  const named = given.scope ?? (given.type === type || Object.hasOwn(TYPES, given.type ?? "") ? undefined : given.type);
  const scope = named && (scopes?.includes(named) ?? true) ? named : needsScope ? area : undefined;
  return `${type}${scope ? `(${scope})` : ""}${given.mark ?? ""}: ${cased(given.text)}`;
}

/** The title and the summary as one text. After a stop or with an empty change, the title is not the model's. */
export function wordsOf({ title, summary, stop, change }: Result): string {
  const isGiven = (stop?.kind ?? "answered") === "answered" && !(change && isEmpty(change));
  const own = isGiven && !summary.startsWith(title);
  return (own ? `${title}\n\n${summary}` : summary).trim();
}
