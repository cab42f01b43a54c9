import { posix } from "node:path";
import type { TreeFiles } from "../git/types.ts";
import { parseJsonTable, table } from "./documents.ts";
import type { Project, Tool } from "./types.ts";

/** The commands behind `checks: auto`, to be run in the working directory. */
export async function detectChecks(files: TreeFiles, workingDirectory: string): Promise<string[]> {
  return (await detectProjects(files, workingDirectory)).flatMap((project) => project.checks);
}

/** One entry for each toolchain that the working directory uses. A Makefile counts when nothing else gives a check. */
export async function detectProjects(files: TreeFiles, workingDirectory: string): Promise<Project[]> {
  const folder = folderOf(files, workingDirectory);
  const found = await Promise.all([node, python, go, cargo, maven, gradle].map((detect) => detect(folder)));
  const projects = found.filter((project) => project !== undefined);
  if (projects.some((project) => project.checks.length > 0)) return projects;
  const fallback = (await make(folder)) ?? (projects.length === 0 ? looseTests(folder) : undefined);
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

export const NODE_LOCKS: Record<string, Tool> = {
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
  return { tool, checks };
}

const PYTEST = "python3 -m pytest";
const PYTEST_FILE = /(^|\/)(test_[^/]*|[^/]*_test)\.py$/;
const PYTHON_MARKS = ["pyproject.toml", "setup.py", "setup.cfg", "tox.ini", "pytest.ini", "conftest.py"];

async function python(folder: Folder): Promise<Project | undefined> {
  if (!folder.has(...PYTHON_MARKS) && !folder.paths.some((path) => /^requirements[^/]*\.txt$/.test(path)))
    return undefined;
  const manifest = (await folder.read("pyproject.toml")) ?? "";
  const tested =
    folder.has("pytest.ini") ||
    manifest.includes("[tool.pytest") ||
    folder.paths.some((path) => PYTEST_FILE.test(path));
  const lock = posix.basename(folder.nearest("uv.lock", "poetry.lock") ?? "");
  // Left to itself uv would sync first, which needs the network.
  if (lock === "uv.lock") return { tool: "uv", checks: tested ? ["uv run --no-sync pytest"] : [] };
  if (lock || /^\[tool\.poetry[.\]]/m.test(manifest))
    return { tool: "poetry", checks: tested ? ["poetry run pytest"] : [] };
  return { tool: "pip", checks: tested ? [PYTEST] : [] };
}

function looseTests(folder: Folder): Project | undefined {
  return folder.paths.some((path) => PYTEST_FILE.test(path)) ? { tool: "pip", checks: [PYTEST] } : undefined;
}

async function go(folder: Folder): Promise<Project | undefined> {
  if (!folder.paths.some((path) => path.endsWith(".go"))) return undefined;
  const inModule = folder.has("go.mod") || (folder.nearest("go.mod") && !folder.has("package.json", ...PYTHON_MARKS));
  const used = inModule ? ["."] : ((await folder.read("go.work"))?.match(/(?<=^\s*(use\s+)?)\.[\w./-]*/gm) ?? []);
  if (used.length === 0) return undefined;
  const packages = used.map((module) => `${module.replace(/\/$/, "")}/...`).join(" ");
  // Without -o, building a lone main package leaves its program in the checkout.
  return { tool: "go", checks: [`go build -o /dev/null ${packages}`, `go test ${packages}`] };
}

async function cargo(folder: Folder): Promise<Project | undefined> {
  if (!folder.has("Cargo.toml")) return undefined;
  const manifest = (await folder.read("Cargo.toml")) ?? "";
  const scope = /^\s*\[workspace\]/m.test(manifest) && !/^\s*default-members/m.test(manifest) ? " --workspace" : "";
  // Cargo would stop at the first test program that fails, and an old failure would hide a new one.
  return { tool: "cargo", checks: [`cargo build${scope}`, `cargo test${scope} --no-fail-fast`] };
}

async function maven(folder: Folder): Promise<Project | undefined> {
  if (!folder.has("pom.xml")) return undefined;
  return { tool: "maven", checks: [`${folder.has("mvnw") ? "./mvnw" : "mvn"} -B test`] };
}

async function gradle(folder: Folder): Promise<Project | undefined> {
  if (!folder.has("build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts")) return undefined;
  const wrapper = folder.nearest("gradlew");
  const program = wrapper
    ? posix.relative(`/${folder.path}`, `/${wrapper}`).replace(/^gradlew/, "./gradlew")
    : "gradle";
  return { tool: "gradle", checks: [`${program} test`] };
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
  return { tool: "make", checks: [...first("build", "all"), ...tests].map((target) => `make ${target}`) };
}
