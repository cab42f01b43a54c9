import { spawn } from "node:child_process";
import { encodePath } from "./bytes.ts";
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

/** On Node's own `spawn`: a dozen of these come before the first model request, and execa would double their cost. */
export async function runGit(args: string[], options: GitOptions & { cwd?: string } = {}): Promise<Buffer> {
  const { cwd, input, signal } = options;
  signal?.throwIfAborted();
  const inherited = Object.fromEntries(Object.entries(process.env).filter(([name]) => !REDIRECTS.test(name)));
  const env = { ...inherited, GIT_TERMINAL_PROMPT: "0", GIT_OPTIONAL_LOCKS: "0", LC_ALL: "C", ...options.env };
  // Its own process group: a Ctrl-C in a terminal must not kill the git that is saving the work.
  const child = spawn("git", [...SETTINGS.flatMap((setting) => ["-c", setting]), ...args], {
    cwd,
    env,
    detached: true,
  });
  const [stdout, stderr]: [Buffer[], Buffer[]] = [[], []];
  child.stdout.on("data", (chunk: Buffer) => stdout.push(chunk));
  child.stderr.on("data", (chunk: Buffer) => stderr.push(chunk));
  child.on("error", (error) => stderr.push(Buffer.from(error.message)));
  // Git may fail before it has read its input, and its own message says why.
  child.stdin.on("error", () => {}).end(typeof input === "string" ? encodePath(input) : input);

  const stop = (): void => endGroup(child.pid);
  signal?.addEventListener("abort", stop);
  const exitCode = await new Promise<number | null>((resolve) => child.on("close", resolve));
  signal?.removeEventListener("abort", stop);
  if (exitCode === 0) return Buffer.concat(stdout);
  signal?.throwIfAborted();
  const name = args.find((arg) => /^[a-z][a-z-]*$/.test(arg));
  const detail = Buffer.concat(stderr).toString().trim() || `it ended with ${exitCode ?? child.signalCode}`;
  throw new GitError(`git ${name} failed: ${detail}`, exitCode ?? undefined, Buffer.concat(stdout));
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
