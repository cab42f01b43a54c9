// esbuild plugins that shorten the way to the first model request. None changes what the code does.
import { join, relative } from "node:path";

/** These parts of @actions/core go unused, and would load a whole HTTP client at every start. */
export const leanCore = {
  name: "lean-core",
  setup: (bundler) =>
    bundler.onResolve({ filter: /^\.\/(oidc-utils|platform|summary)\.js$/ }, ({ path, resolveDir }) =>
      resolveDir.endsWith("@actions/core/lib") ? { path: join(resolveDir, path), sideEffects: false } : undefined,
    ),
};

/** Importing a built-in module runs all its getters, which load much that errand never uses. require() runs none. */
export const lazyBuiltins = {
  name: "lazy-builtins",
  setup(bundler) {
    bundler.onResolve({ filter: /^(node:)?(http|fs|crypto|util|buffer|net)$/ }, ({ path, kind }) =>
      kind === "import-statement" ? { path: path.replace("node:", ""), namespace: "lazy" } : undefined,
    );
    bundler.onLoad({ filter: /^/, namespace: "lazy" }, ({ path }) => ({
      contents: `module.exports = require("node:${path}");`,
    }));
  },
};

/** The code that every run needs: up to the sandbox's launch, and from there to the first request. */
const [EARLY, LATE] = ["./src/run/local.ts", "./src/run/session.ts"];
const BEFORE_LAUNCH = /src\/app\/cli\/(run\/run|policy-check|report)\.ts$/;

/**
 * esbuild makes a chunk for each set of entries that share a file. That cuts the common code into dozens of files, and
 * Node pays for each. So every import() of errand's own code goes through a module that shares all of it.
 */
export const fewChunks = {
  name: "few-chunks",
  setup(bundler) {
    bundler.onResolve({ filter: /^\..*\.tsx?$/ }, ({ path, kind, resolveDir }) =>
      kind === "dynamic-import" ? { path: relative(".", join(resolveDir, path)), namespace: "sharing" } : undefined,
    );
    bundler.onLoad({ filter: /^/, namespace: "sharing" }, ({ path }) => {
      const shared = BEFORE_LAUNCH.test(path) ? [EARLY] : [EARLY, LATE];
      return {
        contents: `${shared.map((file) => `import "${file}";`).join("")} export * from "./${path}";`,
        resolveDir: process.cwd(),
      };
    });
  },
};
