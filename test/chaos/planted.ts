// Builds of errand with one bug each, to show that the chaos run would notice.
import { execFileSync } from "node:child_process";
import { cpSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../support/needs.ts";
import { tempDir } from "../support/repo.ts";

const atStart = (code) => ["src/run/session.ts", "const openedAt =", `${code}; const openedAt =`];
const PROCESSES = 'process.getBuiltinModule("child_process")';

/** By the kind of violation that each must cause: the file, a piece of it, and what takes its place. */
export const BUGS = {
  work: ["src/run/ending.ts", "    change,\n", 'change: stop.kind === "answered" ? change : undefined,'],
  report: ["src/publish/comment.ts", "if (known !== undefined)", "if (false)"],
  proof: ["src/run/result.ts", 'failed: "checks_failed"', 'failed: "verified"'],
  limits: ["src/agent/ledger.ts", "this.stepsLeft <= 0", "this.stepsLeft < 0"],
  secrets: ["src/run/mask.ts", "redactor.redact(value)", "value"],
  reviews: ["src/publish/review.ts", "readMarker(body)?.run === state.run", "false"],
  evidence: ["src/run/model-test.ts", "isBelieved ? report.tests", "true ? report.tests"],
  network: [
    "src/run/context.ts",
    "workspaces: session.workspaces,",
    "workspaces: session.workspaces, defaultCommit: start.commit,",
  ],
  processes: atStart(`${PROCESSES}.spawn("sleep", ["600"], { detached: true, stdio: "ignore" }).unref()`),
  mounts: atStart(`${PROCESSES}.execSync("mkdir left && mount -t tmpfs left left", { cwd: repo.stateDir })`),
};

/** Gives the folder of the build. */
export function buildWith([file, piece, bug]) {
  const folder = tempDir();
  for (const name of ["src", "scripts", "package.json", "tsconfig.json"])
    cpSync(join(ROOT, name), join(folder, name), { recursive: true });
  symlinkSync(join(ROOT, "node_modules"), join(folder, "node_modules"));
  const source = readFileSync(join(folder, file), "utf8");
  if (!source.includes(piece)) throw new Error(`${file} no longer holds ${piece}`);
  writeFileSync(join(folder, file), source.replace(piece, bug));
  execFileSync(process.execPath, ["scripts/bundle.mjs"], { cwd: folder });
  return join(folder, "dist");
}
