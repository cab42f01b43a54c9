// Installs an agent from nothing, as a fresh runner would, and says what that took.
import { existsSync, mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../../test/support/needs.ts";
import { WORK, median, now, sh } from "../machine.ts";
import { AGENTS } from "./agents.ts";

export const installedAt = (name) => join(WORK, "agents", name);

/** Peers are pinned, so `reuse` may keep an earlier install and its figures. errand is always taken afresh. */
export function install(name, runs, reuse) {
  const folder = installedAt(name);
  const record = `${folder}.json`;
  if (reuse && name !== "errand" && existsSync(record)) return JSON.parse(readFileSync(record, "utf8"));
  const tries = Array.from({ length: runs }, () => {
    rmSync(folder, { recursive: true, force: true });
    mkdirSync(folder, { recursive: true });
    return name === "errand" ? unpackAction(folder) : installPackage(folder, AGENTS[name].package);
  });
  const result = { ms: median(tries.map(({ ms }) => ms)), bytes: tries[0].bytes };
  writeFileSync(record, JSON.stringify(result));
  return result;
}

/** A runner downloads the archive of the action's whole repository, and unpacks it. */
function unpackAction(folder) {
  const archive = `${folder}.tar.gz`;
  sh(`{ git ls-files -z -- . ':!dist'; find dist -type f -print0; } | tar --null -T - -czf "${archive}"`, ROOT);
  return { ms: timed(() => sh(`tar -xzf "${archive}"`, folder)), bytes: statSync(archive).size };
}

function installPackage(folder, spec) {
  const cache = `${folder}.cache`;
  writeFileSync(join(folder, "package.json"), "{}");
  const ms = timed(() => sh(`npm install --cache "${cache}" --no-audit --no-fund "${spec}"`, folder));
  // Tarballs only: the cache also holds the registry's metadata, uncompressed.
  const bytes = Number(
    sh(
      `find . -type f -exec sh -c 'gzip -t <"$0" 2>/dev/null && stat -c %s "$0"; :' {} \\; | awk '{s+=$1} END {printf "%d", s}'`,
      join(cache, "_cacache/content-v2"),
    ),
  );
  rmSync(cache, { recursive: true });
  return { ms, bytes };
}

function timed(work) {
  const start = now();
  work();
  return now() - start;
}
