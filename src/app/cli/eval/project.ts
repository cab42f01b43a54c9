import { mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Origin } from "../../../checks/types.ts";
import { SetupError } from "../../../errors.ts";
import { checkOutAlone, defaultBranchOf, findDefaultCommit, openRepository } from "../../../git/repository.ts";
import type { Repository } from "../../../git/types.ts";
import { withOverrides } from "../../../policy/overrides.ts";
import type { Policy } from "../../../policy/types.ts";
import { dismissCommitted } from "../../../run/leaks.ts";
import { readLocalPolicy, type RunFlags, workingDirectoryIn } from "../../../run/local.ts";
import type { RunSetup } from "../../../run/types.ts";
import { probeSandbox } from "../../../sandbox/probe.ts";
import { removeFolder } from "../../../sandbox/removal.ts";
import { createRedactor, type Redactor } from "../../../secrets/redactor.ts";
import { secretsIn } from "../../../secrets/shapes.ts";
import { makeTempFolder, userStateFolder } from "../../../state-file.ts";
import { remoteReader } from "../checkout.ts";

/** The user's repository, and the settings that all attempts share. */
export interface Project extends Pick<RunSetup, "repo" | "policy" | "sandbox" | "workingDirectory"> {
  /** The commit of the default branch where the search for tasks begins. */
  tip: string;
  origin: Origin;
  redactor: Redactor;
  close(): Promise<void>;
}

/** The project as it was at one commit, in a checkout of its own. */
export type PastProject = Omit<Project, "tip"> & { trusted: string; defaultCommit: string; installed: string };

export async function openProject(flags: RunFlags): Promise<Project> {
  const cwd = process.cwd();
  const { sandbox = "required" } = flags;
  const stateDir = makeTempFolder(tmpdir(), "errand-eval-");
  const close = (): Promise<void> => removeFolder(stateDir, sandbox === "required");
  try {
    const repo = await openRepository(cwd, stateDir);
    const policy = withOverrides(readLocalPolicy(repo.root, cwd, flags.policyFile), { timeout: flags.timeout });
    const workingDirectory = workingDirectoryIn(repo.root, cwd, flags.workingDirectory);
    const tip = await findTip(repo);
    const probe = sandbox === "required" && (await probeSandbox());
    if (probe && "problem" in probe) throw new SetupError(probe.problem);
    const redactor = createRedactor([flags.apiKey], secretsIn(process.env));
    const origin = { branch: await defaultBranchOf(repo), readRemote: remoteReader() };
    return { repo, tip, policy: forThePast(policy), sandbox, workingDirectory, origin, redactor, close };
  } catch (error) {
    await close();
    throw error;
  }
}

/** Set-up runs old commits with the network, so they must be the default branch's. */
async function findTip(repo: Repository): Promise<string> {
  const tip = await findDefaultCommit(repo);
  if (!tip) {
    throw new SetupError(
      "Tasks come from the default branch, and no commit of it was found. Run `git remote set-head origin --auto`.",
    );
  }
  return tip;
}

/**
 * No job has installed anything, so set-up is automatic unless the policy has its own. A host or an MCP server could
 * serve the finished change, so hosts stay allowed only where that set-up needs them.
 */
function forThePast(policy: Policy): Policy {
  const { setup = "auto", network } = policy;
  const allow = setup !== "auto" && setup.length > 0 ? network.allow : [];
  return { ...policy, setup, mcp: {}, network: { ...network, allow } };
}

/** A checkout that has nothing later than `commit`, and whose commands see neither the user's nor saved results. */
export async function openPast(project: Project, commit: string): Promise<PastProject> {
  const { repo: source, policy, sandbox, redactor } = project;
  const folder = mkdtempSync(join(source.stateDir, "past-"));
  const root = join(folder, "checkout");
  await checkOutAlone(source, commit, root);
  const opened = await openRepository(root, join(folder, "state"));
  const repo = { ...opened, concealed: [source.root, source.checkoutCommonDir, source.stateDir, userStateFolder()] };
  await dismissCommitted(repo, commit, redactor);
  // An explicit set-up runs when a tree's dependencies differ from those installed, which here are none.
  const installed = policy.setup !== "auto" && policy.setup?.length ? await repo.git(["mktree"]) : commit;
  const close = (): Promise<void> => removeFolder(folder, sandbox === "required");
  return { ...project, repo, trusted: commit, defaultCommit: commit, installed, close };
}
