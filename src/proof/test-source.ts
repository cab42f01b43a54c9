import { posix } from "node:path";
import { matchesGlob } from "../policy/glob.ts";
import type { Test } from "./results.ts";
import type { ChangedTest, TestEdit } from "./types.ts";

const MAX_LINES = 400;
const FILLER = new Set(["test", "tests", "should", "it"]);

/** A test's own name, without its file and its suites. */
export function titleOf({ name }: { name: string }): string {
  const [, plain = "", parameters = ""] = /^(.*?)((?<=\w)\[.*\])?$/s.exec(name) ?? [];
  return (plain.split(/::| [>›] /).at(-1) ?? "") + parameters;
}

/** The name that the source defines it by: without parameters, a Go subtest or a dotted module. */
export function stemOf(test: { name: string }): string {
  const title = titleOf(test).replace(/(?<=\w)\[.*\]$/s, "");
  return /^(?:[\w./-]+\.)?((?:[tT]est|Example|Fuzz)\w*)(?:\/\S*)?$/.exec(title)?.[1] ?? title;
}

export function haveSimilarTitles(a: Test, b: Test): boolean {
  const [first, second] = [wordsOf(a), wordsOf(b)];
  const shared = [...first].filter((word) => second.has(word)).length;
  return shared > 0 && 4 * shared >= first.size + second.size;
}

function wordsOf(test: Test): Set<string> {
  const words = titleOf(test).match(/\p{Lu}?\p{Ll}+|\p{Lu}+(?!\p{Ll})|\p{N}+|\p{Lo}/gu) ?? [];
  return new Set(words.map((word) => word.toLowerCase()).filter((word) => !FILLER.has(word)));
}

export interface Definition {
  path: string;
  lines: string[];
  /** The lines without the test's name and without layout, for comparing. */
  code: string;
}

/** Each test is compared with many others, and would otherwise be searched for each time. */
const found = new WeakMap<TestEdit, Map<string, Definition | undefined>>();

/** Finds a test in the changed files by the name that its runner reports: that line, and what is indented below it. */
export function definitionOf(test: Test, edits: TestEdit[], side: "oldText" | "newText"): Definition | undefined {
  const stem = stemOf(test);
  for (const edit of edits) {
    if (test.file && test.file !== edit.path) continue;
    const known = found.get(edit) ?? new Map<string, Definition | undefined>();
    found.set(edit, known);
    const key = `${side} ${stem}`;
    if (!known.has(key)) known.set(key, search(stem, edit.path, edit[side] ?? ""));
    if (known.get(key)) return known.get(key);
  }
  return undefined;
}

function search(stem: string, path: string, text: string): Definition | undefined {
  const forms = [
    `"${stem}"`,
    `'${stem}'`,
    `\`${stem}\``,
    ...["def", "func", "fn", "void"].map((word) => `${word} ${stem}(`),
  ];
  const [at] = forms.map((form) => text.indexOf(form)).filter((index) => index >= 0);
  if (at === undefined) return undefined;
  const [first = "", ...rest] = text.slice(text.lastIndexOf("\n", at) + 1).split(/\r?\n/, MAX_LINES);
  const end = rest.findIndex((line) => line.trim() && indentOf(line) <= indentOf(first) && !/^\s*\).*[:{]$/.test(line));
  const lines = [first, ...(end < 0 ? rest : rest.slice(0, end))].filter((line) => line.trim());
  return { path, lines, code: lines.join("").replace(stem, "").replace(/\s+/g, "") };
}

function indentOf(line: string): number {
  return line.length - line.trimStart().length;
}

/** The lines of one form that the other lacks. */
export function linesOnlyIn(one: Definition | undefined, other: Definition | undefined): string {
  const known = new Set(other?.lines.map((line) => line.trim()));
  return (one?.lines ?? []).flatMap((line) => (known.has(line.trim()) ? [] : [line.trim()])).join("\n");
}

/** The model's reason for one of these tests or files. It may have named them in its own way. */
export function reasonFor(reasons: ChangedTest[], tests: Test[], files: string[]): string | undefined {
  const names = tests.flatMap((test) => [test.name, test.id, titleOf(test), stemOf(test)]);
  const paths = files.flatMap((file) => [file, posix.basename(file)]);
  const fits = ({ name, why }: ChangedTest): boolean => {
    const pattern = name.trim().replace(/^\.\//, "");
    return (
      why.trim() !== "" &&
      ([...names, ...paths].some((text) => matchesGlob(pattern, text, "text")) ||
        paths.some((path) => matchesGlob(`**/${pattern}`, path)) ||
        tests.some((test) => [titleOf({ name: pattern }), stemOf({ name: pattern })].includes(titleOf(test))))
    );
  };
  return reasons.find(fits)?.why.trim();
}
