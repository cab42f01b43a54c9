import { shellQuote } from "../../text.ts";
import type { Runner, Runtime } from "./types.ts";

const runtime: Runtime = {
  files: (hooks) => ({ "go.cjs": hooks }),
  activate: "",
  wrapped: {
    programs: ["go"],
    before: `case "$1 $3" in "test "* | "-C test") exec ${shellQuote(process.execPath)} "$reports/go.cjs" "$@" ;; esac`,
  },
};

/** Runs `go test -json`, and prints what the command would have printed without that flag. */
const hook = String.raw`const fs = require("fs"), path = require("path"), { spawn, spawnSync } = require("child_process");
const { begin, only, restoreEnvironment } = require("./preload.cjs");
const given = process.argv.slice(2);
if (given[0] === "-C") process.chdir(given.splice(0, 2)[1]);
if (given[1] === "-C") process.chdir(given.splice(1, 2)[1]);
const VALUED = /^--?(test\.)?(C|asmflags|bench|benchtime|blockprofile|blockprofilerate|buildmode|compiler|count|covermode|coverpkg|coverprofile|cpu|cpuprofile|exec|fuzz|fuzztime|gccgoflags|gcflags|installsuffix|ldflags|list|memprofile|memprofilerate|mod|modfile|mutexprofile|mutexprofilefraction|o|outputdir|overlay|p|parallel|pgo|pkgdir|run|shuffle|skip|tags|timeout|toolexec|trace|vet)$/;
const flags = [...(process.env.GOFLAGS || "").split(" "), ...given];
const has = (names) => flags.some((flag) => new RegExp("^--?(test\\.)?(" + names + ")(=(?!false)|$)").test(flag));
const [isJson, isVerbose, runsNoTests] = [has("json"), has("v"), has("c|n|h|help|list|bench|fuzz")];
restoreEnvironment();
const report = runsNoTests ? undefined : begin("go test");

// Packages are the first run of words that are neither flags nor their values.
let first = 1;
while (first < given.length && given[first].startsWith("-") && given[first] !== "-args") first += VALUED.test(given[first]) ? 2 : 1;
let last = first;
while (last < given.length && !given[last].startsWith("-")) last++;
const listFlags = given.flatMap((word, at) => (/^--?(tags|mod|modfile)(=|$)/.test(word) ? given.slice(at, at + (word.includes("=") ? 1 : 2)) : []));
const listed = report && spawnSync("go", ["list", "-e", "-find", "-f", "{{.ImportPath}}\t{{.Dir}}", ...listFlags, ...given.slice(first, last)], { encoding: "utf8", maxBuffer: 2 ** 26 });
const folders = new Map(((listed && listed.stdout) || "").split("\n").filter(Boolean).map((line) => line.split("\t")));
if (report && only && folders.size > 1) {
  const wanted = [...folders].filter(([, folder]) => only.some((file) => path.dirname(file) === folder || file.startsWith(folder + "/testdata/")));
  given.splice(first, last - first, ...(wanted.length > 0 ? wanted : [...folders].slice(0, 1)).map(([name]) => name));
}

// Go does not say which file a test is in.
function filesOfTests(folder) {
  const names = folder && fs.existsSync(folder) ? fs.readdirSync(folder).filter((name) => name.endsWith("_test.go")) : [];
  const functions = (file) => [...fs.readFileSync(file, "utf8").matchAll(/^func ([^\s(]+)\(/gm)].map((match) => [match[1], file]);
  return new Map(names.map((name) => path.join(folder, name)).filter(fs.existsSync).flatMap(functions));
}

const packages = new Map(), builds = new Map(), STATUS = { pass: "passed", fail: "failed", skip: "skipped" };
const print = (text) => process.stdout.write(text);
const append = (text, more) => (text.length < 2 ** 20 ? text + more : text);
let isWhole = true;

function finish(scope, { tests, lines }, action, failedBuild) {
  const files = filesOfTests(folders.get(scope)), own = lines.join("");
  let shown = "", hasFailed = false;
  for (const [name, { status, output, isPaused }] of tests) {
    // A panic or a timeout ends the tests that were running. Those that waited for their turn had no part in it.
    if (!status && (action !== "fail" || isPaused)) continue;
    const message = output.replace(/^ *(=== [A-Z]+ |--- (FAIL|PASS|SKIP): ).*\n/gm, "");
    report.test({ name, scope, file: files.get(name.split("/")[0]), status: status || "failed", message });
    if (status && status !== "failed") continue;
    hasFailed = true;
    const heading = (/--- FAIL: .*\n/.exec(output) || [""])[0];
    shown += (heading + message).replace(/^(?= {4}|--- FAIL)/gm, "    ".repeat(name.split("/").length - 1));
  }
  if (action === "fail" && !hasFailed) {
    const status = /\[(build|setup) failed\]/.test(own) ? "not_loaded" : "failed";
    report.test({ name: "", scope, status, message: (builds.get(failedBuild) || "") + own });
  }
  // Code that exits with 0 leaves "ok" without the test binary's own last word. A TestMain may skip all its tests that way.
  const isSkipped = tests.size === 0 && files.has("TestMain");
  if (action === "pass" && !isSkipped && /^ok /m.test(own) && (!/PASS$/m.test(own) || [...tests.values()].some(({ status }) => !status))) isWhole = false;
  if (!isJson && !isVerbose) print(action === "fail" || first === last ? shown + own : lines[lines.length - 1] || "");
}

function read(line) {
  let event;
  try { event = line.startsWith("{") && JSON.parse(line); } catch {}
  if (isJson || !event) print(line + "\n");
  // Before Go 1.24, a failed build is a line of text.
  const unbuilt = !event && /^FAIL\s+(\S+) \[(build|setup) failed\]/.exec(line);
  if (unbuilt) report.test({ name: "", scope: unbuilt[1], status: "not_loaded", message: line });
  const { Action: action, Package: scope, Test: name, Output: output = "", ImportPath: built } = event || {};
  if (action === "build-output") builds.set(built, append(builds.get(built) || "", output));
  if (action === "build-output" && !isJson) process.stderr.write(output);
  if (!scope) return;
  if (isVerbose && !isJson) print(output);
  if (!packages.has(scope)) packages.set(scope, { tests: new Map(), lines: [] });
  const state = packages.get(scope);
  if (name) {
    const test = state.tests.get(name) || state.tests.set(name, { output: "" }).get(name);
    test.output = append(test.output, output);
    if (action === "pause" || action === "cont") test.isPaused = action === "pause";
    // With -count, one failure stands.
    if (STATUS[action] && test.status !== "failed") test.status = STATUS[action];
  } else if (STATUS[action]) {
    finish(scope, state, action, event.FailedBuild);
    packages.delete(scope);
  } else if (output) state.lines.push(output);
}

if (report && !isJson) given.splice(1, 0, "-json");
const go = spawn("go", given, { stdio: ["inherit", report ? "pipe" : "inherit", "inherit"] });
if (report) require("readline").createInterface({ input: go.stdout }).on("line", read);
go.on("close", (code) => {
  if (report && code === 1 && last > first && !isJson) print("FAIL\n");
  if (report && isWhole && code !== null && packages.size === 0) report.end();
  process.exitCode = code === null ? 1 : code;
});
`;

export const goTest: Runner = { runtime, hook };
