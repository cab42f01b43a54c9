import { existsSync } from "node:fs";
import { join, posix } from "node:path";
import { parse as parseToml } from "smol-toml";
import type { TreeFiles } from "../../git/types.ts";
import { parentsOf } from "../../paths.ts";
import { shellQuote } from "../../text.ts";
import { parseJsonTable, parseWith, table, valueAt } from "../documents.ts";
import { scriptsBehind } from "../scripts.ts";
import type { Check, CheckJob, SetupStep } from "../types.ts";
import {
  calls,
  type Download,
  INSTALLS,
  installsIn,
  packageDownloads,
  pipxPackages,
  SELF_INSTALLING,
  uvEnvironments,
  without,
} from "./commands.ts";
import { NODE_DEPENDENCIES } from "./dependencies.ts";
import {
  canProvide,
  interpreterFolders,
  isInstalled,
  PREPARE_YARN,
  preparePython,
  provide,
  STAND_IN_FOR_COREPACK,
  toolsCalled,
} from "./tools.ts";

/** Where the packages wait that pip needs to build the project without a network. It is in the home folder. */
export const WHEELS = ".cache/errand/wheels";
/** With these, tox and pytest stop once their environments are made. */
const WITHOUT_TESTS = { TOX_NO_TEST: "true", PYTEST_ADDOPTS: "--collect-only -q" };
const NODE_BUILD = /^(npm|pnpm|yarn|bun)( run)? (build|compile)[\w:-]*$/;
const NODE_TOOLS = "npm|npx|pnpm|yarn|bun|bunx|node";

export interface RecipeStep extends Pick<SetupStep, "run" | "cwd" | "env" | "id"> {
  /** How a failure names it. A step without a name only warms a cache, and only its failure to download is reported. */
  name?: string;
  /** The plan's script, when that runs again on each tree. */
  perTree?: string;
  /** On a step that no workflow names: what it downloads, and the source of the step that needs it. */
  download?: { name: string; source: string };
}

/** How to set one CI job up. Jobs with equal recipes share a layer. */
export interface Recipe {
  steps: RecipeStep[];
  /** The folders of the interpreters that CI asks for. */
  path: string[];
  /** All that the job's steps may run, to tell which package managers it uses. */
  text: string;
  /** The job has installed the project's dependencies, so the steps that would are left out. */
  isPreinstalled: boolean;
}

export interface RecipeContext {
  /** The default branch's. */
  files: TreeFiles;
  /** The checkout, as the job prepared it. */
  root: string;
  env: NodeJS.ProcessEnv;
}

type CheckDownload = Download & Pick<Check, "env">;

export async function recipeFor(job: CheckJob, context: RecipeContext): Promise<Recipe> {
  const { files, env } = context;
  const steps: RecipeStep[] = [];
  const add = (step: RecipeStep): void => {
    const isRepeat = steps.some(({ run, cwd }) => run === step.run && cwd === step.cwd);
    if (!isRepeat || step.name === step.run) steps.push(step);
  };
  const texts: string[] = [];
  let isPreinstalled = false;

  for (const step of job.steps) {
    const { cwd, source } = step;
    const text = [step.run, ...(await scriptsBehind(files, step)).map(({ commands }) => commands)].join("\n");
    texts.push(text);
    const present = installedByJob(cwd, context);
    const needless = [...present.map((kind) => INSTALLS[kind]), ...(await emptyInstalls(files, cwd))];
    isPreinstalled ||= present.length > 0;

    const declared = step === job.steps[0] ? Object.keys(job.toolchains).filter(canProvide) : [];
    for (const tool of new Set([...declared, ...toolsCalled(text)])) {
      const version = (await pinnedVersion(files, cwd, tool)) ?? job.toolchains[tool] ?? "";
      const isAtHand = isInstalled(tool, env) && (!version || present.length > 0);
      const download = { name: `${tool} ${version.replace(/\+.*/, "") || "itself"}`, source };
      if (!isAtHand) add({ name: `install ${tool}`, run: provide(tool, version), cwd, download });
    }

    // Each tree is built anyway, so set-up builds only for the sake of a later step of its own.
    const later = job.steps.slice(job.steps.indexOf(step)).filter((one) => one.role === "setup");
    const isLast = later.every(({ perTree }) => perTree);
    const isDeferred = step.role === "check" || (isLast && NODE_BUILD.test(step.run));
    const own: CheckDownload[] = isDeferred ? await downloadsOf(step, text, present, context) : [step];
    if (step.role === "check" && step.kind === "build" && later.length > 0)
      own.push({ name: "what this build makes for later set-up", run: step.run, env: step.env });
    for (const one of own) {
      const run = without(one.run, needless);
      // Set-up cannot see the job's `node_modules`, and what would use it has no need of the network.
      const needsModules =
        present.includes("node") &&
        one === step &&
        run !== undefined &&
        calls(run, NODE_TOOLS) &&
        installsIn(run).length === 0;
      if (run === undefined || needsModules) continue;
      const perTree = step.role === "setup" && step.perTree ? step.run : undefined;
      const origin = one === step ? { name: run, id: step.id, perTree } : { download: { name: one.name, source } };
      add({ run, cwd, env: one.env, ...origin });
    }
  }

  const text = texts.join("\n");
  const all = steps.map(({ run }) => run).join("\n");
  if (steps.length > 0 && /\bpip3?"? install|\b(tox|nox|pipx|hatch)\b/i.test(`${all}\n${text}`)) {
    const usesUvSystem = /\buv pip .*--system/.test(text) || job.steps.some((step) => step.env?.UV_SYSTEM_PYTHON);
    const upgrade = /pip3? install .*--group\b/.test(all) && "python3 -m pip install -q 'pip>=25.1'";
    if (upgrade) steps.unshift({ run: upgrade, cwd: "." });
    steps.unshift({ name: "prepare Python", run: preparePython(usesUvSystem, calls(text, "hatch")), cwd: "." });
  }
  if (steps.length > 0 && calls(text, "yarn")) steps.unshift({ run: PREPARE_YARN, cwd: "." });
  if (/\bcorepack\b/.test(text)) steps.unshift({ run: STAND_IN_FOR_COREPACK, cwd: "." });
  if (/(?<!uv )\bpip3? (install|wheel) (\S+ +)*["']?\.|-m build\b|\b(tox|nox|hatch)\b/.test(text))
    for (const cwd of new Set(job.steps.map((step) => step.cwd))) steps.push(...(await buildRequirements(files, cwd)));
  return { steps, path: interpreterFolders(job.toolchains, env), text, isPreinstalled };
}

/** The kinds of dependencies that an earlier step of the job has installed in the checkout. */
function installedByJob(cwd: string, { root, files, env }: RecipeContext): (keyof typeof INSTALLS)[] {
  const has = (...names: string[]): boolean =>
    names.some((name) => existsSync(join(root, cwd, name)) && !files.paths.includes(posix.join(cwd, name)));
  const isActive = env.PATH?.split(":").some(
    (folder) => folder.startsWith(`${root}/`) && existsSync(join(folder, "../pyvenv.cfg")),
  );
  const markers = [".package-lock.json", ".modules.yaml", ".yarn-integrity", ".yarn-state.yml", ".bin"];
  return [
    ...(has(".pnp.cjs", ...markers.map((name) => `node_modules/${name}`)) ? (["node"] as const) : []),
    ...(has(".venv/pyvenv.cfg") ? (["venv"] as const) : []),
    ...(isActive ? (["pip"] as const) : []),
  ];
}

/** Install commands that have nothing to install here. A project without dependencies then needs no set-up at all. */
async function emptyInstalls(files: TreeFiles, cwd: string): Promise<RegExp[]> {
  const [node, go, cargo] = await Promise.all(
    ["package.json", "go.mod", "Cargo.toml"].map((name) => files.read(posix.join(cwd, name))),
  );
  const manifest = parseJsonTable(node);
  const hasPackages =
    [...NODE_DEPENDENCIES, "workspaces"].some((key) => Object.keys(manifest?.[key] ?? {}).length > 0) ||
    Object.keys(table(manifest?.scripts)).some((name) => /^((pre|post)?install|prepare)$/.test(name)) ||
    files.paths.includes(posix.join(cwd, "pnpm-workspace.yaml"));
  return [
    ...(manifest && !hasPackages ? [INSTALLS.node] : []),
    ...(go !== undefined && !/^require\b/m.test(go) ? [INSTALLS.go] : []),
    ...(cargo !== undefined && !/dependencies(\.|\]\s*[^[\s])|^\[workspace/m.test(cargo) ? [INSTALLS.cargo] : []),
  ];
}

/** Commands that download what a check would fetch for itself. `text` is all that it may run. */
async function downloadsOf(
  check: Check | SetupStep,
  text: string,
  present: string[],
  { files, root }: RecipeContext,
): Promise<CheckDownload[]> {
  const { cwd, env } = check;
  const has = (name: string): boolean => files.paths.includes(posix.join(cwd, name));
  const manifest = parseJsonTable(await files.read(posix.join(cwd, "package.json")));
  const isLocal = (name: string): boolean =>
    NODE_DEPENDENCIES.some((key) => Object.hasOwn(table(manifest?.[key]), name)) ||
    existsSync(join(root, cwd, "node_modules/.bin", name));
  const named = (name: string, runs: string[]): Download[] => runs.map((run) => ({ name, run }));
  const environments = present.includes("venv") ? [] : uvEnvironments(text).filter((run) => !/[$`{]/.test(run));
  const downloads = [
    ...installsIn(check.run).map((run) => ({ name: run, run })),
    ...named("the environment of uv run", environments),
    ...packageDownloads(text, isLocal),
    // pipx keys its cache on the proxy variables, so without the network it installs anew.
    ...pipxPackages(text).flatMap((name) =>
      named(name, [`python3 -m pip wheel -q -w "$HOME/${WHEELS}" ${shellQuote(name)}`]),
    ),
    ...named("Go modules", has("go.mod") && /\bgo\b|golangci-lint/.test(text) ? ["go mod download"] : []),
    ...named("Go's build cache", has("go.mod") ? goBuilds(text) : []),
    ...named("crates", has("Cargo.toml") && /\bcargo\b/.test(text) ? ["cargo fetch"] : []),
  ];
  const isTest = check.role === "check" && check.kind === "test";
  const whole = {
    name: "what the check fetches as it runs",
    run: check.run,
    env: isTest ? { ...env, ...WITHOUT_TESTS } : env,
  };
  // An install inside a script, such as `pretest`, may depend on all that comes before it there.
  const behind = without(text.slice(check.run.length), [INSTALLS.go, INSTALLS.cargo]) ?? "";
  const installsAsItRuns = SELF_INSTALLING.test(text) || (present.length === 0 && installsIn(behind).length > 0);
  return [...downloads.map((one) => ({ ...one, env })), ...(installsAsItRuns ? [whole] : [])];
}

/** Go would otherwise compile its standard library and the dependencies again for each tree. `-exec` runs no test. */
function goBuilds(text: string): string[] {
  return [...text.matchAll(/\b(?:go (test|vet|build|run|generate)|staticcheck|golangci-lint run)\b.*/g)].map(
    ([line, verb]) => {
      const flags = line.match(/(?<= )-(race|trimpath|tags[= ][\w,]+)(?= |$)/g) ?? [];
      const command = verb === "test" ? "go test -exec true" : verb === "vet" ? "go vet" : "go build -o /dev/null";
      return [command, ...flags, "./..."].join(" ");
    },
  );
}

/** pip builds a project in an empty environment, and fills that from the network each time. */
async function buildRequirements(files: TreeFiles, cwd: string): Promise<RecipeStep[]> {
  const [pyproject, setupPy] = await Promise.all(
    ["pyproject.toml", "setup.py"].map((name) => files.read(posix.join(cwd, name))),
  );
  if (pyproject === undefined && setupPy === undefined) return [];
  const declared = valueAt(parseWith(parseToml, pyproject), "build-system.requires");
  const requires = Array.isArray(declared) ? declared.map(String) : ["setuptools"];
  // The back ends ask for these only once they run.
  const later = [
    /setuptools/.test(requires.join()) ? "wheel" : [],
    /hatchling|pdm/.test(requires.join()) ? "editables" : [],
  ];
  const names = [...requires, ...later.flat()];
  const wanted = names.map(shellQuote).join(" ");
  const download = { name: `${names.join(", ")}, to build the project`, source: "manifests" };
  return [{ run: `python3 -m pip download -q -d "$HOME/${WHEELS}" -- ${wanted}`, cwd, download }];
}

/** The version in the nearest `packageManager` field, if that names this tool. */
async function pinnedVersion(files: TreeFiles, cwd: string, tool: string): Promise<string | undefined> {
  for (const folder of [cwd, ...parentsOf(cwd).reverse(), "."]) {
    const field = parseJsonTable(await files.read(posix.join(folder, "package.json")))?.packageManager;
    if (typeof field === "string" && field.startsWith(`${tool}@`)) return field.slice(tool.length + 1);
  }
  return undefined;
}
