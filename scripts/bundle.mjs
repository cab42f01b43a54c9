// Builds dist/: everything errand needs at run time, so that nothing is installed or downloaded.
import { rmSync, writeFileSync } from "node:fs";
import { build } from "esbuild";
import { frontendsPlugin } from "./bundle-frontends.mjs";
import { licencesOf } from "./licences.mjs";

const common = {
  metafile: true,
  plugins: [frontendsPlugin],
  bundle: true,
  platform: "node",
  target: "node20",
  format: "esm",
  outdir: "dist",
  minify: true,
  legalComments: "none",
  logLevel: "warning",
  banner: {
    js:
      // Bundled CommonJS packages call require() for Node's own modules.
      'import{createRequire as __createRequire}from"node:module";const require=__createRequire(import.meta.url);' +
      // Loading the libraries makes V8 enlarge its young generation for good. Stopping that, before any chunk runs,
      // takes 15 MB off a 50-step run and costs no CPU time that could be measured.
      'globalThis.__heapIsSet??=(require("node:v8").setFlagsFromString("--semi-space-growth-factor=1"),true);',
  },
};

const entries = { action: "src/app/action/main.ts", post: "src/app/action/post.ts", cli: "src/app/cli/main.ts" };

rmSync("dist", { recursive: true, force: true });
const builds = await Promise.all([
  build({ ...common, entryPoints: entries, splitting: true, chunkNames: "[name]-[hash]" }),
  // One file, because it is all that the sandbox sees of errand. Node starts CommonJS sooner.
  build({
    ...common,
    entryPoints: { worker: "src/sandbox/worker/main.ts" },
    format: "cjs",
    outExtension: { ".js": ".cjs" },
    banner: { js: '"use strict";' },
  }),
]);
writeFileSync("dist/licences.txt", licencesOf(builds));
