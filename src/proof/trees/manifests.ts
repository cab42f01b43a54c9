import { isDeepStrictEqual } from "node:util";
import { parse, stringify } from "smol-toml";
import { NODE_DEPENDENCIES } from "../../checks/setup/dependencies.ts";
import { type Table, parseJsonTable, parseWith, table, valueAt } from "../../checks/documents.ts";

/*
 * A manifest mixes what the product is with how it is checked. Each function here gives the change's file with
 * the base's checks. They list what the change may keep, so that a tool unknown to errand is restored too.
 */

/** The keys of a package.json that describe the product. */
export const PACKAGE_KEYS = [
  ...NODE_DEPENDENCIES,
  ..."name version description keywords homepage bugs license author contributors maintainers funding repository private publishConfig".split(
    " ",
  ),
  ..."type main module browser types typings typesVersions exports imports bin man files sideEffects engines os cpu".split(
    " ",
  ),
  ..."peerDependenciesMeta bundleDependencies bundledDependencies overrides resolutions pnpm.overrides".split(" "),
];
/** A specifier that puts other code under a package's name. */
const SUBSTITUTE = /^(file:|link:|portal:|patch:|exec:|npm:|\.{0,2}\/)/;

export function restorePackageJson(base: string | undefined, change: string): string | undefined {
  const indent = /^[ \t]+/m.exec(change)?.[0] ?? "";
  const print = (document: Table): string => `${JSON.stringify(document, null, indent)}\n`;
  return merge(base, change, parseJsonTable, print, (before, after) => {
    const merged = withValues(before, after, PACKAGE_KEYS);
    const known = new Set(NODE_DEPENDENCIES.flatMap((key) => Object.keys(table(before[key]))));
    for (const key of [...NODE_DEPENDENCIES, "overrides", "resolutions", "pnpm.overrides"]) {
      const [old, specifiers] = [table(valueAt(before, key)), table(valueAt(merged, key))];
      for (const [name, specifier] of Object.entries(specifiers)) {
        const replaces = known.has(name) || !NODE_DEPENDENCIES.includes(key);
        if (replaces && SUBSTITUTE.test(String(specifier))) put(specifiers, [name], old[name]);
      }
    }
    return withUnions(merged, after, ["workspaces"]);
  });
}

const PYPROJECT_KEYS = [
  "project",
  "dependency-groups",
  "build-system.requires",
  ..."poetry uv setuptools setuptools_scm flit maturin hatch.build hatch.version hatch.metadata pdm.dev-dependencies"
    .split(" ")
    .map((tool) => `tool.${tool}`),
];
const PYTEST_PLUGINS = [
  "project.entry-points.pytest11",
  "project.scripts.pytest",
  "tool.poetry.plugins.pytest11",
  "tool.poetry.scripts.pytest",
];

export function restorePyproject(base: string | undefined, change: string): string | undefined {
  return mergeToml(base, change, (before, after) =>
    withValues(withValues(before, after, PYPROJECT_KEYS), before, PYTEST_PLUGINS),
  );
}

const CARGO_KEYS =
  "package dependencies dev-dependencies build-dependencies target badges workspace.package workspace.dependencies".split(
    " ",
  );
const CARGO_DISCOVERY = "autolib autobins autotests autoexamples autobenches workspace"
  .split(" ")
  .map((key) => `package.${key}`);

export function restoreCargoToml(base: string | undefined, change: string): string | undefined {
  return mergeToml(base, change, (before, after) => {
    const merged = withValues(withValues(before, after, CARGO_KEYS), before, CARGO_DISCOVERY);
    // Taking a member or a feature away takes its tests away; adding one is ordinary work.
    const features = Object.keys(table(after.features)).map((name) => `features.${name}`);
    return withUnions(merged, after, ["workspace.members", ...features]);
  });
}

type Combine = (before: Table, after: Table) => Table;

function mergeToml(base: string | undefined, change: string, combine: Combine): string | undefined {
  const read = (text: string | undefined): Table | undefined =>
    parseWith((toml) => structuredClone(parse(toml, { integersAsBigInt: true })), text);
  return merge(base, change, read, (document) => `${stringify(document, { numbersAsFloat: true })}\n`, combine);
}

/** Gives either side's own text where it can, so that a format check sees nothing new. */
function merge(
  base: string | undefined,
  change: string,
  read: (text: string | undefined) => Table | undefined,
  print: (document: Table) => string,
  combine: Combine,
): string | undefined {
  const [before, after] = [read(base), read(change)];
  if (!before || !after) return base;
  const merged = combine(before, after);
  if (isDeepStrictEqual(merged, after)) return change;
  return isDeepStrictEqual(merged, before) ? base : print(merged);
}

function withValues(document: Table, donor: Table, paths: string[]): Table {
  const result = structuredClone(document);
  for (const path of paths) put(result, path.split("."), structuredClone(valueAt(donor, path)));
  return result;
}

function withUnions(document: Table, donor: Table, paths: string[]): Table {
  for (const path of paths) {
    const [mine = [], theirs] = [valueAt(document, path), valueAt(donor, path)];
    if (!Array.isArray(mine) || !Array.isArray(theirs)) continue;
    const additions = theirs.filter((item) => mine.includes(item) || !String(item).startsWith("!"));
    put(document, path.split("."), [...new Set([...additions, ...mine])]);
  }
  return document;
}

function put(document: Table, [key = "", ...rest]: string[], value: unknown): void {
  if (rest.length > 0) {
    if (value !== undefined) document[key] = table(document[key]);
    put(table(document[key]), rest, value);
  } else if (value === undefined) delete document[key];
  else document[key] = value;
}
