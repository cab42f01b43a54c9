import { checksOf, planChecks } from "../../checks/plan.ts";
import { recipeFor } from "../../checks/setup/recipe.ts";
import type { Check, CheckPlan, SetupStep } from "../../checks/types.ts";
import { defaultBranchOf } from "../../git/repository.ts";
import { setupOf } from "../../policy/defaults.ts";
import { withOverrides } from "../../policy/overrides.ts";
import { visible } from "../../report/text.ts";
import { readLocalPolicy, type RunFlags, workingDirectoryIn } from "../../run/local.ts";
import { type Checkout, remoteReader, withCheckout } from "./checkout.ts";
import { inert, inertJson, painter } from "./terminal/output.ts";

/** What set-up fetches although no step says so. `name` says what that is. */
type Download = Pick<SetupStep, "job" | "name" | "cwd" | "source">;
type Listing = CheckPlan & { downloads: Download[] };

export async function checks(options: RunFlags & { json?: boolean }): Promise<number> {
  const plan = await withCheckout((checkout) => planOf(checkout, options));
  process.stdout.write(`${options.json ? inertJson(asJson(plan), 2) : inert(describe(plan))}\n`);
  return 0;
}

/** The plan for the working tree as it stands. */
async function planOf({ repo, files }: Checkout, options: RunFlags): Promise<Listing> {
  const cwd = process.cwd();
  const policy = withOverrides(readLocalPolicy(repo.root, cwd, options.policyFile), options);
  const plan = await planChecks(files, {
    checks: policy.checks,
    setup: setupOf(policy),
    policyFile: policy.file,
    workingDirectory: workingDirectoryIn(repo.root, cwd, options.workingDirectory),
    sandbox: options.sandbox !== "off",
    branch: await defaultBranchOf(repo),
    readRemote: remoteReader(),
  });
  const downloads: Download[] = [];
  for (const job of setupOf(policy) === "auto" && options.sandbox !== "off" ? plan.jobs : []) {
    const { steps } = await recipeFor(job, { files, root: repo.root, env: process.env });
    downloads.push(...steps.flatMap(({ download, cwd }) => (download ? { job: job.id, cwd, ...download } : [])));
  }
  return { ...plan, downloads };
}

function asJson({ jobs, skipped, notices, downloads }: Listing): object {
  const steps = jobs.flatMap((job) => job.steps);
  return {
    setup: steps
      .filter(({ role }) => role === "setup")
      .map(({ job, run, cwd, env, source }) => ({ job, run, cwd, env, source })),
    checks: checksOf(jobs).map(({ job, name, kind, run, cwd, env, source }) => ({
      job,
      name,
      kind,
      run,
      cwd,
      env,
      source,
    })),
    skipped: skipped.map(({ job, name, reason, source }) => ({ job, name, reason, source })),
    ...(downloads.length > 0 && { downloads }),
    ...(notices.length > 0 && { notices }),
  };
}

function describe({ jobs, skipped, notices, downloads }: Listing): string {
  const paint = painter(process.stdout);
  const linesOf = (label: string, step: Pick<Check, "run" | "cwd" | "source">): string[] => {
    // These are the options of GitHub's shell, which the workflow does not show.
    const script = step.run.replace(/^set -e(o pipefail)?\n/, "");
    const [first, ...rest] = visible(`${step.cwd === "." ? "" : `cd ${step.cwd}\n`}${script}`).split("\n");
    return [
      `  ${label}  ${first}  ${paint("dim", visible(step.source))}`,
      ...rest.map((line) => `${" ".repeat(13)}${line}`.trimEnd()),
    ];
  };
  const sections = jobs.map(({ id, steps, filter }) => {
    const firstCheck = steps.find(({ role }) => role === "check");
    const stepOf = ({ source }: Download): unknown => steps.find((step) => step.source === source) ?? firstCheck;
    return [
      paint("bold", visible(id)) + (filter ? paint("dim", " (only for changes to some paths)") : ""),
      ...steps.flatMap((step) => [
        ...downloads
          .filter((one) => one.job === id && stepOf(one) === step)
          .flatMap(({ name, source }) => linesOf(paint("dim", "download "), { run: name, cwd: ".", source })),
        ...linesOf(step.role === "setup" ? paint("dim", "set-up   ") : paint("green", step.kind.padEnd(9)), step),
      ]),
    ];
  });
  if (skipped.length > 0)
    sections.push([
      paint("bold", "Left to CI"),
      ...skipped.map(
        ({ job, name, reason, source }) =>
          `  ${visible(`${job}: ${name}. ${reason}`)}  ${paint("dim", visible(source))}`,
      ),
    ]);
  if (notices.length > 0) sections.push(notices.map((notice) => `${paint("yellow", "warning:")} ${visible(notice)}`));
  const count = checksOf(jobs).length;
  sections.push([
    count === 0
      ? "Found no check that can run here. Name yours under `checks` in the policy."
      : `${count} of ${count + skipped.length} checks can run here. \`errand doctor\` runs them.`,
  ]);
  return sections.map((lines) => lines.join("\n")).join("\n\n");
}
