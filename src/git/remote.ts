import { existsSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { timeLimit } from "../abort.ts";
import { GitError } from "./command.ts";
import { isPartialClone } from "./repository.ts";
import { missingFiles } from "./trees.ts";
import type { GitOptions, Repository } from "./types.ts";

/** The forge's copy of the repository. Its token lives in the environment of errand's own git, never on disk. */
export interface Remote {
  url: string;
  /** Use it in place of the repository that was given: after a partial clone it fetches what it finds missing. */
  repo: Repository;
  /** Any git command, with the credential for `url`. It is tried once. */
  git(args: string[], options?: GitOptions): Promise<string>;
  /** Every branch with its tip, as of now. */
  branches(signal: AbortSignal): Promise<Map<string, string>>;
  /** Brings in the commits that are not here yet. After a shallow clone they come without their history. */
  fetch(commits: string[], signal: AbortSignal): Promise<void>;
  /** Brings in that many commits of history behind each; Infinity brings all. */
  deepen(commits: string[], depth: number, signal: AbortSignal): Promise<void>;
  /** Brings in the files that a sparse checkout left out, unless they are too many or take too long. */
  fetchMissingFiles(tree: string, signal: AbortSignal): Promise<void>;
  /** Rejects when the token may not push. Changes nothing. */
  checkPush(signal: AbortSignal): Promise<void>;
}

const SILENCE_SECONDS = 60;
const RETRY_WAITS_MS = [500, 2000];
const TRANSIENT = /error: (5\d\d|429)|HTTP (5\d\d|429)|Connection reset|Empty reply|early EOF|unexpected disconnect/i;
const MAX_MISSING_FILES = 20_000;
const MISSING_FILES_MS = 60_000;
const FETCH_FLAGS = ["--quiet", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head"];
const WHOLE_HISTORY = 2 ** 31 - 1;

export function connectRemote(checkout: Repository, { url, token }: { url: string; token: string }): Remote {
  const partial = isPartialClone(checkout);
  const env = asEnvironment([...connectionSettings(url, token), ...(partial ? promisorSettings(url) : [])]);
  const authorised = (options?: GitOptions): GitOptions => ({ ...options, env: { ...env, ...options?.env } });
  const git: Remote["git"] = (args, options) => checkout.git(args, authorised(options));

  const read = async (args: string[], signal: AbortSignal): Promise<string> => {
    for (let attempt = 0; ; attempt++) {
      try {
        return await git(args, { signal });
      } catch (error) {
        const wait = RETRY_WAITS_MS[attempt];
        if (wait === undefined || !(error instanceof GitError && TRANSIENT.test(error.message))) throw error;
        await sleep(wait, undefined, { signal });
      }
    }
  };

  // Fetches run one at a time, because each locks the list of shallow commits.
  const inTurn = pLimit(1);
  const present = new Set([checkout.head]);
  const download = async (commits: string[], depth: number | undefined, signal: AbortSignal): Promise<void> => {
    const flags = [...FETCH_FLAGS];
    if (depth !== undefined) flags.push(`--depth=${Math.min(depth, WHOLE_HISTORY)}`);
    // A ref tells later fetches what is here already.
    await read(["fetch", ...flags, url, ...commits.map((commit) => `${commit}:refs/fetched/${commit}`)], signal);
  };

  return {
    url,
    repo: partial
      ? { ...checkout, git, gitBytes: (args, given) => checkout.gitBytes(args, authorised(given)) }
      : checkout,
    git,
    async branches(signal) {
      const listing = await read(["ls-remote", "--heads", url], signal);
      return new Map(
        [...listing.matchAll(/^(\w+)\trefs\/heads\/(.+)$/gm)].map(([, tip = "", name = ""]) => [name, tip]),
      );
    },
    fetch: (commits, signal) =>
      inTurn(async () => {
        const wanted = [...new Set(commits)].filter((commit) => !present.has(commit));
        const missing = await absentAmong(checkout, wanted);
        if (missing.length > 0) await download(missing, isShallow(checkout) ? 1 : undefined, signal);
        for (const commit of wanted) {
          // Counting lines makes git fetch the files that differ from the checkout's. Workspaces cannot fetch.
          if (partial && checkout.head) await read(["diff-tree", "-r", "--shortstat", checkout.head, commit], signal);
          present.add(commit);
        }
      }),
    deepen: (commits, depth, signal) => inTurn(() => download([...new Set(commits)], depth, signal)),
    async fetchMissingFiles(tree, signal) {
      const files = partial ? await missingFiles(checkout, tree, ".") : [];
      if (files.length === 0 || files.length > MAX_MISSING_FILES) return;
      // As git's own lazy fetch does. If it fails, the checks report the files as missing.
      const fetch = ["-c", "fetch.negotiationAlgorithm=noop", "fetch", "forge"];
      const args = [...fetch, ...FETCH_FLAGS, "--filter=blob:none", "--stdin"];
      const input = files.map(({ id }) => `${id}\n`).join("");
      const limit = AbortSignal.any([signal, timeLimit(MISSING_FILES_MS)]);
      await inTurn(() => git(args, { input, signal: limit })).catch(() => {});
    },
    async checkPush(signal) {
      // The pattern matches nothing, so git checks the permission and sends no object.
      await read(["push", "--dry-run", url, "refs/nothing/*:refs/nothing/*"], signal);
    },
  };
}

function connectionSettings(url: string, token: string): [string, string][] {
  return [
    // The empty value drops any header that the job has stored: GitHub refuses a request with two.
    [`http.${url}.extraHeader`, ""],
    [`http.${url}.extraHeader`, `Authorization: Basic ${Buffer.from(`x-access-token:${token}`).toString("base64")}`],
    ["credential.helper", ""],
    // The longest match wins, so the job's own rewrites, to SSH or to another token, do not apply.
    [`url.${url}.insteadOf`, url],
    [`url.${url}.pushInsteadOf`, url],
    ["http.lowSpeedLimit", "1"],
    ["http.lowSpeedTime", String(SILENCE_SECONDS)],
    // Version 2 lets any commit be asked for by its id.
    ["protocol.version", "2"],
  ];
}

function promisorSettings(url: string): [string, string][] {
  return [
    ["remote.forge.url", url],
    ["remote.forge.promisor", "true"],
  ];
}

/** Arguments would show the token to every process on the machine. */
function asEnvironment(settings: [string, string][]): Record<string, string> {
  const first = Number(process.env.GIT_CONFIG_COUNT) || 0;
  const env: Record<string, string> = { GIT_CONFIG_COUNT: String(first + settings.length), GIT_ASKPASS: "" };
  for (const [index, [key, value]] of settings.entries()) {
    env[`GIT_CONFIG_KEY_${first + index}`] = key;
    env[`GIT_CONFIG_VALUE_${first + index}`] = value;
  }
  return env;
}

async function absentAmong(repo: Repository, commits: string[]): Promise<string[]> {
  if (commits.length === 0) return [];
  const answers = await repo.git(["cat-file", "--batch-check"], { input: `${commits.join("\n")}\n` });
  return commits.filter((commit) => answers.includes(`${commit} missing`));
}

function isShallow(repo: Repository): boolean {
  return repo.head === undefined || existsSync(join(repo.gitDir, "shallow"));
}
