// Three real projects, fetched on demand, each with three faults for the scripted model to fix.
import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { commitFiles, git } from "../../test/support/repo.ts";
import { WORK, sh } from "../machine.ts";

const marked = (file, line) => ({ file, bad: line, good: `${line} // fixed` });
const UNDICI_FAULTS = [
  marked("lib/web/fetch/util.js", "function requestBadPort (request) {"),
  marked("lib/web/fetch/constants.js", "const badPortsSet = new Set(badPorts)"),
  marked("lib/core/errors.js", "class UndiciError extends Error {"),
];

/** undici's package has no tests, so this stands in: 3,000 coloured passes, and a failure for each unmended file. */
const NOISY_SUITE = `const { readFileSync } = require("node:fs");
const topics = "agent body cache cookies headers pool proxy request retry".split(" ");
const deeds = "accepts aborts copies decodes follows rejects streams".split(" ");
const paint = (colour, text) => "\\x1b[" + colour + "m" + text + "\\x1b[0m";
const broken = ${JSON.stringify(UNDICI_FAULTS.map(({ file }) => file))}.filter((file) => !readFileSync(file, "utf8").includes("// fixed"));
const lines = [];
for (let n = 1; n <= 3000; n++) {
  lines.push("  " + paint(32, "✔") + " " + [topics[n % 9], deeds[n % 7], "sample input", n].join(" ") + " " + paint(90, "(" + ((n * 53) % 97) + "ms)"));
  const file = n % 700 === 0 && broken[n / 700 - 1];
  if (file) lines.push(paint(31, "✖ FAIL " + file), "    AssertionError: expected 'closed' to equal 'open'", "        at Test.run (" + file + ":57:3)");
}
console.log([...lines, paint(1, "3000 passed, " + broken.length + " failed")].join("\\n"));
process.exitCode = broken.length > 0 ? 1 : 0;
`;

export const PROJECTS = {
  javascript: {
    title: "JavaScript (undici)",
    fetch: 'tar -xzf "$(npm pack --silent undici@6.19.8)" --strip-components=1; rm undici-*.tgz',
    add: { "suite.cjs": NOISY_SUITE },
    manifest: "package.json",
    test: "node suite.cjs",
    failure: /FAIL (\S+\.js)/g,
    compile: "node --check lib/core/errors.js && node --check lib/web/fetch/util.js",
    searches: ['grep -rn "badPorts\\|requestBadPort" lib', 'grep -rn "InvalidArgumentError" lib'],
    glance: "sed -n 500,620p lib/web/fetch/index.js",
    faults: UNDICI_FAULTS,
  },
  python: {
    title: "Python (pyasn1)",
    fetch:
      "pip download -q --no-deps --no-binary pyasn1 pyasn1==0.6.1; tar -xzf pyasn1-*.gz --strip-components=1; rm pyasn1-*.gz",
    add: { ".gitignore": "__pycache__/\n" },
    manifest: "pyproject.toml",
    test: "/usr/bin/python3 -B -m unittest discover -v -s tests -t .",
    failure: /^(?:FAIL|ERROR): (\w+)/gm,
    compile: "/usr/bin/python3 -B -c 'import pyasn1.type.useful'",
    searches: ['grep -rn "ValueRangeConstraint" pyasn1', 'grep -rn "namedValues" pyasn1'],
    glance: "sed -n 40,160p pyasn1/type/univ.py",
    faults: [
      {
        file: "pyasn1/type/constraint.py",
        good: "        if value < self.start or value > self.stop:",
        bad: "        if value < self.start:",
      },
      {
        file: "pyasn1/type/namedval.py",
        good: "        return len(self.__names)",
        bad: "        return len(self.__names) + 1",
      },
      {
        file: "pyasn1/type/useful.py",
        good: "                minutes = int(tz[:2]) * 60 + int(tz[2:])",
        bad: "                minutes = int(tz[:2]) * 6 + int(tz[2:])",
      },
    ],
  },
  go: {
    title: "Go (pflag)",
    fetch:
      "apt-get download -qq golang-github-spf13-pflag-dev; dpkg -x *.deb deb; cp -r deb/usr/share/gocode/src/github.com/spf13/pflag/. .; rm -r deb *.deb",
    manifest: "go.mod",
    test: "CGO_ENABLED=0 go test -vet=off -v .",
    failure: /--- FAIL: (\w+)/g,
    compile: "CGO_ENABLED=0 go build .",
    searches: ['grep -n "Changed" *.go', 'grep -n "readAsCSV\\|strconv.Parse" *.go'],
    glance: "sed -n 1000,1120p flag.go",
    faults: [
      { file: "flag.go", good: "\treturn flag.Changed", bad: "\treturn !flag.Changed" },
      { file: "count.go", good: "\t\t*i = countValue(*i + 1)", bad: "\t\t*i = countValue(*i + 2)" },
      { file: "ip_slice.go", good: "\ts.changed = true", bad: "\ts.changed = false" },
    ],
  },
};

/** Gives the folder with the `repo` and the `home` that each trial copies, and the tests that fail in it. */
export function prepareProject(name) {
  const project = PROJECTS[name];
  const folder = join(WORK, "projects", name);
  if (!existsSync(folder)) {
    const draft = `${folder}.draft`;
    rmSync(draft, { recursive: true, force: true });
    const [repo, home] = ["repo", "home"].map((part) => join(draft, part));
    for (const part of [repo, home]) mkdirSync(part, { recursive: true });
    sh(project.fetch, repo);
    for (const { file, good, bad } of project.faults)
      writeFileSync(join(repo, file), readFileSync(join(repo, file), "utf8").replace(good, bad));
    git(repo, "init", "-q", "-b", "main");
    // errand's proof would run the tests once more, and no peer does that work.
    commitFiles(repo, { ...project.add, ".github/errand.yml": "checks: []\nlimits: { steps: 1000 }\n" }, "Import");
    git(repo, "gc", "-q");
    // This also warms Go's build cache.
    writeFileSync(join(draft, "failing.txt"), sh(`${project.test} 2>&1 || true`, repo, { HOME: home }));
    renameSync(draft, folder);
  }
  const report = readFileSync(join(folder, "failing.txt"), "utf8");
  return { folder, failing: [...new Set([...report.matchAll(project.failure)].map(([, test]) => test))] };
}
