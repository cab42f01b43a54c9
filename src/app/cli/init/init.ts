import { lstatSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { SetupError, messageOf } from "../../../errors.ts";
import { parseModelNames } from "../../../models/names.ts";
import { PROVIDERS, type Provider } from "../../../models/providers.ts";
import { DEFAULT_POLICY_FILE } from "../../../policy/defaults.ts";
import { detectProjects, folderOf } from "../../../checks/manifests.ts";
import { visible } from "../../../report/text.ts";
import { readLocalPolicy } from "../../../run/local.ts";
import { folderInside } from "../../../run/settings.ts";
import { inertJson, painter } from "../terminal/style.ts";
import { type Checkout, withCheckout } from "./checkout.ts";
import { packageHosts } from "./hosts.ts";
import { policyText } from "./policy-text.ts";
import { toolchainFor } from "./toolchains.ts";
import { type WorkflowPlan, workflowText } from "./workflow-text.ts";
import { PLACEHOLDER_ACTION, findErrandSteps, keySecretOf } from "./workflows.ts";

export interface InitOptions {
  cwd: string;
  env: NodeJS.ProcessEnv;
  json?: boolean;
  model?: string;
  workingDirectory?: string;
  action?: string;
}

interface Result {
  files: { path: string; status: "written" | "kept" }[];
  tools: string[];
  checks: string[];
  /** What is left for the user to do. */
  next: string[];
}

const WORKFLOW_FILE = ".github/workflows/errand.yml";
const DEFAULT_MODEL = "anthropic/claude-sonnet-5-6";

export const PULL_REQUEST_SETTING =
  'Settings > Actions > General > Workflow permissions: turn on "Allow GitHub Actions to create and approve pull requests"';

export async function init(options: InitOptions): Promise<number> {
  const result = await withCheckout(options.cwd, (checkout) => writeSetUp(checkout, options));
  process.stdout.write(`${options.json ? inertJson(result) : describe(result)}\n`);
  return 0;
}

async function writeSetUp({ repo, files }: Checkout, options: InitOptions): Promise<Result> {
  const { cwd, env, action = PLACEHOLDER_ACTION } = options;
  if (!/^[\w.-]+\/[\w./-]+@[\w./-]+$/.test(action))
    throw new SetupError(`--action is "${action}". Give owner/name@ref, such as acme/errand@v1.`);
  const access = accessTo(options.model ?? DEFAULT_MODEL);
  const workingDirectory = folderInside(
    repo.root,
    resolve(cwd, options.workingDirectory ?? "."),
    "--working-directory",
  );
  const current = readLocalPolicy(repo.root, cwd, undefined);
  const folder = folderOf(files, workingDirectory);
  const projects = await detectProjects(files, workingDirectory);
  const toolchains = await Promise.all(
    projects.map(async (project) => ({
      ...(await toolchainFor(project, folder)),
      hosts: await packageHosts(project.tool, { folder, cwd: join(repo.root, workingDirectory), env }),
    })),
  );
  const checks = projects.flatMap((project) => project.checks);
  const policy = policyText({
    action,
    checks,
    hosts: [...new Set(toolchains.flatMap(({ hosts }) => hosts))],
    // An install with no host to fetch from would only fail.
    setup: toolchains.flatMap(({ hosts, install }) => (hosts.length > 0 ? install : [])),
  });

  const [existing] = await findErrandSteps(files);
  const workflow = existing
    ? { path: existing.file, status: "kept" as const }
    : create(
        repo.root,
        WORKFLOW_FILE,
        workflowText({ ...access, action, policy: current, workingDirectory, toolchains }),
      );
  const secret = existing ? keySecretOf(existing) : access.secret;
  const next = [
    secret && `Add the model's key as a repository secret: gh secret set ${secret}`,
    !existing &&
      access.urlVariable &&
      `Add the model's address as a repository variable: gh variable set ${access.urlVariable}`,
    `In the repository's ${PULL_REQUEST_SETTING}.`,
    (existing?.uses ?? action) === PLACEHOLDER_ACTION &&
      `In ${workflow.path}, replace OWNER with the owner of errand's repository.`,
  ];
  return {
    files: [workflow, create(repo.root, DEFAULT_POLICY_FILE, policy)],
    tools: projects.map(({ tool }) => tool),
    checks,
    next: next.filter((step) => typeof step === "string"),
  };
}

function accessTo(model: string): Pick<WorkflowPlan, "model" | "secret" | "urlVariable"> {
  const [name, ...more] = parseModelNames(model);
  if (!name || more.length > 0)
    throw new SetupError("Give init one --model. More can be added to the workflow afterwards, one a line.");
  const provider: Provider = PROVIDERS[name.provider];
  return {
    model: name.id,
    secret: name.provider === "ollama" ? undefined : provider.keyVariables[0],
    urlVariable: provider.selfHosted || !provider.url ? provider.urlVariable : undefined,
  };
}

function create(root: string, path: string, text: string): Result["files"][number] {
  const file = join(root, path);
  try {
    if (lstatSync(file, { throwIfNoEntry: false })) return { path, status: "kept" };
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, text, { flag: "wx" });
    return { path, status: "written" };
  } catch (error) {
    throw new SetupError(
      `${path} could not be written (${messageOf(error)}). Make ${dirname(path)} a folder that you may write to.`,
    );
  }
}

function describe({ files, tools, checks, next }: Result): string {
  const paint = painter(process.stdout);
  const found =
    checks.length > 0
      ? `Found ${tools.join(" and ")}. Checks: ${checks.join(", ")}`
      : `Found no checks. Until ${DEFAULT_POLICY_FILE} names some, every pull request stays a draft. For a project in a subfolder, give --working-directory.`;
  return [
    visible(found),
    ...files.map(({ path, status }) =>
      status === "written"
        ? `${paint("green", "Wrote")} ${path}`
        : `${paint("yellow", "Kept")} ${visible(path)}, which was there already`,
    ),
    "",
    paint("bold", "Left to do:"),
    ...next.map((step, index) => `  ${index + 1}. ${visible(step)}`),
    "",
    `Then run ${paint("bold", "errand doctor")}, commit both files to the default branch, create the label, and put it on an issue.`,
  ].join("\n");
}
