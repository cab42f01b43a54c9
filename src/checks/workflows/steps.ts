// One cell of one job: from its steps to set-up, checks and what is left to CI.
import { posix } from "node:path";
import type { TreeFiles } from "../../git/types.ts";
import { matchesGlob } from "../../policy/glob.ts";
import { type Table, table } from "../documents.ts";
import type { Check, CheckKind, SetupStep, SkippedCheck } from "../types.ts";
import {
  callsService,
  installsProject,
  isCheck,
  isFixer,
  NEEDS_DOCKER,
  obstacleIn,
  purposeOfName,
  scriptOf,
  startsService,
} from "./commands.ts";
import {
  type Artifact,
  type ExpandedStep,
  expandSteps,
  exportsOf,
  type JobPlace,
  type Reader,
  resolve,
  type Step,
  WORKSPACE,
} from "./expand.ts";
import { FROM_EVENT, isUnknown, MARK } from "./expressions.ts";
import { type Part, partsOf, withShellOptions } from "./scripts.ts";

/** What one cell of a job comes to. */
export interface Cell {
  steps: Step[];
  skipped: SkippedCheck[];
  toolchains: Record<string, string>;
  /** Its artifacts, each with the steps that make it. */
  uploads: Artifact[];
}

const NEEDS_ARTIFACT = "It needs what another job produced.";

export async function readCell(job: Table, place: JobPlace, reader: Reader): Promise<Cell> {
  const expanded = await expandSteps(job.steps, place, reader, []);
  const cell: Cell = { steps: [], skipped: [], toolchains: {}, uploads: [] };
  const checkouts = expanded.flatMap(({ action }) =>
    action && /^(https:\/\/[^/]+\/)?actions\/checkout@/i.test(action.uses) ? [action.inputs] : [],
  );
  const ofThis = checkouts.filter(
    ({ repository }) => !repository || isUnknown(repository) || repository === table(place.scope.github).repository,
  );
  const own = ofThis.find(({ ref = "" }) => ref !== reader.branch && !/base/i.test(ref)) ?? ofThis[0];
  const home = relative(own?.path ?? "");
  const elsewhere = checkouts.map(({ path = "" }) => relative(path)).filter((path) => path !== home);
  const written = JSON.stringify(job);
  const commits = expanded.some(({ action, run }) => action?.commits || /\bgit (commit|push)\b/.test(run));
  let obstacle = place.obstacle ?? (checkouts.length > 0 && !own ? "It checks out another repository." : undefined);
  let testObstacle = place.hasServices ? "It needs a service." : undefined;
  let background = "";
  let hasCloned = false;

  for (const step of expanded) {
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
    const isBash = /^((\S*\/)?(ba)?sh\b|$)/i.test(step.shell);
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
      const run = withShellOptions(exportsOf(env) + part.text, step.shell);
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
  step: ExpandedStep,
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

/** In a job that commits what its steps rewrite, those steps are not checks. */
function rewrites(role: CheckKind | "diff", { lines, text }: Part): boolean {
  return (
    role === "diff" ||
    lines.some(isFixer) ||
    ((role === "format" || role === "generated") && !/check|--diff/.test(text))
  );
}

/** A variable may choose what tox or nox runs, and a step's name may tell what its command does not. */
function kindOf(kind: CheckKind, { env, name, run }: ExpandedStep): CheckKind {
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
