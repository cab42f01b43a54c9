import{createRequire as __createRequire}from"node:module";const require=__createRequire(import.meta.url);globalThis.__heapIsSet??=(require("node:v8").setFlagsFromString("--semi-space-growth-factor=1"),true);
import{a as ve,b as Ee,c as F,e as L,f as W,g as Oe,h as $e,i as v,j as Pe,k as ee}from"./chunk-P5DF3U3M.js";import{a as te,b as Me,h as Ie,i as Fe}from"./chunk-AIPMK25Q.js";import{a as Ne,b as Ce,c as je,e as V,j as D}from"./chunk-3A2YVD6N.js";import{a as ce,d as G}from"./chunk-XYA2IDSX.js";import{B as Se,p as Z,r as be,t as I,v as C,y as we}from"./chunk-ZYAQR3MR.js";import{c as ke,d as xe}from"./chunk-C2FHZ6RZ.js";import{f as Ae}from"./chunk-HGU4UWAI.js";import{d as he}from"./chunk-XU6RG7OR.js";import{a as Re,d as Te}from"./chunk-ZTSI4CUG.js";import{Bc as ge,Dc as U,sc as Q,vc as le,xc as pe}from"./chunk-E5TAODDR.js";import{a as z}from"./chunk-HPSYQUDI.js";import{a as ye}from"./chunk-CJ3VWOIN.js";import{c as _e}from"./chunk-RKNQUB5R.js";import{d as _}from"./chunk-Z6HESJUN.js";import{c as K}from"./chunk-YS5ILF2H.js";import{posix as Ds}from"node:path";import{availableParallelism as vs}from"node:os";import{join as bt}from"node:path";var wt=2**20,St=[["prettier","--check|-c|--list-different|-l","--write"],["oxfmt","--check|--list-different","--write"],["ruff\\W+format|black|pyink|ssort","--check|--diff",""],["isort","--check-only|--check|--diff|-c",""],["cargo(?: \\+\\S+)? fmt|rustfmt|deno fmt|taplo (?:fmt|format)|stylua|mdformat|terraform fmt|mix format|zig fmt","--check(?:-formatted)?|-check|--diff",""],["gofmt|gofumpt|goimports|shfmt","-l|-d","-w"],["golangci-lint fmt","--diff|-d",""],["yapf|autopep8","--diff|-d","--in-place"],["clang-format(?:-\\d+)?","--dry-run|-n","-i"],["dprint","check","fmt"],["nx","format:check","format:write"],["gradlew?","spotlessCheck","spotlessApply"],["mvnw?","spotless:check","spotless:apply"],["dotnet format","--verify-no-changes",""]],_t="npm|pnpm|yarn|bun|turbo|lerna|nx";function se(e,r=""){let n=e.replace(/\bbiome (?:ci|check|format)\b(?! --write)/g,"biome format --write"),t=s=>new RegExp(`(?<![\\w-])(?:${s})(?![\\w-])[^\\n;&|]*`,"g");return St.reduce((s,[l,o,i])=>{let a=new RegExp(`, *(["'])(?:${o})\\1`,"g"),d=new RegExp(` (?:${o})(?![\\w=:-])`,"g"),c=s.replace(t(l),f=>f.replace(a,i&&`, $1${i}$1`).replace(d,i&&` ${i}`));return t(l).test(r)?c.replace(t(_t),f=>f.replace(d,p=>p.startsWith(" --")?i&&` ${i}`:p)):c},n)}async function Le(e,r,{base:n,tree:t},s,l,o){let[i,a]=await Promise.all([I(e,t),C(e,n,t)]),d=new Set(a.map(({path:p})=>p)),c=[...new Set([".",...[...d].flatMap(he)])],f=new Map;for(let p of r.jobs){let u=new Map,g=new Map;for(let{check:m,rewrote:S}of s.filter(R=>R.check.job===p.id)){let R=await Ae(i,m,c),O=R.map(({commands:k})=>k).join(`
`),$=R.filter(({commands:k})=>se(k,O)!==k);for(let{path:k,text:T}of $)u.set(k,se(u.get(k)??T,O));let w=m.kind!=="test"&&(S.length>0||m.kind==="generated"||m.kind==="format"),x=se(m.run,O);(w||x!==m.run||$.length>0)&&g.set(m.run,{...m,run:x})}if(g.size===0||v(o))continue;let h=await kt(await l(p),p,g,u,o).catch(()=>t),y=[...g.values()].some(({kind:m})=>m==="generated");for(let{path:m,after:S}of await C(e,t,h))(y||d.has(m))&&f.set(m,S)}return v(o)?t:we(e,t,[...f.values()])}async function kt(e,r,n,t,{signal:s}){let{workspace:l}=e,o=i=>n.has(i.run);try{let i=new Map;for(let[a,d]of t){let c=await l.read(bt(l.root,a),wt);c.kind==="file"&&(i.set(c.path,c.bytes),await l.write(c.path,Buffer.from(d)))}for(let a of r.steps.slice(0,r.steps.findLastIndex(o)+1)){let d=a.role==="check"&&(o(a)||a.kind==="generated"||a.kind==="format"),c=n.get(a.run)?.run??se(a.run);await(d?e.run({...a,run:c}):e.prepare(a))}for(let[a,d]of i)await l.write(a,d);return(await l.snapshot(s)).tree}finally{await e.close()}}import{randomBytes as gs}from"node:crypto";import{join as A}from"node:path";import{stripVTControlCharacters as ys}from"node:util";import{join as is}from"node:path";var J={PATH:":",PYTHONPATH:":",NODE_OPTIONS:" ",SPEC_OPTS:" "},ne="unabridged",q={runner:"",tests:[],complete:!1};var xt=String.raw`"use strict";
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
  for (const [name, gap] of Object.entries(${JSON.stringify(J)})) {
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
`,P={files:e=>({"preload.cjs":`${xt}${e}
}
`}),activate:'case $NODE_OPTIONS in *"$reports"*) ;; *) export NODE_OPTIONS="--require=$reports/preload.cjs${NODE_OPTIONS:+ $NODE_OPTIONS}" ;; esac',wrapped:{programs:["node"],before:'case " $* $NODE_OPTIONS " in *" --permission "* | *" --experimental-permission "*) NODE_OPTIONS=${NODE_OPTIONS%%--require="$reports"*}${NODE_OPTIONS#*/preload.cjs} ;; esac'}};var Rt=String.raw`if (/\/ava\/(entrypoints\/)?cli\.m?js$/.test(main)) beforeMain(async () => {
  const loaded = await importBeside(main.includes("/entrypoints/") ? "../lib/api.js" : "lib/api.js");
  const { prototype } = loaded.default, run = prototype.run;

  prototype.run = async function (options = {}) {
    const report = begin("ava");
    if (!report) return run.call(this, options);
    const declaring = new Set();
    let isWhole = true;
    const listen = ({ type, title = "", testFile: file, err, skip, todo, knownFailing }) => {
      const details = ((err && err.formattedDetails) || []).map(({ label, formatted }) => label + "\n" + formatted);
      const message = err && (err.type === "ava" && !err.formattedCause ? [err.message, ...details].join("\n") : describe(err));
      const record = (status) => report.test({ name: title, file, status, message });
      if (type === "declared-test") declaring.add(file);
      else if (type === "test-passed") record(knownFailing ? "skipped" : "passed");
      else if (type === "selected-test" && (skip || todo)) record("skipped");
      else if (["test-failed", "hook-failed", "unhandled-rejection"].includes(type)) record("failed");
      else if (type === "uncaught-exception") record(declaring.has(file) ? "failed" : "not_loaded");
      else if (["process-exit", "timeout", "interrupt"].includes(type)) isWhole = false;
    };
    // AVA 8 wraps each event as { name, data }.
    const on = (emitter, name, listener) => void emitter.on(name, (event) => listener(event.name === name ? event.data : event));
    on(this, "run", (plan) => on(plan.status, "stateChange", listen));

    // AVA fails when it has no file, so one is kept.
    const testFileSelector = (files) => (files.some(isWanted) ? files.filter(isWanted) : files.slice(0, 1));
    const canNarrow = only && ![options.files, options.filter].some((list) => list && list.length);
    const status = await run.call(this, canNarrow ? { ...options, testFileSelector } : options);
    const { remainingTests, failedTests, failedHooks } = status.stats;
    if (isWhole && (remainingTests === 0 || failedTests + failedHooks > 0)) report.end();
    return status;
  };
});`,We={runtime:P,hook:Rt};var Tt=/^ +(?:Running (?:unittests )?(\S+) \(.*\/([\w-]+)-[\da-f]{16}\)|Doc-tests (\S+))$/,vt=/^ +Running `.*?\/(?:deps|examples|out)\/([\w-]+)-[\da-f]{16}[ `]/,Et=/^test (.+?)(?: - should panic| - compile(?: fail)?)? \.\.\. (ok$|FAILED|ignored)?/,De=/^test result: \w+\. (\d+) passed; (\d+) failed; (\d+) ignored; (\d+) measured/,Ot=/^error: could not compile `([\w-]+)` \((?:lib test|test "([\w-]+)"|bin "([\w-]+)" test)\)/,$t=/^thread '(.+)' (?:\(\d+\) )?has overflowed its stack$/,Pt={ok:"passed",FAILED:"failed",ignored:"skipped"},Je=4e3;function At(e){let r=[],n=new Set,t,s="";for(let l=0;l<e.length;l++){let o=e[l]??"";if(t=Be(o)??t,t&&/^running \d+ tests?$/.test(o)){let{session:c,end:f}=Nt(e,l,t);c&&r.push(c),[l,t]=[f,t.source===""?t:void 0]}n.add(/^ +Compiling (\S+)/.exec(o)?.[1]??""),(s||/^error[:[]/.test(o))&&s.length<Je&&(s+=`${o}
`);let[,i,a,d]=Ot.exec(o)??[];if(i&&n.has(i)){let c=(a??d??i).replaceAll("-","_"),f=a?[`tests/${a}.rs`]:[],p=[{name:"",scope:c,guesses:f,status:"not_loaded",message:s}];r.push({runner:"cargo test",tests:p,complete:!0})}}return r}function Be(e){let[r,n="",t,s]=Tt.exec(e)??[];if(r)return{scope:t??`${s} (doc)`,source:n};let l=vt.exec(e)?.[1];return l?{scope:l}:void 0}function Nt(e,r,n){let t=Number(/\d+/.exec(e[r]??"")?.[0]),s=new Map,l=new Set,o,i=!1,a=r+1,d=!1;for(;a<e.length&&!d;a++){let f=e[a]??"";if(!i&&Be(f))break;d=De.exec(f)?.slice(1).reduce((m,S)=>m+Number(S),0)===t;let[,u,g]=!i&&Et.exec(f)||[];u&&s.set(u,{...B(u,n),status:Pt[g??"ok"]??"passed"}),u&&!g&&l.add(u);let h=$t.exec(f)?.[1];h&&h!=="main"&&(s.set(h,{...B(h,n),status:"failed",message:f}),l.delete(h));let y=/^---- (.+) stdout ----$/.exec(f)?.[1];y||f==="failures:"||f==="successes:"?[i,o]=[!0,s.get(y??"")]:o&&(o.message??="").length<Je&&(o.message+=`${f}
`)}if(d&&t>0&&s.size===0)return{end:a-1};if(!d)for(let f of l)s.delete(f);let c=d?Number(De.exec(e[a-1]??"")?.[2]):0;for(let f of e.slice(Math.max(r,a-2-c),a-2)){let p=/^ {4}(\S.*)/.exec(f)?.[1];if(!p)continue;let{message:u}=s.get(p)??{},g=n.source===""&&u?.includes("Couldn't compile the test.");s.set(p,{...B(p,n),status:g?"not_loaded":"failed",message:u})}return{session:{runner:"cargo test",tests:[...s.values()],complete:d},end:a-1}}function B(e,{scope:r,source:n}){if(n===void 0){let o=[r,r.replaceAll("_","-")].flatMap(a=>[`tests/${a}.rs`,`tests/${a}/main.rs`]),{guesses:i=[]}=B(e,{scope:r,source:"src/lib.rs"});return{scope:r,name:e,guesses:[...o,...i,"src/main.rs"]}}if(!n)return{scope:r,name:e.replace(/ ?\(line \d+\)/,""),guesses:e.split(" - ",1)};let t=n.replace(/[^/]*$/,""),s=e.split("::",12).slice(0,-1),l=s.map((o,i)=>t+s.slice(0,s.length-i).join("/"));return{scope:r,name:e,guesses:[...l.flatMap(o=>[`${o}.rs`,`${o}/mod.rs`]),n]}}var Ct={files:e=>({"cargo.sh":e}),activate:"",wrapped:{programs:["cargo"],before:'[[ "$* " =~ ^([-+][^ ]*\\ )*(test|t)\\  && " $* " =~ \\ (-q|--quiet)\\  ]] && exec "$BASH" -p "$reports/cargo.sh" "$@"'}},jt=String.raw`words=()
for word; do [[ $word == -q || $word == --quiet ]] || words+=("$word"); done
set -o pipefail
cargo "${"$"}{words[@]}" 2>&1 | tee -a "$(dirname "$0")/${ne}" | awk '
  /^ +(Compiling|Finished|Running|Doc-tests) / { next }
  /^test .* \.\.\. (ok$|FAILED|ignored)/ { printf "%s", / ok$/ ? "." : / FAILED$/ ? "F" : "i"; next }
  { print }'`,He={runtime:Ct,hook:jt,readOutput:At};var Mt={files:e=>({"go.cjs":e}),activate:"",wrapped:{programs:["go"],before:`case "$1 $3" in "test "* | "-C test") exec ${_(process.execPath)} "$reports/go.cjs" "$@" ;; esac`}},It=String.raw`const fs = require("fs"), path = require("path"), { spawn, spawnSync } = require("child_process");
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
`,Ue={runtime:Mt,hook:It};var Ft=String.raw`{
  let report;
  const replacing = (exports, name, value) => Object.create(exports, { [name]: { value, enumerable: true } });

  onLoad(/\/@jest\/core\/build\/(jest|index)\.js$/, (core) => replacing(core, "runCLI", async (argv, ...rest) => {
    const isListing = ["listTests", "showConfig", "clearCache"].some((flag) => argv[flag]);
    if (isListing || isBusy) return core.runCLI(argv, ...rest);
    report = begin("jest");
    // Patterns add up, so a command that has its own cannot be narrowed.
    if (only && ![argv._, argv.testPathPattern, argv.testPathPatterns].some((list) => list && list.length)) {
      argv = { ...argv, passWithNoTests: true, _: only.map((file) => file.replace(/[^\w/-]/g, ".") + "$") };
    }
    const outcome = await core.runCLI(argv, ...rest);
    if (!outcome.results.wasInterrupted) report.end();
    report = undefined;
    return outcome;
  }));

  const STATUS = { passed: "passed", failed: "failed" };
  onLoad(/\/@jest\/test-result\/build\/index\.js$/, (helpers) => replacing(helpers, "addResult", (all, result) => {
    const { testFilePath: file, testResults, testExecError, failureMessage, displayName } = result;
    const project = displayName ? [displayName.name || displayName] : [];
    for (const { ancestorTitles, title, status, failureMessages, failing, invocations } of report ? testResults : []) {
      const name = [...project, ...ancestorTitles, title].join(" > "), isExpected = failing && status === "passed";
      report.test({ name, file, status: isExpected ? "skipped" : STATUS[status] || "skipped", message: failureMessages.join("\n"), retried: invocations > 1 });
    }
    if (report && testExecError) {
      report.test({ name: "", file, status: testResults.length > 0 ? "failed" : "not_loaded", message: failureMessage || describe(testExecError) });
    }
    return helpers.addResult(all, result);
  }));
}`,ze={runtime:P,hook:Ft};var Lt=String.raw`onLoad(/\/lib\/mocha\.c?js$/, (Mocha) => {
  if (!Mocha || !Mocha.Runner || !Mocha.prototype) return;
  const { loadFilesAsync, run } = Mocha.prototype, reports = new WeakMap();
  const reportOf = (mocha) => reports.get(mocha) || reports.set(mocha, begin("mocha")).get(mocha);

  // The first file that does not load ends the run.
  if (loadFilesAsync) Mocha.prototype.loadFilesAsync = function () {
    const report = reportOf(this);
    let file;
    this.suite.on("pre-require", (context, loading) => (file = loading || file));
    const loading = loadFilesAsync.apply(this, arguments);
    if (report) loading.catch((error) => {
      report.test({ name: "", file, status: "not_loaded", message: describe(error) });
      report.end();
    });
    return loading;
  };

  Mocha.prototype.run = function () {
    const report = reportOf(this);
    if (!report) return run.apply(this, arguments);
    reports.delete(this);
    // Every file still loads, because one may hold hooks or globals for all.
    for (const kind of only ? ["suites", "tests"] : []) {
      this.suite[kind] = this.suite[kind].filter(({ file }) => !file || isWanted(file));
    }
    const runner = run.apply(this, arguments);
    for (const [event, status] of [["pass", "passed"], ["fail", "failed"], ["pending", "skipped"]]) {
      runner.on(event, (test, error) => {
        const file = test.file || (test.parent && test.parent.file) || undefined;
        const retried = status === "passed" && test.currentRetry() > 0;
        report.test({ name: test.titlePath().join(" > "), file, status, message: error && describe(error), retried });
      });
    }
    // Ahead of the listener that exits.
    return runner.prependOnceListener("end", report.end);
  };
});`,Ge={runtime:P,hook:Lt};var Wt=/^ +Starting \d+ tests? across \d+ binar/,Dt=/^ *(?:TRY (\d+) )?([A-Z][A-Z +-]*?) +\[ *[\d.]*s?\] (?:\([^)]*\) )?(\S+) +(\S+)$/,Jt=/^ +Summary \[ *[\d.]+s\] (\d+)(?:\/\d+)? tests? run: (\d+) passed/,Bt={PASS:"passed",LEAK:"passed",SKIP:"skipped"},Ht=/^(START|RETRY|DELAY|SLOW|SETUP|TERM)/,Ut=4e3;function zt(e){let r=[],n,t;for(let s of e){let[,l="1",o="",i="",a]=(n&&Dt.exec(s))??[],[,d,c]=Jt.exec(s)??[];if(Wt.test(s))[n,t]=[new Map,void 0];else if(n&&d){let f=[...n.values()],p=u=>f.filter(({status:g})=>g===u).length;p("passed")===Number(c)&&p("passed")+p("failed")===Number(d)&&r.push({runner:"cargo nextest",tests:f,complete:!0}),[n,t]=[void 0,void 0]}else if(a&&!Ht.test(o)){let[f="",p]=i.split("::"),u=(p?.replace(/.*\//,"")??f).replaceAll("-","_"),g=p?p.startsWith("bin/")?"src/main.rs":`tests/${p}.rs`:"src/lib.rs";t={...B(a,{scope:u,source:g}),status:Bt[o]??"failed",retried:l!=="1"},n?.set(`${i} ${a}`,t)}else t?.status==="failed"&&/ panicked at /.test(s)?t.message=`${s.trim()}
`:t?.message&&t.message.length<Ut&&(t.message+=`${s.trim()}
`)}return n?[...r,{runner:"cargo nextest",tests:[...n.values()],complete:!1}]:r}var Ve={readOutput:zt};var Gt=String.raw`{
  const isChild = Boolean(process.env.NODE_TEST_CONTEXT);
  let report = isChild ? begin("node:test") : undefined;
  if (report && !isWanted(main)) {
    report.end();
    process.exit(0);
  }
  // With --test-isolation=none, one process runs all the files.
  const isShared = !isChild && process.execArgv.includes("--test");
  let hasTests = false, hasFailed = false, isPlanned = false, isDrained = false, crash;

  const watch = () => {
    process.on("uncaughtExceptionMonitor", (error) => (crash = crash || error));
    process.on("beforeExit", () => (isDrained = true));
    process.on("exit", (code) => {
      const whole = { name: "", file: isShared ? undefined : main, message: crash && describe(crash) };
      // A file without tests is one test, as it is for the runner.
      if (code === 0 && !hasTests && isDrained) report.test({ ...whole, status: "passed" });
      const didRun = hasTests || !crash || crash.code === "ERR_ASSERTION";
      if (code !== 0 && !hasFailed) report.test({ ...whole, status: didRun ? "failed" : "not_loaded" });
      if (hasTests ? isPlanned : isDrained || crash) report.end();
    });
  };
  if (report) watch();

  const listen = (stream) => {
    const names = [];
    hasTests = true;
    stream.on("test:start", ({ nesting, name }) => names.splice(nesting, Infinity, name));
    stream.on("test:plan", ({ nesting }) => (isPlanned = isPlanned || nesting === 0));
    for (const outcome of ["pass", "fail"]) stream.on("test:" + outcome, ({ nesting, name, skip, todo, expectFailure, file, details = {} }) => {
      const { error, type } = details, marks = [skip, todo, outcome === "pass" && expectFailure];
      const isSkipped = marks.some((mark) => mark !== undefined && mark !== false);
      if (type === "suite" && !isSkipped && (!error || error.failureType === "subtestsFailed")) return;
      const status = isSkipped ? "skipped" : outcome === "pass" ? "passed" : "failed";
      hasFailed = hasFailed || status === "failed";
      const message = error && describe(error.cause || error);
      report.test({ name: [...names.slice(0, nesting), name].join(" > "), file: isShared ? file : main, status, message });
    });
  };

  const { prototype } = require("stream").Readable, push = prototype.push;
  prototype.push = function (event) {
    if (event && event.type === "test:enqueue" && this.constructor.name === "TestsStream") {
      prototype.push = push;
      // The process that starts the others has a test for each file.
      const isParent = !isChild && path.resolve(event.data.name) === (event.data.file || path.resolve(event.data.name));
      if (!isParent && !isChild && (report = begin("node:test"))) watch();
      if (report) listen(this);
    }
    return push.apply(this, arguments);
  };
}`,qe={runtime:P,hook:Gt};var Vt=String.raw`import os, sys

FOLDER = os.path.dirname(os.path.dirname(os.path.abspath(FILE)))
HERE = os.path.join(FOLDER, "python")
VARIABLES = ${JSON.stringify(J)}
patches = {}


class Report:
    busy = False

    def __init__(self, runner):
        import json, time
        Report.busy = self.is_open = True
        self.only = None
        if os.path.exists(os.path.join(FOLDER, "only")):
            with open(os.path.join(FOLDER, "only"), encoding="utf-8") as file:
                self.only = set(file.read().split("\0"))
        # Kept, because tests may replace them.
        self.encode, self.append = json.JSONEncoder().encode, os.write
        self.events = os.open(os.path.join(FOLDER, "events"), os.O_WRONLY | os.O_APPEND | os.O_CREAT)
        self.session = "%s-%s" % (os.getpid(), time.time())
        # Tests get the variables that they would have had, so a runner that a test starts reports nothing.
        for name, gap in VARIABLES.items():
            rest = gap.join(part for part in os.environ.pop(name, "").split(gap) if FOLDER not in part)
            if rest:
                os.environ[name] = rest
        self.write(runner=runner)

    def write(self, **event):
        self.append(self.events, (self.encode(dict(event, session=self.session)) + "\n").encode())

    def test(self, retried=False, **test):
        self.write(test=dict({key: value[:8000] for key, value in test.items() if value is not None}, retried=retried))

    def is_wanted(self, file):
        return self.only is None or os.path.realpath(str(file)) in self.only

    def end(self, complete=True):
        Report.busy = self.is_open = False
        self.write(end=complete)


def on_import(name):
    return lambda patch: patches.setdefault(name, patch)


class Finder:
    @staticmethod
    def find_spec(name, path=None, target=None):
        if name not in patches:
            return None
        from importlib.machinery import PathFinder
        spec = PathFinder.find_spec(name, path)
        if spec and hasattr(spec.loader, "exec_module"):
            execute = spec.loader.exec_module

            def execute_and_patch(module):
                execute(module)
                patches.pop(name, lambda module: None)(module)

            spec.loader.exec_module = execute_and_patch
        return spec


def with_variables(env):
    env = dict(env)
    for name, gap in VARIABLES.items():
        own = [HERE] if name == "PYTHONPATH" else [part for part in os.environ.get(name, "").split(gap) if FOLDER in part]
        if own and FOLDER not in env.get(name, ""):
            env[name] = gap.join(own + ([env[name]] if env.get(name) else []))
    return env


def pass_variables(module):
    """tox and nox choose the variables of what they start."""
    import subprocess
    start = subprocess.Popen.__init__

    def start_with_variables(self, *args, **options):
        if options.get("env") is not None:
            options["env"] = with_variables(options["env"])
        start(self, *args, **options)

    subprocess.Popen.__init__ = start_with_variables


@on_import("pipx")
def pass_variables_to_app(module):
    """pipx drops PYTHONPATH when it replaces itself with the app."""
    execute = os.execvpe
    os.execvpe = lambda file, args, env: execute(file, args, with_variables(env))


patches.update(tox=pass_variables, nox=pass_variables, hatch=pass_variables)
`,qt=`
sys.meta_path.insert(0, Finder)
sys.path[:] = [entry for entry in sys.path if entry != HERE]
this = sys.modules.pop("sitecustomize")
try:
    import sitecustomize
except ImportError:
    sys.modules["sitecustomize"] = this
`;function Yt(e){return`exec(compile(${JSON.stringify(e)}, "<errand>", "exec"), {"__name__": __name__, "FILE": __file__})
`}var oe={files:e=>({"python/sitecustomize.py":Yt(`${Vt}
${e}
${qt}`)}),activate:'case $PYTHONPATH in "$reports"*) ;; *) export PYTHONPATH="$reports/python${PYTHONPATH:+:$PYTHONPATH}" ;; esac',wrapped:{programs:["python","python3","pytest","coverage","uv","poetry","pdm","pipenv","hatch","tox","nox"]}};var Xt=String.raw`
class PytestPlugin:
    def __init__(self, config):
        self.config, self.report = config, Report("pytest")
        self.running, self.finished, self.has_failed, self.complete = {}, 0, False, False
        self.called, self.retried = set(), set()
        config.add_cleanup(lambda: self.report.end(self.complete))

    def record(self, result, status):
        file, _, name = result.nodeid.partition("::")
        crash = getattr(result.longrepr, "reprcrash", None)
        message = None
        if status in ("failed", "not_loaded"):
            import re
            self.has_failed = True
            lines = re.sub(r"\x1b\[[\d;]*m", "", str(result.longrepr)[-20000:]).split("\n")
            if crash:
                # pytest lists each function down to the line that failed, which it marks, and then repeats the message.
                lines = [line for line in lines if line[:1].strip() and line.strip("_ ") and not (line[:2] == "E " and line[1:].strip() in crash.message)]
            message = (crash.message[:2000] + "\n\n" if crash else "") + "\n".join(lines)[-1500:]
        root = str(getattr(self.config, "rootpath", None) or self.config.rootdir)
        self.report.test(name=name, file=os.path.join(root, file), status=status, message=message, raisedIn=crash and str(crash.path), retried=result.nodeid in self.retried)

    def pytest_sessionstart(self, session):
        if self.report.only is not None:
            self.config.option.continue_on_collection_errors = True

    def pytest_collectreport(self, report):
        if not report.passed:
            self.record(report, "not_loaded" if report.failed else "skipped")

    def pytest_runtest_logreport(self, report):
        # The worst of set-up, call, subtests and teardown stands for the test.
        rank = lambda one: (one.failed, one.skipped and not hasattr(one, "context"))
        if report.outcome == "rerun":
            self.retried.add(report.nodeid)
            self.running.pop(report.nodeid, None)
            return
        if report.when == "call":
            self.called.add(report.nodeid)
        if report.when == "teardown" and report.passed and report.nodeid not in self.running:
            # It follows a try that will be repeated.
            return
        worst = max(self.running.pop(report.nodeid, report), report, key=rank)
        if report.when in ("setup", "call"):
            self.running[report.nodeid] = worst
        else:
            self.finished += 1
            # Under --setup-only, a test is set up and never called.
            self.record(worst, "skipped" if worst.passed and report.nodeid not in self.called else worst.outcome)

    def pytest_sessionfinish(self, session, exitstatus):
        if self.report.only is not None and exitstatus == 5:
            session.exitstatus = 0
        self.complete = self.has_failed or exitstatus == 5 or 0 < session.testscollected <= self.finished


@on_import("_pytest.config")
def patch_pytest(module):
    get_config = module.get_config

    def get_config_with_plugin(*args, **options):
        config = get_config(*args, **options)
        if Report.busy or {"--version", "-V", "--help", "-h", "--collect-only", "--co"} & set(sys.argv):
            return config
        plugin = PytestPlugin(config)
        ignore = lambda file: (os.path.isfile(str(file)) and not str(file).endswith("__init__.py") and not plugin.report.is_wanted(file)) or None
        # pytest 7 renamed the argument.
        if int(sys.modules["_pytest"].__version__.split(".")[0].replace("unknown", "0")) in range(1, 7):
            plugin.pytest_ignore_collect = lambda path: ignore(path)
        else:
            plugin.pytest_ignore_collect = lambda collection_path: ignore(collection_path)
        if plugin.report.only is None:
            del plugin.pytest_ignore_collect
        config.pluginmanager.register(plugin, "errand-report")
        return config

    module.get_config = get_config_with_plugin
`,Ye={runtime:oe,hook:Xt};var Kt={files:e=>({"rspec.rb":e}),activate:'export SPEC_OPTS="--require=$reports/rspec.rb${SPEC_OPTS:+ $SPEC_OPTS}"'},Qt=String.raw`module ErrandReport
  EVENTS = File.open(File.join(__dir__, "events"), "a").tap { |file| file.sync = true }
  SESSION = "#{Process.pid}-#{Time.now.to_f}"
  ONLY = File.exist?(File.join(__dir__, "only")) && File.read(File.join(__dir__, "only"), encoding: "UTF-8").split("\0")
  STATUS = { example_passed: "passed", example_failed: "failed", example_pending: "skipped" }

  def self.json(value)
    return "{#{value.compact.map { |key, one| "\"#{key}\":#{json(one)}" }.join(",")}}" if value.is_a?(Hash)
    return "true" if value == true
    text = value.to_s.dup.force_encoding("UTF-8").scrub[0, 8000]
    "\"#{text.gsub(/["\\\x00-\x1f]/) { |char| format("\\u%04x", char.ord) }}\""
  end

  def self.write(event)
    EVENTS.write(json(event.merge(session: SESSION)) + "\n")
  end

  def self.test(name, file, status, error)
    origin = error && (error.backtrace || []).first
    write(test: { name: name, file: file && File.expand_path(file), status: status, message: error && "#{error.class}: #{error.message}", raisedIn: origin })
  end

  module Reporter
    def notify(event, notification)
      if equal?(ErrandReport.reporter ||= self)
        @errand_left = notification.count if event == :start
        if STATUS[event]
          example = notification.example
          @errand_left -= 1 if @errand_left
          # An example without a description is named after its last expectation, which depends on the outcome.
          name = example.metadata[:description_args].to_a.empty? ? "#{example.example_group.metadata[:full_description]} (example)" : example.full_description
          ErrandReport.test(name, example.metadata[:rerun_file_path], STATUS[event], example.exception)
        end
        # It also closes while an exit unwinds the stack.
        ErrandReport.write(end: true) if event == :close && !$! && (@errand_left.to_i <= 0 || failed_examples.any? || RSpec.world.non_example_failure)
      end
      super
    end

    def notify_non_example_exception(error, context)
      file = context[/while loading (.+?)\.( - |$)/, 1]
      ErrandReport.test(file ? "" : context, file, file ? "not_loaded" : "failed", error) unless error.is_a?(SystemExit)
      super
    end
  end

  module Configuration
    def files_to_run
      ONLY ? super.select { |file| ONLY.include?(File.expand_path(file)) } : super
    end
  end

  singleton_class.send(:attr_accessor, :reporter)
  RSpec::Core::Reporter.prepend(Reporter)
  RSpec::Core::Configuration.prepend(Configuration)
  # Examples get the variables that they would have had, so a runner that one starts reports nothing.
  (${JSON.stringify(J)}).each do |name, gap|
    rest = ENV.fetch(name.to_s, "").split(Regexp.new(gap), -1).reject { |part| part.include?(__dir__) }.join(gap)
    ENV[name.to_s] = rest.empty? ? nil : rest
  end
  write(runner: "rspec")
end
`,Xe={runtime:Kt,hook:Qt};var Zt=/^((?: {4}){0,20})(not )?ok\b(?: (\d+))?(?: -)?(.*)/,es=/^((?: {4}){0,20})# Subtest: (.*)/,Ke=/^1\.\.(\d+)(?: +#.*)?$/,ts=/\s#\s*(?=skip|todo|time=|timeout after \d)| (?:# )?in \d+ ?ms(?= #|$)/i;function ss(e){let r=[];for(let n=0;n<e.length;n++){let t=e[n]??"",s=/^TAP version 1[34]$/.test(t)||Ke.test(t)&&/^(not )?ok\b/.test(e[n+1]??"");if(!s&&!/^(not )?ok 1\b/.test(t))continue;let{session:l,end:o}=ns(e,n);(s||l.complete)&&r.push(l),n=o}return r}function ns(e,r){let n={runner:"TAP",tests:[],complete:!1},t=e[r]?.startsWith("TAP")&&/^# (?!Subtest)/.test(e[r+1]??""),s=[],[l,o,i,a,d,c]=[0,-1,0,r,r,-1],f,p,u;for(;a<e.length;a++){let g=e[a]??"";/^ +duration_ms: /.test(g)&&(n.runner="node:test"),u&&(g===`${u}...`||g&&!g.startsWith(u))&&(u=void 0),a===c+1&&(u=/^( +)---$/.exec(g)?.[1]);let h=u?" ":g,[y,m="",S,R,O=""]=Zt.exec(h)??[];if(a>r&&h.startsWith("TAP version"))break;if(/^ *Bail out!/i.test(h))return{session:n,end:a};let $=l>0&&!m&&Number(R)===l+1;if(l===o&&!$&&(y||!/^( |# )/.test(h)||t))break;let[w,x="",k=""]=es.exec(h)??[],T=Ke.exec(h);if(T&&o>=0)break;if(T)o=Number(T[1]);else if(w)s.splice(x.length/4,1/0,k);else if(t&&h.startsWith("# ")){let b=h.slice(2).replace(/^(SKIP|TODO) /,"");f={name:b,status:b===h.slice(2)?"passed":"skipped"},n.tests.push(f),[p,d]=[void 0,a]}else if(y&&(R||!O||O.startsWith(" "))&&!/^ +\t/.test(O)){let b=m.length/4,[E="",...N]=O.split(ts),M=N.some(yt=>/^(skip|todo)/i.test(yt))?"skipped":S?"failed":"passed",ae=f??{name:[...s.slice(0,b),E.trim()||`test ${R??l+1}`].join(" > "),status:M};!f&&(b===0||s.length>b)&&n.tests.push(ae),M==="failed"&&(ae.status=M),b===0&&(i=Math.max(i,Number(R??0),++l)),s.splice(b),[p,c]=[M==="failed"?ae:void 0,a]}p&&(p.message??="").length<4e3&&(p.message+=`${g}
`)}if(n.complete=l===o&&i<=o,f?.status==="passed"&&o<0){let g=e.slice(d,a),h=g.findIndex(y=>/^\w*Error\b/.test(y));h<0?n.tests.pop():Object.assign(f,{status:"failed",message:g.slice(h,h+50).join(`
`)})}return{session:n,end:Math.max(r,a-1)}}var Qe={readOutput:ss};var os=String.raw`
def record_unittest(report, test, status, error):
    import traceback
    module, name = type(test).__module__, test.id()
    file = getattr(sys.modules.get(module), "__file__", None)
    if module == "unittest.loader":
        # It stands for a module that failed or skipped as it was imported.
        name, stem = test._testMethodName, test._testMethodName.replace(".", os.sep)
        places = [os.path.abspath(os.path.join(folder, stem + end)) for folder in sys.path for end in (".py", "/__init__.py")]
        file = next(filter(os.path.isfile, places), None)
        name, status = "" if file else name, "not_loaded" if status == "failed" else status
    elif module.partition(".")[0] in ("unittest", "doctest"):
        file = None
    elif name.startswith(module + "."):
        name = name[len(module) + 1:]
    message = origin = None
    if error:
        frames = traceback.extract_tb(error[2]) if hasattr(error[2], "tb_frame") else []
        message = "".join(traceback.format_exception_only(*error[:2]))[:2000] + "".join(traceback.format_list(frames[-3:]))
        origin = frames[-1].filename if frames else None
    report.test(name=name, file=file and os.path.abspath(file), status=status, message=message, raisedIn=origin)


def watch_unittest(report, result):
    outcomes = {}

    def after(method, listener):
        original = getattr(result, method, None)

        def both(*args, **options):
            # A result that serves several suites keeps the listeners of those that have ended.
            if report.is_open:
                listener(*args, *options.values())
            return original(*args, **options)

        if original:
            setattr(result, method, both)

    def note(test, status, error=None):
        # testtools passes its own details in place of an exception.
        error = error if isinstance(error, tuple) else None
        if id(test) not in outcomes:
            # A class's or a module's set-up is no test, and a skipped subtest says nothing of its test.
            if not hasattr(test, "test_case"):
                record_unittest(report, test, status, error)
        elif outcomes[id(test)][0] != "failed":
            outcomes[id(test)] = (status, error)

    after("startTest", lambda test: outcomes.update({id(test): ("skipped", None)}))
    after("stopTest", lambda test: id(test) in outcomes and record_unittest(report, test, *outcomes.pop(id(test))))
    after("addSuccess", lambda test, *details: note(test, "passed"))
    for method in ("addSkip", "addExpectedFailure"):
        after(method, lambda test, *reason: note(test, "skipped"))
    after("addUnexpectedSuccess", lambda test, *details: note(test, "failed"))
    after("addSubTest", lambda test, subtest, error: note(test, "failed" if error else "passed", error))
    for method in ("addError", "addFailure"):
        after(method, lambda test, error=None, *details: note(test, "failed", error))


@on_import("unittest")
def patch_unittest(unittest):
    start, call, matches = unittest.TestProgram.__init__, unittest.BaseTestSuite.__call__, unittest.TestLoader._match_path
    loading = []

    def start_with_report(self, *args, **options):
        if Report.busy:
            return start(self, *args, **options)
        report = Report("unittest")
        loading.append(report)
        try:
            start(self, *args, **options)
        except SystemExit as exit:
            raise SystemExit(0) if exit.code == 5 and report.only is not None else exit

    def call_with_report(self, result, *args, **options):
        if Report.busy and not loading:
            return call(self, result, *args, **options)
        report = loading.pop() if loading else Report("unittest")
        watch_unittest(report, result)
        outcome = call(self, result, *args, **options)
        report.end(not result.shouldStop or not result.wasSuccessful())
        return outcome

    unittest.TestProgram.__init__, unittest.BaseTestSuite.__call__ = start_with_report, call_with_report
    unittest.TestLoader._match_path = lambda self, name, path, pattern: matches(self, name, path, pattern) and all(one.is_wanted(path) for one in loading)
`,Ze={runtime:oe,hook:os};var rs=String.raw`if (/\/vitest\/vitest\.mjs$/.test(main)) beforeMain(async () => {
  const join = (vitest) => {
    const report = begin("vitest");
    if (!report) return;
    let isWhole = true, isDone = false;
    const visit = (task, names, file) => {
      const { state, errors = [], retryCount } = task.result || {}, { tasks } = task;
      const message = errors.map((error) => describe({ message: error.message, stack: error.stack })).join("\n");
      const record = (status, name = names.join(" > ")) => report.test({ name, file, status, message, retried: retryCount > 0 });
      if (tasks) {
        if (errors.length > 0) record(task.filepath && tasks.length === 0 ? "not_loaded" : "failed", task.filepath && "");
        else if (["run", "queued"].includes(state)) isWhole = false;
        for (const child of tasks) visit(child, [...names, child.name], file);
      } else if (state === "pass" || state === "fail") record(state === "fail" ? "failed" : task.fails ? "skipped" : "passed");
      else if ([state, task.mode].some((one) => one === "skip" || one === "todo")) record("skipped");
      else isWhole = false;
    };
    const finish = () => {
      if (isDone) return;
      isDone = true;
      for (const file of vitest.state.getFiles()) visit(file, file.projectName ? [file.projectName] : [], file.filepath);
      const errors = vitest.state.getUnhandledErrors();
      if (errors.length > 0 && !vitest.config.dangerouslyIgnoreUnhandledErrors) {
        report.test({ name: "Unhandled errors", status: "failed", message: errors.map(describe).join("\n") });
      }
      if (isWhole) report.end();
    };
    // The second replaced the first in Vitest 3.
    vitest.reporters.push({ onFinished: finish, onTestRunEnd: finish });

    if (only) vitest.config.passWithNoTests = true;
    for (const project of only ? vitest.projects : []) {
      const glob = project.globTestFiles;
      project.globTestFiles = async (...args) => {
        const found = await glob.apply(project, args);
        return Array.isArray(found) ? found.filter(isWanted) : { ...found, testFiles: found.testFiles.filter(isWanted) };
      };
    }
  };

  const reporters = (await importBeside("dist/node.js")).ReportersMap || (await importBeside("dist/reporters.js")).ReportersMap;
  for (const { prototype } of Object.values(reporters)) {
    const onInit = prototype.onInit;
    if (onInit) prototype.onInit = function (vitest) {
      join(vitest);
      return onInit.apply(this, arguments);
    };
  }
});`,et={runtime:P,hook:rs};var re=[Ye,Ze,qe,ze,et,Ge,We,Ue,He,Ve,Xe,Qe];function tt(e){let r=new Map;for(let s of re)"hook"in s&&r.set(s.runtime,`${r.get(s.runtime)??""}${s.hook}
`);let n={},t=[`reports=${_(e)}`];for(let[s,l]of r){if(Object.assign(n,s.files(l)),t.push(s.activate),!s.wrapped)continue;let{programs:o,before:i=""}=s.wrapped,a=is(e,"bin",o[0]??"");n[`bin/${o[0]}/.body`]=`reports=${_(e)} PATH=:$PATH:
while case $PATH in *:${_(a)}:*) ;; *) false ;; esac; do PATH=\${PATH%%:${_(a)}:*}:\${PATH#*:${_(a)}:}; done
PATH=\${PATH#:}; PATH=\${PATH%:}
${s.activate}
${i}
exec "\${0##*/}" "$@"
`,t.push(`for program in ${o.join(" ")}; do type -P $program >/dev/null && wrappers+=(${_(a)}/$program); done`,`PATH=${_(a)}:$PATH`)}return t.push(`for program in "$reports"/bin/*; do printf '#!%s -p\\n%s\\n' "$BASH" "$(<"$program/.body")" >"$program/.wrapper"; done`,'chmod +x "$reports"/bin/*/.wrapper; for program in "${wrappers[@]}"; do ln -s .wrapper "$program"; done',"unset reports program wrappers"),{...n,activate:t.join(`
`)}}var Y=U(Q()),as=ge(["passed","failed","skipped","not_loaded"]),ls=pe({session:Q(),runner:Y,test:U(pe({name:Q(),status:as,file:Y,scope:Y,message:Y,raisedIn:Y,retried:U(le())})),end:U(le())});function st(e){let r=new Map;for(let n of e){if(!n)continue;let t=ps(n);t?.runner&&r.set(t.session,{runner:t.runner,tests:[],complete:!1});let s=t&&r.get(t.session);if(!t||!s)return[...r.values(),q];t.test&&s.tests.push(t.test),t.end&&(s.complete=!0)}return[...r.values()]}function ps(e){try{return ls.parse(JSON.parse(e))}catch{return}}import{basename as cs}from"node:path";import{stripVTControlCharacters as ds}from"node:util";var nt=2e5,it=1e3,ot=2e3,rt={passed:0,failed:1,not_loaded:1,skipped:2},fs=/^ +at .*(node:|node_modules\/|errand-reports-|<anonymous>\)$)/,us=new RegExp(["^(ImportError: cannot import name|ModuleNotFoundError|AttributeError: (module|type object) \\S+ has no attribute)","^TypeError: (\\(0 ?, [\\w$.]+\\)|[\\w$]+(\\.[\\w$]+)?)(\\(\\.\\.\\.\\))? is not a (function|constructor)","^\\w*Error[^:]{0,30}: (Cannot find (module|package)|.{0,300} does not provide an export named)","^(NameError: uninitialized constant|LoadError|NoMethodError: undefined method \\S+ for (module |class |\\S+:(Module|Class)))"].join("|"));function at(e,r){if(e.length===0)return;let n=e.flatMap(i=>ms(i.tests)),t=i=>i.replaceAll(`file://${r}/`,"").replaceAll(`${r}/`,""),s=new Set,l=new Map,o=n.slice(0,nt).map(i=>{let a=i.file&&t(i.file),d=t(i.name).slice(0,it),c=[i.scope??a,d].filter(Boolean).join("::"),f=ct(c),p=f;for(;s.has(p);)l.set(f,(l.get(f)??1)+1),p=`${f} #${l.get(f)}`;s.add(p);let u={id:p,name:c,status:i.status};if(a&&!a.startsWith("/")&&(u.file=a),i.retried&&i.status==="passed"&&(u.retried=!0),i.message&&(i.status==="failed"||i.status==="not_loaded")){let h=ds(i.message.slice(0,4*ot)).trim().split(`
`).filter(y=>!fs.test(y));u.message=t(h.join(`
`)).slice(0,ot),hs(i,h)&&(u.missingName=!0)}return u});return{runners:[...new Set(e.map(({runner:i})=>i).filter(Boolean))].sort(),tests:o,complete:n.length<=nt&&e.every(({complete:i})=>i)}}function ms(e){let r=new Map;for(let n of e){let t=ct(`${n.scope??n.file}::${n.name.slice(0,it)}`),s=r.get(t)??[];r.set(t,s),s.push(n)}return[...r.values()].flatMap(n=>n.sort((t,s)=>rt[t.status]-rt[s.status]))}function lt(e){let r=new Map,n=new Set;for(let t of e.flatMap(({tests:s})=>s).reverse()){let s=`${t.scope??t.file}::${t.name}`,l=r.get(s);t.status==="passed"&&r.set(s,t),!(t.status!=="failed"||!l)&&(l.retried=!0,n.add(t))}return e.map(t=>({...t,tests:t.tests.filter(s=>!n.has(s))}))}function de(e,r,n){if(r.length===0)return r;let t=o=>o.replace(/[^\p{L}\p{N}]/gu,""),s=new Set;for(let{name:o,file:i=""}of e.flatMap(({tests:a})=>a)){let a=i.replace(`${n}/`,""),d=o.split(/ > |::|\.(?=\w+$)/).at(-1)??"";for(let c of o?[o,d,a+o]:[i,a,a.replace(/\.\w+$/,"")])s.add(t(c))}let l=new Set(e.map(({runner:o})=>o));return r.filter(({runner:o,tests:i})=>{let a=i.filter(({name:d})=>s.has(t(d)));return!l.has(o)&&(o.startsWith("cargo")||a.length*2<=i.length)})}function pt(e,r){let n=new Map;for(let t of r)for(let{index:s}of t.matchAll(/(?<=^|\/)./g)){let l=t.slice(s);n.set(l,n.has(l)?void 0:t)}for(let t of e){let s=t.guesses?.find(l=>l.startsWith("/")||n.has(l));s&&(t.file=s.startsWith("/")?s:n.get(s))}}function ct(e){return e.replace(/(?<![\w.])(\/private)?\/(tmp|var\/tmp|var\/folders\/[^/]+\/[^/]+\/T)\/(pytest-of-[^/]+\/)?[\w.-]+/g,"<tmp>").replace(/(?<= at |:)0x[\da-f]{8,}|(?<=\$\$Lambda)(\$\d+)?\/0x[\da-f]+|(?<=[\w;]@)[\da-f]{5,8}(?![\w.-])/g,"<address>").replace(/(?<=\.[a-z]{1,4}):\d+(:\d+)?\b/g,"")}function hs({file:e,raisedIn:r,status:n},t){return n!=="failed"||!us.test(t[0]??"")?!1:e?(r??t.find(l=>/^ +at /.test(l)))?.includes(cs(e))??!1:!0}var fe=64*2**20;async function dt(e,r,{only:n=[],...t}){let s=`errand-reports-${gs(8).toString("hex")}/node_modules`,l=A((await e.read("/tmp",0)).path,s);try{let o=tt(l);n.length>0&&(o.only=n.map(c=>A(e.root,c)).join("\0")),await Promise.all(Object.entries(o).map(([c,f])=>e.write(A(l,c),Buffer.from(f))));let i=await e.run(`. ${_(A(l,"activate"))}; ${r}`,t);if(i.ending==="aborted")return{result:i};let a=await bs(e,l,i);a.length>0&&i.ending!=="exited"&&a.push(q);let d=i.exitCode===0?lt(a):a;return{result:i,report:at(d,e.root)}}finally{let o=`cd ${_(l)} && rm -rf ./* && : >preload.cjs`,i=e.run(o,ft()).catch(()=>{});t.signal.aborted||await i}}async function bs(e,r,{output:n,savedTo:t}){let s=async m=>{let S=await e.read(m,fe);return S.kind==="file"?{text:S.bytes.toString(),isCut:S.size>fe}:{text:"",isCut:!1}},l=async m=>{let S=A(r,"printed");return await e.run(`cd ${_(e.root)} && { ${m}; } | head -c ${fe+1} >${_(S)}`,ft()),s(S)},o=(m,S)=>S&&m.length>0?[...m,q]:m,[i,a,d,c]=await Promise.all([s(A(r,"events")),s(A(r,ne)),t?s(t):{text:n.text,isCut:n.cut},l(`find . ${_(e.temp)} \\( -name node_modules -o -name .git -o -name test-classes -o -name resources \\) -prune -o -type f -iname '*.xml' -newer ${_(A(r,"activate"))} -exec grep -l '<testsuite' {} + | sort | while IFS= read -r file; do cat "$file"; printf '\\0'; done`)]),f=o(st(i.text.split(`
`)),i.isCut),p=ys(`${d.text}
${a.text}`).split(/\r?\n/),u=re.flatMap(m=>"readOutput"in m?m.readOutput(p):[]),g=c.text?c.text.split("\0").flatMap((await import("./junit-JR5G7LRD.js")).readJunit):[],h=[...o(de(f,u,e.root),d.isCut||a.isCut),...o(de([...f,...u],g,e.root),c.isCut)],y=h.flatMap(({tests:m})=>m).filter(({guesses:m})=>m);return y.length>0&&pt(y,(await l("git ls-files -zco --exclude-standard")).text.split("\0")),[...f,...h]}function ft(){return{timeoutMs:6e4,signal:new AbortController().signal}}var ws=200,Ss=/(^|\/)(tests?\/|(test_[^/]*|[^/]*_test|conftest|setup|noxfile)\.py$)/,_s=String.raw`
import sys
folders = [folder for folder in sys.path if folder]
sys.path[:] = folders
import hashlib, json, os, re

def read(path):
    return open(path, "rb").read() if os.path.isfile(path) else None

if os.environ["HERE_FIRST"]:
    folders.insert(0, ".")
for settings in ("pyproject.toml", "pytest.ini", "setup.cfg", "tox.ini"):
    for value in re.findall(rb"(?m)^pythonpath *=(.*(?:\r?\n[ \t].*)*)", read(settings) or b""):
        folders[:0] = re.findall(r"[\w./-]+", value.decode("latin1"))

for index, (path, old) in enumerate(json.loads(os.environ["CHANGED"])):
    parts = path.split("/")
    for start in range(len(parts)):
        copies = (read(os.path.join(folder, *parts[start:])) for folder in folders)
        copy = next((copy for copy in copies if copy is not None), None)
        if copy is not None and hashlib.sha1(b"blob %d\0" % len(copy) + copy).hexdigest() == old:
            print("stale", index, end=" ")
            break
`;async function ut({repo:e,installed:r,tree:n},t,s,l){let o=s.findLast(({run:f,kind:p})=>p==="test"&&!/\b(tox|nox|hatch)\b/.test(f)),i=(o?await C(e,r,n):[]).filter(({path:f,before:p})=>f.endsWith(".py")&&p.mode!==Z&&!Ss.test(f)).slice(0,ws);if(!o||i.length===0)return[];let a={...o.env,SEARCH:_s,CHANGED:JSON.stringify(i.map(({path:f,before:p})=>[f,p.id])),HERE_FIRST:/\bpython[\d.]* (-\w+ )*-m /.test(o.run)?"yes":""},d=`${ks(o.run)} -c "$SEARCH"`,{output:c}=await t.workspace.run(...await t.commandOf({run:d,cwd:o.cwd,env:a},l));return[...c.text.matchAll(/stale (\d+)/g)].flatMap(([,f])=>i[Number(f)]?.path??[])}function ks(e){let r=/\b(uv|poetry|pdm|pipenv) run\b/.exec(e)?.[1];if(r)return`${r} run ${r==="uv"?"--no-sync ":""}python`;let n=/(?:^|\s)([\w./-]*env\/bin)\/\w/.exec(e)?.[1];return n?`${n}/python`:'"$(test -x .venv/bin/python -a -f uv.lock && echo .venv/bin/python || echo python3)"'}var xs=/^error: (no such (sub)?command: |'[\w-]+' is not installed for the toolchain |toolchain '\S+' is not installed)|= note: the `\S+` target may not be installed/m;async function ie(e,r,n,t){let{repo:s,workspaces:l,automatic:o}=e,{tree:i}=r,a=o&&await z(o,t.signal),d=a?.jobs[n.id],c=d?.installed??e.installed??s.head,[f,p]=await Promise.all([Ts(s,r),c&&!t.keepDependencies?te(s,c,i,e.workingDirectory):[]]),u=await l.open({commit:f,tree:i,purpose:t.purpose??"proof",layers:d?.layer?[d.layer]:[]}),g={...d?.env,GITHUB_SHA:f,ERRAND_BASE:r.base},h=new F(u,{env:g,path:d?.path??[]},e.checkTimeoutMs),y=[],m;if(p.length>0||e.alwaysSetUp){let{problem:w,failure:x}=await me(e,h,n,p,t);w&&!v(t)&&y.push(w),m=x}let S=c?await Me(s,c,i,p):[];S.length>0&&y.push(`The code imports ${X(S)}, which is still installed here, but no longer a dependency.`);let R=new Set,O=async()=>{let{tree:w,missingFiles:x}=await u.snapshot(t.signal),k=x&&`The sparse checkout never fetched ${X(x)}, so the checks ran on part of the project. Check out the whole repository.`;k&&!y.includes(k)&&y.push(k);let T=(await C(s,i,w)).filter(({path:b,before:E})=>E.mode!==Z&&!R.has(b)).map(({path:b})=>b);for(let b of T)R.add(b);return T},$=p.length>0;return{workspace:u,problems:y,dependencies:p,close:()=>u.close(),async prepare(w){if(!(w.role==="setup"?w.perTree:w.kind==="build")||m||d?.failed.includes(w.run))return;$=!0;let k=d?je(V(w.run),[Ne.node]):w.run,T=k&&await h.attempt({...w,run:k},t);!T||w.role==="check"||v(t)||(m=T,y.push(p.length>0?ue(p,T,a):`The checks of ${ee(n.id)} did not run, because ${T}.`))},async run(w,x){if(m)return H(w,"not_run",m);$&&await O(),$=!1;let[k,T]=await h.commandOf(d?{...w,run:V(w.run)}:w,t),b=await dt(u,k,{...T,only:x}),E={...Rs(w,b.result,b.report,t),report:b.report},N=E.status==="failed"&&!E.report&&ve.test(b.result.output.text);return N&&a&&p.length>0?(y.push(ue(p,`${ee(w.run)} could not download them`,a)),{...E,status:"not_run"}):N&&l.sandboxed?{...E,status:"not_started"}:E.status==="passed"||E.status==="failed"?{...E,rewrote:await O()}:E},async findStaleCopies(w){let x=c&&!m?await ut({repo:s,installed:c,tree:i},h,w,t):[];x.length!==0&&y.push(`Python finds an installed copy of the old ${X(x)}, so the checks may not have run this change. Install the project with \`pip install -e .\`.`)}}}async function me({setup:e,automatic:r,workingDirectory:n},t,s,l,o){let i=await r,a=i?.jobs[s?.id??""]?.installs??e.map(d=>({run:d,cwd:n}));if(!i&&a.length===0&&l.length>0)return{problem:`Dependencies differ from those that the job installed (${X(l)}), so the checks ran with the old ones. Add the install command under \`setup\` in the policy.`};for(let d of a){let c=await t.attempt(d,o);if(c)return{failure:c,problem:l.length>0?ue(l,c,i):`${c}.`}}return{}}function ue(e,r,n){let t=n?.hosts.map(o=>JSON.stringify(o)).join(", "),s=t?`add this to the policy: \`network: { allow: [${t}] }\``:"add the registry's hosts to `network.allow` in the policy.",l=n?`To let errand install them, ${s}`:"Fix `setup` in the policy.";return`Dependencies differ from those that ${n?"set-up":"the job"} installed (${X(e)}), and ${r}. ${l}`}function Rs(e,r,n,t){let{ending:s,exitCode:l,output:o,ms:i}=r;if(s==="exited"&&l===0)return{...H(e,"passed"),ms:i};if(s==="aborted"||s==="timeout"&&v(t))return{...H(e,"not_run"),ms:i};let a=l===126||l===127||/^\S*python[\d.]*: No module named \w+$|^error: Failed to spawn: |^Command not found: |^make.*Error 127$/m.test(o.text),d=n?.tests.some(({status:p})=>p==="failed"||p==="not_loaded"),c=a&&!d||xs.test(o.text);return{check:e,status:s==="timeout"?"timeout":c?"not_started":"failed",ms:i,output:[o.text.trimEnd(),...$e(r)].join(`
`).trim(),rewrote:[]}}async function Ts(e,{commit:r,base:n,tree:t}){return await be(e,n)===t?n:Se(e,t,[r],`Change under proof
`)}function H(e,r,n=""){return{check:e,status:r,ms:0,output:n,rewrote:[]}}function X(e){return e.slice(0,3).map(ee).join(", ")+(e.length>3?" and more":"")}var Es=["format","lint","generated","types","docs","build","other","test"],Os=2,$s={id:"",steps:[],toolchains:{}};function mt(e){let{plan:r,repo:n}=e;return{plan:r,run:(t,s)=>Ps(e,t,s),async open(t,s,l){let o=r.jobs.find(d=>d.id===s)??W(r)??$s,i=await ie(e,t,o,l),a=o.steps.findIndex(d=>d.role==="check"&&d.kind==="test");for(let d of a<0?o.steps:o.steps.slice(0,a))await i.prepare(d);return i},fix:(t,s,l)=>Le(n,r,t,s,o=>ie(e,t,o,l),l)}}async function Ps(e,r,n){let{plan:t,workspaces:s}=e,l=G(t.jobs).filter(p=>n.checks?.some(u=>Ns(u,p))??!0),o=p=>Math.max(...G([p]).map(({kind:u})=>Es.indexOf(u))),i=t.jobs.filter(p=>G([p]).some(u=>l.includes(u))).sort((p,u)=>o(p)-o(u)),a=s.sandboxed?Math.max(1,Math.floor(vs()/Os)):1,d=Re(a),c=await Promise.all(i.map(p=>d(()=>As(e,r,p,l,n)))),f=c.flatMap(p=>p.runs);return{runs:l.map(p=>f.find(u=>u.check===p)??H(p,"not_run")),dependencies:[...new Set(c.flatMap(({dependencies:p})=>p))],problems:[...new Set(c.flatMap(({problems:p})=>p))],stopped:c.some(({stopped:p})=>p)}}async function As(e,r,n,t,s){let l=G([n]).filter(c=>t.includes(c)),o=[],i=c=>{o.push(c),s.onResult?.(c)},a;try{v(s)||(a=await ie(e,r,n,s));for(let c of n.steps){if(!a||v(s)||o.length===l.length)break;if(c.role==="setup"||!l.includes(c))await a.prepare(c);else{s.onStart?.(c);let f=await a.run(c,s.only),p=s.shouldRetry?.(f)&&await a.run(c,s.only).catch(()=>{});i(p?{...f,retry:p}:f)}}v(s)||await a?.findStaleCopies(l)}catch(c){if(!v(s))for(let f of l.slice(o.length))i(H(f,"not_started",K(c)))}finally{await a?.close()}let d=o.length<l.length||o.some(({status:c})=>c==="not_run");return{runs:o,dependencies:a?.dependencies??[],problems:a?.problems??[],stopped:v(s)&&d}}function Ns(e,r){return e.job===r.job&&e.source===r.source&&e.run===r.run&&e.cwd===r.cwd}import{join as j}from"node:path";async function ht(e){let{repo:r,commit:n,plan:t}=e,s=j(r.stateDir,"setup.json"),l=xe(s);if(l)return l;let o={files:await I(r,n),root:r.root,env:process.env},i={jobs:{},hosts:[],failures:[]},a=new Map,d=[];for(let p of t.jobs.toSorted((u,g)=>Number(L(g))-Number(L(u)))){let u=await Fe(p,o),g=JSON.stringify([u.steps.map(y=>({...y,download:void 0})),u.path]),h=a.get(g)??await Cs(e,p,u,String(a.size),i);a.set(g,h),d.push([p,u,h])}let{allow:c}=e,f=i.hosts.length>0?i.hosts.some(p=>ye(c,p)):c.length>0;for(let[p,u,{base:g,...h}]of d)i.jobs[p.id]={...h,env:{...g&&!f&&Ms(u,g),...h.env},installed:u.isPreinstalled?e.installed:n,installs:p.steps.flatMap(y=>Is(y,h.failed))};return e.signal.aborted||ke(s,i),i}async function Cs(e,r,n,t,s){let{workspaces:l,commit:o}=e,i={env:{},path:n.path,failed:[]},a=u=>{s.failures.includes(u)||s.failures.push(u)};if(n.steps.length===0||!l.buildLayer||e.signal.aborted)return i;let d="Set-up ran out of time, so some checks may lack their tools. Raise `limits.timeout`.";if(v(e))return a(d),i;let c=e.plan.jobs.length>1?`, for ${r.id}`:"",f=i,p=async u=>{let g=js(n,u),h=new F(u,{env:g,path:[j(u.temp,D),...n.path]},e.stepTimeoutMs),y=[];for(let m of n.steps){let S=m.name??m.download?.name;S&&!v(e)&&e.onStep?.(Pe(S)+c);let R=v(e)?d:await h.attempt(m,e,m.name);!R||e.signal.aborted||(m.name&&y.push(m.perTree??m.run),v(e)?a(d):m.name?a(`In set-up, ${R}. The run went on without it.`):Ee.test(R)&&a(`Set-up could not download all that a check needs: ${R}. If it cannot start, it is left to CI.`))}f={...await h.environment(),layer:t,failed:y,base:u.env}};try{let{hosts:u}=await l.buildLayer(t,o,p);return s.hosts=[...new Set([...s.hosts,...u])].sort(),f}catch(u){return e.signal.aborted||a(`Set-up failed, and the run went on without it: ${K(u)}`),i}}function js({text:e,steps:r},{env:n,temp:t}){let s=n.npm_config_store_dir??`${n.HOME}/.local/share/pnpm/store`,l=[e,...r.map(({run:o})=>o)].join(`
`);return{.../\bpnpm\b/.test(e)&&{npm_config_store_dir:s,pnpm_config_store_dir:s},.../\bnpm .*(-g|--global)\b/.test(l)&&{npm_config_prefix:j(t,D,"..")},.../\buvx?\b/.test(l)&&{UV_LINK_MODE:"copy",UV_TOOL_BIN_DIR:j(t,D)},.../\bpip3?\b/i.test(l)&&{PIP_BREAK_SYSTEM_PACKAGES:"1",PIP_ROOT_USER_ACTION:"ignore"},.../\bpipx\b/.test(l)&&{PIPX_HOME:j(t,"pipx"),PIPX_BIN_DIR:j(t,D)},.../\bgo install\b/.test(l)&&!/GOPATH|go\/bin/.test(l)&&{GOBIN:j(t,D)}}}function Ms({text:e},r){let n=r.GOMODCACHE??`${r.GOPATH?.split(":")[0]??`${r.HOME}/go`}/pkg/mod`;return{.../\b(p?npm|p?npx)\b/.test(e)&&{npm_config_offline:"true",pnpm_config_offline:"true"},.../\b(uvx?|tox|nox|hatch)\b/.test(e)&&{UV_OFFLINE:"1"},.../\b(pip[3x]?|tox|nox|hatch)\b/.test(e)&&{PIP_NO_INDEX:"1",PIP_FIND_LINKS:`${r.HOME}/${Ie}`},.../\bcargo\b/.test(e)&&{CARGO_NET_OFFLINE:"true"},.../\bgo \w/.test(e)&&{GOPROXY:`file://${n}/cache/download`,GONOSUMDB:"*"},.../\bmvnw?\b/.test(e)&&{MAVEN_ARGS:"--offline"}}}function Is(e,r){return e.role==="check"||e.perTree||r.includes(e.run)?[]:/^(make |just |\S*\/)(install|bootstrap|deps)\b/.test(e.run)||Ce(e.run).some(t=>!/ (-g|--global)\b/.test(t))?[e]:[]}var Fs=7,Ls={ending:"aborted",output:{text:"",bytes:0,cut:!1},refusedHosts:[],ms:0};function gt(e,r,n){let{repo:t,workspaces:s,plan:l,automatic:o}=e,i=W(l),a={signal:r,deadline:1/0};async function d(c,f){let p=await o,u=p?.jobs[i?.id??""],g=[...u?[u]:[],...Object.values(p?.jobs??{})],h=[...new Set(g.flatMap(({layer:b})=>b??[]))].slice(0,Fs),y={env:Object.assign({},...g.map(({env:b})=>b).reverse()),path:g.flatMap(({path:b})=>b)},m=h.length===0&&f||await s.open({...c,layers:h}),S=u?.installed??e.installed??t.head,O=S&&(u?.installs??e.setup).length>0?await te(t,S,c.tree,e.workingDirectory):[],$=async b=>{let E=new F(b,y,e.checkTimeoutMs);return(await me(e,E,i,O,a)).problem},w=async()=>{let b=await s.open({...c,purpose:"scratch",layers:h});return $(b).finally(()=>b.close())},x=O.length>0&&(p&&await w()||await $(m));x&&c.purpose==="work"&&!r.aborted&&n(x);let k=Oe(m,y),T=[...p?.failures??[],x||[]].flat();return{...m,async run(b,E){let N=await m.run(b,{...E,env:{...k,...E.env}}),M=[...T,N.note??[]].flat().join(" ");return T=[],{...N,note:M||void 0}}}}return{...s,async open(c){if(!o||c.purpose!=="work")return z(d(c),r);let f=await s.open(c);return Ws(f,d(c,f))}}}function Ws(e,r){let n=e,t=Promise.resolve(),s=r.then(o=>(n=o,o.close!==e.close&&t.then(()=>e.close()),o));s.catch(()=>{});let l=o=>(t=Promise.allSettled([t,o]).then(()=>{}),o);return{...e,read:(o,i)=>l(n.read(o,i)),snapshot:o=>l(n.snapshot(o)),write:async(o,i)=>(await s).write(o,i),serve:async(o,i)=>(await s).serve(o,i),beforeSetup:()=>n===e?e:void 0,async run(o,i){let a=await z(s,i.signal).catch(d=>{if(!i.signal.aborted)throw d});return a?a.run(o,i):Ls},close:()=>n.close()}}var Js=.5,Bs=/\b(rm +-\w*[rf]|sed +-i|git +(reset|checkout|clean|stash)|mv )/;async function qo(e){let{repo:r,workspaces:n,policy:t,workingDirectory:s,onNotice:l}=e,o=_e(t),i={...e.origin,checks:t.checks,setup:o,policyFile:t.file,workingDirectory:s,sandbox:n.sandboxed},a=await ce(e.files,i);e.testsOnly&&a.jobs.some(L)&&(a.jobs=a.jobs.filter(L)),n.sandboxed&&Te(t.network).forEach(l);let d=o==="auto"&&n.sandboxed&&a.jobs.length>0,c={repo:r,workspaces:n,plan:a,setup:o==="auto"?[]:o,automatic:d?Hs(e,a,i):void 0,checkTimeoutMs:t.limits.check_timeout,workingDirectory:s,installed:e.installed,alwaysSetUp:e.alwaysSetUp};return{runner:mt(c),workspaces:gt(c,e.signal,l),commands:Us(a,s,d),automatic:c.automatic}}async function Hs(e,r,n){let{repo:t,policy:s,defaultCommit:l,onNotice:o}=e,a=await(async()=>{if(!l)throw new Error("no commit of the default branch was found. Run `git remote set-head origin --auto`.");let d=l===e.trusted?r:await ce(await I(t,l),n),c=await ht({repo:t,workspaces:e.workspaces,commit:l,plan:d,installed:e.installed??t.head??l,allow:s.network.allow,stepTimeoutMs:s.limits.check_timeout,signal:e.signal,deadline:Date.now()+Js*s.limits.timeout,onStep:e.onSetupStep}),f=c.jobs[W(d)?.id??""];if(f)for(let{id:p}of r.jobs)c.jobs[p]??=f;return c})().catch(d=>({jobs:{},hosts:[],failures:[`Set-up did not run: ${d.message}`]}));return e.signal.aborted||a.failures.forEach(o),a}function Us({jobs:e},r,n){let t=e.flatMap(({steps:s})=>{let l=s.findLastIndex(({role:o})=>o==="check")+1;return s.slice(0,l).filter(o=>o.role==="check"||o.perTree)}).filter(({run:s,source:l})=>!Bs.test(s)||!/:\d+$/.test(l)).map(({run:s,cwd:l,env:o={}})=>{let i=(n?V(s):s).trim(),a=Ds.relative(`/${r}`,`/${l}`),d=Object.entries(o).map(([p,u])=>`${p}=${_(u)}`),c=!/[\n;&|$]/.test(i),f=[a&&`cd ${_(a)} && `,d.length>0&&(c?`${d.join(" ")} `:`export ${d.join(" ")} && `)].filter(Boolean).join("");return i.includes(`
`)?`${f}bash -c ${_(i)}`:f+i});return[...new Set(t)]}export{qo as a};
