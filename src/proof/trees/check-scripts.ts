import { posix } from "node:path";
import { type SyntaxNode, forEachChild, parse } from "unbash";
import { parseJsonTable, table } from "../../checks/documents.ts";
import { MAKEFILES, folderOf } from "../../checks/manifests.ts";
import type { TreeFiles } from "../../git/types.ts";
import { recipesOf } from "./makefile.ts";
import { PACKAGE_KEYS } from "./manifests.ts";
import { roleOf } from "./roles.ts";

export interface CheckScripts {
  /** Files that the commands run or are configured by, as opposed to those that they examine. */
  files: Set<string>;
  /** Every command line on the way. */
  lines: string[];
}

interface Walk extends CheckScripts {
  base: TreeFiles;
  exists(path: string): boolean;
  /** The package.json files that a command for all workspaces could reach a changed file through. */
  packages: string[];
  seen: Set<string>;
}

/** Follows commands through the base's package scripts, make targets and shell scripts. */
export async function findCheckScripts(
  base: TreeFiles,
  commands: { run: string; cwd: string }[],
  directory: string,
  changed: string[],
): Promise<CheckScripts> {
  const known = new Set([...base.paths, ...changed]);
  const packages = base.paths.filter(
    (path) =>
      posix.basename(path) === "package.json" &&
      changed.some((each) => each.startsWith(path.slice(0, -"package.json".length))),
  );
  const walk: Walk = {
    files: new Set(),
    lines: [],
    base,
    exists: (path) => known.has(path),
    packages,
    seen: new Set(),
  };
  for (const { run, cwd } of commands) await followScript(walk, run, [cwd]);
  for (const name of folderOf(base, directory).paths.filter((path) => RUNNER_SETTINGS.test(path))) {
    await followSetting(walk, posix.join(directory, name));
  }
  return walk;
}

const SHELLS = /^(ba|da|z|k)?sh$|^(source|\.)$/;
const INTERPRETERS = /^(node|nodejs|tsx|ts-node|vite-node|zx|bun|deno|python[\d.]*|ruby|perl|php|lua|Rscript|pwsh)$/;
/** Every file that these are given holds tests. */
const TEST_RUNNERS = /^(pytest|unittest|mocha|jest|vitest|ava|tap|tape|jasmine|bats|prove|rspec|--test)$/;
const PACKAGE_MANAGERS = /^(npm|pnpm|yarn|bun|turbo|nx|lerna|npm-run-all|run-s|run-p|concurrently)$/;
const ALL_PACKAGES =
  /^(turbo|nx|lerna|workspaces?|-r|-w|-ws|-F|--(recursive|workspaces?|filter|prefix|cwd|dir)(=.*)?)$/;
const LOADS_FILE =
  /^(-[rcp]|--(require|import|loader|config|config-file|rcfile|project|file|setup|preload|env-file|reporter|test-reporter))$/;
/** Options whose value may look like a program or a test, and is neither: `--platform node`, `--cov calc.py`. */
const DESCRIBES_PRODUCT = /^--(platform|target|env|environment|shell|cov|collectCoverageFrom|test-coverage-include)$/;
const WRAPPERS = /^(env|exec|time|timeout|nice|xvfb-run|cross-env|c8|nyc|uv|poetry|npx|command)$/;
const RUNNER_SETTINGS =
  /^((jest|vitest|vite|playwright)\.config\.\w+|\.mocharc\.\w+|package\.json|bunfig\.toml|\.npmrc|conftest\.py)$/;
const SCRIPT_ENDINGS = ["", ".js", ".ts", "/index.js"];
const PRODUCT = /(^|\/)(src|lib|app|bin|cmd|dist|pkg|internal)\//;
const CHECK_NAME = /test|check|verify|lint|spec|build|setup|\bci\b|validate|assert/i;

/** `folders` are where a relative path may start: a script's own folder and each `cd` add to them. */
async function followScript(walk: Walk, script: string, folders: string[]): Promise<void> {
  const key = `${folders[0]}\0${script}`;
  if (walk.seen.has(key) || walk.seen.size > 2000) return;
  walk.seen.add(key);
  walk.lines.push(script);
  const places = [...folders];
  for (const words of commandsIn(script)) {
    if (/^(cd|pushd)$/.test(words[0] ?? ""))
      places.unshift(posix.join(places[0] ?? ".", withoutVariable(words[1] ?? "")));
    else await followCommand(walk, words, places.slice(0, 20));
  }
}

function commandsIn(script: string): string[][] {
  const commands: string[][] = [];
  const visit = (node: SyntaxNode): void => {
    if (node.type === "Command" && node.name) {
      const args = node.args.map((arg) => (arg.type === "Word" ? arg.value : script.slice(arg.pos, arg.end)));
      const words = [node.name.value, ...args.flatMap((arg) => /^(--[\w-]+)=(.*)$/.exec(arg)?.slice(1) ?? [arg])];
      commands.push(words.filter((word, at) => /^(-|\.\/)/.test(word) || !DESCRIBES_PRODUCT.test(words[at - 1] ?? "")));
    }
    forEachChild(node, visit);
  };
  visit(parse(script));
  return commands;
}

/** A program is looked for at every word, which sees past `env`, `timeout`, `npx`, `uv run` and their like. */
async function followCommand(walk: Walk, words: string[], folders: string[]): Promise<void> {
  const resolve = (word = "", endings = [""]): string[] => {
    const name = withoutVariable(word).replace(/::.*/, "");
    // No name, or only the folder's own, must not lead to its index.js: that is the product.
    if (/^\.?\/?$/.test(name)) return [];
    return [...folders, "."]
      .flatMap((folder) => endings.map((ending) => posix.join(folder, name + ending)))
      .filter(walk.exists);
  };
  const run = async (word: string | undefined, endings?: string[]): Promise<void> => {
    for (const path of resolve(word, endings)) await followFile(walk, path, folders);
  };
  const wrapped = wrappedProgramAt(words);

  for (const [index, word] of words.entries()) {
    const program = posix.basename(word);
    const rest = words.slice(index + 1);
    const operands = rest.filter((each, at) => !each.startsWith("-") && !LOADS_FILE.test(rest[at - 1] ?? ""));
    const isWrapped = index === wrapped || (wrapped > 0 && CHECK_NAME.test(program));
    if (index === 0 ? word.includes("/") : isWrapped && word.startsWith("./")) await run(word);
    if (loadsFile(words.slice(0, index), word)) await run(rest[0], SCRIPT_ENDINGS);
    if (SHELLS.test(program) && (index === 0 || program !== ".")) {
      const at = rest.findIndex((each) => /^-[a-z]*c$/.test(each));
      if (at >= 0) await followScript(walk, rest[at + 1] ?? "", folders);
      else if (rest[0] !== "-n") await run(operands.find((each) => resolve(each).length > 0));
    } else if (INTERPRETERS.test(program) && rest[0] === "-m") {
      await run(rest[1]?.replaceAll(".", "/"), [".py", "/__main__.py"]);
    } else if (INTERPRETERS.test(program) && !/^(-c|--check|-l|-e|-p|check|lint|fmt|build)$/.test(rest[0] ?? "")) {
      await run(
        operands.find((each) => resolve(each, SCRIPT_ENDINGS).length > 0),
        SCRIPT_ENDINGS,
      );
    } else if (program === "go" && rest[0] === "run") {
      await run(operands[1], ["", "/main.go"]);
    } else if (TEST_RUNNERS.test(program)) {
      for (const operand of operands) await run(operand);
    } else if (/^g?make$/.test(program)) {
      await followMake(walk, rest, folders[0] ?? ".");
    }
    if (PACKAGE_MANAGERS.test(program) || word === "--run")
      await followPackageScripts(walk, words.slice(index), folders[0] ?? ".");
  }
}

/** Where the program stands behind any wrappers and their options. What follows it is its input: `npx tsc ./a.ts`. */
function wrappedProgramAt(words: string[]): number {
  if (!WRAPPERS.test(words[0] ?? "")) return 0;
  return words.findIndex(
    (word, at) =>
      word.startsWith("./") ||
      !(WRAPPERS.test(word) || /^(run$|[-\d$])|=/.test(word) || words[at - 1]?.startsWith("-")),
  );
}

/** To a compiler, to `grep` and to `node`, `-c` is followed by a file to examine. */
function loadsFile(before: string[], option: string): boolean {
  if (!LOADS_FILE.test(option)) return false;
  return (
    option.startsWith("--") ||
    (option === "-r" && before.includes("node")) ||
    before.some((word) => /^(npx|pytest|mocha|jest|vitest|eslint|tsc|rollup|webpack)$/.test(word))
  );
}

async function followFile(walk: Walk, path: string, folders: string[]): Promise<void> {
  // A check may run the product itself, and putting that back would undo the fix.
  if (walk.files.has(path) || (PRODUCT.test(path) && !CHECK_NAME.test(posix.basename(path)))) return;
  walk.files.add(path);
  const text = (await walk.base.read(path)) ?? "";
  const folder = posix.dirname(path);
  if (/\.(ba)?sh$/.test(path) || /^#!.*\b(ba|da|z)?sh\b/.test(text))
    return followScript(walk, text, [...folders, folder]);
  if (!/(^|\/)(scripts?|tools?|ci|hack|tasks|build)$/.test(folder)) return;
  // The script's own helpers lie beside it.
  for (const [, name = ""] of text.matchAll(/["'](\.\/[\w./-]+)["']/g)) {
    const helper = SCRIPT_ENDINGS.map((ending) => posix.join(folder, name + ending)).find(walk.exists);
    if (helper?.startsWith(`${folder}/`)) await followFile(walk, helper, folders);
  }
}

async function followPackageScripts(walk: Walk, words: string[], folder: string): Promise<void> {
  const nearest = folderOf(walk.base, folder).nearest("package.json");
  const manifests = new Set([
    ...(nearest ? [nearest] : []),
    ...(words.some((word) => ALL_PACKAGES.test(word)) ? walk.packages : []),
  ]);
  const names = words.slice(1).map((word) => word.replace(/^npm:/, "").replace(/^t$/, "test"));
  if (names.length === 0 || names.some((name) => /^(ci|i|install)$/.test(name))) names.push("install", "prepare");
  const isNamed = (script: string): boolean =>
    names.some((name) => (name.endsWith("*") ? script.startsWith(name.replace(/\*+$/, "")) : script === name));
  for (const manifest of manifests) {
    for (const [name, script] of Object.entries(table(parseJsonTable(await walk.base.read(manifest))?.scripts))) {
      if (!isNamed(name) && !isNamed(name.replace(/^(pre|post)/, ""))) continue;
      await followScript(walk, String(script), [posix.dirname(manifest)]);
    }
  }
}

async function followMake(walk: Walk, args: string[], from: string): Promise<void> {
  const valueOf = (...options: string[]): string | undefined =>
    args.find((_, at) => options.includes(args[at - 1] ?? ""));
  const [named, inside] = [valueOf("-f", "--file"), valueOf("-C", "--directory")];
  const folder = posix.join(from, inside ?? ".");
  const makefiles = new Set((named ? [named] : MAKEFILES).map((name) => posix.join(folder, name)));
  let text = "";
  for (const path of makefiles) {
    if (!walk.exists(path)) continue;
    walk.files.add(path);
    const own = (await walk.base.read(path)) ?? "";
    text += `${own}\n`;
    for (const [, names = ""] of own.matchAll(/^[-s]?include +(.*)/gm))
      for (const name of names.split(/\s+/)) makefiles.add(posix.join(folder, name));
  }
  const targets = args.filter((arg) => !/^-|=|^\d+$/.test(arg) && arg !== named && arg !== inside);
  for (const recipe of recipesOf(text, targets)) await followScript(walk, recipe, [folder]);
}

/** A runner's settings name further files that it loads before the tests. */
async function followSetting(walk: Walk, path: string): Promise<void> {
  const whole = (await walk.base.read(path)) ?? "";
  const text = posix.basename(path) === "package.json" ? toolSettingsIn(whole) : whole;
  const keys =
    /\b(?:setupFiles(?:AfterEnv)?|global(?:Setup|Teardown)|testEnvironment|testRunner|runner|preload|script-shell|pytest_plugins|require|file)["']?\s*[:=]\s*(\[[^\]]*\]|(?:\s*- .*)+|.*)/g;
  for (const [, value = ""] of text.matchAll(keys)) {
    for (const name of value.replaceAll("<rootDir>", ".").match(/[\w./-]+/g) ?? []) {
      const candidates = path.endsWith(".py")
        ? [`${name.replaceAll(".", "/")}.py`]
        : SCRIPT_ENDINGS.map((ending) => name + ending);
      const file = candidates.map((each) => posix.join(posix.dirname(path), each)).find(walk.exists);
      if (file && roleOf(file) === "source") await followFile(walk, file, [posix.dirname(path)]);
    }
  }
}

/** In the rest of a package.json, `require` and `file:` lead to the product. */
function toolSettingsIn(manifest: string): string {
  const entries = Object.entries(parseJsonTable(manifest) ?? {});
  return JSON.stringify(Object.fromEntries(entries.filter(([key]) => !PACKAGE_KEYS.includes(key))), null, 1);
}

/** `$ROOT/x` and `$(dirname "$0")/x` are tried from each known folder. */
function withoutVariable(word: string): string {
  return word.replace(/^\$(\w+|\{[^}]*\}|\(.*\))(\/|$)/, "./");
}
