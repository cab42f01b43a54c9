// Builds dist/: everything errand needs at run time, so that nothing is installed or downloaded.
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";

// These parts of @actions/core go unused, and would load a whole HTTP client at every start.
const leanCore = {
  name: "lean-core",
  setup: (bundler) =>
    bundler.onResolve({ filter: /^\.\/(oidc-utils|platform|summary)\.js$/ }, ({ path, resolveDir }) =>
      resolveDir.endsWith("@actions/core/lib") ? { path: join(resolveDir, path), sideEffects: false } : undefined,
    ),
};

const common = {
  plugins: [leanCore],
  bundle: true,
  platform: "node",
  target: "node20",
  format: "esm",
  outdir: "dist",
  minify: true,
  legalComments: "none",
  logLevel: "warning",
  // Bundled CommonJS packages call require() for Node's own modules.
  banner: {
    js: 'import{createRequire as __createRequire}from"node:module";const require=__createRequire(import.meta.url);',
  },
};

const entries = { action: "src/action/main.ts", post: "src/action/post.ts", cli: "src/cli/main.ts" };
const present = (all) => Object.fromEntries(Object.entries(all).filter(([, file]) => existsSync(file)));

rmSync("dist", { recursive: true, force: true });
await Promise.all([
  // Chunks sit beside the entries, so that any of them finds worker.js next to itself.
  build({ ...common, entryPoints: present(entries), splitting: true, chunkNames: "[name]-[hash]" }),
  // One file, because it is all that the sandbox sees of errand.
  build({ ...common, entryPoints: present({ worker: "src/workspace/worker/main.ts" }) }),
]);
