import { posix } from "node:path";
import { folderOf, MAKEFILES } from "../../checks/manifests.ts";
import { listsDependencies } from "../../checks/setup/dependencies.ts";
import { ABSENT, type Edit, inProject } from "../../git/trees.ts";
import type { TreeFiles } from "../../git/types.ts";
import type { TestEdit } from "../types.ts";
import { restoreGoMod, restoreGradle, restorePom, restoreSetupCfg, restoreSetupPy } from "./build-files.ts";
import type { CheckScripts } from "./check-scripts.ts";
import { restoreMakefile } from "./makefile.ts";
import { restoreCargoToml, restorePackageJson, restorePyproject } from "./manifests.ts";
import { isDocument, roleOf } from "./roles.ts";
import { graftTests, hasRustTests, inlineTests } from "./rust.ts";
import { CODE, definesTests, evadesTests, restoreDoctests, restoreInSourceTests } from "./test-code.ts";

export type Version = "base" | "change" | { text: string };

/** One edit, parted into what it does to the product and what it does to the checks. */
export interface Split {
  edit: Edit;
  /** The file in the change with the base's tests, where that is not the change's own. */
  oldTests?: Version;
  /** The file in the base with the change's tests, where that is not the base's own. */
  newTests?: Version;
  /** Absent for product code that holds no changed tests. */
  role?: TestEdit["role"] | "setting" | "document";
}

interface Context {
  scripts: CheckScripts;
  directory: string;
  /** Folders that the change creates with a manifest of their own. Each ends in a slash. */
  newPackages: string[];
  /** Files that the change adds or removes, tests aside. */
  moved: string[];
  runsDoctests: boolean;
  /** A removed Rust file had tests, so it comes back with every other removed one, which it may need. */
  restoresRustFiles: boolean;
  /** Whether the file is there once the base's tests are back. */
  survives(path: string): boolean;
  /** Whether the file is there once the change's tests are on the base. */
  arrives(path: string): boolean;
}

type Restore = (base: string | undefined, change: string, moved: string[]) => string | undefined;

const MIXED: [name: RegExp, Restore][] = [
  [/^package\.json$/, restorePackageJson],
  [/^pyproject\.toml$/, restorePyproject],
  [/^setup\.cfg$/, restoreSetupCfg],
  [/^setup\.py$/, restoreSetupPy],
  [/^Cargo\.toml$/, restoreCargoToml],
  [/^go\.mod$/, restoreGoMod],
  [/^pom\.xml$/, restorePom],
  [/^(?!settings\.).+\.gradle(\.kts)?$/, restoreGradle],
  [/^((GNUm|M|m)akefile|.*\.(mk|cmake)|CMakeLists\.txt)$/, restoreMakefile],
];

export function needsText(path: string): boolean {
  return CODE.test(path) || roleOf(path) === "test" || restorerOf(path) !== undefined;
}

export async function splitEdits(
  edits: Edit[],
  base: TreeFiles,
  scripts: CheckScripts,
  directory: string,
): Promise<Split[]> {
  const before = new Set(base.paths);
  const removed = new Set(edits.filter(({ after }) => after.mode === ABSENT).map(({ path }) => path));
  const added = new Set(edits.filter(isNew).map(({ path }) => path));
  const restoresRustFiles = edits.some(
    ({ path, oldText }) => removed.has(path) && path.endsWith(".rs") && hasRustTests(oldText),
  );
  const context: Context = {
    scripts,
    directory,
    newPackages: [...added]
      .filter((path) => restorerOf(path) && roleOf(path) === "source" && path.includes("/"))
      .map((path) => `${posix.dirname(path)}/`)
      .filter((folder) => !base.paths.some((path) => path.startsWith(folder))),
    moved: [...added, ...removed].filter((path) => roleOf(path) === "source"),
    runsDoctests:
      edits.some(({ oldText }) => oldText?.includes(">>>")) && (await mentionsDoctests(base, scripts, directory)),
    restoresRustFiles,
    survives: (path) => before.has(path) && (restoresRustFiles || !removed.has(path) || roleOf(path) !== "source"),
    arrives: (path) => added.has(path) && roleOf(path) !== "source",
  };
  return edits.map((edit) => ({ edit, ...split(edit, context) }));
}

type Parts = Omit<Split, "edit">;

function split(edit: Edit, context: Context): Parts {
  const { path, oldText = "" } = edit;
  // A project that lives in a folder called `tests` is not made of tests.
  const local = inProject(path, context.directory);
  const byPath = roleOf(local);
  const role = byPath === "source" && definesTests(path, oldText) ? "test" : byPath;
  const isScript = context.scripts.files.has(path);
  const restore = restorerOf(path);

  if (listsDependencies(local)) return {};
  if (role === "test" || role === "support") return { oldTests: "base", newTests: "change", role };
  // A new package's settings govern only that package.
  if (!isScript && context.newPackages.some((folder) => path.startsWith(folder))) return {};
  if (MAKEFILES.includes(posix.basename(path)) && !mayRunMake(context.scripts)) return {};
  if (restore) return splitMixed(edit, restore, context);
  // A script may hold the tests itself.
  if (isScript) return { oldTests: "base", newTests: role === "source" ? "change" : undefined, role: "setting" };
  if (isDocument(local)) return { role: "document" };
  if (role === "setting" || evadesTests(edit.oldText, edit.newText)) return { oldTests: "base", role: "setting" };
  if (path.endsWith(".rs")) return splitRust(edit, context);
  if (!path.endsWith(".py")) return splitSource(edit, restoreInSourceTests);
  return context.runsDoctests ? splitSource(edit, restoreDoctests) : {};
}

/** Many projects keep a Makefile only for releases and other chores. Task runners and scripts may start it unseen. */
function mayRunMake({ files, lines }: CheckScripts): boolean {
  const starters = /\b([cg]?make|tox|nox|hatch|pdm|poe|just|task|rake|pre-commit)\b/;
  return files.size > 0 || lines.some((line) => starters.test(line));
}

function splitSource({ oldText, newText }: Edit, restore: (base: string | undefined, change: string) => string): Parts {
  const text = restore(oldText, newText ?? "");
  const carried = oldText === undefined || newText === undefined ? oldText : restore(newText, oldText);
  const parts: Parts = {};
  if (text !== (newText ?? "")) parts.oldTests = newText === undefined ? "base" : { text };
  // Doctests would come back under other names, so only in-source tests are carried to the code before.
  if (restore === restoreInSourceTests && carried && carried !== oldText) parts.newTests = { text: carried };
  return (parts.oldTests ?? parts.newTests) ? { ...parts, role: "inline" } : {};
}

function splitMixed({ oldText, newText }: Edit, restore: Restore, { moved }: Context): Parts {
  const text = newText === undefined ? oldText : restore(oldText, newText, moved);
  if (newText !== undefined && text === newText) return {};
  return { oldTests: text === undefined || text === oldText ? "base" : { text }, role: "setting" };
}

function splitRust({ path, oldText, newText }: Edit, context: Context): Parts {
  if (newText === undefined) {
    // Without the file that declares them, its modules' tests are gone too.
    if (hasRustTests(oldText) || /^(pub.*? )?mod \w+;/m.test(oldText ?? ""))
      return { oldTests: "base", role: "inline" };
    return context.restoresRustFiles ? { oldTests: "base" } : {};
  }
  const { dir, name } = posix.parse(path);
  const moduleFiles = (module: string): string[] =>
    [dir, posix.join(dir, name)].flatMap((folder) => [
      posix.join(folder, `${module}.rs`),
      posix.join(folder, module, "mod.rs"),
    ]);
  const text = graftTests(newText, oldText, (module) => moduleFiles(module).some(context.survives));
  if (text === newText) return {};

  const tests = inlineTests(newText);
  const addsTests = oldText !== undefined && tests !== "" && tests !== inlineTests(oldText);
  return {
    oldTests: { text },
    newTests: addsTests
      ? { text: graftTests(oldText, newText, (module) => moduleFiles(module).some(context.arrives)) }
      : undefined,
    role: "inline",
  };
}

function restorerOf(path: string): Restore | undefined {
  return MIXED.find(([name]) => name.test(posix.basename(path)))?.[1];
}

function isNew({ before }: Edit): boolean {
  return before.mode === ABSENT;
}

async function mentionsDoctests(base: TreeFiles, { lines }: CheckScripts, directory: string): Promise<boolean> {
  const folder = folderOf(base, directory);
  const settings = await Promise.all(
    ["pyproject.toml", "setup.cfg", "pytest.ini", "tox.ini"].map((name) => folder.readNearest(name)),
  );
  return [...lines, ...settings].some((text) => text?.includes("doctest"));
}
