// Builds dist/: everything errand needs at run time, so that nothing is installed or downloaded.
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { frontendsPlugin } from "./bundle-frontends.mjs";
import { licencesOf } from "./licences.mjs";

// These parts of @actions/core go unused, and would load a whole HTTP client at every start.
const leanCore = {
  name: "lean-core",
  setup: (bundler) =>
    bundler.onResolve({ filter: /^\.\/(oidc-utils|platform|summary)\.js$/ }, ({ path, resolveDir }) =>
      resolveDir.endsWith("@actions/core/lib") ? { path: join(resolveDir, path), sideEffects: false } : undefined,
    ),
};

// Importing a built-in module as ESM runs all its getters, and those of node:http load a second HTTP client.
const HTTP_EXPORTS = `Agent, ClientRequest, IncomingMessage, METHODS, OutgoingMessage, STATUS_CODES, Server, ServerResponse,
  createServer, get, globalAgent, maxHeaderSize, request, validateHeaderName, validateHeaderValue`;
const lazyHttp = {
  name: "lazy-http",
  setup(bundler) {
    bundler.onResolve({ filter: /^(node:)?http$/ }, ({ kind }) =>
      kind === "require-call" ? undefined : { path: "http", namespace: "lazy" },
    );
    bundler.onLoad({ filter: /^http$/, namespace: "lazy" }, () => ({
      contents: `const http = require("node:http"); export default http; export const { ${HTTP_EXPORTS} } = http;`,
    }));
  },
};

const common = {
  metafile: true,
  plugins: [leanCore, lazyHttp, frontendsPlugin],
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

rmSync("dist", { recursive: true, force: true });
const builds = await Promise.all([
  // Chunks sit beside the entries, so that any of them finds worker.js next to itself.
  build({ ...common, entryPoints: entries, splitting: true, chunkNames: "[name]-[hash]" }),
  // One file, because it is all that the sandbox sees of errand.
  build({ ...common, entryPoints: { worker: "src/workspace/worker/main.ts" } }),
]);
writeFileSync("dist/licences.txt", licencesOf(builds));
