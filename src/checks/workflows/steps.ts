// One cell of one job: from its steps to set-up, checks and what is left to CI.
import { posix } from "node:path";
import type { TreeFiles } from "../../git/types.ts";
import { matchesGlob } from "../../policy/glob.ts";
import { type Table, table } from "../documents.ts";
import type { Check, CheckKind, SetupStep, SkippedCheck } from "../types.ts";
import { type Meaning, meaningOf } from "./actions.ts";
import {
  NEEDS_DOCKER,
  callsService,
  startsService,
  installsProject,
  isCheck,
  isFixer,
  obstacleIn,
  purposeOfName,
  scriptOf,
} from "./commands.ts";
import { FROM_EVENT, MARK, type Scope, evaluate, holds, isUnknown, partly, textOf, unknown } from "./expressions.ts";
import { type Document, WorkflowError, listOf } from "./parse.ts";
import { type Part, partsOf, withShellOptions } from "./scripts.ts";

export type Step = SetupStep | Check;

/** What one cell of a job comes to. */
export interface Cell {
  steps: Step[];
  skipped: SkippedCheck[];
  toolchains: Record<string, string>;
  /** Its artifacts, each with the steps that make it. */
  uploads: Artifact[];
}

export interface Artifact {
  name: string;
  /** The folder that its files are relative to. */
  folder: string;
  steps: Step[];
}

export interface Reader {
  files: TreeFiles;
  branch?: string;
  /** A YAML file of the repository, parsed once. */
  document(path: string): Promise<Document | undefined>;
  /** Counts one step against the workflow's limit. */
  spend(source: string): void;
}

export interface JobPlace {
  document: Document;
  scope: Scope;
  env: Record<string, string>;
  /** `defaults.run`. */
  defaults: Table;
  /** Of the jobs before it. */
  artifacts: Artifact[];
  /** Why none of its checks can run here. */
  obstacle?: string;
  hasServices: boolean;
}

/** A step with its expressions evaluated, and actions replaced by what they stand for. */
interface Plain {
  name: string;
  source: string;
  id?: string;
  run: string;
  shell: string;
  cwd: string;
  env: Record<string, string>;
  hasOwnSecret: boolean;
  mayFail: boolean;
  /** The action's name says that this only installs. */
  installs?: boolean;
  action?: Meaning & { uses: string; inputs: Record<string, string> };
}

const WORKSPACE = unknown("$GITHUB_WORKSPACE");
/** GitHub's limit. */
const MAX_ACTION_DEPTH = 10;
/** Secrets that serve uploads, caches and rate limits. A check runs without them. */
const OPTIONAL_SECRET =
  /GITHUB_TOKEN|GH_TOKEN|CODECOV|COVERALLS|TURBO|NX_|NPM_|NODE_AUTH|GRADLE|DEVELOCITY|SONAR|CACHE/i;
const NEEDS_ARTIFACT = "It needs what another job produced.";

export function stringsOf(mapping: unknown, scope: Scope): Record<string, string> {
  return Object.fromEntries(
    Object.entries(table(evaluate(mapping, scope))).map(([name, value]) => [name, String(value ?? "")]),
  );
}

/** The steps whose conditions hold, with composite actions laid out in place. */
async function plainSteps(list: unknown, place: JobPlace, reader: Reader, callers: string[]): Promise<Plain[]> {
  const steps = listOf(list)
    .flatMap((step) => table(step).parallel ?? step)
    .map(table);
  const plain: Plain[] = [];
  let jobEnv = place.env;
  for (const step of steps) {
    const source = place.document.sourceOf(step);
    reader.spend(source);
    const own = stringsOf(step.env, { ...place.scope, env: partly("$", jobEnv) });
    const env = { ...jobEnv, ...own };
    const scope = { ...place.scope, env: partly("$", env) };
    if (!holds(step.if, scope)) continue;
    const failsLater = (later: Table): boolean =>
      String(later.if).includes(`steps.${String(step.id)}.outcome`) &&
      /exit [1-9]|setFailed/.test(JSON.stringify(later));
    const base: Plain = {
      name: textOf(step.name, scope),
      source,
      id: step.id === undefined ? undefined : String(step.id),
      run:
        step.background === true && /\b(serve|server|start|dev)\b/.test(String(step.run))
          ? `(\n${textOf(step.run, scope)}\n) &`
          : textOf(step.run, scope),
      shell: textOf(step.shell ?? place.defaults.shell, scope),
      cwd: textOf(step["working-directory"] ?? place.defaults["working-directory"], scope),
      env,
      hasOwnSecret: Object.entries(own).some(
        ([name, value]) => value.includes("\uE010secrets.") && !OPTIONAL_SECRET.test(name + value),
      ),
      mayFail: evaluate(step["continue-on-error"], scope) === true && !steps.some(failsLater),
    };
    if (typeof step.uses !== "string") {
      plain.push(base);
      // The script sets these for later steps, in place of the job's values.
      const set = base.run.includes("GITHUB_ENV")
        ? Object.keys(jobEnv).filter((name) => base.run.includes(`${name}=`))
        : [];
      jobEnv = Object.fromEntries(Object.entries(jobEnv).filter(([name]) => !set.includes(name)));
      continue;
    }

    const { uses } = step;
    const inputs = Object.fromEntries(
      Object.entries(stringsOf(step.with, scope))
        .filter(([, value]) => value)
        .map(([name, value]) => [name.toLowerCase(), value]),
    );
    const folder = /^[.$]\//.test(uses) ? posix.join(uses.slice(2), ".") : undefined;
    const document =
      folder &&
      ((await reader.document(posix.join(folder, "action.yml"))) ??
        (await reader.document(posix.join(folder, "action.yaml"))));
    if (folder && document && table(document.root.runs).using === "composite") {
      if (callers.includes(folder) || callers.length >= MAX_ACTION_DEPTH)
        throw new WorkflowError(source, `${uses} uses itself, or is nested too deeply`);
      const defaults = Object.entries(table(document.root.inputs)).map(([name, input]) => [
        name.toLowerCase(),
        textOf(table(input).default, scope),
      ]);
      const github = { ...table(place.scope.github), action_path: `${WORKSPACE}/${folder}` };
      const inner = {
        ...place,
        document,
        env,
        defaults: {},
        scope: { ...scope, github, inputs: { ...Object.fromEntries(defaults), ...inputs } },
      };
      const laidOut = await plainSteps(table(document.root.runs).steps, inner, reader, [...callers, folder]);
      plain.push(
        ...laidOut.map((each) => ({
          ...each,
          mayFail: each.mayFail || base.mayFail,
          run: each.run.replace(/\$\{?GITHUB_ACTION_PATH\}?/g, github.action_path),
        })),
      );
      continue;
    }
    const meaning = meaningOf(uses, inputs);
    const action = {
      ...base,
      name: base.name || uses.replace(/@.*/, ""),
      id: undefined,
      shell: "",
      cwd: meaning.cwd ?? "",
    };
    if (meaning.install) plain.push({ ...action, run: meaning.install, installs: true });
    if (meaning.run) plain.push({ ...action, run: meaning.run });
    plain.push({ ...action, action: { ...meaning, uses, inputs } });
    jobEnv = { ...jobEnv, ...meaning.env };
  }
  return plain;
}

export async function readCell(job: Table, place: JobPlace, reader: Reader): Promise<Cell> {
  const plain = await plainSteps(job.steps, place, reader, []);
  const cell: Cell = { steps: [], skipped: [], toolchains: {}, uploads: [] };
  const checkouts = plain.flatMap(({ action }) =>
    action && /^(https:\/\/[^/]+\/)?actions\/checkout@/i.test(action.uses) ? [action.inputs] : [],
  );
  const ofThis = checkouts.filter(
    ({ repository }) => !repository || isUnknown(repository) || repository === table(place.scope.github).repository,
  );
  const own = ofThis.find(({ ref = "" }) => ref !== reader.branch && !/base/i.test(ref)) ?? ofThis[0];
  const home = relative(own?.path ?? "");
  const elsewhere = checkouts.map(({ path = "" }) => relative(path)).filter((path) => path !== home);
  const written = JSON.stringify(job);
  const commits = plain.some(({ action, run }) => action?.commits || /\bgit (commit|push)\b/.test(run));
  let obstacle = place.obstacle ?? (checkouts.length > 0 && !own ? "It checks out another repository." : undefined);
  let testObstacle = place.hasServices ? "It needs a service." : undefined;
  let background = "";
  let hasCloned = false;

  for (const step of plain) {
    const skip = (reason: string, kind?: CheckKind, text = ""): void => {
      if (!step.mayFail)
        cell.skipped.push({ job: "", name: nameOf(step.name, text), kind, reason, source: step.source });
    };
    if (step.action) {
      const { toolchains = {}, versionFile, uploads, uses, inputs } = step.action;
      for (const [name, version] of Object.entries(toolchains))
        cell.toolchains[name] = isUnknown(version)
          ? ""
          : version.trim().split("\n").at(-1) || (await versionIn(reader.files, name, versionFile));
      if (step.action.obstacle) skip(step.action.obstacle);
      if (uploads) cell.uploads.push({ name: uploads[0], folder: artifactFolder(uploads[1]), steps: [...cell.steps] });
      if (/\/download-artifact@/.test(uses)) {
        const making = stepsBehind(inputs, place.artifacts);
        if (making) cell.steps.push(...making.filter(({ run }) => !cell.steps.some((done) => done.run === run)));
        else obstacle ??= NEEDS_ARTIFACT;
      }
      continue;
    }

    const folder = relative(step.cwd);
    const cwd = posix.relative(`/${home}`, `/${folder}`) || ".";
    const { script, env, lacks } = resolve(step, home, cell.steps, reader.branch);
    const isForeign =
      cwd.startsWith("..") ||
      posix.isAbsolute(folder) ||
      elsewhere.some((path) => path !== "." && `${folder}/`.startsWith(`${path}/`)) ||
      (hasCloned && cwd !== "." && !reader.files.paths.some((path) => path.startsWith(`${cwd}/`)));
    const isBash = /^((\S*\/)?(ba)?sh\b|$)/.test(step.shell);
    const stepObstacle =
      lacks ??
      (isUnknown(cwd) ? "Its folder is known only in CI." : undefined) ??
      (isForeign ? "It works outside this repository's checkout." : undefined) ??
      (isBash || step.shell.startsWith("python") ? undefined : `It needs the shell ${step.shell.split(" ")[0]}.`);
    const text = step.shell.startsWith("python")
      ? `python3 - <<'ERRAND_SCRIPT'\n${script.trimEnd()}\nERRAND_SCRIPT`
      : script;
    if (/(?<![&>|])&\s*$/.test(text.replace(/\n\s*sleep .*\s*$/, "")) && !stepObstacle) {
      // A server must live as long as the checks that use it, so each of them starts it.
      background += `(${cwd === "." ? "" : `cd "$GITHUB_WORKSPACE"/'${cwd}'; `}${text.trim()}\n) >/dev/null 2>&1\nsleep 1\n`;
      continue;
    }

    for (const part of await partsOf(text, reader.files, cwd)) {
      const role = roleOf(part, step, written);
      const run = withShellOptions(exportsOf(env) + part.text, step.shell === "bash");
      const fixed = Object.entries(env).filter(([, value]) => !isUnknown(value));
      const command = {
        job: "",
        name: nameOf(step.name, part.text),
        run,
        cwd,
        source: step.source,
        ...(fixed.length > 0 && { env: Object.fromEntries(fixed) }),
        ...(step.id && { id: step.id }),
      };
      const needs = part.lines.map(obstacleIn).find(Boolean);
      if (part.lines.some((line) => /^cargo install .*\bcross\b/.test(line))) obstacle ??= NEEDS_DOCKER;
      hasCloned ||= part.lines.some((line) => /^git (clone|init)/.test(line));
      if (part.lines.some(startsService) || (role === "install" && part.lines.some(callsService))) {
        if (!background) testObstacle ??= "It needs a service.";
      } else if (role === "install" || role === "prepare") {
        if (stepObstacle || needs || obstacle) continue;
        // An install into a folder that a build made belongs to that tree.
        const entered = part.lines
          .flatMap((line) => /^cd (\w.*)/.exec(line)?.[1] ?? [])
          .map((path) => relative(posix.join(cwd, path)));
        const isMade = (path: string): boolean =>
          path !== "." && !reader.files.paths.some((file) => file.startsWith(`${path}/`));
        const perTree =
          role === "prepare" ||
          part.lines.some(installsProject) ||
          (cell.steps.some(isBuild) && [cwd, ...entered].some(isMade));
        cell.steps.push({ ...command, run: step.mayFail ? `(\n${run}\n) || true` : run, role: "setup", perTree });
      } else if (role && !step.mayFail && !(commits && rewrites(role, part))) {
        const kind = role === "diff" ? "generated" : kindOf(role, step);
        // Without the code, only a step that is plainly a check is taken for one.
        if (kind === "other" && checkouts.length === 0) continue;
        const reason =
          obstacle ??
          needs ??
          stepObstacle ??
          (step.hasOwnSecret ? "It needs a secret." : undefined) ??
          (kind === "test" || kind === "other" ? testObstacle : undefined);
        if (reason) skip(reason, kind, part.text);
        else if (role !== "diff" || !joinDiff(cell.steps, command))
          cell.steps.push({
            ...command,
            run: (kind === "test" || kind === "other" ? background : "") + run,
            role: "check",
            kind,
          });
      }
    }
  }
  cell.steps.length = cell.steps.findLastIndex(({ role }) => role === "check") + 1;
  return cell;
}

/** What a part does for the job. Undefined when it does nothing that matters here. */
function roleOf(
  { purpose, text, lines }: Part,
  step: Plain,
  job: string,
): CheckKind | "diff" | "install" | "prepare" | undefined {
  if (step.installs) return "install";
  if (/^(print|show|dump|display)\b/i.test(step.name) && !isCheck(purpose) && purpose !== "diff") return undefined;
  const hasOutputs =
    text.includes("GITHUB_OUTPUT") || (step.id !== undefined && job.includes(`steps.${step.id}.outputs`));
  const isKnown = purpose === "test" || (isCheck(purpose) && purpose !== "other" && !lines.every(scriptOf));
  if (hasOutputs && !isKnown && purpose !== "install" && purpose !== "outward" && !/GITHUB_(ENV|PATH)/.test(text)) {
    // Conditions on an output count as true, so the step matters only when a script or a variable takes it.
    return job.replace(/"if":"[^"]*"/g, "").includes(`steps.${step.id}.outputs`) ? "prepare" : undefined;
  }
  if (purpose === "other") {
    if (purposeOfName(step.name) === "install" || lines.some((line) => /^(curl|wget) /.test(line))) return "install";
    if (
      /GITHUB_(ENV|PATH)/.test(text) ||
      /^(prepare|configure|create|start|clean|copy|print|show|dump|get|set)\b/i.test(step.name)
    )
      return "prepare";
  }
  return purpose === "quiet" || purpose === "context" || purpose === "outward" || purpose === "system"
    ? undefined
    : purpose;
}

/** In a job that commits what its steps rewrite, those steps are no checks. */
function rewrites(role: CheckKind | "diff", { lines, text }: Part): boolean {
  return (
    role === "diff" ||
    lines.some(isFixer) ||
    ((role === "format" || role === "generated") && !/check|--diff/.test(text))
  );
}

/** A variable may choose what tox or nox runs, and a step's name may tell what its command does not. */
function kindOf(kind: CheckKind, { env, name, run }: Plain): CheckKind {
  const chosen = /\b[tn]ox\b/.test(run) && (env.TOXENV ?? env.TOX_ENV ?? env.NOXSESSION);
  const named = chosen ? purposeOfName(chosen) : kind === "other" ? purposeOfName(name) : undefined;
  return named && isCheck(named) ? named : kind;
}

/** Makes one check of a step that rewrites files and the `git diff` after it, so that the two fail and are fixed together. */
function joinDiff(steps: Step[], diff: Pick<Step, "run" | "cwd">): boolean {
  const last = steps.at(-1);
  if (
    last?.role !== "check" ||
    last.cwd !== diff.cwd ||
    last.kind === "test" ||
    last.kind === "types" ||
    /\bcd /.test(last.run)
  )
    return false;
  const run = `set -e\n${[last.run, diff.run].map((script) => script.replace(/^set -e\n/, "")).join("\n")}`;
  steps[steps.length - 1] = {
    ...last,
    run,
    kind: last.kind === "format" || last.kind === "lint" ? last.kind : "generated",
  };
  return true;
}

/** The script and the variables as they can be given here, and what the script would lack. */
function resolve(
  step: Plain,
  home: string,
  earlier: Step[],
  branch?: string,
): { script: string; env: Record<string, string>; lacks?: string } {
  const fill = (text: string): string =>
    (home === "."
      ? text
      : text
          .split(`${WORKSPACE}/${home}`)
          .map((piece) => piece.replaceAll(WORKSPACE, unknown("$RUNNER_TEMP")))
          .join(WORKSPACE)
    ).replace(MARK, (mark, name: string) => {
      const id = /^steps\.([\w-]+)\.outputs\.[\w-]+$/.exec(name)?.[1];
      return id && earlier.some((each) => each.id === id) ? `\${{ ${name} }}` : mark;
    });
  const lackIn = (text: string): string | undefined => {
    const names = [...text.matchAll(MARK)].map(([, name = ""]) => name).filter((name) => !/^\$\w+$/.test(name));
    if (names.some((name) => name.startsWith("secrets."))) return "It needs a secret.";
    if (text.includes(FROM_EVENT) || names.some((name) => name.startsWith("github.")))
      return "It needs the pull request's event.";
    return names.length > 0 ? "It needs a value that is known only in CI." : undefined;
  };
  // A workspace has no remote, so the target branch is named by its commit.
  const target = /origin\/(\$\{\w+\}|\$\w+|\uE010github\.[\w.]*base[._]ref\uE011|[\w-]+)/g;
  const isTarget = (name: string): boolean => {
    const value = name.startsWith("$") ? (step.env[name.replace(/\W/g, "")] ?? name) : name;
    return value === branch || /^(\$\{?GITHUB_BASE_REF\}?|\uE010github\.[\w.]*base[._]ref\uE011)$/.test(value);
  };
  const run = fill(step.run).replace(target, (ref, name: string) => (isTarget(name) ? unknown("$ERRAND_BASE") : ref));
  const variables = Object.entries(step.env).map(([name, value]) => [name, fill(value)] as const);
  const used = variables.filter(([name]) => run.includes(`$${name}`) || run.includes(`\${${name}}`));
  return {
    script: run
      .replace(MARK, (_, name: string) => (name.startsWith("$") ? `\${${name.slice(1)}}` : "$UNKNOWN"))
      .replaceAll(FROM_EVENT, ""),
    env: Object.fromEntries(variables.filter(([, value]) => !lackIn(value))),
    lacks:
      [run, ...used.map(([, value]) => value)].map(lackIn).find(Boolean) ??
      (run.includes("GITHUB_EVENT_PATH") ? lackIn(FROM_EVENT) : undefined),
  };
}

/** Variables whose values hold other variables are set by the script. */
function exportsOf(env: Record<string, string>): string {
  const quote = (value: string): string =>
    value.replace(/\uE010\$(\w+)\uE011|["$`\\]/g, (text, name?: string) => (name ? `\${${name}}` : `\\${text}`));
  return Object.entries(env)
    .filter(([name, value]) => isUnknown(value) && /^\w+$/.test(name))
    .map(([name, value]) => `export ${name}="${quote(value)}"\n`)
    .join("");
}

/** From a file that holds only a version, `.tool-versions` or `go.mod`. Empty for any other. */
async function versionIn(files: TreeFiles, tool: string, path?: string): Promise<string> {
  const text = (path && (await files.read(relative(path)))) ?? "";
  return (
    (
      /^v?(\d[\w.]*|lts\/\S+)$/.exec(text.trim()) ?? new RegExp(`^${tool}(?:js|lang)? +(\\d[\\d.]*)`, "m").exec(text)
    )?.[1] ?? ""
  );
}

function nameOf(name: string, script: string): string {
  const first = script.split("\n").find((line) => !/^\s*(#|set |$)/.test(line)) ?? "";
  return (name.replace(MARK, "").replaceAll(FROM_EVENT, "").trim() || first.trim()).slice(0, 100);
}

/** A path from the runner's workspace. */
function relative(path: string): string {
  return posix.join(path.replace(WORKSPACE, "."), ".").replace(/(?<=.)\/$/, "");
}

function artifactFolder(paths: string): string {
  const first = relative(paths.trim().split("\n")[0] ?? "");
  return /\*|[^/.]\.\w+$/.test(first) ? posix.dirname(first.replace(/\*.*/, "*")) : first;
}

/** The set-up that makes a downloaded artifact here: the builds of the job that uploads it, when they leave it in the same place. */
function stepsBehind(
  { name, pattern = "*", path = "." }: Record<string, string>,
  artifacts: Artifact[],
): SetupStep[] | undefined {
  const artifact = artifacts.find((each) => matchesGlob(name ?? pattern, each.name, "text"));
  const last = artifact?.steps.findLast((step) => step.role === "check");
  if (
    !artifact ||
    artifact.folder !== relative(path) ||
    /cov/i.test(artifact.name) ||
    !last ||
    !artifact.steps.some(isBuild)
  )
    return undefined;
  return artifact.steps.flatMap((step) => (step.role === "setup" ? [step] : isBuild(step) ? [asSetup(step)] : []));
}

function isBuild(step: Step): boolean {
  return step.role === "check" && step.kind === "build";
}

export function asSetup({ kind: _kind, ...check }: Check): SetupStep {
  return { ...check, role: "setup", perTree: true };
}
