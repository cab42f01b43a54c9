import { existsSync, readFileSync, rmSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import type { ReadRemote } from "../checks/types.ts";
import { SetupError } from "../errors.ts";
import { defaultBranchOf, findDefaultCommit, openRepository } from "../git/repository.ts";
import { snapshotWorkingTree } from "../git/working-tree.ts";
import { connectModels } from "../models/model.ts";
import type { Model } from "../models/types.ts";
import { DEFAULT_POLICY_FILE } from "../policy/defaults.ts";
import { withOverrides } from "../policy/overrides.ts";
import { parsePolicy } from "../policy/parse.ts";
import type { Policy } from "../policy/types.ts";
import { mayHoldSecrets } from "../sandbox/credentials.ts";
import { createRedactor, type Redactor } from "../secrets/redactor.ts";
import { secretsIn } from "../secrets/shapes.ts";
import { makeTempFolder } from "../state-file.ts";
import { dismissCommitted } from "./leaks.ts";
import { folderInside, parseOutputSchema } from "./settings.ts";
import type { RunSetup } from "./types.ts";

/** The flags that the commands share. */
export interface RunFlags {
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
  /** Relative to the current folder, which is the default. */
  workingDirectory?: string;
}

interface LocalOptions extends RunFlags {
  cwd: string;
  env: NodeJS.ProcessEnv;
  readRemote?: ReadRemote;
}

/** All that a session needs, apart from a listener. */
export type LocalSetup = Omit<RunSetup, "onEvent">;

/** A run that needs no GitHub: it starts from the working tree as it stands, and trusts it. */
export async function prepareLocal(options: LocalOptions): Promise<LocalSetup> {
  const { cwd, env, apiKey } = options;
  const stateDir = makeTempFolder();

  try {
    const repo = await openRepository(cwd, stateDir);
    const policy = withOverrides(readLocalPolicy(repo.root, cwd, options.policyFile), options);
    const { sandbox = "required" } = options;
    const workingDirectory = workingDirectoryIn(repo.root, cwd, options.workingDirectory);
    const redactor = createRedactor([apiKey], secretsIn(env));
    const [{ commit, tree }, defaultCommit, models] = await Promise.all([
      snapshotWorkingTree(repo, mayHoldSecrets(repo.root)),
      findDefaultCommit(repo),
      connectLocalModels(options, policy.models, redactor, env),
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

export function connectLocalModels(
  { model = "", apiKey, baseUrl, headers }: RunFlags,
  settings: Policy["models"],
  redactor: Redactor,
  env = process.env,
): Promise<Model[]> {
  return connectModels({ model, apiKey, baseUrl, headers, settings, env, onSecret: (secret) => redactor.add(secret) });
}

/** A file that the user names must exist; the default one need not. */
export function readLocalPolicy(root: string, cwd: string, named: string | undefined): Policy {
  const path = named === undefined ? join(root, DEFAULT_POLICY_FILE) : resolve(cwd, named);
  const text = existsSync(path) ? new TextDecoder().decode(readFileSync(path)) : undefined;
  if (text === undefined && named !== undefined)
    throw new SetupError(`--policy-file names ${named}, which does not exist.`);
  return parsePolicy(text, relative(root, path));
}

/** The flag `--working-directory`, as a path from the top of the checkout. */
export function workingDirectoryIn(root: string, cwd: string, named = "."): string {
  return folderInside(root, resolve(cwd, named), "--working-directory");
}
