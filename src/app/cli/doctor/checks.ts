import { existsSync } from "node:fs";
import { homedir } from "node:os";
import type { Policy } from "../../../policy/types.ts";
import { detectChecks } from "../../../checks/manifests.ts";
import { doubtAboutCheck } from "../../../proof/doubts.ts";
import { type Trial, isPass, runChecks } from "../../../proof/runner.ts";
import type { CheckResult, ProverSettings } from "../../../proof/types.ts";
import { formatDuration } from "../../../report/format.ts";
import { workspaceSettings } from "../../../run/settings.ts";
import { commandEnvironment } from "../../../sandbox/environment.ts";
import { createWorkspaces } from "../../../sandbox/workspaces.ts";
import type { Checkout } from "../init/checkout.ts";
import type { Diagnosis } from "./types.ts";

interface Subject {
  checkout: Checkout;
  policy: Policy;
  sandbox: "required" | "off";
  workingDirectory: string;
  env: NodeJS.ProcessEnv;
  signal: AbortSignal;
}

const OUTPUT_LINES = 15;

/** Runs the checks, and then `setup`, just as a proof would. */
export async function* examineChecks(subject: Subject): AsyncGenerator<Diagnosis> {
  const { checkout, policy, workingDirectory, env, signal } = subject;
  const { repo, commit, tree, files } = checkout;
  const checks = policy.checks === "auto" ? await detectChecks(files, workingDirectory) : policy.checks;
  if (checks.length === 0) {
    return yield {
      subject: "checks",
      status: "warning",
      message: "There are none, so every pull request stays a draft.",
      fix: `Name them under "checks" in ${policy.file}.`,
    };
  }
  const workspaces = createWorkspaces(repo, workspaceSettings(subject));
  const settings = {
    repo,
    workspaces,
    checks,
    setup: policy.setup,
    checkTimeoutMs: policy.limits.check_timeout,
    workingDirectory,
    installed: commit,
    emit() {},
  };
  const run = (overrides: Partial<ProverSettings>): Promise<Trial> =>
    runChecks(
      { ...settings, ...overrides },
      { commit, base: commit, tree, signal, deadline: Infinity },
      "change",
      tree,
    );
  const describe = ({ run }: Trial): Diagnosis[] => run.checks.map((check) => diagnose(check, subject));
  try {
    const plain = await run({});
    if (policy.setup.length === 0) return yield* describe(plain);
    const passes = plain.run.checks.every(isPass);
    if (passes) yield* describe(plain);

    const afterSetup = await run({ alwaysSetUp: true, checks: passes ? [] : checks });
    if (afterSetup.setupFailure) {
      const fix = `Until it works, a change to the dependencies stays unverified. See "setup" and "network.allow" in ${policy.file}.`;
      yield { subject: "setup", status: "warning", message: `${afterSetup.setupFailure}.`, fix };
    } else if (passes || !afterSetup.run.checks.every(isPass)) {
      yield { subject: "setup", status: "ok", message: `${policy.setup.join(", ")} works.` };
    } else {
      // In a job nothing runs `setup` unless the dependencies change, so there the checks would fail.
      yield {
        subject: "setup",
        status: env.GITHUB_ACTIONS ? "problem" : "ok",
        message: `${policy.setup.join(", ")} works. The checks pass only after it, because the dependencies are not installed here.`,
        fix: env.GITHUB_ACTIONS && "Install them in a step before errand.",
      };
    }
    if (!passes) yield* describe(afterSetup.setupFailure ? plain : afterSetup);
  } finally {
    await workspaces.close();
  }
}

function diagnose(check: CheckResult, subject: Subject): Diagnosis {
  const { command, status, ms } = check;
  const where = subject.sandbox === "required" ? " in the sandbox" : "";
  if (status === "passed")
    return { subject: "checks", status: "ok", message: `${command} passes${where} in ${formatDuration(ms)}.` };
  if (status === "not_run")
    return {
      subject: "checks",
      status: "skipped",
      message: `${command} was not run, because an earlier check did not pass.`,
    };
  const output = status === "rewrote" ? undefined : check.output.split("\n").slice(-OUTPUT_LINES).join("\n");
  const [doubt] = doubtAboutCheck(check);
  const fixes = where && !isPass(check) ? sandboxFixes(check.output, subject) : [];
  if (!doubt && where && fixes.length === 0)
    fixes.push(
      "If errand doctor --sandbox off passes, grant what the check lacks under env, network or files.expose in the policy.",
    );
  return {
    subject: "checks",
    status: status === "flaky" ? "warning" : "problem",
    message: doubt ?? `${command} fails${where}.`,
    output,
    fix: fixes.join("\n") || undefined,
  };
}

/** What the output suggests that the sandbox withheld. A refused host is already named in it, with its fix. */
function sandboxFixes(output: string, { checkout: { repo }, policy, env }: Subject): string[] {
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
