import { posix } from "node:path";
import { SetupError, messageOf } from "../errors.ts";
import { readText } from "../git/trees.ts";
import type { Repository } from "../git/types.ts";
import { DEFAULT_POLICY_FILE } from "../policy/defaults.ts";
import { parsePolicy } from "../policy/parse.ts";
import type { Policy } from "../policy/types.ts";
import type { IntakeOptions } from "./types.ts";

/** The repository as the forge has it now, and what its trusted commit says. */
export interface RepositoryState {
  branches: Map<string, string>;
  defaultBranch: string;
  trusted: string;
  /** The tip of the default branch. Only a dispatched run trusts another commit. */
  defaultCommit?: string;
  /** The defaults if the file is invalid. Their trigger still tells whether to answer with `policyFault`. */
  policy: Policy;
  policyFault?: SetupError;
  /** The trusted commit's files in the folders that hold settings. */
  paths: string[];
  readTemplate(): Promise<string | undefined>;
}

interface Settings {
  paths: string[];
  policyText: string | undefined;
}

const TEMPLATE_FOLDERS = [".github/", "", "docs/", ".gitea/", ".forgejo/"];

export async function readRepository(options: IntakeOptions): Promise<RepositoryState> {
  const { forge, remote, inputs } = options;
  const { context, signal } = forge;
  const { repo } = remote;
  const file = posix.normalize(inputs.policyFile);
  if (/^(\/|\.\.\/)|\n/.test(file)) {
    throw new SetupError(`The input "policy_file" must be a path inside the repository, but is "${file}".`);
  }

  const [branches, defaultBranch, checkedOut] = await Promise.all([
    listBranches(options),
    context.payload.repository?.default_branch ?? forge.defaultBranch(),
    // The checkout is nearly always the trusted commit, so it is read while the forge is asked.
    repo.head && readSettings(repo, repo.head, file).catch(() => undefined),
  ]);
  const isDispatched = context.event === "workflow_dispatch" && context.sha !== "";
  const defaultCommit = branches.get(defaultBranch);
  const trusted = isDispatched ? context.sha : defaultCommit;
  if (!trusted) throw new SetupError(`The default branch, ${defaultBranch}, has no commit yet. Push one first.`);
  await remote.fetch([trusted, defaultCommit ?? trusted], signal);
  const settings = (trusted === repo.head && checkedOut) || (await readSettings(repo, trusted, file));

  const readTemplate = async (): Promise<string | undefined> => {
    const path = templateAmong(settings.paths);
    return path === undefined ? undefined : readText(repo, trusted, path);
  };
  const repository = { branches, defaultBranch, trusted, defaultCommit, paths: settings.paths, readTemplate };
  try {
    refuseMisplacedPolicy(settings, file, isDispatched ? "the dispatched commit" : defaultBranch);
    return { ...repository, policy: parsePolicy(settings.policyText, file) };
  } catch (error) {
    if (!(error instanceof SetupError)) throw error;
    return { ...repository, policy: parsePolicy(undefined, file), policyFault: error };
  }
}

async function listBranches({ forge, remote }: IntakeOptions): Promise<Map<string, string>> {
  try {
    return await remote.branches(forge.signal);
  } catch (error) {
    if (!/\b40[134]\b|not found|Authentication failed|could not read Username/.test(messageOf(error))) throw error;
    throw new SetupError(
      `The "github_token" input may not read ${remote.url}. Check the token, and that the job's permissions have "contents: write". (${messageOf(error)})`,
    );
  }
}

async function readSettings(repo: Repository, commit: string, file: string): Promise<Settings> {
  const folders = [...TEMPLATE_FOLDERS, ".github/workflows/", `${posix.dirname(file)}/`].map((folder) => folder || ".");
  const [listing, policyText] = await Promise.all([
    repo.git(["ls-tree", "-z", "--name-only", commit, "--", ...folders]),
    readText(repo, commit, file),
  ]);
  return { paths: listing.split("\0"), policyText };
}

/** If a misnamed policy were ignored, its author would rely on rules that are not in force. */
function refuseMisplacedPolicy({ paths, policyText }: Settings, file: string, place: string): void {
  if (policyText !== undefined) return;
  const loosely = (path: string): string => path.toLowerCase().replace(/\.yaml$/, ".yml");
  const near = paths.find((path) => loosely(path) === loosely(file));
  if (near === file) throw new SetupError(`${file} on ${place} is not a file that can be read.`);
  if (near) throw new SetupError(`${place} has ${near}, but errand reads ${file}. Rename it, or set "policy_file".`);
  if (file !== DEFAULT_POLICY_FILE) {
    throw new SetupError(`The input "policy_file" names ${file}, which is not on ${place}. Commit it there.`);
  }
}

function templateAmong(paths: string[]): string | undefined {
  const templates = paths.filter((path) => /(^|\/)pull_request_template\.(md|txt)$/i.test(path));
  return TEMPLATE_FOLDERS.flatMap((folder) => templates.filter((path) => path === folder + posix.basename(path)))[0];
}
