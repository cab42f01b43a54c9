import { existsSync, mkdtempSync, readFileSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, relative, resolve } from "node:path";
import type { ReadRemote } from "../checks/types.ts";
import { SetupError } from "../errors.ts";
import { defaultBranchOf, findDefaultCommit, openRepository } from "../git/repository.ts";
import { snapshotWorkingTree } from "../git/working-tree.ts";
import { connectModels } from "../models/model.ts";
import { DEFAULT_POLICY_FILE } from "../policy/defaults.ts";
import { withOverrides } from "../policy/overrides.ts";
import { parsePolicy } from "../policy/parse.ts";
import type { Policy } from "../policy/types.ts";
import { mayHoldSecrets } from "../sandbox/credentials.ts";
import { createRedactor } from "../secrets/redactor.ts";
import { secretsIn } from "../secrets/shapes.ts";
import { dismissCommitted } from "./leaks.ts";
import { folderInside, parseOutputSchema } from "./settings.ts";
import type { RunSetup } from "./types.ts";

export interface LocalOptions {
  cwd: string;
  env: NodeJS.ProcessEnv;
  model?: string;
  apiKey?: string;
  baseUrl?: string;
  headers?: string;
  policyFile?: string;
  job?: string;
  timeout?: string;
  maxCost?: string;
  sandbox?: "required" | "off";
  outputSchema?: string;
  /** Relative to `cwd`, which is the default. */
  workingDirectory?: string;
  readRemote?: ReadRemote;
}

/** A run that needs no GitHub: it starts from the working tree as it stands, and trusts it. */
export async function prepareLocal(options: LocalOptions): Promise<Omit<RunSetup, "onEvent">> {
  const { cwd, env, apiKey, baseUrl, headers } = options;
  const stateDir = realpathSync(mkdtempSync(join(tmpdir(), "errand-")));

  try {
    const repo = await openRepository(cwd, stateDir);
    const policy = withOverrides(readLocalPolicy(repo.root, cwd, options.policyFile), options);
    const { sandbox = "required" } = options;
    const workingDirectory = folderInside(
      repo.root,
      resolve(cwd, options.workingDirectory ?? "."),
      "--working-directory",
    );
    const redactor = createRedactor([apiKey], secretsIn(env));
    const onSecret = (secret: string): void => redactor.add(secret);
    const [{ commit, tree }, defaultCommit, models] = await Promise.all([
      snapshotWorkingTree(repo, mayHoldSecrets(repo.root)),
      findDefaultCommit(repo),
      connectModels({ model: options.model ?? "", apiKey, baseUrl, headers, settings: policy.models, env, onSecret }),
    ]);
    // Only now, since connecting tells the redactor which values are the models' keys.
    await dismissCommitted(repo, repo.head, redactor);
    return {
      repo,
      start: { commit, tree, base: commit },
      trusted: commit,
      defaultCommit,
      origin: { branch: await defaultBranchOf(repo), readRemote: options.readRemote },
      installed: commit,
      policy,
      models,
      workingDirectory,
      sandbox,
      outputSchema: parseOutputSchema(options.outputSchema),
      redactor,
    };
  } catch (error) {
    rmSync(stateDir, { recursive: true, force: true });
    throw error;
  }
}

/** A file that the user names must exist; the default one need not. */
export function readLocalPolicy(root: string, cwd: string, named: string | undefined): Policy {
  const path = named === undefined ? join(root, DEFAULT_POLICY_FILE) : resolve(cwd, named);
  const text = existsSync(path) ? new TextDecoder().decode(readFileSync(path)) : undefined;
  if (text === undefined && named !== undefined)
    throw new SetupError(`--policy-file names ${named}, which does not exist.`);
  return parsePolicy(text, relative(root, path));
}

export type RunFlags = Omit<LocalOptions, "cwd" | "env">;
