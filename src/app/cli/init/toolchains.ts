import { posix } from "node:path";
import { parse as parseToml } from "smol-toml";
import { type Folder, NODE_LOCKS } from "../../../checks/manifests.ts";
import { type Table, parseJsonTable, parseWith, table, valueAt } from "../../../checks/documents.ts";
import type { Project } from "../../../checks/types.ts";

export type Step = { uses: string; with: Record<string, string | boolean> } | { run: string };

/** What a hosted Ubuntu runner needs before it can run a project's checks. */
export interface Toolchain {
  steps: Step[];
  /** Installs the dependencies: in the workflow, and again as the policy's `setup`. */
  install: string[];
}

export async function toolchainFor({ tool, checks }: Project, folder: Folder): Promise<Toolchain> {
  switch (tool) {
    case "npm":
    case "pnpm":
    case "yarn":
    case "bun":
      return node(tool, folder);
    case "pip":
    case "uv":
    case "poetry":
      return python(tool, folder);
    case "go":
      return {
        steps: [{ uses: "actions/setup-go@v6", with: { "go-version": "stable", cache: false } }],
        install: ["go mod download"],
      };
    case "cargo":
      // The runner has rustup, which follows rust-toolchain.toml by itself.
      return { steps: [], install: ["cargo fetch"] };
    case "maven":
    case "gradle":
      return java(folder, checks);
    case "hatch":
    case "tox":
    case "nox":
    case "make":
      return { steps: [], install: [] };
  }
}

async function node(tool: "npm" | "pnpm" | "yarn" | "bun", folder: Folder): Promise<Toolchain> {
  const lock = folder.nearest(...Object.keys(NODE_LOCKS).filter((name) => NODE_LOCKS[name] === tool));
  // A monorepo names its package manager beside its lock.
  const manifests = [
    await folder.read("package.json"),
    lock && (await folder.all.read(posix.join(lock, "../package.json"))),
  ];
  const version = manifests
    .map((text) => new RegExp(`^${tool}@(\\d[\\w.-]*)`).exec(String(parseJsonTable(text)?.packageManager))?.[1])
    .find(Boolean);
  const versionFile = folder.nearest(".nvmrc", ".node-version");
  const steps: Step[] = [
    {
      uses: "actions/setup-node@v7",
      with: {
        ...(versionFile ? { "node-version-file": versionFile } : { "node-version": "lts/*" }),
        "package-manager-cache": false,
      },
    },
  ];
  if (tool === "npm") return { steps, install: [lock ? "npm ci" : "npm install --no-package-lock"] };
  const isModernYarn =
    tool === "yarn" && (version ? !version.startsWith("1.") : folder.nearest(".yarnrc.yml") !== undefined);
  steps.push({
    run: isModernYarn
      ? "npm install --global --force corepack && corepack enable"
      : `npm install --global ${tool}${version ? `@${version}` : ""}`,
  });
  const frozen = isModernYarn ? " --immutable" : " --frozen-lockfile";
  return { steps, install: [`${tool} install${lock ? frozen : ""}`] };
}

async function python(tool: "pip" | "uv" | "poetry", folder: Folder): Promise<Toolchain> {
  const manifest = parseWith(parseToml, await folder.read("pyproject.toml")) ?? {};
  const versionFile = folder.nearest(".python-version");
  const steps: Step[] = [
    {
      uses: "actions/setup-python@v7",
      with: versionFile ? { "python-version-file": versionFile } : { "python-version": "3.x" },
    },
  ];
  const extra =
    testGroup(valueAt(manifest, "project.optional-dependencies")) ?? testGroup(valueAt(manifest, "tool.poetry.extras"));
  const group = testGroup(manifest["dependency-groups"]) ?? testGroup(valueAt(manifest, "tool.poetry.group"));
  const namesPytest = JSON.stringify([
    manifest.project,
    manifest["dependency-groups"],
    table(manifest.tool).poetry,
    table(manifest.tool).uv,
  ]).includes('"pytest');
  if (tool === "pip") return pip(folder, manifest, steps, { extra, group });

  steps.push({ run: `pipx install ${tool}` });
  if (tool === "uv") {
    const sync = `uv sync --locked${group ? ` --group ${group}` : extra ? ` --extra ${extra}` : ""}`;
    return { steps, install: namesPytest ? [sync] : [sync, "uv pip install pytest"] };
  }
  // Inside the checkout the sandbox sees the environment with no further setting.
  steps.push({ run: "poetry config virtualenvs.in-project true" });
  const install = `poetry install${group ? ` --with ${group}` : extra ? ` --extras ${extra}` : ""}`;
  return { steps, install: namesPytest ? [install] : [install, "poetry run pip install pytest"] };
}

async function pip(
  folder: Folder,
  manifest: Table,
  steps: Step[],
  { extra, group }: { extra?: string; group?: string },
): Promise<Toolchain> {
  const older = [await folder.read("setup.py"), await folder.read("setup.cfg")].join("\n");
  const testExtra = extra ?? /extras_require[^]*?\b(tests?|testing|dev)["']? *[:=]/.exec(older)?.[1];
  const isPackage = folder.has("setup.py") || manifest["build-system"] !== undefined || manifest.project !== undefined;
  const requirements = folder.paths.filter((path) =>
    /^(tests?\/)?((dev|tests?)[-_])?requirements([-_/](base|dev|tests?|testing))?\.txt$/.test(path),
  );
  const wanted = [
    ...(isPackage ? [testExtra ? `-e ".[${testExtra}]"` : "-e ."] : []),
    ...requirements.map((path) => `-r ${path}`),
    ...(group && !extra ? [`--group ${group}`] : []),
    "pytest",
  ];
  // --group came with pip 25.1.
  const upgrade = group && !extra ? ['python3 -m pip install "pip>=25.1"'] : [];
  return { steps, install: [...upgrade, `python3 -m pip install ${wanted.join(" ")}`] };
}

/** The smallest named list of packages that holds pytest, or else one that is named for tests. */
function testGroup(groups: unknown): string | undefined {
  const lists = Object.entries(table(groups))
    .filter(([name]) => /^\w[\w.-]*$/.test(name))
    .map(([name, list]) => ({ name, text: JSON.stringify(list) }))
    .sort((a, b) => a.text.length - b.text.length);
  return (lists.find(({ name }) => /^test(s|ing)?$/.test(name)) ?? lists.find(({ text }) => text.includes('"pytest')))
    ?.name;
}

async function java(folder: Folder, checks: string[]): Promise<Toolchain> {
  // Version managers write 17, 1.8 or temurin64-17.0.2.
  const version = /(?:^|-)(?:1\.)?(\d+)/.exec((await folder.readNearest(".java-version")) ?? "")?.[1];
  return {
    steps: [
      {
        uses: "actions/setup-java@v5",
        with: { distribution: "temurin", "java-version": version ?? "21" },
      },
    ],
    // Maven and Gradle fetch a plugin or a test library only when they come to use it.
    install: checks.map((check) => `${check} || true`),
  };
}
