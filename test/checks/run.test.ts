import { chmodSync, mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { inFixingMode } from "../../src/checks/fix.ts";
import { parseVariables } from "../../src/checks/job.ts";
import { createCheckRunner } from "../../src/checks/run.ts";
import { scriptsBehind } from "../../src/checks/scripts.ts";
import { treeOf } from "../../src/git/trees.ts";
import { localHostNotices } from "../../src/sandbox/network/hosts.ts";
import { MODES, NO_SANDBOX, openWork, privateCommit } from "../sandbox/fixture.ts";
import { lacks } from "../support/needs.ts";
import { makeRepo, tempDir, writeFiles } from "../support/repo.ts";

const limit = { signal: new AbortController().signal, deadline: Infinity };
const check = (kind, run, more = {}) => ({ role: "check", kind, run, ...more });

async function start(jobs, { files = { "a.txt": "a\n" }, change = {}, sandbox = MODES[0] } = {}) {
  const { repo, workspaces, commit } = await openWork(makeRepo(files), { sandbox });
  const plan = {
    jobs: Object.entries(jobs).map(([id, steps]) => ({
      id,
      toolchains: {},
      steps: steps.map((step) => ({ job: id, name: step.run, cwd: ".", source: "ci.yml:1", ...step })),
    })),
  };
  const runner = createCheckRunner({
    repo,
    workspaces,
    plan,
    setup: [],
    checkTimeoutMs: 60_000,
    workingDirectory: ".",
  });
  const target = { commit, base: commit, tree: await treeOf(repo, await privateCommit(repo, change)) };
  return { repo, runner, target, plan };
}

test.each(MODES)("with sandbox: %s, each job runs apart, in order, as in CI, and past a failure", async (sandbox) => {
  const exported =
    'echo A=1 >>"$GITHUB_ENV"; echo "$PWD/bin" >>"$GITHUB_PATH"; echo word=hi >>"$GITHUB_OUTPUT"; touch built';
  const { runner, target } = await start(
    {
      test: [
        { role: "setup", perTree: true, id: "first", run: exported },
        check(
          "test",
          'echo "$A ${{ steps.first.outputs.word }} $GITHUB_ACTIONS" built*; echo ":$PATH" | grep -c ":$PWD/bin:"; env | grep -E "^(NO_COLOR|TERM)="; false',
        ),
        check("test", "echo b >a.txt"),
      ],
      lint: [check("lint", 'test ! -e built -a -z "$A"'), check("types", "no-such-program")],
      broken: [{ role: "setup", perTree: true, run: "echo cannot build; false" }, check("test", "true")],
    },
    { sandbox },
  );
  const started = [];
  const { runs, problems, stopped } = await runner.run(target, { ...limit, onStart: ({ job }) => started.push(job) });
  expect(runs.map(({ status }) => status)).toEqual(["failed", "passed", "passed", "not_started", "not_run"]);
  expect(runs[0].output).toBe("1 hi true built\n1");
  expect(runs[1].rewrote).toEqual(["a.txt"]);
  expect([problems, stopped]).toEqual([[expect.stringMatching(/`broken` did not run.*cannot build/)], false]);
  if (sandbox === "off") expect(started[0]).toBe("lint");
});

test("a Cargo command that lacks a part of its toolchain did not start, unlike one that does not compile", async () => {
  const outputs = [
    "error: no such command: `fuzz`",
    "  = note: the `wasm32-wasip2` target may not be installed",
    "error[E0463]: can not find crate for `absent`",
  ];
  const { runner, target } = await start({ a: outputs.map((text) => check("lint", `echo '${text}'; exit 101`)) });
  const { runs } = await runner.run(target, limit);
  expect(runs.map(({ status }) => status)).toEqual(["not_started", "not_started", "failed"]);
});

test("fixes the format of touched files only, and keeps all that a generator writes", async () => {
  const prettier =
    'for f in *.txt; do if [ "$1" = --write ]; then echo tidy >$f; else grep -q tidy $f || exit 1; fi; done';
  const files = {
    "old.txt": "messy\n",
    prettier,
    "pkg/format.sh": "cd ..; sh ./prettier --check\n",
    "in.md": "1",
    "out.md": "1",
  };
  const { repo, runner, target } = await start(
    {
      format: [check("format", "cd pkg && sh ./format.sh")],
      generate: [check("generated", "cp in.md out.md"), check("generated", "git diff --exit-code")],
    },
    { files, change: { "new.txt": "messy\n", "pkg/notes": "", "in.md": "2" } },
  );
  const failed = (await runner.run(target, limit)).runs.filter(({ status }) => status === "failed");
  expect(failed).toHaveLength(2);
  const fixed = await runner.fix(target, failed, limit);
  expect(await repo.git(["diff", "--name-only", target.tree, fixed])).toBe("new.txt\nout.md");
  expect(await repo.git(["show", `${fixed}:new.txt`])).toBe("tidy");
});

test.each([
  ["eslint -c x . && prettier -c .", "eslint -c x . && prettier --write ."],
  ["ruff check --diff; ruff format --check --diff .", "ruff check --diff; ruff format ."],
  ['commands = [["ruff", "format", "--check"]]', 'commands = [["ruff", "format"]]'],
  ["cargo fmt --all -- --check", "cargo fmt --all --"],
  ['test -z "$(gofmt -l .)"', 'test -z "$(gofmt -w .)"'],
  ["oxfmt -c fmt.json --check", "oxfmt -c fmt.json --write"],
  ["nx format:check --all", "nx format:write --all"],
  ["mypy --check-untyped-defs", "mypy --check-untyped-defs"],
])("the fixing mode of %s is %s", (checking, fixing) => {
  expect(inFixingMode(checking)).toBe(fixing);
});

test("a flag that is passed on to a script belongs to the formatter behind it", () => {
  expect(inFixingMode("npm run format -- --check", "prettier .")).toBe("npm run format -- --write");
  expect(inFixingMode("pnpm -c fmt --check", "ruff format")).toBe("pnpm -c fmt");
  expect(inFixingMode("npm run docs -- --check", "typedoc")).toBe("npm run docs -- --check");
});

test.each([
  ["pnpm -r style", "a/package.json"],
  ["npm run style --workspaces", "a/package.json"],
  ["yarn workspaces foreach -A run style", "a/package.json"],
  ["cd a && npm run style", "a/package.json"],
  ["npm run ci", "a/package.json"],
  ["npx nx run a:style", "a/package.json"],
  ["npx nx run-many -t verify", "a/project.json"],
  ["make -C a style", "a/Makefile"],
  ["npm run style", undefined],
  ["turbo run test", undefined],
])("the formatter behind %j is in %s", async (run, path) => {
  const texts = {
    "package.json": '{"scripts": {"ci": "turbo run lint", "style": "eslint"}}',
    "turbo.json": '{\n// Tasks\n"tasks": {"lint": {"dependsOn": ["^style"]}, "test": {}}}',
    "nx.json": '{"targetDefaults": {"verify": {"dependsOn": [{"target": "tidy"}]}}}',
    "a/package.json": '{"scripts": {"style": "prettier -c .", "test": "npm run test"}}',
    "a/project.json": '{"targets": {"tidy": {"options": {"commands": [{"command": "prettier -c ."}]}}}}',
    "a/Makefile": "style:\n\tgofmt -l .\n",
  };
  const scripts = await scriptsBehind({ read: async (name) => texts[name] }, { run, cwd: "." }, [".", "a"]);
  const switched = scripts.filter(({ commands }) => inFixingMode(commands) !== commands);
  expect(switched.map((script) => script.path)).toEqual(path ? [path] : []);
});

test("reads a step's variables as the runner does", () => {
  expect({ ...parseVariables("a.b<<END\nC=3\nEND\nD=x<<y") }).toEqual({ "a.b": "C=3", D: "x<<y" });
  expect({ ...parseVariables("A=1=2\r\nB<<END\nC=3\nx\nEND\nD<<never\nE=5") }).toEqual({ A: "1=2", B: "C=3\nx" });
});

describe.skipIf(NO_SANDBOX)("in the sandbox", () => {
  test("a program on PATH may link out of its folder and keeps its go.env, and .npmrc may name a token", async () => {
    const [onPath, between, installed] = [tempDir(), tempDir(), tempDir()];
    writeFiles(installed, {
      "bin/tool": '#!/bin/sh\ncat "$(dirname "$(readlink -f "$0")")/../pkg/data"',
      "pkg/data": "found",
      "go.env": "GOPROXY=https://me:dummy-password@example.com\n",
    });
    chmodSync(join(installed, "bin/tool"), 0o755);
    mkdirSync(join(between, "bin"));
    symlinkSync(join(installed, "bin/tool"), join(between, "bin/tool"));
    symlinkSync(join(between, "bin/tool"), join(onPath, "tool"));
    vi.stubEnv("PATH", `${onPath}:${process.env.PATH}`).stubEnv("NPM_TOKEN", "dummy-token");
    onTestFinished(() => void vi.unstubAllEnvs());
    const { sh } = await openWork(makeRepo({ ".npmrc": "//example.com/:_authToken=${NPM_TOKEN}\n" }));
    expect(await sh("tool; echo; env | grep NPM_TOKEN")).toBe("found\nNPM_TOKEN=");
    expect(await sh(`cat ${installed}/go.env`)).toBe("GOPROXY=https://example.com");
  });

  test.skipIf(lacks("uv", "python3"))("a copy that only another interpreter would import is not stale", async () => {
    const install = `site=$(python3 -c "import site; print(site.USER_SITE if site.ENABLE_USER_SITE else site.getsitepackages()[0])")
      mkdir -p $site/calc; echo old >$site/calc/add.py
      uv venv -q && echo "$PWD/src" >"$(echo .venv/lib/*/site-packages)/calc.pth"`;
    const jobs = Object.fromEntries(
      ["uv run --no-sync python", "/usr/bin/env python3"].map((python) => [
        python,
        [{ role: "setup", perTree: true, run: install }, check("test", `${python} -c 1`)],
      ]),
    );
    const files = { "src/calc/add.py": "old\n" };
    const { runner, target, plan } = await start(jobs, { files, change: { "src/calc/add.py": "new\n" } });
    const problemsOf = async ({ steps }) => (await runner.run(target, { ...limit, checks: [steps[1]] })).problems;
    expect(await Promise.all(plan.jobs.map(problemsOf))).toEqual([[], [expect.stringContaining("installed copy")]]);
  });

  test("allowing this machine by name is answered with `services`", () => {
    const allow = ["example.com", "LocalHost:5432", "*.localhost"];
    expect(localHostNotices({ allow, services: [] })).toEqual([expect.stringContaining("services: [5432]")]);
    expect(localHostNotices({ allow: ["example.com"], services: [] })).toEqual([]);
  });
});
