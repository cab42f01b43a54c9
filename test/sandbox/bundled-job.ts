import { chmodSync, copyFileSync } from "node:fs";
import { join } from "node:path";
import { buildSync } from "esbuild";
import { DIST } from "../support/needs.ts";
import { tempDir, writeFiles } from "../support/repo.ts";

/** A folder that any user may read, with job.js and the worker laid out as errand's own dist is. */
export function bundleJob() {
  const dir = tempDir();
  chmodSync(dir, 0o755);
  writeFiles(dir, { "package.json": JSON.stringify({ type: "module", imports: { "#worker": "./worker.cjs" } }) });
  copyFileSync(join(DIST, "worker.cjs"), join(dir, "worker.cjs"));
  buildSync({
    entryPoints: [join(import.meta.dirname, "job.ts")],
    outdir: dir,
    bundle: true,
    platform: "node",
    format: "esm",
    banner: { js: 'import{createRequire as _require}from"node:module";const require=_require(import.meta.url);' },
  });
  return dir;
}
