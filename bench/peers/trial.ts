import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { WORK, sh } from "../machine.ts";
import { prepareProject } from "./projects.ts";

/** Runs an agent on a fresh copy of a project. Gives undefined, and says why, when it did not finish the script. */
export function trial(
  name,
  steps,
  { project = "javascript", sampleMemory = false, furnish = (_repo) => {}, setup = {} } = {},
) {
  const folder = mkdtempSync(join(WORK, "trial-"));
  try {
    sh(`cp -a "${prepareProject(project).folder}"/{repo,home} .; git -C repo update-index -q --refresh`, folder);
    furnish(join(folder, "repo"));
    const path = [dirname(process.execPath), "/usr/bin", "/bin", "/usr/sbin", dirname(sh("command -v go"))].join(":");
    writeFileSync(join(folder, "trial.json"), JSON.stringify({ name, steps, path, sampleMemory, setup }));
    // The shell stays as the namespace's first process, to reap orphans.
    const inside = [
      "bash",
      "-c",
      'ip link set lo up; "$@"; exit',
      "init",
      process.execPath,
      join(import.meta.dirname, "trial-inside.ts"),
      folder,
    ];
    execFileSync("unshare", ["--net", "--pid", "--mount-proc", "--kill-child", ...inside], { stdio: "inherit" });

    const result = JSON.parse(readFileSync(join(folder, "result.json"), "utf8"));
    const main = result.requests.filter((request) => request.main);
    const unmended = steps.filter(
      ({ edit, good }) => edit && !readFileSync(join(folder, "repo", edit), "utf8").includes(`${good}\n`),
    );
    if (result.exitCode === 0 && main.length > steps.length && unmended.length === 0) return { ...result, main };
    console.error(
      `${name} ended with ${result.exitCode} after ${main.length} requests, with ${unmended.length} edits missing:\n${result.printed}`,
    );
    return undefined;
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
