import{createRequire as __createRequire}from"node:module";const require=__createRequire(import.meta.url);globalThis.__heapIsSet??=(require("node:v8").setFlagsFromString("--semi-space-growth-factor=1"),true);
import{a as M,b as F,c as I,d as Re,e as xe,f as k,g as Te,h as Y}from"./chunk-QQ6PWKSJ.js";import{a as Oe,b as Ee,c as Pe,d as H,e as K,k as L,l as $e,m as Ae}from"./chunk-ASF3B5LT.js";import{b as _e,c as Se}from"./chunk-GTCFIML3.js";import{a as X}from"./chunk-ADNYUHRN.js";import{b as re,e as B}from"./chunk-5GMPPALG.js";import{j as me,k as j,m as N,p as he,s as ge}from"./chunk-BNL4SDXD.js";import{k as ve}from"./chunk-JTCH5HAL.js";import{e as ye}from"./chunk-7FMCK5FK.js";import{a as we,d as ke}from"./chunk-VPYKZ37H.js";import{a as be}from"./chunk-ZY57C4IW.js";import{d as S}from"./chunk-Z6HESJUN.js";import{Bc as de,Dc as q,Hc as J,sc as z,vc as fe,xc as oe}from"./chunk-BRYHMI3N.js";import{a as ue}from"./chunk-PN4KHNPN.js";import{c as V}from"./chunk-7BT5C2GM.js";import{setTimeout as ct}from"node:timers/promises";var ft=[500,1e3,2e3,4e3,8e3,16e3,3e4],dt=10*6e4;async function As(e,r){let{signal:o,deadline:s,onRetry:t}=r,a;for(let n=1;;n++){o.throwIfAborted();try{return await e()}catch(i){o.throwIfAborted();let l=ft[n-1];if(!(i instanceof be)||i.failure.action!=="retry"||l===void 0)throw i;let c=Math.ceil(i.failure.retryAfterMs??l*(.8+Math.random()*.4));if(a??=Date.now(),Date.now()+c>=Math.min(s,a+dt))throw i;t({attempt:n,waitMs:c,message:i.message}),await ct(c,void 0,{signal:o}).catch(()=>o.throwIfAborted())}}}import{posix as xs}from"node:path";import{availableParallelism as cs}from"node:os";import{join as ut}from"node:path";var mt=[["prettier|oxfmt","--check|-c|--list-different|-l","--write"],["ruff\\W+format|black|isort|pyink|ssort","--check-only|--check|--diff|-c",""],["cargo(?: \\+\\S+)? fmt|rustfmt|deno fmt|taplo (?:fmt|format)|stylua|mdformat|terraform fmt|mix format|zig fmt","--check(?:-formatted)?|-check|--diff",""],["gofmt|gofumpt|goimports|shfmt","-l|-d","-w"],["golangci-lint fmt","--diff|-d",""],["yapf|autopep8","--diff|-d","--in-place"],["clang-format(?:-\\d+)?","--dry-run|-n","-i"],["dprint","check","fmt"],["gradlew?","spotlessCheck","spotlessApply"],["mvnw?","spotless:check","spotless:apply"],["dotnet format","--verify-no-changes",""]];function Q(e){let r=e.replace(/\bbiome (?:ci|check|format)\b(?! --write)/g,"biome format --write");return mt.reduce((o,[s,t,a])=>{let n=new RegExp(`(?<![\\w-])(?:${s})(?![\\w-])[^\\n;&|]*`,"g"),i=new RegExp(`, *(["'])(?:${t})\\1`,"g"),l=new RegExp(` (?:${t})(?![\\w=:-])`,"g");return o.replace(n,c=>c.replace(i,a&&`, $1${a}$1`).replace(l,a&&` ${a}`))},r)}async function Ne(e,r,{base:o,tree:s},t,a,n){let[i,l]=await Promise.all([j(e,s),N(e,o,s)]),c=new Set(l.map(({path:d})=>d)),p=new Map;for(let d of r.jobs){let f=new Map,u=[];for(let{check:h,rewrote:y}of t.filter(_=>_.check.job===d.id)){let _=(await ve(i,h)).filter(({commands:b})=>Q(b)!==b);for(let{path:b,text:T}of _)f.set(b,T);let P=h.kind!=="test"&&(y.length>0||h.kind==="generated"||h.kind==="format"),R=Q(h.run)!==h.run||_.length>0;(P||R)&&u.push(h)}if(u.length===0||k(n))continue;let g=await ht(await a(d),d,u,f,n).catch(()=>s),m=u.some(({kind:h})=>h==="generated");for(let{path:h,after:y}of await N(e,s,g))(m||c.has(h))&&p.set(h,y)}return k(n)?s:he(e,s,[...p.values()])}async function ht(e,r,o,s,{signal:t}){let{workspace:a}=e,n=i=>o.some(({run:l})=>l===i.run);try{let i=new Map;for(let[l,c]of s){let p=await a.read(ut(a.root,l),2*Buffer.byteLength(c)+3);p.kind==="file"&&(i.set(p.path,p.bytes),await a.write(p.path,Buffer.from(Q(c))))}for(let l of r.steps.slice(0,r.steps.findLastIndex(n)+1))await(l.role==="check"&&(n(l)||l.kind==="generated"||l.kind==="format")?e.run({...l,run:Q(l.run)}):e.prepare(l));for(let[l,c]of i)await a.write(l,c);return(await a.snapshot(t)).tree}finally{await e.close()}}import{randomBytes as Zt}from"node:crypto";import{join as $}from"node:path";import{stripVTControlCharacters as es}from"node:util";import{join as Ht}from"node:path";var D={PATH:":",PYTHONPATH:":",NODE_OPTIONS:" ",SPEC_OPTS:" "},Z="unabridged",U={runner:"",tests:[],complete:!1};var gt=String.raw`"use strict";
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
  const stack = String((error && error.stack) || ""), message = String((error && error.message) || error);
  return stack.includes(message) ? stack : message + "\n" + stack;
};

// Tests get the variables that they would have had, so a runner that a test starts reports nothing.
function restoreEnvironment() {
  for (const [name, gap] of Object.entries(${JSON.stringify(D)})) {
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
`,E={files:e=>({"preload.cjs":`${gt}${e}
}
`}),activate:'case $NODE_OPTIONS in *"$reports"*) ;; *) export NODE_OPTIONS="--require=$reports/preload.cjs${NODE_OPTIONS:+ $NODE_OPTIONS}" ;; esac',wrapped:{programs:["node"],before:'case " $* " in *" --permission "* | *" --experimental-permission "*) NODE_OPTIONS=${NODE_OPTIONS%%--require="$reports"*}${NODE_OPTIONS#*/preload.cjs} ;; esac'}};var yt=String.raw`if (/\/ava\/(entrypoints\/)?cli\.m?js$/.test(main)) beforeMain(async () => {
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
    this.on("run", (plan) => void plan.status.on("stateChange", listen));

    // AVA fails when it has no file, so one is kept.
    const testFileSelector = (files) => (files.some(isWanted) ? files.filter(isWanted) : files.slice(0, 1));
    const canNarrow = only && ![options.files, options.filter].some((list) => list && list.length);
    const status = await run.call(this, canNarrow ? { ...options, testFileSelector } : options);
    const { remainingTests, failedTests, failedHooks } = status.stats;
    if (isWhole && (remainingTests === 0 || failedTests + failedHooks > 0)) report.end();
    return status;
  };
});`,Ce={runtime:E,hook:yt};var Me=/^ +(?:Running (?:unittests )?(\S+) \(.*\/([\w-]+)-[\da-f]{16}\)|Doc-tests (\S+))$/,bt=/^test (.+?)(?: - should panic| - compile(?: fail)?)? \.\.\. (ok$|FAILED|ignored)?/,wt=/^test result: \w+\. (\d+) passed; (\d+) failed; (\d+) ignored; (\d+) measured/,_t=/^error: could not compile `([\w-]+)` \((?:lib test|test "([\w-]+)"|bin "([\w-]+)" test)\)/,St=/^thread '(.+)' (?:\(\d+\) )?has overflowed its stack$/,kt={ok:"passed",FAILED:"failed",ignored:"skipped"},Fe=4e3;function Rt(e){let r=[],o=new Set,s,t="";for(let a=0;a<e.length;a++){let n=e[a]??"",[i,l="",c,p]=Me.exec(n)??[];if(i&&(s={scope:c??`${p} (doc)`,source:l}),s&&/^running \d+ tests?$/.test(n)){let{session:g,end:m}=xt(e,a,s);r.push(g),[a,s]=[m,void 0]}o.add(/^ +Compiling (\S+)/.exec(n)?.[1]??""),(t||/^error[:[]/.test(n))&&t.length<Fe&&(t+=`${n}
`);let[,d,f,u]=_t.exec(n)??[];if(d&&o.has(d)){let g=(f??u??d).replaceAll("-","_"),m=f?[`tests/${f}.rs`]:[],h=[{name:"",scope:g,guesses:m,status:"not_loaded",message:t}];r.push({runner:"cargo test",tests:h,complete:!0})}}return r}function xt(e,r,o){let s=Number(/\d+/.exec(e[r]??"")?.[0]),t=new Map,a=new Set,n,i=!1,l=r+1,c=!1;for(;l<e.length&&!c;l++){let p=e[l]??"";if(!i&&Me.test(p))break;c=wt.exec(p)?.slice(1).reduce((h,y)=>h+Number(y),0)===s;let[,f,u]=!i&&bt.exec(p)||[];f&&t.set(f,{...je(f,o),status:kt[u??"ok"]??"passed"}),f&&!u&&a.add(f);let g=St.exec(p)?.[1];g&&g!=="main"&&(t.set(g,{...je(g,o),status:"failed",message:p}),a.delete(g));let m=/^---- (.+) stdout ----$/.exec(p)?.[1];m||p==="failures:"||p==="successes:"?[i,n]=[!0,t.get(m??"")]:n&&(n.message??="").length<Fe?n.message+=`${p}
`:i&&a.has(p.trim())&&Object.assign(t.get(p.trim())??{},{status:"failed"})}if(!c)for(let p of a)t.delete(p);return{session:{runner:"cargo test",tests:[...t.values()],complete:c},end:l-1}}function je(e,{scope:r,source:o}){if(!o)return{scope:r,name:e.replace(/ ?\(line \d+\)/,""),guesses:e.split(" - ",1)};let s=o.replace(/[^/]*$/,""),t=e.split("::",12).slice(0,-1),a=t.map((n,i)=>s+t.slice(0,t.length-i).join("/"));return{scope:r,name:e,guesses:[...a.flatMap(n=>[`${n}.rs`,`${n}/mod.rs`]),o]}}var Tt={files:e=>({"cargo.sh":e}),activate:"",wrapped:{programs:["cargo"],before:'case " $* " in *" test "*) case " $* " in *" -q "* | *" --quiet "*) exec bash "$reports/cargo.sh" "$@" ;; esac ;; esac'}},vt=String.raw`words=()
for word; do [[ $word == -q || $word == --quiet ]] || words+=("$word"); done
set -o pipefail
cargo "${"$"}{words[@]}" 2>&1 | tee -a "$(dirname "$0")/${Z}" | awk '
  /^ +(Compiling|Finished|Running|Doc-tests) / { next }
  /^test .* \.\.\. (ok$|FAILED|ignored)/ { printf "%s", / ok$/ ? "." : / FAILED$/ ? "F" : "i"; next }
  { print }'`,Ie={runtime:Tt,hook:vt,readOutput:Rt};var Ot={files:e=>({"go.cjs":e}),activate:"",wrapped:{programs:["go"],before:`case "$1 $3" in "test "* | "-C test") exec ${S(process.execPath)} "$reports/go.cjs" "$@" ;; esac`}},Et=String.raw`const fs = require("fs"), path = require("path"), { spawn, spawnSync } = require("child_process");
const { begin, only, restoreEnvironment } = require("./preload.cjs");
const given = process.argv.slice(2);
if (given[0] === "-C") process.chdir(given.splice(0, 2)[1]);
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
  for (const [name, { status, output }] of tests) {
    if (!status && action !== "fail") continue;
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
  // Code that exits with 0 leaves "ok" without the test binary's own last word.
  if (action === "pass" && /^ok /m.test(own) && (!/PASS$/m.test(own) || [...tests.values()].some(({ status }) => !status))) isWhole = false;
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
    // With -count, one failure stands.
    if (STATUS[action] && test.status !== "failed") test.status = STATUS[action];
  } else if (STATUS[action]) {
    finish(scope, state, action, event.FailedBuild);
    packages.delete(scope);
  } else if (output) state.lines.push(output);
}

if (report && !isJson) given.splice(given[1] === "-C" ? 3 : 1, 0, "-json");
const go = spawn("go", given, { stdio: ["inherit", report ? "pipe" : "inherit", "inherit"] });
if (report) require("readline").createInterface({ input: go.stdout }).on("line", read);
go.on("close", (code) => {
  if (report && code === 1 && last > first && !isJson) print("FAIL\n");
  if (report && isWhole && code !== null && packages.size === 0) report.end();
  process.exitCode = code === null ? 1 : code;
});
`,Le={runtime:Ot,hook:Et};var Pt=String.raw`{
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
    for (const { ancestorTitles, title, status, failureMessages } of report ? testResults : []) {
      const name = [...project, ...ancestorTitles, title].join(" > ");
      report.test({ name, file, status: STATUS[status] || "skipped", message: failureMessages.join("\n") });
    }
    if (report && testExecError) {
      report.test({ name: "", file, status: testResults.length > 0 ? "failed" : "not_loaded", message: failureMessage || describe(testExecError) });
    }
    return helpers.addResult(all, result);
  }));
}`,De={runtime:E,hook:Pt};var $t=String.raw`onLoad(/\/lib\/mocha\.c?js$/, (Mocha) => {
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
        report.test({ name: test.titlePath().join(" > "), file, status, message: error && describe(error) });
      });
    }
    // Ahead of the listener that exits.
    return runner.prependOnceListener("end", report.end);
  };
});`,We={runtime:E,hook:$t};var At=String.raw`{
  const isChild = Boolean(process.env.NODE_TEST_CONTEXT);
  let report = isChild ? begin("node:test") : undefined;
  if (report && !isWanted(main)) {
    report.end();
    process.exit(0);
  }
  let hasTests = false, hasFailed = false, isPlanned = false, isDrained = false, crash;

  const watch = () => {
    process.on("uncaughtExceptionMonitor", (error) => (crash = crash || error));
    process.on("beforeExit", () => (isDrained = true));
    process.on("exit", (code) => {
      const whole = { name: "", file: main, message: crash && describe(crash) };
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
    for (const outcome of ["pass", "fail"]) stream.on("test:" + outcome, ({ nesting, name, skip, todo, details = {} }) => {
      const { error, type } = details, isSkipped = [skip, todo].some((mark) => mark !== undefined && mark !== false);
      if (type === "suite" && !isSkipped && (!error || error.failureType === "subtestsFailed")) return;
      const status = isSkipped ? "skipped" : outcome === "pass" ? "passed" : "failed";
      hasFailed = hasFailed || status === "failed";
      const message = error && describe(error.cause || error);
      report.test({ name: [...names.slice(0, nesting), name].join(" > "), file: main, status, message });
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
}`,Je={runtime:E,hook:At};var Nt=String.raw`import os, sys

FOLDER = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
HERE = os.path.join(FOLDER, "python")
VARIABLES = ${JSON.stringify(D)}
patches = {}


class Report:
    busy = False

    def __init__(self, runner):
        import json, time
        Report.busy = True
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

    def test(self, **test):
        self.write(test={key: value[:8000] for key, value in test.items() if value is not None})

    def is_wanted(self, file):
        return self.only is None or os.path.realpath(str(file)) in self.only

    def end(self, complete=True):
        Report.busy = False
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
`,Ct=`
sys.meta_path.insert(0, Finder)
sys.path[:] = [entry for entry in sys.path if entry != HERE]
this = sys.modules.pop("sitecustomize")
try:
    import sitecustomize
except ImportError:
    sys.modules["sitecustomize"] = this
`,ee={files:e=>({"python/sitecustomize.py":`${Nt}
${e}
${Ct}`}),activate:'case $PYTHONPATH in "$reports"*) ;; *) export PYTHONPATH="$reports/python${PYTHONPATH:+:$PYTHONPATH}" ;; esac',wrapped:{programs:["python","python3","pytest","coverage","uv","poetry","pdm","pipenv","hatch","tox","nox"]}};var jt=String.raw`
class PytestPlugin:
    def __init__(self, config):
        self.config, self.report = config, Report("pytest")
        self.running, self.finished, self.has_failed, self.complete = {}, 0, False, False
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
        self.report.test(name=name, file=os.path.join(root, file), status=status, message=message, raisedIn=crash and str(crash.path))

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
            return
        worst = max(self.running.pop(report.nodeid, report), report, key=rank)
        if report.when in ("setup", "call"):
            self.running[report.nodeid] = worst
        else:
            self.finished += 1
            self.record(worst, worst.outcome)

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
`,Be={runtime:ee,hook:jt};var Mt={files:e=>({"rspec.rb":e}),activate:'export SPEC_OPTS="--require=$reports/rspec.rb${SPEC_OPTS:+ $SPEC_OPTS}"'},Ft=String.raw`module ErrandReport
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
  (${JSON.stringify(D)}).each do |name, gap|
    rest = ENV.fetch(name.to_s, "").split(Regexp.new(gap), -1).reject { |part| part.include?(__dir__) }.join(gap)
    ENV[name.to_s] = rest.empty? ? nil : rest
  end
  write(runner: "rspec")
end
`,He={runtime:Mt,hook:Ft};var It=/^((?: {4}){0,20})(not )?ok\b(?: (\d+))?(?: -)?(.*)/,Lt=/^((?: {4}){0,20})# Subtest: (.*)/,Ue=/^1\.\.(\d+)(?: +#.*)?$/;function Dt(e){let r=[];for(let o=0;o<e.length;o++){let s=e[o]??"",t=/^TAP version 1[34]$/.test(s)||Ue.test(s)&&/^(not )?ok 1\b/.test(e[o+1]??"");if(!t&&!/^(not )?ok 1\b/.test(s))continue;let{session:a,end:n}=Wt(e,o);(t||a.complete)&&r.push(a),o=n}return r}function Wt(e,r){let o={runner:"TAP",tests:[],complete:!1},s=e[r]?.startsWith("TAP")&&/^# (?!Subtest)/.test(e[r+1]??""),t=[],[a,n,i]=[0,-1,r],l,c;for(;i<e.length;i++){let p=e[i]??"",[d,f="",u,g,m=""]=It.exec(p)??[];if(i>r&&p.startsWith("TAP version"))break;if(p.startsWith("Bail out!"))return{session:o,end:i};if(a===n&&(d||!/^( |# )/.test(p)||s))break;/^ +duration_ms: /.test(p)&&(o.runner="node:test");let[h,y="",_=""]=Lt.exec(p)??[],P=Ue.exec(p);if(P)n=Number(P[1]);else if(h)t.splice(y.length/4,1/0,_);else if(s&&p.startsWith("# ")){let R=p.slice(2).replace(/^(SKIP|TODO) /,"");l={name:R,status:R===p.slice(2)?"passed":"skipped"},o.tests.push(l),c=void 0}else if(d&&(g||!m||m.startsWith(" "))&&!/^ +\t/.test(m)){let R=f.length/4,[b="",T=""]=m.split(/(?<!\\)# ?(?=skip|todo|time=)/i,2),x=/^(skip|todo)/i.test(T)?"skipped":u?"failed":"passed",v=l??{name:[...t.slice(0,R),b.trim()||`test ${g??a+1}`].join(" > "),status:x};!l&&(R===0||t.length>R)&&o.tests.push(v),x==="failed"&&(v.status=x),R===0&&a++,t.splice(R),c=x==="failed"?v:void 0}c&&(c.message??="").length<4e3&&(c.message+=`${p}
`)}return o.complete=a===n,{session:o,end:Math.max(r,i-1)}}var Ge={readOutput:Dt};var Jt=String.raw`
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
            listener(*args)
            return original(*args, **options)

        if original:
            setattr(result, method, both)

    def note(test, status, error=None):
        if id(test) not in outcomes:
            # A class's or a module's set-up is no test, and a skipped subtest says nothing of its test.
            if not hasattr(test, "test_case"):
                record_unittest(report, test, status, error)
        elif outcomes[id(test)][0] != "failed":
            outcomes[id(test)] = (status, error)

    after("startTest", lambda test: outcomes.update({id(test): ("skipped", None)}))
    after("stopTest", lambda test: id(test) in outcomes and record_unittest(report, test, *outcomes.pop(id(test))))
    after("addSuccess", lambda test: note(test, "passed"))
    after("addSkip", lambda test, *reason: note(test, "skipped"))
    after("addUnexpectedSuccess", lambda test: note(test, "failed"))
    after("addSubTest", lambda test, subtest, error: note(test, "failed" if error else "passed", error))
    for method in ("addError", "addFailure"):
        after(method, lambda test, error: note(test, "failed", error))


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
`,Ve={runtime:ee,hook:Jt};var Bt=String.raw`if (/\/vitest\/vitest\.mjs$/.test(main)) beforeMain(async () => {
  const join = (vitest) => {
    const report = begin("vitest");
    if (!report) return;
    let isWhole = true, isDone = false;
    const visit = (task, names, file) => {
      const { state, errors = [] } = task.result || {}, { tasks } = task;
      const message = errors.map((error) => describe({ message: error.message, stack: error.stack })).join("\n");
      const record = (status, name = names.join(" > ")) => report.test({ name, file, status, message });
      if (tasks) {
        if (errors.length > 0) record(task.filepath && tasks.length === 0 ? "not_loaded" : "failed", task.filepath && "");
        else if (["run", "queued"].includes(state)) isWhole = false;
        for (const child of tasks) visit(child, [...names, child.name], file);
      } else if (state === "pass" || state === "fail") record(state === "pass" ? "passed" : "failed");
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
});`,ze={runtime:E,hook:Bt};var te=[Be,Ve,Je,De,ze,We,Ce,Le,Ie,He,Ge];function qe(e){let r=new Map;for(let t of te)"hook"in t&&r.set(t.runtime,`${r.get(t.runtime)??""}${t.hook}
`);let o={},s=[`reports=${S(e)}`];for(let[t,a]of r){if(Object.assign(o,t.files(a)),s.push(t.activate),!t.wrapped)continue;let{programs:n,before:i=""}=t.wrapped,l=Ht(e,"bin",n[0]??"");o[`bin/${n[0]}/.wrapper`]=`#!/bin/sh
reports=${S(e)} PATH=:$PATH:
while case $PATH in *:${S(l)}:*) ;; *) false ;; esac; do PATH=\${PATH%%:${S(l)}:*}:\${PATH#*:${S(l)}:}; done
PATH=\${PATH#:}; PATH=\${PATH%:}
${t.activate}
${i}
exec "\${0##*/}" "$@"
`,s.push(`for program in ${n.join(" ")}; do type -P $program >/dev/null && wrappers+=(${S(l)}/$program); done`,`PATH=${S(l)}:$PATH`)}return s.push('chmod +x "$reports"/bin/*/.wrapper; for program in "${wrappers[@]}"; do ln -s .wrapper "$program"; done',"unset reports program wrappers"),{...o,activate:s.join(`
`)}}var G=q(z()),Ut=de(["passed","failed","skipped","not_loaded"]),Gt=oe({session:z(),runner:G,test:q(oe({name:z(),status:Ut,file:G,scope:G,message:G,raisedIn:G})),end:q(fe())});function Ye(e){let r=new Map;for(let o of e){if(!o)continue;let s=Vt(o);s?.runner&&r.set(s.session,{runner:s.runner,tests:[],complete:!1});let t=s&&r.get(s.session);if(!s||!t)return[...r.values(),U];s.test&&t.tests.push(s.test),s.end&&(t.complete=!0)}return[...r.values()]}function Vt(e){try{return Gt.parse(JSON.parse(e))}catch{return}}import{basename as zt}from"node:path";import{stripVTControlCharacters as qt}from"node:util";var Xe=2e5,Ze=1e3,Ke=2e3,Qe={passed:0,failed:1,not_loaded:1,skipped:2},Yt=/^ +at .*(node:|node_modules\/|errand-reports-|<anonymous>\)$)/,Xt=new RegExp(["^(ImportError: cannot import name|ModuleNotFoundError|AttributeError: (module|type object) \\S+ has no attribute)","^TypeError: (\\(0 ?, [\\w$.]+\\)|[\\w$]+(\\.[\\w$]+)?)(\\(\\.\\.\\.\\))? is not a (function|constructor)","^\\w*Error[^:]{0,30}: (Cannot find (module|package)|.{0,300} does not provide an export named)","^(NameError: uninitialized constant|LoadError|NoMethodError: undefined method \\S+ for (module |class |\\S+:(Module|Class)))"].join("|"));function et(e,r){if(e.length===0)return;let o=e.flatMap(i=>Kt(i.tests)),s=i=>i.replaceAll(`file://${r}/`,"").replaceAll(`${r}/`,""),t=new Set,a=new Map,n=o.slice(0,Xe).map(i=>{let l=i.file&&s(i.file),c=s(i.name).slice(0,Ze),p=[i.scope??l,c].filter(Boolean).join("::"),d=st(p),f=d;for(;t.has(f);)a.set(d,(a.get(d)??1)+1),f=`${d} #${a.get(d)}`;t.add(f);let u={id:f,name:p,status:i.status};if(l&&!l.startsWith("/")&&(u.file=l),i.message&&(i.status==="failed"||i.status==="not_loaded")){let m=qt(i.message.slice(0,4*Ke)).trim().split(`
`).filter(h=>!Yt.test(h));u.message=s(m.join(`
`)).slice(0,Ke),Qt(i,m)&&(u.missingName=!0)}return u});return{runners:[...new Set(e.map(({runner:i})=>i).filter(Boolean))].sort(),tests:n,complete:o.length<=Xe&&e.every(({complete:i})=>i)}}function Kt(e){let r=new Map;for(let o of e){let s=st(`${o.scope??o.file}::${o.name.slice(0,Ze)}`),t=r.get(s)??[];r.set(s,t),t.push(o)}return[...r.values()].flatMap(o=>o.sort((s,t)=>Qe[s.status]-Qe[t.status]))}function ie(e,r,o){if(r.length===0)return r;let s=n=>n.replace(/[^\p{L}\p{N}]/gu,""),t=new Set;for(let{name:n,file:i=""}of e.flatMap(({tests:l})=>l)){let l=i.replace(`${o}/`,""),c=n.split(/ > |::|\.(?=\w+$)/).at(-1)??"";for(let p of n?[n,c,l+n]:[i,l,l.replace(/\.\w+$/,"")])t.add(s(p))}let a=new Set(e.map(({runner:n})=>n));return r.filter(({runner:n,tests:i})=>{let l=i.filter(({name:c})=>t.has(s(c)));return!a.has(n)&&(n==="cargo test"||l.length*2<=i.length)})}function tt(e,r){let o=new Map;for(let s of r)for(let{index:t}of s.matchAll(/(?<=^|\/)./g)){let a=s.slice(t);o.set(a,o.has(a)?void 0:s)}for(let s of e){let t=s.guesses?.find(a=>a.startsWith("/")||o.has(a));t&&(s.file=t.startsWith("/")?t:o.get(t))}}function st(e){return e.replace(/(?<![\w.])(\/private)?\/(tmp|var\/tmp|var\/folders\/[^/]+\/[^/]+\/T)\/(pytest-of-[^/]+\/)?[\w.-]+/g,"<tmp>").replace(/(?<= at |:)0x[\da-f]{8,}/g,"<address>").replace(/(?<=\.[a-z]{1,4}):\d+(:\d+)?\b/g,"")}function Qt({file:e,raisedIn:r,status:o},s){return o!=="failed"||!e||!Xt.test(s[0]??"")?!1:(r??s.find(a=>/^ +at /.test(a)))?.includes(zt(e))??!1}var ae=64*2**20;async function nt(e,r,{only:o=[],...s}){let t=$((await e.read("/tmp",0)).path,`errand-reports-${Zt(8).toString("hex")}`);try{let a=qe(t);o.length>0&&(a.only=o.map(l=>$(e.root,l)).join("\0")),await Promise.all(Object.entries(a).map(([l,c])=>e.write($(t,l),Buffer.from(c))));let n=await e.run(`. ${S($(t,"activate"))}; ${r}`,s);if(n.ending==="aborted")return{result:n};let i=await ts(e,t,n);return i.length>0&&n.ending!=="exited"&&i.push(U),{result:n,report:et(i,e.root)}}finally{let a=`cd ${S(t)} && rm -rf ./* && : >preload.cjs`,n=e.run(a,ot()).catch(()=>{});s.signal.aborted||await n}}async function ts(e,r,{output:o,savedTo:s}){let t=async y=>{let _=await e.read(y,ae);return _.kind==="file"?{text:_.bytes.toString(),isCut:_.size>ae}:{text:"",isCut:!1}},a=async y=>{let _=$(r,"printed");return await e.run(`cd ${S(e.root)} && { ${y}; } | head -c ${ae+1} >${S(_)}`,ot()),t(_)},n=(y,_)=>_&&y.length>0?[...y,U]:y,[i,l,c,p]=await Promise.all([t($(r,"events")),t($(r,Z)),s?t(s):{text:o.text,isCut:o.cut},a(`find . ${S(e.temp)} \\( -name node_modules -o -name .git \\) -prune -o -type f -iname '*.xml' -newer ${S($(r,"activate"))} -exec grep -l '<testsuite' {} + | sort | while IFS= read -r file; do cat "$file"; printf '\\0'; done`)]),d=n(Ye(i.text.split(`
`)),i.isCut),f=es(`${c.text}
${l.text}`).split(/\r?\n/),u=te.flatMap(y=>"readOutput"in y?y.readOutput(f):[]),g=p.text?p.text.split("\0").flatMap((await import("./junit-UWIF5KET.js")).readJunit):[],m=[...n(ie(d,u,e.root),c.isCut||l.isCut),...n(ie([...d,...u],g,e.root),p.isCut)],h=m.flatMap(({tests:y})=>y).filter(({guesses:y})=>y);return h.length>0&&tt(h,(await a("git ls-files -zco --exclude-standard")).text.split("\0")),[...d,...m]}function ot(){return{timeoutMs:6e4,signal:new AbortController().signal}}var ss=200,ns=/(^|\/)(tests?\/|(test_[^/]*|[^/]*_test|conftest|setup|noxfile)\.py$)/,os=String.raw`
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
`;async function rt({repo:e,installed:r,tree:o},s,t,a){let n=t.findLast(({run:d,kind:f})=>f==="test"&&!/\b(tox|nox|hatch)\b/.test(d)),i=(n?await N(e,r,o):[]).filter(({path:d,before:f})=>d.endsWith(".py")&&f.mode!==X&&!ns.test(d)).slice(0,ss);if(!n||i.length===0)return[];let l={...n.env,SEARCH:os,CHANGED:JSON.stringify(i.map(({path:d,before:f})=>[d,f.id])),HERE_FIRST:/\bpython[\d.]* (-\w+ )*-m /.test(n.run)?"yes":""},c=`${rs(n.run)} -c "$SEARCH"`,{output:p}=await s.workspace.run(...await s.commandOf({run:c,cwd:n.cwd,env:l},a));return[...p.text.matchAll(/stale (\d+)/g)].flatMap(([,d])=>i[Number(d)]?.path??[])}function rs(e){let r=/\b(uv|poetry|pdm|pipenv) run\b/.exec(e)?.[1];if(r)return`${r} run ${r==="uv"?"--no-sync ":""}python`;let o=/(?:^|\s)([\w./-]*env\/bin)\/\w/.exec(e)?.[1];return o?`${o}/python`:'"$(test -x .venv/bin/python -a -f uv.lock && echo .venv/bin/python || echo python3)"'}var is=/could not resolve host|getaddrinfo (ENOTFOUND|EAI_AGAIN)|name or service not known|: no such host|UnknownHostException|ENOTCACHED|ERR_PNPM_NO_OFFLINE|No matching distribution found|network (connectivity is|was) disabled|(in|using) offline mode|--offline was specified|reading file:\/\/\S+\/cache\/download/i,as=/^error: (no such (sub)?command: |'[\w-]+' is not installed for the toolchain |toolchain '\S+' is not installed)|= note: the `\S+` target may not be installed/m;async function ne(e,r,o,s){let{repo:t,workspaces:a,automatic:n}=e,{tree:i}=r,l=n&&await J(n,s.signal),c=l?.jobs[o.id],p=c?.installed??e.installed??t.head,[d,f]=await Promise.all([ps(t,r),p&&!s.keepDependencies?K(t,p,i,e.workingDirectory):[]]),u=await a.open({commit:d,tree:i,purpose:s.purpose??"proof",layers:c?.layer?[c.layer]:[]}),g={...c?.env,GITHUB_SHA:d,ERRAND_BASE:r.base},m=new M(u,{env:g,path:c?.path??[]},e.checkTimeoutMs),h=[],y;if(f.length>0||e.alwaysSetUp){let{problem:b,failure:T}=await pe(e,m,o,f,s);b&&!k(s)&&h.push(b),y=T}let _=new Set,P=async()=>{let{tree:b,missingFiles:T}=await u.snapshot(s.signal),x=T&&`The sparse checkout never fetched ${se(T)}, so the checks ran on part of the project. Check out the whole repository.`;x&&!h.includes(x)&&h.push(x);let v=(await N(t,i,b)).filter(({path:O,before:w})=>w.mode!==X&&!_.has(O)).map(({path:O})=>O);for(let O of v)_.add(O);return v},R=f.length>0;return{workspace:u,problems:h,dependencies:f,close:()=>u.close(),async prepare(b){if(!(b.role==="setup"?b.perTree:b.kind==="build")||y||c?.failed.includes(b.run))return;R=!0;let x=c?Pe(H(b.run),[Oe.node]):b.run,v=x&&await m.attempt({...b,run:x},s);!v||b.role==="check"||k(s)||(y=v,h.push(f.length>0?le(f,v,l):`The checks of ${Y(o.id)} did not run, because ${v}.`))},async run(b,T){if(y)return W(b,"not_run",y);R&&await P(),R=!1;let[x,v]=await m.commandOf(c?{...b,run:H(b.run)}:b,s),O=await nt(u,x,{...v,only:T}),w={...ls(b,O.result,O.report,s),report:O.report},A=w.status==="failed"&&!w.report&&is.test(O.result.output.text);return A&&l&&f.length>0?(h.push(le(f,`${Y(b.run)} could not download them`,l)),{...w,status:"not_run"}):A&&a.sandboxed?{...w,status:"not_started"}:w.status==="passed"||w.status==="failed"?{...w,rewrote:await P()}:w},async findStaleCopies(b){let T=p&&!y?await rt({repo:t,installed:p,tree:i},m,b,s):[];T.length!==0&&h.push(`Python finds an installed copy of the old ${se(T)}, so the checks may not have run this change. Install the project with \`pip install -e .\`.`)}}}async function pe({setup:e,automatic:r,workingDirectory:o},s,t,a,n){let i=await r,l=i?.jobs[t?.id??""]?.installs??e.map(c=>({run:c,cwd:o}));if(!i&&l.length===0&&a.length>0)return{problem:`Dependencies differ from those that the job installed (${se(a)}), so the checks ran with the old ones. Add the install command under \`setup\` in the policy.`};for(let c of l){let p=await s.attempt(c,n);if(p)return{failure:p,problem:a.length>0?le(a,p,i):`${p}.`}}return{}}function le(e,r,o){let s=o?.hosts.map(n=>JSON.stringify(n)).join(", "),t=s?`add this to the policy: \`network: { allow: [${s}] }\``:"add the registry's hosts to `network.allow` in the policy.",a=o?`To let errand install them, ${t}`:"Fix `setup` in the policy.";return`Dependencies differ from those that ${o?"set-up":"the job"} installed (${se(e)}), and ${r}. ${a}`}function ls(e,r,o,s){let{ending:t,exitCode:a,output:n,ms:i}=r;if(t==="exited"&&a===0)return{...W(e,"passed"),ms:i};if(t==="aborted"||t==="timeout"&&k(s))return{...W(e,"not_run"),ms:i};let l=a===126||a===127||/^\S*python[\d.]*: No module named \w+$|^error: Failed to spawn: |^Command not found: |^make.*Error 127$/m.test(n.text),c=o?.tests.some(({status:f})=>f==="failed"||f==="not_loaded"),p=l&&!c||as.test(n.text);return{check:e,status:t==="timeout"?"timeout":p?"not_started":"failed",ms:i,output:[n.text.trimEnd(),...xe(r)].join(`
`).trim(),rewrote:[]}}async function ps(e,{commit:r,base:o,tree:s}){return await me(e,o)===s?o:ge(e,s,[r],`Change under proof
`)}function W(e,r,o=""){return{check:e,status:r,ms:0,output:o,rewrote:[]}}function se(e){return e.slice(0,3).map(Y).join(", ")+(e.length>3?" and more":"")}var fs=["format","lint","generated","types","docs","build","other","test"],ds=2,us={id:"",steps:[],toolchains:{}};function it(e){let{plan:r,repo:o}=e;return{plan:r,run:(s,t)=>ms(e,s,t),async open(s,t,a){let n=r.jobs.find(c=>c.id===t)??I(r)??us,i=await ne(e,s,n,a),l=n.steps.findIndex(c=>c.role==="check"&&c.kind==="test");for(let c of l<0?n.steps:n.steps.slice(0,l))await i.prepare(c);return i},fix:(s,t,a)=>Ne(o,r,s,t,n=>ne(e,s,n,a),a)}}async function ms(e,r,o){let{plan:s,workspaces:t}=e,a=B(s.jobs).filter(f=>o.checks?.some(u=>gs(u,f))??!0),n=f=>Math.max(...B([f]).map(({kind:u})=>fs.indexOf(u))),i=s.jobs.filter(f=>B([f]).some(u=>a.includes(u))).sort((f,u)=>n(f)-n(u)),l=t.sandboxed?Math.max(1,Math.floor(cs()/ds)):1,c=we(l),p=await Promise.all(i.map(f=>c(()=>hs(e,r,f,a,o)))),d=p.flatMap(f=>f.runs);return{runs:a.map(f=>d.find(u=>u.check===f)??W(f,"not_run")),dependencies:[...new Set(p.flatMap(({dependencies:f})=>f))],problems:[...new Set(p.flatMap(({problems:f})=>f))],stopped:p.some(({stopped:f})=>f)}}async function hs(e,r,o,s,t){let a=B([o]).filter(p=>s.includes(p)),n=[],i=p=>{n.push(p),t.onResult?.(p)},l;try{k(t)||(l=await ne(e,r,o,t));for(let p of o.steps){if(!l||k(t)||n.length===a.length)break;if(p.role==="setup"||!a.includes(p))await l.prepare(p);else{t.onStart?.(p);let d=await l.run(p,t.only),f=t.shouldRetry?.(d)&&await l.run(p,t.only).catch(()=>{});i(f?{...d,retry:f}:d)}}k(t)||await l?.findStaleCopies(a)}catch(p){if(!k(t))for(let d of a.slice(n.length))i(W(d,"not_started",V(p)))}finally{await l?.close()}let c=n.length<a.length||n.some(({status:p})=>p==="not_run");return{runs:n,dependencies:l?.dependencies??[],problems:l?.problems??[],stopped:k(t)&&c}}function gs(e,r){return e.job===r.job&&e.source===r.source&&e.run===r.run&&e.cwd===r.cwd}import{join as C}from"node:path";async function at(e){let{repo:r,commit:o,plan:s}=e,t=C(r.stateDir,"setup.json"),a=Se(t);if(a)return a;let n={files:await j(r,o),root:r.root,env:process.env},i={jobs:{},hosts:[],failures:[]},l=new Map,c=[];for(let f of s.jobs.toSorted((u,g)=>Number(F(g))-Number(F(u)))){let u=await Ae(f,n),g=JSON.stringify([u.steps.map(h=>({...h,download:void 0})),u.path]),m=l.get(g)??await ys(e,u,String(l.size),i);l.set(g,m),c.push([f,u,m])}let{allow:p}=e,d=i.hosts.length>0?i.hosts.some(f=>ue(p,f)):p.length>0;for(let[f,u,{base:g,...m}]of c)i.jobs[f.id]={...m,env:{...g&&!d&&ws(u,g),...m.env},installed:u.isPreinstalled?e.installed:o,installs:f.steps.flatMap(h=>_s(h,m.failed))};return e.signal.aborted||_e(t,i),i}async function ys(e,r,o,s){let{workspaces:t,commit:a}=e,n={env:{},path:r.path,failed:[]},i=d=>{s.failures.includes(d)||s.failures.push(d)};if(r.steps.length===0||!t.buildLayer||e.signal.aborted)return n;let l="Set-up ran out of time, so some checks may lack their tools. Raise `limits.timeout`.";if(k(e))return i(l),n;let c=n,p=async d=>{let f=bs(r,d),u=new M(d,{env:f,path:[C(d.temp,L),...r.path]},e.stepTimeoutMs),g=[];for(let m of r.steps){m.name&&!k(e)&&e.onStep?.(Te(m.name));let h=k(e)?l:await u.attempt(m,e,m.name);!h||e.signal.aborted||(m.name&&g.push(m.perTree??m.run),k(e)?i(l):m.name&&i(`In set-up, ${h}. The run went on without it.`))}c={...await u.environment(),layer:o,failed:g,base:d.env}};try{let{hosts:d}=await t.buildLayer(o,a,p);return s.hosts=[...new Set([...s.hosts,...d])].sort(),c}catch(d){return e.signal.aborted||i(`Set-up failed, and the run went on without it: ${V(d)}`),n}}function bs({text:e,steps:r},{env:o,temp:s}){let t=o.npm_config_store_dir??`${o.HOME}/.local/share/pnpm/store`,a=[e,...r.map(({run:n})=>n)].join(`
`);return{.../\bpnpm\b/.test(e)&&{npm_config_store_dir:t,pnpm_config_store_dir:t},.../\bnpm .*(-g|--global)\b/.test(a)&&{npm_config_prefix:C(s,L,"..")},.../\buvx?\b/.test(a)&&{UV_LINK_MODE:"copy",UV_TOOL_BIN_DIR:C(s,L)},.../\bpip3?\b/i.test(a)&&{PIP_BREAK_SYSTEM_PACKAGES:"1",PIP_ROOT_USER_ACTION:"ignore"},.../\bpipx\b/.test(a)&&{PIPX_HOME:C(s,"pipx"),PIPX_BIN_DIR:C(s,L)},.../\bgo install\b/.test(a)&&!/GOPATH|go\/bin/.test(a)&&{GOBIN:C(s,L)}}}function ws({text:e},r){let o=r.GOMODCACHE??`${r.GOPATH?.split(":")[0]??`${r.HOME}/go`}/pkg/mod`;return{.../\b(p?npm|p?npx)\b/.test(e)&&{npm_config_offline:"true",pnpm_config_offline:"true"},.../\b(uvx?|tox|nox|hatch)\b/.test(e)&&{UV_OFFLINE:"1"},.../\b(pip[3x]?|tox|nox|hatch)\b/.test(e)&&{PIP_NO_INDEX:"1",PIP_FIND_LINKS:`${r.HOME}/${$e}`},.../\bcargo\b/.test(e)&&{CARGO_NET_OFFLINE:"true"},.../\bgo \w/.test(e)&&{GOPROXY:`file://${o}/cache/download`,GONOSUMDB:"*"},.../\bmvnw?\b/.test(e)&&{MAVEN_ARGS:"--offline"}}}function _s(e,r){return e.role==="check"||e.perTree||r.includes(e.run)?[]:/^(make |just |\S*\/)(install|bootstrap|deps)\b/.test(e.run)||Ee(e.run).some(s=>!/ (-g|--global)\b/.test(s))?[e]:[]}var Ss=7,ks={ending:"aborted",output:{text:"",bytes:0,cut:!1},refusedHosts:[],ms:0};function lt(e,r,o){let{repo:s,workspaces:t,plan:a,automatic:n}=e,i=I(a),l={signal:r,deadline:1/0};async function c(p,d){let f=await n,u=f?.jobs[i?.id??""],g=[...u?[u]:[],...Object.values(f?.jobs??{})],m=[...new Set(g.flatMap(({layer:w})=>w??[]))].slice(0,Ss),h={env:Object.assign({},...g.map(({env:w})=>w).reverse()),path:g.flatMap(({path:w})=>w)},y=m.length===0&&d||await t.open({...p,layers:m}),_=u?.installed??e.installed??s.head,R=_&&(u?.installs??e.setup).length>0?await K(s,_,p.tree,e.workingDirectory):[],b=async w=>{let A=new M(w,h,e.checkTimeoutMs);return(await pe(e,A,i,R,l)).problem},T=async()=>{let w=await t.open({...p,purpose:"scratch",layers:m});return b(w).finally(()=>w.close())},x=R.length>0&&(f&&await T()||await b(y));x&&p.purpose==="work"&&!r.aborted&&o(x);let v=Re(y,h),O=[...f?.failures??[],x||[]].flat();return{...y,async run(w,A){let ce=await y.run(w,{...A,env:{...v,...A.env}}),pt=[...O,ce.note??[]].flat().join(" ");return O=[],{...ce,note:pt||void 0}}}}return{...t,async open(p){if(!n||p.purpose!=="work")return J(c(p),r);let d=await t.open(p);return Rs(d,c(p,d))}}}function Rs(e,r){let o=e,s=Promise.resolve(),t=r.then(n=>(o=n,n.close!==e.close&&s.then(()=>e.close()),n));t.catch(()=>{});let a=n=>(s=Promise.allSettled([s,n]).then(()=>{}),n);return{...e,read:(n,i)=>a(o.read(n,i)),snapshot:n=>a(o.snapshot(n)),write:async(n,i)=>(await t).write(n,i),serve:async(n,i)=>(await t).serve(n,i),beforeSetup:()=>o===e?e:void 0,async run(n,i){let l=await J(t,i.signal).catch(c=>{if(!i.signal.aborted)throw c});return l?l.run(n,i):ks},close:()=>o.close()}}var Ts=.5,vs=/\b(rm +-\w*[rf]|sed +-i|git +(reset|checkout|clean|stash)|mv )/;async function jo(e){let{repo:r,workspaces:o,policy:s,workingDirectory:t,onNotice:a}=e,n=ye(s),i={...e.origin,checks:s.checks,setup:n,policyFile:s.file,workingDirectory:t,sandbox:o.sandboxed},l=await re(e.files,i);e.testsOnly&&l.jobs.some(F)&&(l.jobs=l.jobs.filter(F)),o.sandboxed&&ke(s.network).forEach(a);let c=n==="auto"&&o.sandboxed&&l.jobs.length>0,p={repo:r,workspaces:o,plan:l,setup:n==="auto"?[]:n,automatic:c?Os(e,l,i):void 0,checkTimeoutMs:s.limits.check_timeout,workingDirectory:t,installed:e.installed,alwaysSetUp:e.alwaysSetUp};return{runner:it(p),workspaces:lt(p,e.signal,a),commands:Es(l,t,c),automatic:p.automatic}}async function Os(e,r,o){let{repo:s,policy:t,defaultCommit:a,onNotice:n}=e,l=await(async()=>{if(!a)throw new Error("no commit of the default branch was found. Run `git remote set-head origin --auto`.");let c=a===e.trusted?r:await re(await j(s,a),o),p=await at({repo:s,workspaces:e.workspaces,commit:a,plan:c,installed:e.installed??s.head??a,allow:t.network.allow,stepTimeoutMs:t.limits.check_timeout,signal:e.signal,deadline:Date.now()+Ts*t.limits.timeout,onStep:e.onSetupStep}),d=p.jobs[I(c)?.id??""];if(d)for(let{id:f}of r.jobs)p.jobs[f]??=d;return p})().catch(c=>({jobs:{},hosts:[],failures:[`Set-up did not run: ${c.message}`]}));return e.signal.aborted||l.failures.forEach(n),l}function Es({jobs:e},r,o){let s=e.flatMap(({steps:t})=>{let a=t.findLastIndex(({role:n})=>n==="check")+1;return t.slice(0,a).filter(n=>n.role==="check"||n.perTree)}).filter(({run:t,source:a})=>!vs.test(t)||!/:\d+$/.test(a)).map(({run:t,cwd:a,env:n={}})=>{let i=(o?H(t):t).trim(),l=xs.relative(`/${r}`,`/${a}`),c=Object.entries(n).map(([f,u])=>`${f}=${S(u)}`),p=!/[\n;&|$]/.test(i),d=[l&&`cd ${S(l)} && `,c.length>0&&(p?`${c.join(" ")} `:`export ${c.join(" ")} && `)].filter(Boolean).join("");return i.includes(`
`)?`${d}bash -c ${S(i)}`:d+i});return[...new Set(s)]}export{As as a,jo as b};
