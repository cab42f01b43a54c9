// Runs the built command line as a user does: through pipes, or in a real terminal.
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { onTestFinished, vi } from "vitest";
import { startModelServer } from "../../support/model-server.ts";
import { DIST, lacks } from "../../support/needs.ts";
import { makeRepo, tempDir } from "../../support/repo.ts";

export const CLI = join(DIST, "cli.js");
export const KEY = ["dummy", "model", "key", "0123456789"].join("-");
export const SANDBOXED = !lacks("sandbox");

const plainEnv = () => ({ PATH: process.env.PATH, HOME: tempDir(), TMPDIR: tempDir(), LANG: "C.UTF-8" });

export function errand(args, { env, input = "", ...options } = {}) {
  const all = { env: { ...plainEnv(), ...env }, extendEnv: false, reject: false, input, ...options };
  return execa(process.execPath, [CLI, ...args], all);
}

/** A repository, and the variables that point errand at a scripted model. */
export async function project(script, { policy = {}, files } = {}) {
  const cwd = makeRepo({ "notes.txt": "one\n", ".github/errand.yml": JSON.stringify(policy), ...files });
  const server = await startModelServer(script, { key: KEY });
  onTestFinished(server.close);
  const env = { ERRAND_MODEL: "compatible/small", ERRAND_BASE_URL: server.url, ERRAND_API_KEY: KEY };
  if (!SANDBOXED) env.ERRAND_SANDBOX = "off";
  return {
    cwd,
    env,
    requests: server.requests,
    run: (args, options) => errand(["run", ...args], { cwd, ...options, env: { ...env, ...options?.env } }),
    read: (path) => (existsSync(join(cwd, path)) ? readFileSync(join(cwd, path), "utf8") : undefined),
  };
}

/** Starts a program under a tmux server of its own. The screen ends with `[exit CODE]` when it is done. */
export function inTerminal(argv, { cwd, env }) {
  const socket = join(tempDir(), "tmux");
  const options = { env: { ...plainEnv(), ...env }, encoding: "utf8" };
  const tmux = (...args) => execFileSync("tmux", ["-u", "-f", "/dev/null", "-S", socket, ...args], options);
  const script = 'trap : INT; "$@"; echo "[exit $?]"; read line';
  tmux("new-session", "-d", "-x", "100", "-y", "50", "-c", cwd, "sh", "-c", script, "sh", ...argv);
  onTestFinished(() => tmux("kill-server"));
  const screen = (...flags) => tmux("capture-pane", "-p", "-J", "-S", "-200", ...flags);
  const until = (pattern) =>
    vi.waitFor(
      () => {
        const text = screen();
        if (!pattern.test(text)) throw new Error(`The screen lacks ${pattern}:\n${text}`);
        return text;
      },
      { timeout: 60_000, interval: 100 },
    );
  return { tmux, screen, until, press: (key) => tmux("send-keys", key) };
}
