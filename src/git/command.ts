import { execa } from "execa";
import { encodePath } from "../paths.ts";
import type { GitOptions } from "./types.ts";

export class GitError extends Error {
  override name = "GitError";
  readonly exitCode: number | undefined;
  readonly stdout: Buffer;

  constructor(message: string, exitCode: number | undefined, stdout: Buffer) {
    super(message);
    this.exitCode = exitCode;
    this.stdout = stdout;
  }
}

/** Variables that would point git at another repository or change how it reads paths. */
const REDIRECTS =
  /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES|NAMESPACE|.*_PATHSPECS|EXTERNAL_DIFF|DIFF_OPTS|TRACE.*)$/;

/** The job's own settings stay in force, for its proxy and certificates, apart from those that run programs. */
const SETTINGS = ["core.hooksPath=/dev/null", "core.fsmonitor=false", "gc.auto=0", "maintenance.auto=false"];

export async function runGit(args: string[], options: GitOptions & { cwd?: string } = {}): Promise<Buffer> {
  const { cwd, input, signal } = options;
  signal?.throwIfAborted();
  const inherited = Object.fromEntries(Object.entries(process.env).filter(([name]) => !REDIRECTS.test(name)));
  const env = { ...inherited, GIT_TERMINAL_PROMPT: "0", GIT_OPTIONAL_LOCKS: "0", LC_ALL: "C", ...options.env };
  const child = execa("git", [...SETTINGS.flatMap((setting) => ["-c", setting]), ...args], {
    cwd,
    env,
    extendEnv: false,
    input: typeof input === "string" ? encodePath(input) : (input ?? ""),
    encoding: "buffer",
    stripFinalNewline: false,
    maxBuffer: Infinity,
    reject: false,
    // Its own process group: a Ctrl-C in a terminal must not kill the git that is saving the work.
    detached: true,
  });
  const stop = (): void => endGroup(child.pid);
  signal?.addEventListener("abort", stop);
  const result = await child;
  signal?.removeEventListener("abort", stop);
  // Both are missing when git could not be started.
  const [stdout, stderr] = [Buffer.from(result.stdout ?? []), Buffer.from(result.stderr ?? [])];
  if (result.exitCode === 0) return stdout;
  signal?.throwIfAborted();
  const name = args.find((arg) => /^[a-z][a-z-]*$/.test(arg));
  const detail =
    stderr.toString().trim() || result.originalMessage || `it ended with ${result.exitCode ?? result.signal}`;
  throw new GitError(`git ${name} failed: ${detail}`, result.exitCode, stdout);
}

/** Git's transport is a child of git's, and would outlive it and hold its output open. */
function endGroup(pid: number | undefined, signal: NodeJS.Signals = "SIGTERM"): void {
  if (pid === undefined) return;
  try {
    process.kill(-pid, signal);
    if (signal === "SIGTERM") setTimeout(() => endGroup(pid, "SIGKILL"), 500).unref();
  } catch {
    // It has ended already.
  }
}

/** Asks git about the checkout itself, which in a container job belongs to another user. Gives trimmed text. */
export async function gitInCheckout(folder: string, ...args: string[]): Promise<string> {
  return (await runGit(["-c", "safe.directory=*", "-C", folder, ...args])).toString().trim();
}
