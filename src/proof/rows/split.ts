import { posix } from "node:path";
import type { TreeFiles } from "../../git/types.ts";
import { listsDependencies } from "../dependencies.ts";
import { folderOf } from "../detect.ts";
import { parseJson, table } from "../documents.ts";
import { ABSENT, type Edit } from "../edits.ts";
import {
  restoreDoctests,
  restoreGoMod,
  restoreGradle,
  restoreMakefile,
  restorePom,
  restoreSetupCfg,
  restoreSetupPy,
} from "./build-files.ts";
import type { CheckScripts } from "./check-scripts.ts";
import { restoreCargoToml, restorePackageJson, restorePyproject } from "./manifests.ts";
import { folderSteeredBy, reachesOtherTests, roleOf, shadowsPython } from "./roles.ts";
import { graftTests, hasRustTests, inlineTests, onlyAddsTests } from "./rust.ts";

export type Version = "base" | "change" | { text: string };

/** One edit, parted into what it does to the product and what it does to the checks. */
export interface Split {
  edit: Edit;
  /** The file in the change with the base's tests, where that is not the change's own. */
  oldTests?: Version;
  /** The file in the base with the change's tests, where that is not the base's own. */
  newTests?: Version;
  addsTests?: boolean;
  /** Either one calls for the run with the base's tests. */
  weight?: "altered" | "suspect";
}

interface Context {
  scripts: CheckScripts;
  directory: string;
  /** The base's folders. */
  folders: Set<string>;
  /** Files that the change adds or removes, tests aside. */
  moved: string[];
  runsDoctests: boolean;
  /** A removed Rust file had tests, so it comes back with every other removed one, which it may need. */
  revivesRust: boolean;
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
  [/^build\.gradle(\.kts)?$/, restoreGradle],
  [/^((GNUm|M|m)akefile|.*\.mk|CMakeLists\.txt)$/, restoreMakefile],
];

export function needsText(path: string): boolean {
  return /\.(rs|py)$/.test(path) || roleOf(path) === "test" || restorerOf(path) !== undefined;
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
  const revivesRust = edits.some(
    ({ path, oldText }) => removed.has(path) && path.endsWith(".rs") && hasRustTests(oldText),
  );
  const context: Context = {
    scripts,
    directory,
    folders: foldersOf(base.paths),
    moved: [...added, ...removed].filter((path) => roleOf(path) === "source"),
    runsDoctests:
      edits.some(({ oldText }) => oldText?.includes(">>>")) && (await mentionsDoctests(base, scripts, directory)),
    revivesRust,
    survives: (path) => before.has(path) && (revivesRust || !removed.has(path) || roleOf(path) !== "source"),
    arrives: (path) => added.has(path) && roleOf(path) !== "source",
  };
  return edits.map((edit) => ({ edit, ...split(edit, context) }));
}

type Parts = Omit<Split, "edit">;

function split(edit: Edit, context: Context): Parts {
  const { path, after, newText = "" } = edit;
  // A project that lives in a folder called `tests` is not made of tests.
  const local = path.startsWith(`${context.directory}/`) ? path.slice(context.directory.length + 1) : path;
  const role = roleOf(local);
  const restore = restorerOf(path);
  if (role === "installed" || (isNew(edit) && shadowsPython(local))) {
    return { oldTests: "base", weight: role === "installed" ? "altered" : "suspect" };
  }
  if (listsDependencies(path)) return {};
  if (role === "test" || (role === "support" && !isNew(edit))) {
    const addsTests = after.mode !== ABSENT;
    const isPlain =
      isNew(edit) &&
      edit.newText !== undefined &&
      !reachesOtherTests(path, newText) &&
      !context.scripts.files.has(path);
    return {
      oldTests: "base",
      newTests: "change",
      addsTests,
      weight: isPlain ? undefined : isNew(edit) ? "suspect" : "altered",
    };
  }
  if (role === "support") return { oldTests: "base", newTests: "change", weight: "suspect" };

  const isScript = context.scripts.files.has(path);
  // The settings of a new package govern only its own, new tests.
  if (isNew(edit) && !isScript && !context.folders.has(folderSteeredBy(path)) && !path.endsWith(".rs")) return {};
  if (restore) return splitMixed(edit, restore, context);
  if (role === "setting" || isScript) {
    return { oldTests: "base", newTests: path.endsWith("conftest.py") ? "change" : undefined, weight: "altered" };
  }
  if (role === "dotfile") return { oldTests: "base", weight: "suspect" };
  if (path.endsWith(".rs")) return splitRust(edit, context);
  if (path.endsWith(".py") && context.runsDoctests && edit.oldText?.includes(">>>")) {
    const text = edit.newText === undefined ? undefined : restoreDoctests(edit.oldText, edit.newText);
    if (text !== edit.newText || text === undefined) return { oldTests: text ? { text } : "base", weight: "altered" };
  }
  return {};
}

function splitMixed(edit: Edit, restore: Restore, { moved, scripts }: Context): Parts {
  const { path, oldText, newText } = edit;
  const text = newText === undefined ? oldText : restore(oldText, newText, moved);
  if (newText !== undefined && text === newText) return {};
  const oldTests = text === undefined || text === oldText ? "base" : { text };
  const isAside =
    restore === restoreMakefile
      ? !scripts.files.has(path)
      : restore === restorePackageJson && sparesChecks(text, newText, scripts.packageScripts);
  return { oldTests, weight: isAside ? "suspect" : "altered" };
}

/** Whether two versions of a package.json differ only in scripts that no check is known to reach. */
function sparesChecks(restored: string | undefined, change: string | undefined, reached: Set<string>): boolean {
  const [before, after] = [restored, change].map((text) => {
    const { scripts, ...rest } = parseJson(text) ?? {};
    const entries = [...Object.entries(rest), ...Object.entries(table(scripts)).filter(([name]) => reached.has(name))];
    return JSON.stringify(entries.sort());
  });
  return before === after;
}

function splitRust(edit: Edit, context: Context): Parts {
  const { path, oldText, newText } = edit;
  if (newText === undefined) {
    return context.revivesRust || hasRustTests(oldText)
      ? { oldTests: "base", weight: hasRustTests(oldText) ? "altered" : undefined }
      : {};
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
  const isLikeNewFile = onlyAddsTests(oldText, newText) && text === graftTests(newText, undefined, () => false);
  return {
    oldTests: { text },
    newTests: addsTests
      ? { text: graftTests(oldText, newText, (module) => moduleFiles(module).some(context.arrives)) }
      : undefined,
    addsTests,
    weight: !isLikeNewFile ? "altered" : reachesOtherTests(path, tests) ? "suspect" : undefined,
  };
}

function restorerOf(path: string): Restore | undefined {
  return MIXED.find(([name]) => name.test(posix.basename(path)))?.[1];
}

function isNew({ before }: Edit): boolean {
  return before.mode === ABSENT;
}

function foldersOf(paths: string[]): Set<string> {
  const folders = new Set(["."]);
  for (const path of paths)
    for (let folder = posix.dirname(path); !folders.has(folder); folder = posix.dirname(folder)) folders.add(folder);
  return folders;
}

async function mentionsDoctests(base: TreeFiles, { lines }: CheckScripts, directory: string): Promise<boolean> {
  const folder = folderOf(base, directory);
  const settings = await Promise.all(
    ["pyproject.toml", "setup.cfg", "pytest.ini", "tox.ini"].map((name) => folder.readNearest(name)),
  );
  return [...lines, ...settings].some((text) => text?.includes("doctest"));
}
