import { posix } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { parse as parseToml } from "smol-toml";
import { linesWith } from "../../git/blobs.ts";
import { editsBetween, filesOf, inProject, readText } from "../../git/trees.ts";
import type { Repository } from "../../git/types.ts";
import { type Table, parseJsonTable, parseWith, table, valueAt } from "../documents.ts";

/** The files by which `tree` asks for other packages than `installed` does. A new version number or script does not count. */
export async function changedDependencies(
  repo: Repository,
  installed: string,
  tree: string,
  workingDirectory = ".",
): Promise<string[]> {
  // A project that lives in a folder called `docs` is not a sample.
  const readerAt = (path: string): Reader | undefined => readerOf(inProject(path, workingDirectory));
  const edits = await editsBetween(repo, installed, tree, (path) => readerAt(path) !== undefined);
  return edits
    .filter(({ path, oldText, newText }) => {
      const read = readerAt(path);
      return read && !isDeepStrictEqual(read(oldText), read(newText));
    })
    .map(({ path }) => path);
}

/**
 * Python packages that the `changed` files no longer ask for, and that the tree still imports. pip never uninstalls, so
 * the checks would find them here, and CI would not.
 */
export async function droppedImports(
  repo: Repository,
  installed: string,
  tree: string,
  changed: string[],
): Promise<string[]> {
  const isPython = (path: string): boolean => REQUIREMENTS.test(path) || PYTHON_MANIFEST.test(path);
  if (!changed.some(isPython)) return [];
  const namesIn = (text: string, name: RegExp): string[] => text.toLowerCase().replaceAll("-", "_").match(name) ?? [];
  const files = await filesOf(repo, tree);
  const [before, now] = await Promise.all([
    Promise.all(changed.filter(isPython).map(async (path) => readerOf(path)?.(await readText(repo, installed, path)))),
    Promise.all(files.paths.filter(isPython).map((path) => files.read(path))),
  ]);
  // The project may have a module of that name by now.
  const present = new Set(namesIn([...now, ...files.paths].join("\n"), /\w+/g));
  const dropped = new Set(namesIn(JSON.stringify(before), /(?<=")[a-z]\w*/g));
  const names = [...dropped].filter((name) => !present.has(name) && !BACKPORTS.test(name));
  if (names.length === 0) return [];
  const lines = await linesWith(repo, tree, names, 0, "*.py");
  // An indented import may be optional.
  return names.filter((name) => new RegExp(String.raw`^(import|from) ${name}\b`, "m").test(lines));
}

/** Whether the file holds nothing but dependencies. */
export function listsDependencies(path: string): boolean {
  return !SAMPLES.test(path) && (REQUIREMENTS.test(path) || LOCKS.test(path));
}

const SAMPLES = /(^|\/)(node_modules|_*fixtures?_*|test[-_]?data|tests?\/(data|resources|cases)|examples?|docs?)\//;
const REQUIREMENTS = /(^|\/)(requirements\/[^/]+|[^/]*(requirements|constraints)[^/]*)\.(txt|in)$/;
const PYTHON_MANIFEST = /(^|\/)(pyproject\.toml|setup\.(py|cfg))$/;
/** Packages that Python itself has since taken in. */
const BACKPORTS =
  /^(argparse|asyncio|configparser|contextvars|dataclasses|importlib|ipaddress|pathlib|ssl|statistics|typing|uuid)$/;
const LOCKS =
  /(^|\/)(pnpm-lock\.yaml|(package-lock|npm-shrinkwrap)\.json|bun\.lockb|(yarn|bun|uv|poetry|pdm|Pipfile|Cargo|Gemfile|composer)\.lock|Pipfile|Gemfile|go\.sum|[^/]*\.lockfile|libs\.versions\.toml)$/;

export const NODE_DEPENDENCIES = ["dependencies", "devDependencies", "optionalDependencies", "peerDependencies"];
export const GRADLE_DEPENDENCY =
  /^\s*\w*([iI]mplementation|[aA]pi|[cC]ompileOnly|[rR]untimeOnly|[aA]nnotationProcessor|kapt|ksp)[ (][^{};]*$/;
/** A property that names a version: `junit.version`, `version.junit` or `junitVersion`. */
export const POM_VERSION = /<([\w.-]+[.-]version|version[.-][\w.-]+|\w+Version)>[^<]*<\/\1>/g;

export function withoutXmlComments(text: string): string {
  return text.replace(/<!--[^]*?(-->|$)/g, "");
}

type Reader = (text: string | undefined) => unknown;

const READERS: Record<string, Reader> = {
  "package.json": (text) => pick(parseJsonTable(text), [...NODE_DEPENDENCIES, "overrides", "resolutions", "pnpm"]),
  "package-lock.json": npmLock,
  "npm-shrinkwrap.json": npmLock,
  "pyproject.toml": (text) =>
    pick(parseWith(parseToml, text), [
      "project.dependencies",
      "project.optional-dependencies",
      "dependency-groups",
      "tool.uv",
      "tool.poetry.dependencies",
      "tool.poetry.dev-dependencies",
      "tool.poetry.group",
    ]),
  "setup.py": setupPy,
  "setup.cfg": (text) =>
    linesOf(
      text?.match(/^(\w+_requires? *=.*(\r?\n[ \t].*)*|\[options\.extras_require\](\r?\n(?!\[).*)*)/gm)?.join("\n"),
    ),
  "uv.lock": fetchedPackages,
  "Cargo.lock": fetchedPackages,
  "Cargo.toml": (text) => crates(parseWith(parseToml, text) ?? {}),
  "go.mod": (text) =>
    linesOf(text)
      .filter((line) => / v\d|=>/.test(line))
      .map((line) => line.replace(/^require | *\/\/.*/g, ""))
      .sort(),
  "pom.xml": pom,
  "build.gradle": gradle,
  "build.gradle.kts": gradle,
};

function readerOf(path: string): Reader | undefined {
  if (SAMPLES.test(path)) return undefined;
  const name = posix.basename(path);
  if (Object.hasOwn(READERS, name)) return READERS[name];
  return listsDependencies(path) || /(^|\/)patches\/[^/]*[+@][^/]*\.patch$/.test(path) ? linesOf : undefined;
}

function linesOf(text = ""): string[] {
  return text
    .split("\n")
    .map((line) => line.trim())
    .filter((line) => line && !line.startsWith("#"));
}

function pick(document: Table | undefined, paths: string[]): unknown {
  return paths.flatMap((path) => {
    const value = valueAt(document, path);
    return value && Object.keys(value).length > 0 ? [[path, value]] : [];
  });
}

function npmLock(text: string | undefined): unknown {
  const lock = parseJsonTable(text);
  const packages = Object.entries(table(lock?.packages ?? lock?.dependencies));
  return packages
    .filter(([path]) => !lock?.packages || path.includes("node_modules/"))
    .map(([path, entry]) => [path, table(entry).version, table(entry).resolved, table(entry).integrity]);
}

/** The project's own packages are in the lock too, and their versions move with every release. */
function fetchedPackages(text: string | undefined): unknown {
  const packages = parseWith(parseToml, text)?.package;
  return (Array.isArray(packages) ? packages.map(table) : [])
    .filter(({ source }) => source && !table(source).editable && !table(source).virtual)
    .map(({ name, version, source }) => [name, version, source]);
}

/** Cargo builds a path dependency from the tree, so only the others need fetching. */
function crates(manifest: Table): unknown {
  return [manifest, table(manifest.workspace), ...Object.values(table(manifest.target)).map(table)]
    .flatMap((scope) => ["dependencies", "dev-dependencies", "build-dependencies"].map((kind) => table(scope[kind])))
    .flatMap((dependencies) => Object.entries(dependencies))
    .filter(([, spec]) => !table(spec).path && !table(spec).workspace);
}

/** A name alone on its line is taken for a requirement, unless it is in one of the project's own lists. */
function setupPy(text = ""): unknown {
  const rest = text.replace(/\b(packages|py_modules|scripts|keywords) *= *\[[^[\]]*\]/g, "");
  return linesOf(rest).filter((line) => /requires?\b|^["'][\w.[\],-]+ *([<>=!~;].*)?["'],?$/i.test(line));
}

function pom(text = ""): unknown {
  const live = withoutXmlComments(text);
  return [/<(dependency|parent)>[^]*?<\/\1>/g, POM_VERSION].map((element) => linesOf(live.match(element)?.join("\n")));
}

function gradle(text: string | undefined): unknown {
  return linesOf(text).filter((line) => GRADLE_DEPENDENCY.test(line) && !line.includes("project("));
}
