import { execFileSync } from "node:child_process";
import { mkdirSync } from "node:fs";
import { cpus, tmpdir, totalmem } from "node:os";
import { join } from "node:path";

/** Installs and fixtures are kept here between runs. Trials run as `nobody`, so it is outside any home. */
export const WORK = process.env.ERRAND_BENCH_DIR ?? join(tmpdir(), "errand-bench");
mkdirSync(WORK, { recursive: true });

export const sh = (script, cwd = WORK, env = {}) =>
  execFileSync("bash", ["-euo", "pipefail", "-c", script], {
    cwd,
    env: { ...process.env, ...env },
    encoding: "utf8",
    stdio: "pipe",
    maxBuffer: 2 ** 28,
  }).trim();

export const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
export const median = (numbers) => numbers.toSorted((a, b) => a - b)[Math.floor(numbers.length / 2)];
export const now = () => performance.timeOrigin + performance.now();

export const figure = (number, digits = 0) =>
  number === undefined
    ? "–"
    : number.toLocaleString("en-US", { minimumFractionDigits: digits, maximumFractionDigits: digits });

export const table = ([head, ...rows]) =>
  [head, head.map((_, index) => (index === 0 ? "---" : "--:")), ...rows]
    .map((cells) => `| ${cells.join(" | ")} |`)
    .join("\n");

export const describeMachine = () =>
  `${cpus().length} cores (${cpus()[0].model.trim()}), ${Math.round(totalmem() / 2 ** 30)} GB, Node ${process.versions.node}, ${sh("git --version").replace(" version", "")}`;
