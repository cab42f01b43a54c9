import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { firstLine } from "../../../checks/job.ts";
import { checksOf } from "../../../checks/plan.ts";
import type { TreeRun } from "../../../checks/run.ts";
import { type Checks, type ChecksSettings, startChecks } from "../../../checks/start.ts";
import type { Check, CheckPlan, CheckRun } from "../../../checks/types.ts";
import { defaultBranchOf, findDefaultCommit } from "../../../git/repository.ts";
import type { Policy } from "../../../policy/types.ts";
import { formatDuration } from "../../../report/text.ts";
import { workspaceSettings } from "../../../run/settings.ts";
import { commandEnvironment } from "../../../sandbox/environment.ts";
import { createWorkspaces } from "../../../sandbox/workspaces.ts";
import { type Checkout, remoteReader } from "../checkout.ts";
import { about, type Diagnosis } from "./diagnosis.ts";

interface Subject {
  checkout: Checkout;
  policy: Policy;
  sandbox: "required" | "off";
  workingDirectory: string;
  signal: AbortSignal;
}

const OUTPUT_LINES = 15;
const [aboutSetup, aboutChecks] = [about("setup"), about("checks")];

/** Sets up and runs the checks, just as a run would. */
export async function* examineChecks(subject: Subject): AsyncGenerator<Diagnosis> {
  const { checkout, policy, workingDirectory, signal } = subject;
  const { repo, commit, tree, files } = checkout;
  const defaultCommit = await findDefaultCommit(repo);
  const workspaces = createWorkspaces(repo, workspaceSettings(subject));
  const notices: string[] = [];
  const settings: ChecksSettings = {
    repo,
    workspaces,
    policy,
    workingDirectory,
    files,
    defaultCommit,
    signal,
    origin: { branch: await defaultBranchOf(repo), readRemote: remoteReader() },
    trusted: commit,
    installed: commit,
    onNotice: (text) => notices.push(text),
  };
  const run = ({ runner }: Checks): Promise<TreeRun> =>
    runner.run({ commit, base: commit, tree }, { signal, deadline: Infinity });
  try {
    const began = Date.now();
    const checks = await startChecks(settings);
    const { plan } = checks.runner;
    const result = await checks.automatic;
    for (const message of notices) yield aboutSetup.warning(message);
    if (result?.failures.length === 0 && Object.values(result.jobs).some(({ layer }) => layer)) {
      const hosts = result.hosts.length > 0 ? `, from ${result.hosts.join(", ")}` : "";
      yield aboutSetup.ok(`What CI installs was installed in ${formatDuration(Date.now() - began)}${hosts}.`);
    }
    let ran = await run(checks);
    if (Array.isArray(policy.setup) && policy.setup.length > 0) {
      const afterSetup = await run(await startChecks({ ...settings, alwaysSetUp: true }));
      yield diagnoseSetup(policy.setup, ran, afterSetup, subject);
      if (!passes(ran) && afterSetup.problems.length === 0) ran = afterSetup;
    }
    for (const message of ran.problems) yield aboutSetup.problem(message);
    yield* ran.runs.map((one) => diagnose(one, plan, subject));
    yield* describePlan(plan, policy);
  } finally {
    await workspaces.close();
  }
}

function passes({ runs }: TreeRun): boolean {
  return runs.every(({ status }) => status === "passed");
}

function describePlan({ jobs, skipped, notices }: CheckPlan, policy: Policy): Diagnosis[] {
  const fix = `Name them under "checks" in ${policy.file}.`;
  const none = aboutChecks.warning("There are none, so every pull request stays a draft.", fix);
  return [
    ...skipped.map(({ name, job, reason }) => aboutChecks.skipped(`${name} (${job}) is left to CI. ${reason}`)),
    ...notices.map((message) => aboutChecks.warning(message)),
    ...(checksOf(jobs).length === 0 ? [none] : []),
  ];
}

/** A `setup` that lists commands runs only when the dependencies change, so the checks must pass without it too. */
function diagnoseSetup(setup: string[], before: TreeRun, after: TreeRun, { policy }: Subject): Diagnosis {
  const [failure] = after.problems;
  if (failure) {
    const fix = `Until it works, a change to the dependencies stays unverified. See "setup" and "network.allow" in ${policy.file}.`;
    return aboutSetup.warning(failure, fix);
  }
  const works = `${setup.join(", ")} works.`;
  if (passes(before) || !passes(after)) return aboutSetup.ok(works);
  const message = `${works} The checks pass only after it, because the dependencies are not installed here.`;
  if (!process.env.GITHUB_ACTIONS) return aboutSetup.ok(message);
  return aboutSetup.problem(message, 'Install them in a step before errand, or set "setup: auto".');
}

function diagnose({ check, status, ms, output, rewrote }: CheckRun, plan: CheckPlan, subject: Subject): Diagnosis {
  const name = nameOf(check, plan);
  const isSandboxed = subject.sandbox === "required";
  const where = isSandboxed ? " in the sandbox" : "";
  if (status === "not_run") return aboutChecks.skipped(`${name} was not run.`);
  if (status === "passed") {
    const rewrites = rewrote.length > 0 ? ` It rewrites tracked files, such as ${rewrote[0]}.` : "";
    return aboutChecks[rewrites ? "warning" : "ok"](`${name} passes${where} in ${formatDuration(ms)}.${rewrites}`);
  }
  const fixes = isSandboxed ? sandboxFixes(output, subject) : [];
  if (status === "timeout") fixes.push("If it needs longer, raise limits.check_timeout.");
  else if (status === "not_started")
    fixes.push('Install what it needs in a step before errand, or name other "checks".');
  else if (isSandboxed && fixes.length === 0) {
    fixes.push(
      "If errand doctor --sandbox off passes, grant what the check lacks under env, network or files.expose in the policy.",
    );
  }
  // A run leaves such a check to CI, but cannot do without the tests or those that the policy names.
  const isLeft = status !== "failed" && check.kind !== "test" && subject.policy.checks === "auto";
  const ending = { failed: `fails${where}`, timeout: "timed out", not_started: "could not start" }[status];
  return aboutChecks[isLeft ? "warning" : "problem"](
    `${name} ${ending}${isLeft ? ", so it is left to CI" : ""}.`,
    fixes.join("\n") || undefined,
    output.split("\n").slice(-OUTPUT_LINES).join("\n"),
  );
}

function nameOf({ run, job }: Check, { jobs }: CheckPlan): string {
  return firstLine(run) + (jobs.length > 1 ? ` (${job})` : "");
}

/** What the output suggests that the sandbox withheld. A refused host is already named in it, with its fix. */
function sandboxFixes(output: string, { checkout: { repo }, policy }: Subject): string[] {
  const { env } = process;
  const fixes: string[] = [];
  const port =
    /refused|could not connect/i.test(output) &&
    /(?:localhost|127\.0\.0\.1|::1)\W+(?:port\W+)?(\d{2,5})\b/.exec(output)?.[1];
  if (port && !policy.network.services.includes(Number(port)))
    fixes.push(`To reach the job's own service: network: { services: [${port}] }`);

  const given = commandEnvironment(policy.env);
  const withheld = [...new Set(output.match(/\b[A-Z][A-Z\d]*(_[A-Z\d]+)+\b/g))].filter(
    (name) => env[name] && !(name in given),
  );
  if (withheld.length > 0) fixes.push(`To pass on what the output mentions: env: [${withheld.join(", ")}]`);

  const home = `${env.HOME ?? homedir()}/`;
  const path = output
    .split("\n")
    .find((line) => line.includes(home) && /no such file|ENOENT|not found|cannot open|does not exist/i.test(line));
  const folder =
    path && /^(\.(cache|config|local\/share)\/)?[\w.-]+/.exec(path.slice(path.indexOf(home) + home.length))?.[0];
  if (folder && existsSync(home + folder) && !`${repo.root}/`.startsWith(`${home}${folder}/`))
    fixes.push(`The home folder is empty in the sandbox. To show this part: files: { expose: ["~/${folder}"] }`);
  return fixes;
}
