import { lstatSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { detectProjects, folderOf } from "../../../checks/manifests.ts";
import { checksOf, planChecks } from "../../../checks/plan.ts";
import { messageOf, SetupError } from "../../../errors.ts";
import { defaultBranchOf } from "../../../git/repository.ts";
import { parseModelNames, type Provider, PROVIDERS } from "../../../models/providers.ts";
import { DEFAULT_POLICY_FILE } from "../../../policy/defaults.ts";
import { visible } from "../../../report/text.ts";
import { readLocalPolicy, workingDirectoryIn } from "../../../run/local.ts";
import { type Checkout, remoteReader, withCheckout } from "../checkout.ts";
import { inertJson, painter } from "../terminal/output.ts";
import { TOKEN_SECRET, toolchainSteps, type WorkflowPlan, workflowText } from "./workflow-text.ts";
import { findErrandSteps, keySecretOf, PLACEHOLDER_ACTION } from "./workflows.ts";

export interface InitOptions {
  json?: boolean;
  model?: string;
  workingDirectory?: string;
  action?: string;
  gitea?: boolean;
}

interface Result {
  files: { path: string; status: "written" | "kept" }[];
  tools: string[];
  checks: string[];
  /** What is left for the user to do. */
  next: string[];
}

/** A forge reads only the first of these that exists, so creating an earlier one would turn the repository's CI off. */
const GITEA_FOLDERS = [".forgejo/workflows/", ".gitea/workflows/"];
const GITEA_TOKEN = "an administrator's token with the scopes write:repository, write:issue and read:user";
const DEFAULT_MODEL = "anthropic/claude-sonnet-5-6";

export const PULL_REQUEST_SETTING =
  'Settings > Actions > General > Workflow permissions: turn on "Allow GitHub Actions to create and approve pull requests"';

export async function init(options: InitOptions): Promise<number> {
  const result = await withCheckout((checkout) => writeSetUp(checkout, options));
  process.stdout.write(`${options.json ? inertJson(result) : describe(result)}\n`);
  return 0;
}

async function writeSetUp({ repo, files }: Checkout, options: InitOptions): Promise<Result> {
  const cwd = process.cwd();
  const { action = PLACEHOLDER_ACTION } = options;
  if (!/^[\w.-]+\/[\w./-]+@[\w./-]+$/.test(action))
    throw new SetupError(`--action is "${action}". Give owner/name@ref, such as acme/errand@v1.`);
  const access = accessTo(options.model ?? DEFAULT_MODEL);
  const workingDirectory = workingDirectoryIn(repo.root, cwd, options.workingDirectory);
  const current = readLocalPolicy(repo.root, cwd, undefined);
  // With no version at hand, a matrix gives its newest.
  const plan = await planChecks(files, {
    checks: current.checks,
    setup: "auto",
    policyFile: current.file,
    workingDirectory,
    sandbox: true,
    versions: {},
    branch: await defaultBranchOf(repo),
    readRemote: remoteReader(),
  });
  const toolchains = toolchainSteps(plan, folderOf(files, workingDirectory));

  const folder = GITEA_FOLDERS.find((name) => files.paths.some((path) => path.startsWith(name)));
  const isGitea = Boolean(options.gitea ?? folder);
  const [existing] = await findErrandSteps(files);
  const workflow = existing
    ? { path: existing.file, status: "kept" as const }
    : create(
        repo.root,
        `${folder ?? ".github/workflows/"}errand.yml`,
        workflowText({ ...access, action, policy: current, workingDirectory, toolchains, isGitea }),
      );
  const secret = existing ? keySecretOf(existing) : access.secret;
  const add = (what: string, kind: "secret" | "variable", name: string): string =>
    isGitea
      ? `Add ${what} as the ${kind} ${name}, under Settings > Actions.`
      : `Add ${what} as a repository ${kind}: gh ${kind} set ${name}`;
  const next = [
    secret && add("the model's key", "secret", secret),
    !existing && access.urlVariable && add("the model's address", "variable", access.urlVariable),
    isGitea ? !existing && add(GITEA_TOKEN, "secret", TOKEN_SECRET) : `In the repository's ${PULL_REQUEST_SETTING}.`,
    (existing?.uses ?? action) === PLACEHOLDER_ACTION &&
      `In ${workflow.path}, replace OWNER with the owner of errand's repository.`,
  ];
  return {
    files: [workflow, create(repo.root, DEFAULT_POLICY_FILE, policyText(action))],
    tools: (await detectProjects(files, workingDirectory)).map(({ tool }) => tool),
    checks: checksOf(plan.jobs).map(({ run }) => run),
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

/** Only comments, since the defaults follow the repository's CI as it changes. */
function policyText(action: string): string {
  const folder = action.replace(/^([^/]+\/[^/@]+)([^@]*)@(.*)$/, "$1/$3$2");
  const schema = `# yaml-language-server: $schema=https://raw.githubusercontent.com/${folder}/errand.schema.json\n\n`;
  return `${action === PLACEHOLDER_ACTION ? "" : schema}# What errand may do in this repository. Every key is optional; \`errand doctor\` tries this file out.

# The checks and their set-up come from your workflows; \`errand checks\` lists them. To name your own:
# checks: [./run-tests.sh]

# The model's commands have no network. To let it change dependencies, name your registry's hosts.
# network: { allow: [packages.example.com] }

# The ceilings of one run. The cost is in US dollars.
# limits: { timeout: 30m, cost: 5 }
`;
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

function describe({ files, checks, next }: Result): string {
  const paint = painter(process.stdout);
  const found =
    checks.length > 0
      ? `Found ${checks.length === 1 ? "one check" : `${checks.length} checks`}, which errand will set up and run. To list them: errand checks`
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
