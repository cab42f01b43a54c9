import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join, resolve } from "node:path";

export const ROOT = resolve(import.meta.dirname, "../..");
export const DIST = join(ROOT, "dist");
/** Real recordings, kept beside the checkout and read in place. */
export const DATA = resolve(ROOT, "../shared/data");

const succeeds = (script) => spawnSync("sh", ["-c", script], { stdio: "ignore" }).status === 0;

const PROBES = {
  data: () => existsSync(DATA),
  root: () => process.getuid() === 0,
  sandbox: () =>
    ["", "sudo -n"].some((prefix) => succeeds(`${prefix} unshare --mount --pid --net --fork true`)) ||
    succeeds("unshare --user --map-root-user --mount --pid --net --fork true"),
};

/**
 * For `test.skipIf(lacks("go", "sandbox"))`. A need is `data`, `root`, `sandbox` or a program on PATH.
 * `.ci/run` sets ERRAND_TEST_ALL, which turns every skip into a failure, but for the need in ERRAND_TEST_WITHOUT.
 */
export function lacks(...needs) {
  const missing = needs.filter((need) => !(PROBES[need]?.() ?? succeeds(`command -v ${need}`)));
  const required = missing.filter((need) => need !== process.env.ERRAND_TEST_WITHOUT);
  if (required.length > 0 && process.env.ERRAND_TEST_ALL) throw new Error(`These tests need: ${required.join(", ")}`);
  return missing.length > 0;
}
