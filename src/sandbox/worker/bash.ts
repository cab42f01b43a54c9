import { type ChildProcess, type StdioOptions, spawn } from "node:child_process";
import { constants } from "node:os";

/** In a session of its own, so that a `kill 0` reaches nothing else. */
export function spawnBash(
  script: string,
  args: string[],
  env: Record<string, string>,
  stdio: StdioOptions,
): ChildProcess {
  // Without --norc, bash takes a socket on stdin for a remote login and reads .bashrc.
  const child = spawn("bash", ["--norc", "-c", script, "bash", ...args], { cwd: "/", env, stdio, detached: true });
  child.stdin?.on("error", () => {});
  return child;
}

export function isRunning(child: ChildProcess): boolean {
  return child.exitCode === null && child.signalCode === null;
}

/** As a shell gives it: 128 and the number of the signal, for a process that one ended. */
export function exitCodeOf(child: ChildProcess): Promise<number> {
  return new Promise((resolve, reject) => {
    child.on("error", reject);
    child.on("exit", (code, signal) => resolve(code ?? 128 + (signal ? constants.signals[signal] : 0)));
  });
}
