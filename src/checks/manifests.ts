import { posix } from "node:path";
import { parse as parseToml } from "smol-toml";
import type { TreeFiles } from "../git/types.ts";
import { type Table, parseJsonTable, parseWith, table, valueAt } from "./documents.ts";
import type { Project, Tool } from "./types.ts";

/**
 * One entry for each toolchain that the working directory uses. A Makefile counts when nothing else gives a check.
 * Tools that build environments of their own, such as tox, count only where set-up can fetch for them.
 */
export async function detectProjects(files: TreeFiles, workingDirectory: string, canFetch = false): Promise<Project[]> {
  const folder = folderOf(files, workingDirectory);
  const found = await Promise.all([
    node(folder),
    python(folder, canFetch),
    go(folder),
    cargo(folder),
    maven(folder),
    gradle(folder),
  ]);
  const projects = found.filter((project) => project !== undefined);
  if (projects.some((project) => project.checks.length > 0)) return projects;
  const fallback = (await make(folder)) ?? (projects.length === 0 ? await looseTests(folder) : undefined);
  return fallback ? [...projects, fallback] : projects;
}

export interface Folder extends TreeFiles {
  path: string;
  /** The whole checkout. */
  all: TreeFiles;
  has(...names: string[]): boolean;
  /** The path from the top of the checkout to the nearest of these, here or above, where a monorepo keeps it. */
  nearest(...names: string[]): string | undefined;
  readNearest(...names: string[]): Promise<string | undefined>;
}

/** The files beneath a folder, by their paths from it. */
export function folderOf(files: TreeFiles, directory: string): Folder {
  const here = posix.join(directory, ".").replace(/\/$/, "");
  const prefix = here === "." ? "" : `${here}/`;
  const all = new Set(files.paths);
  const nearest = (...names: string[]): string | undefined => {
    for (let folder = here; ; folder = posix.dirname(folder)) {
      const path = names.map((name) => posix.join(folder, name)).find((candidate) => all.has(candidate));
      if (path || folder === posix.dirname(folder)) return path;
    }
  };
  return {
    path: here,
    all: files,
    paths: files.paths.filter((path) => path.startsWith(prefix)).map((path) => path.slice(prefix.length)),
    read: (name) => files.read(prefix + name),
    has: (...names) => names.some((name) => all.has(prefix + name)),
    nearest,
    readNearest: (...names) => files.read(nearest(...names) ?? ""),
  };
}

const NODE_LOCKS: Record<string, Tool> = {
  "pnpm-lock.yaml": "pnpm",
  "yarn.lock": "yarn",
  "bun.lock": "bun",
  "bun.lockb": "bun",
  "package-lock.json": "npm",
  "npm-shrinkwrap.json": "npm",
};

async function node(folder: Folder): Promise<Project | undefined> {
  if (!folder.has("package.json")) return undefined;
  const manifest = parseJsonTable(await folder.read("package.json")) ?? {};
  const named = (["npm", "pnpm", "yarn", "bun"] as const).find((name) =>
    String(manifest.packageManager).startsWith(`${name}@`),
  );
  const tool = named ?? NODE_LOCKS[posix.basename(folder.nearest(...Object.keys(NODE_LOCKS)) ?? "")] ?? "npm";
  const { build, test } = table(manifest.scripts);
  const checks = build ? [`${tool} run build`] : [];
  // `bun test` is Bun's own runner, whatever the script says.
  if (test && !/no test specified/i.test(String(test))) checks.push(tool === "bun" ? "bun run test" : `${tool} test`);
  else if (tool === "bun" && folder.paths.some((path) => /[._](test|spec)\.[jt]sx?$/.test(path)))
    checks.push("bun test");
  return { tool, checks, install: [await nodeInstall(tool, folder)] };
}

async function nodeInstall(tool: Tool, folder: Folder): Promise<string> {
  const lock = folder.nearest(...Object.keys(NODE_LOCKS).filter((name) => NODE_LOCKS[name] === tool));
  if (tool === "npm") return lock ? "npm ci" : "npm install --no-package-lock";
  if (!lock) return `${tool} install`;
  const isModernYarn = tool === "yarn" && /^__metadata:/m.test((await folder.all.read(lock)) ?? "");
  return `${tool} install ${isModernYarn ? "--immutable" : "--frozen-lockfile"}`;
}

const PYTEST = "python3 -m pytest";
const PYTEST_FILE = /(^|\/)(test_[^/]*|[^/]*_test)\.py$/;
const PYTHON_MARKS = ["pyproject.toml", "setup.py", "setup.cfg", "tox.ini", "pytest.ini", "conftest.py"];

async function python(folder: Folder, canFetch: boolean): Promise<Project | undefined> {
  if (!folder.has(...PYTHON_MARKS, "noxfile.py") && !folder.paths.some((path) => /^requirements[^/]*\.txt$/.test(path)))
    return undefined;
  const text = (await folder.read("pyproject.toml")) ?? "";
  const manifest = parseWith(parseToml, text) ?? {};
  const tested =
    folder.has("pytest.ini") || text.includes("[tool.pytest") || folder.paths.some((path) => PYTEST_FILE.test(path));
  const unittest = await unittestCommand(folder);
  const checks = (prefix: string, pytest: string): string[] =>
    unittest ? [prefix + unittest] : tested ? [prefix + pytest] : [];
  const extra =
    testGroup(valueAt(manifest, "project.optional-dependencies")) ?? testGroup(valueAt(manifest, "tool.poetry.extras"));
  const group = testGroup(manifest["dependency-groups"]) ?? testGroup(valueAt(manifest, "tool.poetry.group"));
  const lacksPytest = tested && !unittest && !/^pytest *=|["']pytest/m.test(text);
  const lock = posix.basename(folder.nearest("uv.lock", "poetry.lock") ?? "");

  if (lock === "uv.lock") {
    const sync = `uv sync --frozen${group ? ` --group ${group}` : extra ? ` --extra ${extra}` : ""}`;
    // Left to itself uv would sync first, which needs the network.
    return {
      tool: "uv",
      checks: checks("uv run --no-sync ", "pytest"),
      install: lacksPytest ? [sync, "uv pip install pytest"] : [sync],
    };
  }
  if (lock || /^\[tool\.poetry[.\]]/m.test(text)) {
    const install = `poetry install${group ? ` --with ${group}` : extra ? ` --extras ${extra}` : ""}`;
    return {
      tool: "poetry",
      checks: checks("poetry run ", "pytest"),
      install: lacksPytest ? [install, "poetry run pip install pytest"] : [install],
    };
  }
  const runner = canFetch && (await environmentRunner(folder, manifest));
  if (runner) return runner;

  const older = [await folder.read("setup.py"), await folder.read("setup.cfg")].join("\n");
  const testExtra = extra ?? /\b(tests?|testing|dev)["']? *[:=]/.exec(older.split("extras_require")[1] ?? "")?.[1];
  const isPackage = folder.has("setup.py") || "build-system" in manifest || "project" in manifest;
  const requirements = /^(tests?\/)?((dev|tests?)[-_])?requirements([-_/](base|dev|tests?|testing))?\.txt$/;
  const wanted = [
    ...(isPackage ? [testExtra ? `-e ".[${testExtra}]"` : "-e ."] : []),
    ...folder.paths.filter((path) => requirements.test(path)).map((path) => `-r ${path}`),
    ...(group && !extra ? [`--group ${group}`] : []),
    ...(tested && !unittest ? ["pytest"] : []),
  ];
  // --group came with pip 25.1.
  const lists = [group && !extra ? '"pip>=25.1"' : "", wanted.join(" ")].filter(Boolean);
  return { tool: "pip", checks: checks("", PYTEST), install: lists.map((list) => `python3 -m pip install ${list}`) };
}

/** The named list of packages that is called for tests, or else the smallest that holds pytest. */
function testGroup(groups: unknown): string | undefined {
  const lists = Object.entries(table(groups))
    .filter(([name]) => /^\w[\w.-]*$/.test(name))
    .map(([name, list]) => ({ name, text: JSON.stringify(list) }))
    .sort((a, b) => a.text.length - b.text.length);
  return (lists.find(({ name }) => /^test(s|ing)?$/.test(name)) ?? lists.find(({ text }) => text.includes('"pytest')))
    ?.name;
}

async function environmentRunner(folder: Folder, manifest: Table): Promise<Project | undefined> {
  const project = (tool: Tool, words: string): Project => ({
    tool,
    checks: [`${tool} ${words}`],
    install: [`python3 -m pip install ${tool}`],
  });
  const hasTox =
    folder.has("tox.toml") ||
    valueAt(manifest, "tool.tox") ||
    /^\[testenv\]/m.test((await folder.read("tox.ini")) ?? "");
  if (hasTox) return project("tox", "-e py");
  const session = /^def (tests?|unit)\(/m.exec((await folder.read("noxfile.py")) ?? "")?.[1];
  if (session) return project("nox", `-s ${session}`);
  const environments =
    valueAt(manifest, "tool.hatch.envs") ?? parseWith(parseToml, await folder.read("hatch.toml"))?.envs;
  if (valueAt(environments, "default.scripts.test")) return project("hatch", "run test");
  return valueAt(environments, "hatch-test") ? project("hatch", "test") : undefined;
}

/** For a project that never names pytest, and whose tests are all classes of unittest. */
async function unittestCommand(folder: Folder): Promise<string | undefined> {
  const tests = folder.paths.filter((path) => /(^|\/)test[^/]*\.py$/.test(path));
  const [top, ...others] = new Set(tests.map((path) => (path.includes("/") ? path.replace(/\/.*/, "") : ".")));
  if (
    !top ||
    others.length > 0 ||
    !/^[\w.-]+$/.test(top) ||
    folder.paths.some((path) => /(^|\/)(conftest\.py|pytest\.ini)$/.test(path))
  )
    return undefined;
  const settings = folder.paths.filter(
    (path) => PYTHON_MARKS.includes(path) || /^[\w/-]*requirements[\w/-]*\.txt$/.test(path),
  );
  const read = (paths: string[]): Promise<string[]> =>
    Promise.all(paths.slice(0, 8).map(async (path) => (await folder.read(path)) ?? ""));
  if ((await read(settings)).some((text) => text.includes("pytest"))) return undefined;
  // Discovery enters packages only.
  const isFound = (path: string): boolean =>
    posix.dirname(path) === top || folder.has(posix.join(path, "../__init__.py"));
  const isUnittest = (text: string): boolean =>
    /\bunittest\b/.test(text) && /TestCase\b/.test(text) && !/pytest|^def test/m.test(text);
  if (!tests.every(isFound) || !(await read(tests)).every(isUnittest)) return undefined;
  return top === "." || folder.has(`${top}/__init__.py`)
    ? "python3 -m unittest"
    : `python3 -m unittest discover -s ${top}`;
}

async function looseTests(folder: Folder): Promise<Project | undefined> {
  const unittest = await unittestCommand(folder);
  if (unittest) return { tool: "pip", checks: [unittest], install: [] };
  if (!folder.paths.some((path) => PYTEST_FILE.test(path))) return undefined;
  return { tool: "pip", checks: [PYTEST], install: ["python3 -m pip install pytest"] };
}

async function go(folder: Folder): Promise<Project | undefined> {
  if (!folder.paths.some((path) => path.endsWith(".go"))) return undefined;
  const inModule = folder.has("go.mod") || (folder.nearest("go.mod") && !folder.has("package.json", ...PYTHON_MARKS));
  const used = inModule ? ["."] : ((await folder.read("go.work"))?.match(/(?<=^\s*(use\s+)?)\.[\w./-]*/gm) ?? []);
  if (used.length === 0) return undefined;
  const packages = used.map((module) => `${module.replace(/\/$/, "")}/...`).join(" ");
  // Without -o, building a lone main package leaves its program in the checkout.
  return {
    tool: "go",
    checks: [`go build -o /dev/null ${packages}`, `go test ${packages}`],
    install: ["go mod download"],
  };
}

async function cargo(folder: Folder): Promise<Project | undefined> {
  if (!folder.has("Cargo.toml")) return undefined;
  const manifest = (await folder.read("Cargo.toml")) ?? "";
  const scope =
    /^[ \t]*\[workspace\]/m.test(manifest) && !/^[ \t]*default-members/m.test(manifest) ? " --workspace" : "";
  // Cargo would stop at the first test program that fails, and an old failure would hide a new one.
  return {
    tool: "cargo",
    checks: [`cargo build${scope}`, `cargo test${scope} --no-fail-fast`],
    install: ["cargo fetch"],
  };
}

async function maven(folder: Folder): Promise<Project | undefined> {
  if (!folder.has("pom.xml")) return undefined;
  return { tool: "maven", checks: [`${folder.has("mvnw") ? "./mvnw" : "mvn"} -B test`], install: [] };
}

async function gradle(folder: Folder): Promise<Project | undefined> {
  if (!folder.has("build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts")) return undefined;
  const wrapper = folder.nearest("gradlew");
  const program = wrapper
    ? posix.relative(`/${folder.path}`, `/${wrapper}`).replace(/^gradlew/, "./gradlew")
    : "gradle";
  return { tool: "gradle", checks: [`${program} test`], install: [] };
}

export const MAKEFILES = ["GNUmakefile", "makefile", "Makefile"];

async function make(folder: Folder): Promise<Project | undefined> {
  const text = await folder.read(MAKEFILES.find((name) => folder.has(name)) ?? "");
  const targets = [...(text ?? "").matchAll(/^(\w[^:=#\n]*):(?!:?=)/gm)].flatMap(([, names = ""]) =>
    names.split(/\s+/),
  );
  const first = (...names: string[]): string[] => names.filter((name) => targets.includes(name)).slice(0, 1);
  const tests = first("test", "check", "tests");
  if (tests.length === 0) return undefined;
  return { tool: "make", checks: [...first("build", "all"), ...tests].map((target) => `make ${target}`), install: [] };
}
