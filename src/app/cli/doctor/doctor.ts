import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { table } from "../../../checks/documents.ts";
import { messageOf } from "../../../errors.ts";
import { withOverrides } from "../../../policy/overrides.ts";
import type { Policy } from "../../../policy/types.ts";
import { visible } from "../../../report/text.ts";
import { readLocalPolicy, type RunFlags } from "../../../run/local.ts";
import { folderInside } from "../../../run/settings.ts";
import { probeSandbox } from "../../../sandbox/probe.ts";
import { createRedactor, type Redactor } from "../../../secrets/redactor.ts";
import { secretsIn } from "../../../secrets/shapes.ts";
import { type Checkout, withCheckout } from "../checkout.ts";
import { EXIT } from "../exit-codes.ts";
import { type ErrandStep, findErrandSteps } from "../init/workflows.ts";
import { inert, inertJson, painter } from "../terminal/output.ts";
import { examineChecks } from "./checks.ts";
import { about, type Diagnosis } from "./diagnosis.ts";
import { examineModels } from "./model.ts";
import { examineToken } from "./token.ts";

/** Tries each thing that a run depends on. Exits with 1 when one of them would stop or spoil a run. */
export async function doctor(options: RunFlags & { json?: boolean }): Promise<number> {
  const redactor = createRedactor([options.apiKey, ...secretsIn(process.env)]);
  const interrupt = new AbortController();
  const stop = (): void => interrupt.abort();
  const diagnoses: Diagnosis[] = [];
  process.once("SIGINT", stop).once("SIGTERM", stop);
  try {
    await withCheckout(async (checkout) => {
      for await (const found of examine(checkout, options, redactor, interrupt.signal)) {
        if (interrupt.signal.aborted) break;
        const [message = "", fix, output] = [found.message, found.fix, found.output].map(
          (text) => text && redactor.redact(text),
        );
        const diagnosis = { ...found, message, fix, output };
        diagnoses.push(diagnosis);
        if (!options.json) process.stdout.write(`${describe(diagnosis)}\n`);
      }
    });
  } finally {
    process.off("SIGINT", stop).off("SIGTERM", stop);
  }
  if (interrupt.signal.aborted) return EXIT.interrupted;
  const ok = diagnoses.every(({ status }) => status !== "problem");
  // Scripts read the fix as `mend`.
  const listed = diagnoses.map(({ fix, ...rest }) => ({ ...rest, mend: fix }));
  process.stdout.write(options.json ? `${inertJson({ ok, diagnoses: listed })}\n` : `\n${summarize(diagnoses)}\n`);
  return ok ? 0 : 1;
}

async function* examine(
  checkout: Checkout,
  options: RunFlags,
  redactor: Redactor,
  signal: AbortSignal,
): AsyncGenerator<Diagnosis> {
  const { repo, files } = checkout;
  const steps = await findErrandSteps(files);
  const [step] = steps;
  // Flags come first; otherwise it is the workflow's run that is being tried.
  const inputs = literalInputs(step);
  const inCheckout = (path: string | undefined): string | undefined => path && join(repo.root, path);
  const folder = resolve(options.workingDirectory ?? inCheckout(inputs.working_directory) ?? ".");
  const workingDirectory = folderInside(repo.root, folder, "The working directory");

  let policy: Policy | undefined;
  try {
    const written = readLocalPolicy(repo.root, process.cwd(), options.policyFile ?? inCheckout(inputs.policy_file));
    policy = withOverrides(written, { ...options, maxCost: options.maxCost ?? inputs.max_cost });
    const message = existsSync(join(repo.root, policy.file))
      ? `${policy.file} is valid.`
      : `There is no ${policy.file}, so the defaults apply.`;
    yield about("policy").ok(message);
  } catch (error) {
    yield about("policy").problem(messageOf(error));
  }
  if (!step) yield about("workflow").warning("No valid workflow runs errand.", "Run errand init to write one.");
  yield* steps.map(examineStep);

  const sandbox = options.sandbox ?? "required";
  const probe = sandbox === "required" ? await probeSandbox() : undefined;
  yield examineSandbox(probe);
  yield* examineModels(options, inputs, policy, redactor, signal);
  yield* examineToken(repo, step, signal);

  const { skipped } = about("checks");
  if (!policy) yield skipped("They were not run, because the policy is not valid.");
  else if (probe && "problem" in probe)
    yield skipped("They were not run, because there is no sandbox.", "Add --sandbox off to run them without one.");
  else yield* examineChecks({ checkout, policy, sandbox, workingDirectory, signal });
}

function examineSandbox(probe: Awaited<ReturnType<typeof probeSandbox>> | undefined): Diagnosis {
  const { ok, warning, problem } = about("sandbox");
  if (!probe) return warning("It is off, so the checks run with your own rights, on a copy of the checkout.");
  if ("way" in probe) return ok(`It works here, ${WAYS[probe.way]}.`);
  // A workflow runs on Linux whatever this machine is.
  return (process.platform === "linux" || process.env.GITHUB_ACTIONS ? problem : warning)(probe.problem);
}

const WAYS = { root: "as root", sudo: "through sudo", userns: "through user namespaces" };
const MARKS = { ok: ["green", "✓"], warning: ["yellow", "!"], problem: ["red", "✗"], skipped: ["dim", "-"] } as const;
const INDENT = " ".repeat(12);

function describe({ subject, status, message, fix, output }: Diagnosis): string {
  const paint = painter(process.stdout);
  const [colour, mark] = MARKS[status];
  const indented = (text: string): string => inert(visible(text)).replaceAll("\n", `\n${INDENT}`);
  const lines = [`${paint(colour, mark)} ${paint("bold", subject.padEnd(9))} ${indented(message)}`];
  if (output) lines.push(INDENT + paint("dim", indented(output.replace(/^/gm, "│ "))));
  if (fix) lines.push(INDENT + indented(fix));
  return lines.join("\n");
}

function summarize(diagnoses: Diagnosis[]): string {
  const paint = painter(process.stdout);
  const subjects = (status: string): string =>
    [...new Set(diagnoses.filter((each) => each.status === status).map(({ subject }) => subject))].join(", ");
  const verdict = subjects("problem")
    ? paint("red", `To fix: ${subjects("problem")}.`)
    : paint("green", "No problems found.");
  return [
    verdict,
    subjects("warning") && `To look at: ${subjects("warning")}.`,
    subjects("skipped") && `Not tried: ${subjects("skipped")}.`,
  ]
    .filter(Boolean)
    .join(" ");
}

/** The step's inputs that need no runner to be known. */
function literalInputs(step: ErrandStep | undefined): Partial<Record<string, string>> {
  return Object.fromEntries(Object.entries(step?.inputs ?? {}).filter(([, value]) => value && !value.includes("${{")));
}

function examineStep({ file, uses, inputs, permissions }: ErrandStep): Diagnosis {
  const { ok, warning, problem } = about("workflow");
  if (uses.startsWith("OWNER/")) {
    const fix = "Replace OWNER with the owner of errand's repository.";
    return problem(`${file} uses ${uses}, which GitHub cannot find.`, fix);
  }
  if (!inputs.model) return problem(`${file} names no model.`, 'Add "model: provider/name" under the step\'s "with".');
  const needsRights = !inputs.github_token && (inputs.deliver ?? "pr") === "pr" && permissions !== "write-all";
  // Only a run for an issue comments, so a scheduled job can do without that right.
  const lacking = ["contents", "pull-requests", "issues"].filter(
    (right) => needsRights && table(permissions)[right] !== "write",
  );
  if (lacking.length === 0) return ok(`${file} runs errand${needsRights ? " with the rights that it needs" : ""}.`);
  return (permissions === undefined || lacking[0] === "issues" ? warning : problem)(
    `${file} does not ask for write access to ${lacking.join(", ")}.`,
    "Give the job permissions: { contents: write, issues: write, pull-requests: write }",
  );
}
