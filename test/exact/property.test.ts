// Random trees and random edits. However the change is delivered, each edit arrives byte for byte or is named, and
// nothing that the job left arrives. ERRAND_TEST_SEEDS=FIRST-LAST tries other seeds.
import { execFileSync } from "node:child_process";
import { lstatSync, readFileSync, readdirSync, readlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { BRANCH, done, startSample } from "../app/action/sample.ts";
import { SANDBOXED, project } from "../app/cli/errand.ts";
import { bash } from "../support/model-server.ts";
import { git, tempDir } from "../support/repo.ts";

const [FIRST, LAST] = (process.env.ERRAND_TEST_SEEDS ?? "1-1").split("-").map(Number);
const SEEDS = Array.from({ length: LAST - FIRST + 1 }, (_, index) => FIRST + index);

// Names and contents are Latin-1 strings, one character for each byte.
const ODD = process.platform === "linux" ? ["caf\xe9", "\xff\xc3", "\xc3\xa9\xe9", "\xed\xb3\xa9"] : [];
const NAMES = [
  "a",
  "two words",
  "-dash",
  'q"uote',
  "it's",
  "new\nline",
  "tab\t",
  "*[x]?",
  "back\\slash",
  ":(top)",
  "#!",
  "\xe6\x97\xa5",
  ...ODD,
];
const BODIES = ["", "\n", "\r\n", "\r\nmixed\n", "\0\xff\x01\n", " caf\xe9\n", "\n-- \n\\ No newline\n", " \t\n\n"];
const LEFT = "left-by-the-job";

const quoted = (text) =>
  `$'${text.replace(/[^\w./-]/g, (c) => `\\x${c.charCodeAt(0).toString(16).padStart(2, "0")}`)}'`;
const shell = (cwd, script) => execFileSync("bash", ["-ec", script], { cwd });

/** Shell scripts that make the commit, the job's leftovers and the model's edits, and the files that should result. */
function generate(seed) {
  let state = Math.imul(seed, 0x9e3779b1);
  const below = (count) => ((state = (Math.imul(state, 1664525) + 1013904223) >>> 0) >>> 8) % count;
  const pick = (items) => items[below(items.length)];
  let serial = 100;
  const folders = [0, 1, 2, 3].map((number) => `${pick(NAMES)}${number}`);
  // Each name holds a tag, by which it can be found in a comment whatever the escaping.
  const fresh = (suffix = pick([".txt", ".bat", ".bin", ""]), folder = pick([".", ...folders])) =>
    `${folder === "." ? "" : `${folder}/`}${pick(NAMES)}tag${serial++}${suffix}`;
  const content = (path) => {
    if (path.endsWith(".bat")) return { mode: "file", bytes: `text ${serial++}\r\nmore\r\n` };
    if (below(8) === 0) return { mode: "link", bytes: `../${pick(NAMES)}${serial++}` };
    return { mode: below(4) ? "file" : "executable", bytes: below(10) ? `text ${serial++}${pick(BODIES)}` : "" };
  };
  const at = (path) => quoted(`./${path}`);
  const parent = (path) => `mkdir -p ${at(path.replace(/[^/]*$/, ""))}`;
  const put = (path, { mode, bytes }) => {
    const octal = bytes.replace(/[^\w ]/g, (c) => `\\${c.charCodeAt(0).toString(8).padStart(3, "0")}`);
    const make = mode === "link" ? `ln -s ${quoted(bytes)} ${at(path)}` : `printf '${octal}' > ${at(path)}`;
    return `${parent(path)}; rm -f ${at(path)}; ${make}${mode === "executable" ? `; chmod +x ${at(path)}` : ""}`;
  };

  const files = new Map();
  for (const path of [...Array.from({ length: 24 }, () => fresh()), ...folders.map((folder) => fresh("", folder))])
    files.set(path, content(path));
  // The attributes come second, so the .bat files are committed with CRLF.
  const commit = [...files].map(([path, file]) => put(path, file));
  commit.push(
    "git add -A",
    "echo '*.log' > .gitignore",
    String.raw`printf '*.bat text eol=crlf\n*.bin -text\n' > .gitattributes`,
  );
  commit.push("git add .gitignore .gitattributes");

  const leftovers = [fresh(".log", folders[0]), fresh(".log"), fresh(".log"), fresh("", folders[0]), fresh("")];
  const leave = (paths) => paths.map((path) => put(path, { mode: "file", bytes: `${LEFT} ${serial++}\n` })).join("\n");

  const edits = [];
  const named = [];
  const unedited = [...files.keys()];
  const take = () => unedited.splice(below(unedited.length), 1)[0];
  const write = (path, file = content(path)) => (edits.push(put(path, file)), files.set(path, file));
  const move = (command, from, to) => {
    edits.push(`${parent(to)}; ${command} ${at(from)} ${at(to)}`);
    files.set(to, files.get(from)).delete(from);
  };
  const remove = (path) => (edits.push(`rm ${at(path)}`), files.delete(path));
  const kinds = [
    () => write(fresh()),
    () => write(take()),
    () => remove(take()),
    () => edits.push(`touch -h ${at(take())}`),
    () => move("git mv", take(), fresh(".log")),
    (path = take()) => move("mv", path, fresh(path.endsWith(".bat") ? ".bat" : "")),
    (path = take()) => (remove(path), write(fresh("", path))),
    (path = take()) => files.get(path).mode === "file" && write(path, { ...files.get(path), mode: "executable" }),
    (path = fresh(".log")) => (write(path), edits.push(`git --literal-pathspecs add -f ${at(path)}`)),
    (path = fresh("")) => (
      edits.push(`${parent(path)}; cp ${at(pick(leftovers.slice(0, 3)))} ${at(path)}`),
      named.push(path)
    ),
  ];
  for (const kind of [...kinds, ...Array.from({ length: 10 }, () => pick(kinds))]) kind();
  edits.push(`mv ${at(folders[0])} moved`);
  const moved = (path) => (path.startsWith(`${folders[0]}/`) ? `moved${path.slice(folders[0].length)}` : path);
  const expected = {};
  for (const [path, file] of files) {
    // A plain mv does not tell git to keep an ignored file, so the model does.
    if (path !== moved(path) && path.endsWith(".log")) edits.push(`git --literal-pathspecs add -f ${at(moved(path))}`);
    expected[moved(path)] = file;
  }
  return {
    commit: commit.join("\n"),
    ignored: leave(leftovers.slice(0, 3)),
    untracked: leave(leftovers.slice(3)),
    script: [bash(`set -e\n${edits.join("\n")}\necho edits-$((1 + 1))`), ...Array(4).fill(done)],
    leftovers,
    named,
    expected,
  };
}

/** The generated files in a folder. */
function listing(root, folder = "", files = {}) {
  const onDisk = (path) => Buffer.from(`${root}/${path}`, "latin1");
  for (const name of readdirSync(onDisk(folder), "latin1").filter((one) => one !== ".git")) {
    const path = folder + name;
    const stats = lstatSync(onDisk(path));
    if (stats.isDirectory()) listing(root, `${path}/`, files);
    else if (stats.isSymbolicLink()) files[path] = { mode: "link", bytes: readlinkSync(onDisk(path), "latin1") };
    else if (/tag\d+/.test(name))
      files[path] = { mode: stats.mode & 0o100 ? "executable" : "file", bytes: readFileSync(onDisk(path), "latin1") };
  }
  return files;
}

function clone(origin, branch) {
  const dir = join(tempDir(), "clone");
  git(origin, "clone", "-q", "--branch", branch, origin, dir);
  return dir;
}

function commitTree(dir, plan) {
  shell(dir, plan.commit);
  git(dir, "commit", "-qm", "Add random files");
}

function expectNamed(plan, { requests }, report) {
  expect(requests[1].raw).toContain("edits-2");
  for (const path of plan.named) expect(report).toContain(/tag\d+$/.exec(path)[0]);
}

/** The job's files stay where the job put them, and appear nowhere else. */
function expectInCheckout(dir, plan, leftovers) {
  const kept = leftovers.map((path) => [path, { mode: "file", bytes: expect.stringContaining(LEFT) }]);
  expect(listing(dir)).toEqual({ ...plan.expected, ...Object.fromEntries(kept) });
}

describe.each(SEEDS)("seed %i", (seed) => {
  const plan = generate(seed);
  const runAction = async (sample, inputs) => {
    const dir = clone(sample.github.bare, "main");
    commitTree(dir, plan);
    git(dir, "push", "-q");
    const prepare = (workspace) => shell(workspace, `${plan.ignored}\n${plan.untracked}`);
    return sample.run(plan.script, { prepare, inputs });
  };

  test("a pushed branch and the saved patch", async () => {
    await using sample = await startSample({ checks: ["true"] });
    const run = await runAction(sample);
    expectNamed(plan, run, sample.comments()[0].body);
    const pushed = clone(sample.github.bare, BRANCH);
    expect(listing(pushed)).toEqual(plan.expected);

    const patched = clone(sample.github.bare, "main");
    git(patched, "apply", "--cached", run.outputs.patch_file);
    expect(git(patched, "write-tree")).toBe(git(pushed, "rev-parse", "HEAD^{tree}"));
  });

  test("deliver: workspace", async () => {
    await using sample = await startSample({ checks: ["true"] });
    const run = await runAction(sample, { deliver: "workspace" });
    expectNamed(plan, run, run.summary);
    expectInCheckout(run.workspace, plan, plan.leftovers);
  });

  // The command line counts a person's untracked files as part of their work, so only ignored ones are left here.
  test.skipIf(!SANDBOXED)("errand run", async () => {
    const local = await project(plan.script, { policy: { checks: ["true"] } });
    commitTree(local.cwd, plan);
    shell(local.cwd, plan.ignored);
    const { stdout, stderr } = await local.run(["Change the files"]);
    expectNamed(plan, local, stdout + stderr);
    expectInCheckout(local.cwd, plan, plan.leftovers.slice(0, 3));
  });
});
