// Reads a step's script: what it is for, and which parts of it are set-up, checks or uploads.
import { posix } from "node:path";
import { forEachChild, parse, type SyntaxNode } from "unbash";
import type { TreeFiles } from "../../git/types.ts";
import { COMPUTED, GLOBBED, wordOf } from "../../policy/shell/words.ts";
import { MAKEFILES } from "../manifests.ts";
import { makeRules, packageScripts } from "../scripts.ts";
import type { CheckKind } from "../types.ts";
import { isCheck, KINDS, lineOf, type Purpose, purposeOf, scriptOf } from "./commands.ts";

/** A run of statements with one purpose. */
export interface Part {
  text: string;
  purpose: Purpose;
  /** Its commands, as `lineOf` gives them. */
  lines: string[];
}

const RANKS: Purpose[] = [
  "outward",
  ...KINDS.slice(0, -1),
  "diff",
  "system",
  "install",
  "other",
  "prepare",
  "context",
  "quiet",
];
const MAX_DEPTH = 3;

function strongest(purposes: Purpose[]): Purpose {
  return RANKS.find((purpose) => purposes.includes(purpose)) ?? "quiet";
}

function linesIn(node: SyntaxNode, lines: string[] = []): string[] {
  if (node.type === "Command" && node.name) {
    const words = [node.name, ...node.args].map((word) =>
      wordOf(word).replaceAll(COMPUTED, "$").replaceAll(GLOBBED, "*"),
    );
    lines.push(lineOf(words));
  }
  forEachChild(node, (child) => void linesIn(child, lines));
  return lines;
}

/** The kind of a script that is known to be a check. */
export async function kindOfScript(script: string, files: TreeFiles, cwd: string): Promise<CheckKind> {
  const purpose = await purposeOfLines(linesIn(parse(script)), { files, cwd, seen: new Set() }, 0);
  return isCheck(purpose) ? purpose : purpose === "diff" ? "generated" : "other";
}

interface Lookup {
  files: TreeFiles;
  cwd: string;
  seen: Set<string>;
}

/** A task whose name says nothing is looked up in package.json, the Makefile or its file. */
async function purposeOfLines(lines: string[], lookup: Lookup, depth: number): Promise<Purpose> {
  const purposes: Purpose[] = [];
  for (const line of lines) {
    let purpose = purposeOf(line);
    // A task called `deps` may install the dependencies, or lint them.
    const isInDoubt = !purpose || (purpose === "install" && / (deps|dependencies)$/.test(line));
    if (isInDoubt && depth < MAX_DEPTH && !lookup.seen.has(line) && lookup.seen.size < 50) {
      lookup.seen.add(line);
      const inner = await purposeOfLines(linesIn(parse(await bodyOf(line, lookup))), lookup, depth + 1);
      const isConclusive = (isCheck(inner) && inner !== "other") || inner === "outward" || inner === "install";
      if (purpose ? inner === "lint" : isConclusive) purpose = inner;
    }
    purposes.push(purpose ?? (line === "make" ? "build" : "other"));
  }
  const purpose = strongest(purposes);
  // A task that installs and then runs an unknown command counts as a possible check.
  return depth > 0 && purpose === "install" && purposes.includes("other") ? "other" : purpose;
}

async function bodyOf(line: string, { files, cwd }: Lookup): Promise<string> {
  const read = async (name: string): Promise<string> =>
    (await files.read(posix.join(cwd, name)))?.replaceAll("\r", "").slice(0, 100_000) ?? "";
  const task = /^(?:npm|pnpm|yarn|bun|node)(?: run(?:-script)?| --run)? ([\w:.-]+)/.exec(line)?.[1];
  const body = task && packageScripts(await read("package.json")).get(task);
  if (typeof body === "string")
    return body.replace(/\b(run-[sp]|npm-run-all2?) ([^&|;]*)/g, (_all, _name, tasks: string) =>
      tasks.replace(/(\S+)/g, "npm run $1;"),
    );
  const target = /^make(?: -\S+)* ([\w-]+)/.exec(line)?.[1];
  if (target || line === "make") {
    const rules = makeRules((await Promise.all(MAKEFILES.map(read))).join("\n"));
    const { needs = "", recipe = "" } = rules.find((rule) => !target || rule.target === target) ?? {};
    return needs.replace(/(\S+)/g, "make $1;") + recipe.replaceAll("$(MAKE)", "make");
  }
  const file = scriptOf(line);
  return file && /(\.(ba)?sh|\/[^.]+)$/.test(file) ? read(file) : "";
}

/** `make setup ci` as `make setup` and `make ci`. Any other command stays one. */
function oneForEachTarget(command: string): string[] {
  const [program, ...words] = command.trim().split(/ +/);
  const isTarget = (word: string): boolean => /^[a-z][\w-]*$/i.test(word);
  // An option such as `-C dir` takes the next word, which is then no target.
  const isPlain = words.every((word) => isTarget(word) || /^(-[sk]|-j\d+|\w+=[\w./-]*)$/.test(word));
  if (program !== "make" || !isPlain || !words.some(isTarget)) return [command];
  const options = words.filter((word) => !isTarget(word));
  return words.filter(isTarget).map((target) => [program, target, ...options].join(" "));
}

/** The top-level statements. `a && b` and `make a b` are taken apart where they install or upload. */
async function statementsOf(script: string, files: TreeFiles, cwd: string): Promise<Part[]> {
  const { commands } = parse(script);
  const statements: Part[] = [];
  for (const [index, statement] of commands.entries()) {
    const partOf = async (node: SyntaxNode, text: string): Promise<Part> => {
      const lines = linesIn(node);
      let purpose = await purposeOfLines(lines, { files, cwd, seen: new Set() }, 0);
      const isLookOnly = purpose === "diff" && !/--exit-code|--quiet|\b(exit|false|test)\b|\[ /.test(script);
      if (isLookOnly || (isCheck(purpose) && /\|\| *(true|:|echo [^;&|]*)\s*$/.test(text))) purpose = "quiet";
      if (purpose === "quiet" && /^\w+=/.test(text)) purpose = "context";
      if (
        (purpose === "quiet" || purpose === "context") &&
        />\s*(?!["${]*GITHUB_STEP_SUMMARY|\/dev\/)[^\s&>]/.test(text)
      )
        purpose = "prepare";
      return { text, purpose, lines };
    };
    const { command } = statement;
    const isChain = command.type === "AndOr" && !script.slice(command.pos, command.end).includes("||");
    const texts = (isChain ? command.commands : [command]).flatMap(({ pos, end }) =>
      oneForEachTarget(script.slice(pos, end)),
    );
    const links = texts.length > 1 ? await Promise.all(texts.map((text) => partOf(parse(text), text))) : [];
    if (links.some(({ purpose }) => ["install", "outward", "system"].includes(purpose))) statements.push(...links);
    else statements.push(await partOf(statement, script.slice(statement.pos, commands[index + 1]?.pos).trimEnd()));
  }
  return statements;
}

/**
 * The script without what uploads or needs root to install, cut where it turns from installing to checking or back,
 * since only set-up has the network. A script that needs neither stays as it is written.
 */
export async function partsOf(script: string, files: TreeFiles, cwd: string): Promise<Part[]> {
  const statements = await statementsOf(script, files, cwd);
  const groups: Part[][] = [[]];
  let side: "install" | "check" | undefined;
  let isWhole = true;
  for (const statement of statements) {
    const { purpose } = statement;
    if (purpose === "outward" || purpose === "system") {
      isWhole = false;
      continue;
    }
    const next = purpose === "install" ? "install" : isCheck(purpose) || purpose === "diff" ? "check" : side;
    if (side && next !== side) groups.push((groups.at(-1) ?? []).filter((earlier) => earlier.purpose === "context"));
    side = next;
    groups.at(-1)?.push(statement);
  }
  const parts = groups.map((group) => ({
    text: isWhole && groups.length === 1 ? script.trim() : group.map(({ text }) => text).join("\n"),
    purpose: strongest(group.map(({ purpose }) => purpose)),
    lines: group.flatMap(({ lines }) => lines),
  }));
  if (!statements.some(({ purpose }) => purpose === "outward")) return parts;
  // What is left of a step that publishes only serves the publishing, unless it is a known check.
  const last = parts.findLastIndex(({ purpose }) => isCheck(purpose) && purpose !== "other");
  return [
    ...parts.slice(0, last + 1),
    { text: "", purpose: "outward", lines: statements.flatMap(({ lines }) => lines) },
  ];
}

/**
 * The script with the options that GitHub gives its shell, where they make a difference. A template such as
 * `bash -l {0}` gets only those that it names.
 */
export function withShellOptions(script: string, shell: string): string {
  const options = shell.includes("{0}") ? shell : shell.toLowerCase() === "bash" ? " -eo pipefail" : " -e";
  const stops = /\s-[a-z]*e|\berrexit\b/.test(options);
  const pipefail = options.includes("pipefail") && /(?<!\|)\|(?!\|)/.test(script);
  if (pipefail) return `set -${stops ? "e" : ""}o pipefail\n${script}`;
  const hasGroup = /(?<!\$)[({]/.test(script) && /[;\n]/.test(script);
  const isCompound = hasGroup || /\b(do|then|esac)\b/.test(script) || parse(script).commands.length > 1;
  return stops && isCompound ? `set -e\n${script}` : script;
}
