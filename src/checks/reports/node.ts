import { type Runtime, VARIABLES } from "./types.ts";

/** Loaded into every Node.js process of a check, so it does nothing until a hook recognises a runner. */
const PRELOAD = String.raw`"use strict";
const fs = require("fs"), path = require("path"), Module = require("module");
const { pathToFileURL } = require("url");
const onlyFile = path.join(__dirname, "only");
const only = fs.existsSync(onlyFile) && fs.readFileSync(onlyFile, "utf8").split("\0");
const append = fs.writeSync, open = fs.openSync, stringify = JSON.stringify;
const wrappers = path.join(__dirname, "bin");
const real = (file) => { try { return fs.realpathSync(file); } catch { return file; } };
const main = real(process.argv[1] || "");
const isWanted = (file) => !only || only.includes(real(file));
const describe = (error) => {
  try {
    const stack = String((error && error.stack) || ""), message = String((error && error.message) || error);
    return stack.includes(message) ? stack : message + "\n" + stack;
  } catch {
    // A test may throw anything, such as an object without a prototype.
    return require("util").inspect(error);
  }
};

// Tests get the variables that they would have had, so a runner that a test starts reports nothing.
function restoreEnvironment() {
  for (const [name, gap] of Object.entries(${JSON.stringify(VARIABLES)})) {
    const rest = (process.env[name] || "").split(gap).filter((part) => !part.includes(__dirname)).join(gap);
    if (rest) process.env[name] = rest; else delete process.env[name];
  }
}

let isBusy = false;
// Gives nothing while another runner is at work in this process.
function begin(runner) {
  if (isBusy) return undefined;
  isBusy = true;
  restoreEnvironment();
  const session = process.pid + "-" + process.hrtime.bigint(), events = open(path.join(__dirname, "events"), "a");
  const write = (event) => append(events, stringify({ session, ...event }) + "\n");
  write({ runner });
  return {
    test: (test) => write({ test: { ...test, message: test.message && test.message.slice(0, 8000) } }),
    end() { isBusy = false; write({ end: true }); },
  };
}

module.exports = { begin, only, restoreEnvironment };

const patches = [];
// "patch" gets the exports of each CommonJS file that matches, and may return others.
const onLoad = (pattern, patch) => patches.push({ pattern, patch });
// Holds the program back until "patch" has changed the ES modules that it is about to use.
function beforeMain(patch) {
  const runMain = Module.runMain;
  Module.runMain = (...args) => void patch().catch(() => {}).then(() => runMain(...args));
}
const importBeside = (file) => import(pathToFileURL(path.resolve(main, "..", file)).href);

if (require("worker_threads").isMainThread) {
  if (process.env.PATH) process.env.PATH = path.join(wrappers, "node") + ":" + process.env.PATH;
  const load = Module.prototype.load;
  Module.prototype.load = function (file) {
    const result = load.apply(this, arguments);
    for (const { pattern, patch } of patches) if (pattern.test(file)) this.exports = patch(this.exports) || this.exports;
    return result;
  };
`;

export const node: Runtime = {
  files: (hooks) => ({ "preload.cjs": `${PRELOAD}${hooks}\n}\n` }),
  activate: `case $NODE_OPTIONS in *"$reports"*) ;; *) export NODE_OPTIONS="--require=$reports/preload.cjs\${NODE_OPTIONS:+ $NODE_OPTIONS}" ;; esac`,
  wrapped: {
    programs: ["node"],
    // Under the permission model, Node.js would refuse to read the preload.
    before: `case " $* $NODE_OPTIONS " in *" --permission "* | *" --experimental-permission "*) NODE_OPTIONS=\${NODE_OPTIONS%%--require="$reports"*}\${NODE_OPTIONS#*/preload.cjs} ;; esac`,
  },
};
