import { execa } from "execa";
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
  const inherited = Object.entries(process.env).filter(([name]) => !REDIRECTS.test(name));
  options.signal?.throwIfAborted();
  const subprocess = execa("git", [...SETTINGS.flatMap((setting) => ["-c", setting]), ...args], {
    cwd: options.cwd,
    env: {
      ...Object.fromEntries(inherited),
      GIT_TERMINAL_PROMPT: "0",
      GIT_OPTIONAL_LOCKS: "0",
      LC_ALL: "C",
      ...options.env,
    },
    extendEnv: false,
    input: options.input ?? "",
    // Its own process group: a Ctrl-C in a terminal must not kill the git that is saving the work.
    detached: true,
    encoding: "buffer",
    stripFinalNewline: false,
    maxBuffer: 2 ** 30,
    reject: false,
  });
  const stop = (): void => endGroup(subprocess.pid);
  options.signal?.addEventListener("abort", stop);
  const result = await subprocess;
  options.signal?.removeEventListener("abort", stop);
  const stdout = Buffer.from(result.stdout ?? []);
  if (!result.failed) return stdout;
  options.signal?.throwIfAborted();
  const detail =
    Buffer.from(result.stderr ?? [])
      .toString()
      .trim() ||
    result.originalMessage ||
    `exit code ${result.exitCode}`;
  throw new GitError(
    `git ${args.find((arg) => /^[a-z-]+$/.test(arg) && !arg.startsWith("-"))} failed: ${detail}`,
    result.exitCode,
    stdout,
  );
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
