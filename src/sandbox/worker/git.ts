import { isUtf8 } from "node:buffer";
import { spawn } from "node:child_process";
import { join } from "node:path";
import type { WorkerSetup } from "../protocol.ts";

const TIMEOUT_MS = 300_000;
const ODD_BYTE = 0xdc00;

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

/** For `-z` input. */
export function joined(paths: string[]): Buffer {
  return Buffer.concat(paths.map((path) => bytesOf(`${path}\0`)));
}

/** For `-z` output. A name that is not UTF-8 keeps each odd byte as a lone surrogate, for `bytesOf` to give back. */
export function fields(output: Buffer): string[] {
  const odd = (byte: string): string => String.fromCharCode(ODD_BYTE + byte.charCodeAt(0));
  return output
    .toString("latin1")
    .split("\0")
    .slice(0, -1)
    .map((field) => {
      const bytes = Buffer.from(field, "latin1");
      return isUtf8(bytes) ? bytes.toString() : field.replace(/[\x80-\xff]/g, odd);
    });
}

export function bytesOf(path: string): Buffer {
  const parts = path.split(/([\udc80-\udcff])/u);
  return Buffer.concat(
    parts.map((part, at) => Buffer.from(at % 2 ? [part.charCodeAt(0) - ODD_BYTE] : Buffer.from(part))),
  );
}
