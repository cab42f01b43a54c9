import { messageOf } from "../errors.ts";
import { commitTree, diffEntries, treeOf } from "../git/trees.ts";
import type { CommandResult, Workspace } from "../sandbox/types.ts";
import { ABSENT } from "../git/edits.ts";
import type { CheckResult, ProofRequest, ProofRow, ProofRun, ProverSettings } from "./types.ts";

/** A failure that took longer than this is not worth a second try. */
const QUICK_MS = 30_000;

/** A run, with what bears on how far it can be trusted. */
export interface Trial {
  run: ProofRun;
  /** Dependency files that differ from what the job installed. */
  dependencies: string[];
  setupFailure?: string;
  /** Changed files that the checks would import from an installed copy. */
  staleCopies?: string[];
  /** The deadline or a cancel cut it short. */
  stopped: boolean;
}

/** Runs the checks in order on one tree, in a fresh workspace, up to the first that does not pass. */
export async function runChecks(
  settings: ProverSettings,
  request: ProofRequest,
  row: ProofRow,
  tree: string,
): Promise<Trial> {
  const checks = settings.checks.map((command) => resultOf(command, "not_run"));
  const trial: Trial = { run: { tree, checks }, dependencies: [], stopped: false };
  let workspace: Workspace | undefined;
  try {
    if (isOver(request)) return { ...trial, stopped: true };
    trial.dependencies = await dependenciesToInstall(settings, tree);
    workspace = await settings.workspaces.open({
      commit: await commitOf(settings, request, tree),
      tree,
      purpose: "proof",
    });
    const place = { workspace, settings, request, tree };
    if (trial.dependencies.length > 0 || settings.alwaysSetUp)
      trial.setupFailure = await runSetup(settings, workspace, request);
    if (trial.setupFailure) return { ...trial, stopped: isOver(request) };

    const rewritten = new Set<string>();
    for (const [index, command] of settings.checks.entries()) {
      settings.emit({ type: "check_start", row, command });
      let result = await runCheck(place, command, row === "change" || row === "oldTests");
      if (result.status === "passed") result = await noteRewrites(place, result, rewritten);
      checks[index] = result;
      settings.emit({ type: "check", row, result });
      trial.stopped = result.status === "not_run";
      if (!isPass(result)) break;
    }
    if (row === "change" && !trial.stopped) {
      const { findStaleCopies } = await import("./stale-copies.ts");
      trial.staleCopies = await findStaleCopies(settings, workspace, tree, request.signal);
      trial.stopped = request.signal.aborted;
    }
  } catch (error) {
    const next = checks.find((check) => check.status === "not_run");
    trial.stopped = isOver(request);
    if (next && !trial.stopped) Object.assign(next, { status: "not_started", output: messageOf(error) });
  } finally {
    await workspace?.close();
  }
  return trial;
}

export function isPass({ status }: CheckResult): boolean {
  return status === "passed" || status === "flaky" || status === "rewrote";
}

export async function dependenciesToInstall(
  { repo, installed, workingDirectory }: ProverSettings,
  tree: string,
): Promise<string[]> {
  const from = installed ?? repo.head;
  if (!from) return [];
  const { changedDependencies } = await import("../checks/setup/dependencies.ts");
  return changedDependencies(repo, from, tree, workingDirectory);
}

type Limit = Pick<ProofRequest, "signal" | "deadline">;

/** Gives what went wrong, if anything did. */
export async function runSetup(
  settings: ProverSettings,
  workspace: Workspace,
  limit: Limit,
): Promise<string | undefined> {
  for (const command of settings.setup) {
    const result = await runCommand(settings, workspace, command, limit, {});
    if (result.ending === "exited" && result.exitCode === 0) continue;
    const lines = result.output.text.trim().split("\n");
    const firstError = lines.findIndex((line) => /\berror\b/i.test(line));
    const gist = (firstError < 0 ? lines.slice(-2) : lines.slice(firstError, firstError + 2)).join(" ").slice(0, 300);
    const detail = result.ending === "timeout" ? "it timed out" : notesOf(result).join(" ") || gist;
    return `\`${command}\` failed${detail && ` (${detail})`}`;
  }
  return undefined;
}

interface Place {
  workspace: Workspace;
  settings: ProverSettings;
  request: ProofRequest;
  tree: string;
}

async function runCheck(
  { workspace, settings, request }: Place,
  command: string,
  retry: boolean,
): Promise<CheckResult> {
  const attempt = async (): Promise<CheckResult> =>
    judge(command, await runCommand(settings, workspace, command, request, { ERRAND_BASE: request.base }), request);

  const first = await attempt();
  if (first.status !== "failed" || !retry || first.ms > QUICK_MS || Date.now() + 2 * first.ms > request.deadline)
    return first;
  const second = await attempt().catch(() => first);
  return second.status === "passed" ? { ...first, status: "flaky" } : first;
}

function runCommand(
  settings: ProverSettings,
  workspace: Workspace,
  command: string,
  { signal, deadline }: Limit,
  env: Record<string, string>,
): Promise<CommandResult> {
  const timeoutMs = Math.max(1, Math.min(settings.checkTimeoutMs, deadline - Date.now()));
  return workspace.run(command, { timeoutMs, signal, env: { CI: "true", ...env } });
}

function judge(command: string, result: CommandResult, limit: Limit): CheckResult {
  const { ending, exitCode, output, ms } = result;
  if (ending === "exited" && exitCode === 0) return resultOf(command, "passed", ms);
  if (ending === "aborted" || (ending === "timeout" && isOver(limit))) return resultOf(command, "not_run", ms);
  const missing =
    exitCode === 126 ||
    exitCode === 127 ||
    /: No module named pytest$|^error: Failed to spawn: |^Command not found: |^make.*Error 127$/m.test(output.text);
  const status = ending === "timeout" ? "timeout" : missing && output.failures.length === 0 ? "not_started" : "failed";
  return {
    command,
    status,
    ms,
    output: [output.text.trimEnd(), ...notesOf(result)].join("\n").trim(),
    failures: output.failures,
  };
}

function notesOf({ note, refusedHosts }: CommandResult): string[] {
  const refusals = refusedHosts.map(({ host, mend }) => `The sandbox refused ${host}. To allow it: ${mend}`);
  return note ? [note, ...refusals] : refusals;
}

async function noteRewrites(place: Place, result: CheckResult, known: Set<string>): Promise<CheckResult> {
  const { tree } = await place.workspace.snapshot(place.request.signal);
  const paths = (await diffEntries(place.settings.repo, place.tree, tree))
    .filter(({ path, before }) => before.mode !== ABSENT && !known.has(path))
    .map(({ path }) => path);
  for (const path of paths) known.add(path);
  return paths.length > 0 ? { ...result, status: "rewrote", output: paths.slice(0, 50).join("\n") } : result;
}

/** Checks see the tree committed, as they will in CI: `git diff --exit-code` must not trip over the change itself. */
async function commitOf({ repo }: ProverSettings, { commit, base }: ProofRequest, tree: string): Promise<string> {
  return (await treeOf(repo, base)) === tree ? base : commitTree(repo, tree, [commit], "Change under proof\n");
}

/** Timers fire a little early. */
function isOver({ signal, deadline }: Limit): boolean {
  return signal.aborted || Date.now() + 20 >= deadline;
}

function resultOf(command: string, status: CheckResult["status"], ms = 0): CheckResult {
  return { command, status, ms, output: "", failures: [] };
}
