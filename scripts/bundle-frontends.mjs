// What the front ends' libraries need in order to run from dist/ alone. None of it touches the action's own code.
import { readFile, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";

const WASM = "node-sqlite3-wasm.wasm";
const MISSING = 'throw new Error("This optional package is not bundled.");';

const STAND_INS = {
  // Native add-ons that discord.js and ws look for, and do without.
  "zlib-sync": MISSING,
  bufferutil: MISSING,
  "utf-8-validate": MISSING,
  // Where CI is set, Ink draws only its last frame. errand starts it on a real terminal alone.
  "is-in-ci": "export default false;",
};

export const frontendsPlugin = {
  name: "frontends",
  setup(build) {
    const edit = (filter, pattern, replacement) =>
      build.onLoad({ filter }, async ({ path }) => {
        const source = await readFile(path, "utf8");
        const contents = source.replace(pattern, replacement(path));
        if (contents === source) throw new Error(`${path} no longer holds ${pattern}`);
        return { contents, resolveDir: dirname(path) };
      });

    build.onResolve({ filter: new RegExp(`^(${Object.keys(STAND_INS).join("|")})$`) }, ({ path }) => ({
      path,
      namespace: "stand-in",
    }));
    build.onLoad({ filter: /^/, namespace: "stand-in" }, ({ path }) => ({ contents: STAND_INS[path] }));
    build.onLoad({ filter: /node_modules\/ink\/build\/devtools\.js$/ }, () => ({ contents: "" }));

    // React's production build, whatever NODE_ENV is when errand runs.
    edit(
      /node_modules\/(react|react-reconciler|scheduler)\/[^/]+\.js$/,
      /process\.env\.NODE_ENV/g,
      () => '"production"',
    );

    // SQLite's WebAssembly goes beside the chunks. Its loader is CommonJS, so it cannot name import.meta itself.
    let wasm;
    build.initialOptions.define = { ...build.initialOptions.define, __chunkFolder: "import.meta.dirname" };
    edit(/node_modules\/node-sqlite3-wasm\/dist\/[^/]+\.js$/, /\b__dirname\b/g, (path) => {
      wasm = join(dirname(path), WASM);
      return "__chunkFolder";
    });
    build.onEnd(async () => {
      if (wasm) await writeFile(join(build.initialOptions.outdir, WASM), await readFile(wasm));
    });
  },
};
