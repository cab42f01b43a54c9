import { spawn } from "node:child_process";
import { join } from "node:path";
import type { Layout, WorkerSetup } from "../protocol.ts";
import type { EditLog } from "./edits.ts";

const TIMEOUT_MS = 300_000;

interface Options {
  input?: string | Buffer;
  /** Another index than the one that describes the starting tree. */
  index?: string;
  /** Another git directory and work tree than the workspace's. */
  at?: { gitDir: string; workTree: string };
}

/** Git on the workspace's files, with a git directory that is not the model's. */
export interface Git {
  (args: string[], options?: Options): Promise<Buffer>;
  dir: string;
}

/** All that taking a snapshot needs. */
export interface Context {
  git: Git;
  root: string;
  layout: Layout;
  edits: EditLog;
}

export function createGit({ root, privateDir, env }: WorkerSetup): Git {
  const dir = join(privateDir, "snapshots.git");
  const git = (args: string[], { input, index, at }: Options = {}): Promise<Buffer> =>
    new Promise((resolve, reject) => {
      const child = spawn("git", ["-c", "gc.auto=0", "-c", "core.hooksPath=/dev/null", ...args], {
        cwd: at?.workTree ?? root,
        timeout: TIMEOUT_MS,
        env: {
          PATH: env.PATH,
          LC_ALL: "C",
          GIT_CONFIG_GLOBAL: "/dev/null",
          GIT_CONFIG_NOSYSTEM: "1",
          GIT_LFS_SKIP_SMUDGE: "1",
          GIT_DIR: at?.gitDir ?? dir,
          GIT_WORK_TREE: at?.workTree ?? root,
          GIT_INDEX_FILE: index,
        },
      });
      const stdout: Buffer[] = [];
      let stderr = "";
      child.stdout.on("data", (chunk: Buffer) => stdout.push(chunk));
      child.stderr.on("data", (chunk: Buffer) => (stderr = (stderr + chunk).slice(-2000)));
      child.stdin.on("error", () => {}).end(input);
      child.on("error", reject).on("close", (code) => {
        if (code === 0) resolve(Buffer.concat(stdout));
        else reject(new Error(`git ${args.find((arg) => /^[a-z][a-z-]+$/.test(arg))} failed: ${stderr.trim()}`));
      });
    });
  return Object.assign(git, { dir });
}
