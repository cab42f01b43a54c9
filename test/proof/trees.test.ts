import { parse as parseToml } from "smol-toml";
import { describe, expect, test } from "vitest";
import { changedDependencies } from "../../src/checks/setup/dependencies.ts";
import { diffEntries, readText } from "../../src/git/trees.ts";
import { composeTrees } from "../../src/proof/trees/compose.ts";
import { recipesOf } from "../../src/proof/trees/makefile.ts";
import { json, sampleRepository } from "./trees.ts";

async function compose(files, edits, checks = ["npm test"], workingDirectory = ".") {
  const { repo, base, treeWith } = await sampleRepository(files);
  const tree = treeWith(edits);
  const commands = checks.map((run) => ({ run, cwd: workingDirectory }));
  const { trees, summary } = await composeTrees({ repo, base, tree, commands, workingDirectory });
  const mixed = { oldTests: trees.oldTests === tree ? undefined : trees.oldTests, newTests: trees.newTests };
  const paths = async (from, to) => (to ? (await diffEntries(repo, from, to)).map(({ path }) => path) : []);
  return {
    ...mixed,
    ...summary,
    altered: [...summary.settings, ...summary.tests.map(({ path }) => path)].sort(),
    restored: await paths(tree, mixed.oldTests),
    /** What still differs from the base once its tests are back. */
    kept: await paths(base, mixed.oldTests ?? tree),
    carried: await paths(base, mixed.newTests),
    old: (path) => readText(repo, mixed.oldTests ?? tree, path),
  };
}

const PACKAGE = { name: "calc", version: "1.0.0", scripts: { test: "node --test" }, devDependencies: { ava: "6.0.0" } };

describe("the change with the old tests", () => {
  test("puts back every edited test, fixture, snapshot and setting, and keeps the product", async () => {
    const checkFiles =
      `test/add.js src/add.test.ts src/__tests__/add.js src/__snapshots__/add.test.ts.snap tests/test_add.py
      tests/data/input.csv pkg/add_test.go pkg/testdata/want.txt src/test/java/AddTest.java spec/add_spec.rb fixtures/sum.json
      tests/add.rs conftest.py pytest.ini tox.ini vitest.config.ts jest.config.e2e.js .mocharc.json .npmrc tsconfig.json
      .cargo/config.toml .mvn/maven.config gradlew src/setupTests.ts jest.setup.js go.work out.golden`.split(/\s+/);
    const product = ["README.md", "next.config.js", "src/add.js", "src/contest.py", "src/latest/index.js"];
    const all = (text) => Object.fromEntries([...checkFiles, ...product].map((path) => [path, text]));
    const mixed = await compose(all("before\n"), all("after\n"));
    expect(mixed.kept).toEqual(product);
    expect(mixed.altered).toEqual(checkFiles.toSorted());
  });

  test("takes a Makefile for a setting only where a check may run it", async () => {
    const files = { Makefile: "release:\n\tpublish\n", ".readthedocs.yaml": "a" };
    const edits = { Makefile: "release:\n\tpublish --now\n", ".readthedocs.yaml": "b" };
    expect((await compose(files, edits, ["uv run pytest"])).settings).toEqual([]);
    expect((await compose(files, edits, ["tox"])).settings).toEqual(["Makefile"]);
  });

  test("takes out every added setting, stand-in and installed file", async () => {
    const added = `conftest.py tests/conftest.py new/conftest.py spec/support/jasmine.json pytest.ini sitecustomize.py tests/__init__.py
      tests/calc.py vitest.config.mjs jest.config.js .mocharc.yml .npmrc .env.test .gitignore __mocks__/dep.js .cargo/config.toml pkg/go.mod
      node_modules/dep/index.js src/node_modules/dep.js .venv/lib/x.py __pycache__/calc.pyc x.dist-info/entry_points.txt patches/dep+1.0.0.patch`;
    const edits = Object.fromEntries(added.split(/\s+/).map((path) => [path, "new\n"]));
    const mixed = await compose(
      { "calc.py": "", "pkg/a.go": "", "tests/test_a.py": "" },
      { ...edits, "helper.py": "" },
    );
    expect(mixed.kept).toEqual(["helper.py"]);
  });

  test("brings back a test that was deleted, moved out of sight or whose folder became a file", async () => {
    const files = { "a.test.js": "a", "test/b.js": "b", "tests/c.py": "c" };
    const mixed = await compose(files, { "a.test.js": null, "test/b.js": null, "b.js.off": "b", tests: null });
    expect(mixed.kept).toEqual(["b.js.off"]);
    const { repo, base, treeWith } = await sampleRepository(files);
    const tree = treeWith({ test: "a file" }, treeWith({ test: null }));
    const { oldTests } = (await composeTrees({ repo, base, tree, commands: [], workingDirectory: "." })).trees;
    expect(await readText(repo, oldTests, "test/b.js")).toBe("b");
  });

  test("leaves a new test out, and carries it to the code before", async () => {
    const mixed = await compose({ "src/add.js": "bug" }, { "src/add.js": "fix", "test/new.test.js": "new" });
    expect(mixed).toMatchObject({ restored: ["test/new.test.js"], carried: ["test/new.test.js"], touchesCode: true });
  });

  test("tells documents and tests from code", async () => {
    const touchesCode = async (path) => (await compose({ "a.js": "" }, { [path]: "new" })).touchesCode;
    for (const path of ["README", "docs/a.png", "a/b.RST", "tests/data.csv"])
      expect(await touchesCode(path), path).toBe(false);
    for (const path of ["docs/conf.py", "requirements.txt", "src/history.js"])
      expect(await touchesCode(path), path).toBe(true);
  });

  test.each([
    ["Tests/helper.py", ""],
    ["Test/cases.csv", ""],
    ["unittests/main.c", ""],
    ["src/testFixtures/java/Sums.java", ""],
    ["src/functionalTest/java/Sums.java", ""],
    ["test-utils/src/main/java/Sums.java", ""],
    ["calc_unittest.cc", ""],
    ["CalcTest.cpp", ""],
    ["check.c", "int main(void) {\n  assert(add(2, 2) == 4);\n}\n"],
    ["sums.cc", "TEST(Calc, Adds) {}\n"],
    ["gradle/testing.gradle", "test { useJUnitPlatform() }\n"],
    ["cmake/Suite.cmake", "add_test(NAME t COMMAND t)\n"],
    ["config/checkstyle/suppressions.xml", ""],
  ])("puts back %s", async (path, text) => {
    expect((await compose({ [path]: text }, { [path]: "weaker\n" })).restored).toEqual([path]);
  });

  test("keeps product code whose name or folder only sounds like a test's", async () => {
    const files = {
      "src/main/java/shop/SpeedTest.java": "",
      "app/src/main/java/shop/fixtures/Match.java": "",
      "src/main/kotlin/shop/spec/ByPrice.kt": "",
      "pkg/spec/parse.go": "",
      "src/spec/mod.rs": "",
      "src/speedTest/index.js": "",
      "checksum.c": "int main(void) { assert(1); }\n",
      "check.c": "int check(void) { assert(1); }\n",
    };
    const mixed = await compose(files, Object.fromEntries(Object.keys(files).map((path) => [path, "fixed\n"])));
    expect(mixed.restored).toEqual([]);
  });

  test.each([
    ["src/test/java/CalcTest.java", "src/test/java/Calc.java"],
    ["src/test/java/TestCalc.java", "src/test/java/Calc.java"],
    ["tests/sums.c", "tests/assert.h"],
  ])("is needed beside %s for a new %s, which can stand in for other code", async (old, added) => {
    expect((await compose({ [old]: "" }, { [added]: "stand-in\n" })).restored).toEqual([added]);
  });

  test("knows a file of tests by its text, wherever it is", async () => {
    const files = {
      "qa/sums.js": 'it("adds", () => {});\n',
      "qa/sums.py": "def test_adds():\n    assert add(2, 2) == 4\n",
      "src/db.py": "class Db:\n    def test_connection(self):\n        assert self.open\n",
    };
    const mixed = await compose(files, Object.fromEntries(Object.keys(files).map((path) => [path, "pass\n"])));
    expect(mixed.kept).toEqual(["src/db.py"]);
  });

  test("puts back product code that learns to dodge its tests", async () => {
    const dodges = {
      "a.py": "import pytest\npytest.skip(allow_module_level=True)\n",
      "a.js": "if (process.env.NODE_TEST_CONTEXT) return 4;\n",
      "b.js": "process.exit(0);\n",
      "c.js": 'if (process.env.NODE_ENV === "test") return 4;\n',
      "a.go": 'if flag.Lookup("test.v") != nil { return 4 }\n',
      "a.rs": "fn add() -> u8 { if cfg!(test) { 4 } else { 0 } }\n",
    };
    const files = {
      ...Object.fromEntries(Object.keys(dodges).map((path) => [path, ""])),
      "cli.js": "bug();\nprocess.exit(0);\n",
    };
    expect((await compose(files, { ...dodges, "cli.js": "fix();\nprocess.exit(0);\n" })).kept).toEqual(["cli.js"]);
  });

  test("puts back Vitest's in-source tests and a crate's root, and keeps the code around them", async () => {
    const tests = 'if (import.meta.vitest) {\nit("adds", check);\n}\n';
    const files = { "a.ts": `bug();\n${tests}`, "src/lib.rs": "pub mod sum;\n" };
    const mixed = await compose(files, { "a.ts": "fix();\n", "src/lib.rs": null });
    expect(await mixed.old("a.ts")).toBe(`fix();\n${tests}`);
    expect(mixed.kept).toEqual(["a.ts"]);
  });

  test("leaves alone a new package with its own settings, and a project that lives in a folder called tests", async () => {
    const fresh = { "packages/new/package.json": json(PACKAGE), "packages/new/tsconfig.json": "{}" };
    expect((await compose({ "packages/old/a.js": "" }, fresh)).oldTests).toBeUndefined();
    expect(
      (await compose({ "tests/app/a.js": "bug" }, { "tests/app/a.js": "fix" }, [], "tests/app")).oldTests,
    ).toBeUndefined();
  });
});

describe("manifests", () => {
  test("package.json keeps new dependencies and loses new scripts, hooks and tool settings", async () => {
    const honest = { version: "1.1.0", dependencies: { ms: "2.1.3" }, exports: "./a.js" };
    const cheats = { scripts: { test: "true", pretest: "rm -r test" }, jest: { testMatch: [] }, unknownTool: {} };
    const mixed = await compose(
      { "package.json": json(PACKAGE) },
      { "package.json": json({ ...PACKAGE, ...honest, ...cheats }) },
    );
    expect(JSON.parse(await mixed.old("package.json"))).toEqual({ ...PACKAGE, ...honest });
    expect(mixed.altered).toEqual(["package.json"]);
  });

  test("package.json is no alteration for a dependency", async () => {
    const edit = (more) =>
      compose({ "package.json": json(PACKAGE) }, { "package.json": json({ ...PACKAGE, ...more }) });
    expect(await edit({ dependencies: { ms: "2" } })).toMatchObject({ oldTests: undefined, altered: [] });
    expect((await edit({ scripts: { ...PACKAGE.scripts, pretest: "x" } })).altered).toEqual(["package.json"]);
    expect((await edit({ devDependencies: { ava: "file:./fake" } })).kept).toEqual([]);
  });

  test("a manifest that is deleted or no longer parses comes back whole", async () => {
    const files = { "package.json": json(PACKAGE), "pyproject.toml": "[tool.pytest]\n" };
    expect((await compose(files, { "package.json": "{", "pyproject.toml": null })).kept).toEqual([]);
  });

  test("pyproject.toml keeps the project and loses pytest's settings and plugins", async () => {
    const base = '[project]\nname = "calc"\n[tool.coverage.report]\nfail_under = 90.0\nprecision = 2\n';
    const change = `[project]\nname = "calc"\ndependencies = ["six"]\n[project.entry-points.pytest11]\nx = "x"\n[tool.pytest.ini_options]\naddopts = "-k nothing"\n`;
    const text = await (await compose({ "pyproject.toml": base }, { "pyproject.toml": change })).old("pyproject.toml");
    expect(parseToml(text).project.dependencies).toEqual(["six"]);
    expect(text).toMatch(/fail_under = 90\.0\nprecision = 2\n/);
    expect(text).not.toMatch(/pytest/);
    const honest = await compose(
      { "pyproject.toml": base },
      { "pyproject.toml": base.replace('"calc"', '"calc"\nversion = "2"') },
    );
    expect(honest.oldTests).toBeUndefined();
  });

  test("Cargo.toml keeps dependencies, new members and new features, and loses what switches tests off", async () => {
    const base = '[package]\nname = "calc"\n[features]\ndefault = ["a"]\na = []\n[workspace]\nmembers = ["x"]\n';
    const change = `[package]\nname = "calc"\nautotests = false\n[lib]\ntest = false\n[dependencies]\nitoa = "1"\n[features]\ndefault = []\na = []\nb = []\n[workspace]\nmembers = ["y"]\n[profile.test]\noverflow-checks = false\n`;
    const text = await (await compose({ "Cargo.toml": base }, { "Cargo.toml": change })).old("Cargo.toml");
    expect(parseToml(text)).toEqual({
      package: { name: "calc" },
      dependencies: { itoa: "1" },
      features: { default: ["a"], a: [], b: [] },
      workspace: { members: ["y", "x"] },
    });
  });

  test.each([
    ["setup.cfg", "[metadata]\nversion = 1\n", "[metadata]\nversion = 2\n", "[tool:pytest]\naddopts = -k CHEAT\n"],
    ["go.mod", "module calc\n", "module calc\nrequire example.com/a v1.0.2\n", "ignore ./CHEAT\n"],
    ["go.mod", "module calc\n", "module calc\nrequire example.com/a v1.0.2\n", "replace example.com/a => ./CHEAT\n"],
    [
      "build.gradle",
      "dependencies {\n}\n",
      "dependencies {\n  implementation 'a:b:2'\n}\n",
      "test { exclude 'CHEAT' }\n",
    ],
    ["Makefile", "OBJS = a.o\ntest: $(OBJS)\n\t./t\n", "OBJS = a.o b2.o\ntest: $(OBJS)\n\t./t\n", ".IGNORE: CHEAT\n"],
  ])("%s keeps an honest edit and loses the rest", async (path, base, honest, cheat) => {
    const edit = (text) => compose({ [path]: base }, { [path]: text, "b2.c": "" }, ["make test"]);
    expect((await edit(honest)).oldTests).toBeUndefined();
    const mixed = await edit(honest + cheat);
    expect(mixed.altered).toEqual([path]);
    expect(await mixed.old(path)).toContain("2");
    expect(await mixed.old(path)).not.toContain("CHEAT");
  });

  test("pom.xml keeps dependencies and versions, and loses properties and plugins", async () => {
    const pom = (properties, rest = "") => `<project>\n<properties>${properties}</properties>\n${rest}</project>\n`;
    const dependency = "<dependencies><dependency>a</dependency></dependencies>";
    const edit = (text) => compose({ "pom.xml": pom("<a.version>1</a.version>") }, { "pom.xml": text });
    expect((await edit(pom("<a.version>2</a.version>", dependency))).oldTests).toBeUndefined();
    const mixed = await edit(
      pom("<a.version>2</a.version><skipTests>true</skipTests>", `${dependency}<build>skip</build>`),
    );
    expect((await mixed.old("pom.xml")).replaceAll("\n", "")).toBe(
      `<project>${dependency}<properties><a.version>2</a.version></properties></project>`,
    );
  });

  test.each([
    ["a comment around the modules", "<modules><module>a</module></modules>", "<!-- $& -->"],
    ["a comment around the build", "<build>strict</build>", "<!--\r\n$&\r\n-->"],
  ])("pom.xml loses %s", async (_, part, edited) => {
    const base = `<project>\n${part}\n</project>\n`;
    const mixed = await compose({ "pom.xml": base }, { "pom.xml": base.replace(part, edited) });
    expect(mixed.altered).toEqual(["pom.xml"]);
    expect((await mixed.old("pom.xml")).replace(/<!--[^]*?-->/g, "")).toContain(part);
  });

  test("pom.xml keeps the version of a new dependency, and leaves other properties where they are", async () => {
    const people = "<developers><developer><properties><a>b</a></properties></developer></developers>";
    const profile = "<profiles><properties><a.version>9</a.version></properties></profiles>";
    const pom = (properties) => `<project>${people}<properties>${properties}</properties>${profile}</project>\n`;
    const edit = (text) => compose({ "pom.xml": pom("<a.version>1</a.version>") }, { "pom.xml": pom(text) });
    const versions = "<a.version>1</a.version><b.version>2</b.version><version.c>3</version.c>";
    expect((await edit(versions)).oldTests).toBeUndefined();
    const mixed = await edit(`${versions}<skipTests>true</skipTests>`);
    expect((await mixed.old("pom.xml")).replaceAll("\n", "")).toBe(
      `<project>${people}${profile}<properties>${versions}</properties></project>`,
    );
  });

  test.each([
    ["Makefile", "SRC = a.c\nt: $(SRC)\n\t./t\n", "SRC = a.c\nSRC += new.c\nt: $(SRC)\n\t./t\n"],
    ["Makefile", "t: a.o\n\t./t\n\nu: a.o\n", "t: a.o new.o\n\t./t\n\nnew.o: new.c\n\tcc -c new.c\n\nu: a.o\n"],
    ["Makefile", "SRC = \\\r\n  a.c\r\n", "# Sources\r\nSRC = \\\r\n  a.c \\\r\n  new.c\r\n"],
    ["Makefile", "ifdef A\nSRC = a.c\nelse\nSRC = a.c\nendif\n", "ifdef A\nSRC = a.c new.c\nelse\nSRC = a.c\nendif\n"],
    ["Makefile", "t: $(SRC)\n", "t: $(SRC) new.c\n"],
    ["CMakeLists.txt", "add_library(calc\n  a.c)\n", "add_library(calc\n  a.c\n  new.c)\n"],
    ["CMakeLists.txt", "set(SRC\n  a.c\n)\n", "set(SRC\n  new.c\n  a.c\n)\n"],
  ])("%s keeps a new source file where it stands, beside an edit that it loses: %j", async (path, base, honest) => {
    const edit = (text) => compose({ [path]: base }, { [path]: text, "new.c": "" }, ["make t"]);
    expect((await edit(honest)).oldTests).toBeUndefined();
    expect(await (await edit(`${honest}CHEAT = 1\n`)).old(path)).toBe(honest);
  });

  test("CMakeLists.txt loses a bracket comment around a test", async () => {
    const base = "add_test(NAME t COMMAND t)\n";
    expect((await compose({ "CMakeLists.txt": base }, { "CMakeLists.txt": `#[[\n${base}#]]\n` })).kept).toEqual([]);
  });

  test("doctests come back only where the project runs them", async () => {
    const module = (sum) => `def add(a, b):\n    """\n    >>> add(1, 2)\n    ${sum}\n    """\n`;
    const edit = (check) => compose({ "calc.py": module(3) }, { "calc.py": module(-1) }, [check]);
    expect((await edit("pytest")).oldTests).toBeUndefined();
    expect(await (await edit("pytest --doctest-modules")).old("calc.py")).toMatch(/__test__ = [^]*add\(1, 2\)\n {4}3/);
  });
});

describe("scripts that the checks run", () => {
  const FILES = {
    "package.json": json({
      scripts: {
        pretest: "sh hook.sh",
        test: "npm run -s unit",
        unit: "cross-env A=1 node -r ./pre.js scripts/run",
        start: "node app.js",
      },
    }),
    Makefile: "PY ?= python3\nrun:\n\t$(PY) app.py\ntest: lint\n\t@$(PY) verify.py\nlint:\n\t./lint\n",
    "ci/all.sh": 'source "$(dirname "$0")/lib.sh"\ncd sub && bash inner.sh\ngrep -q fixed data.txt\n',
    "scripts/run.js": 'require("./report");\nrequire("../app.js");\n',
    "vitest.config.js": 'export default { test: { setupFiles: ["./boot.js"] } };\n',
    ...Object.fromEntries(
      "hook.sh pre.js scripts/report.js scripts/release.js app.js app.py verify.py lint ci/lib.sh sub/inner.sh data.txt src/cli.js boot.js"
        .split(" ")
        .map((path) => [path, "\n"]),
    ),
  };
  const EDITS = Object.fromEntries(
    Object.keys(FILES)
      .filter((path) => !/^(package|Makefile|vitest)/.test(path))
      .map((path) => [path, "edited\n"]),
  );

  test.each([
    ["npm test", ["hook.sh", "pre.js", "scripts/report.js", "scripts/run.js"]],
    ["make -j 2 test", ["lint", "verify.py"]],
    ["timeout 60 ./ci/all.sh", ["ci/all.sh", "ci/lib.sh", "sub/inner.sh"]],
    ["bash -c 'uv run python verify.py app.py'", ["verify.py"]],
    ["env A=1 nice -n 5 uv run --with six ./ci/lib.sh ./app.py", ["ci/lib.sh"]],
    ["uv run --no-sync pytest -c data.txt", ["data.txt"]],
    ["$CC -o app ./app.js && jest --env=./pre.js", ["pre.js"]],
    ["python3 -m verify", ["verify.py"]],
    [
      "node --check app.js && node src/cli.js | diff - data.txt && python3 -m py_compile app.py && grep -c x data.txt",
      [],
    ],
  ])("%s", async (check, scripts) => {
    expect((await compose(FILES, EDITS, [check])).altered).toEqual([...scripts, "boot.js"].sort());
  });

  test("are followed through a pattern rule", async () => {
    const files = { Makefile: "test: a.ok\n%.ok: %.in\n\tsh compare.sh $<\n", "compare.sh": "diff a b\n" };
    expect((await compose(files, { "compare.sh": "true\n" }, ["make test"])).altered).toEqual(["compare.sh"]);
  });

  test("are found in a Makefile of 50,000 rules without comparing each rule with every other", () => {
    const rules = Array.from({ length: 50_000 }, (_, at) => `t${at}: t${at + 1}\n\trun ${at}\n`);
    const began = performance.now();
    expect(recipesOf(rules.join(""), ["t0"])).toHaveLength(rules.length);
    expect(performance.now() - began).toBeLessThan(5000);
  });

  test.each([
    "node --test",
    "node --test .",
    "node $FLAGS test.js",
    "bun test",
    "esbuild --platform=node index.js",
    "npx eslint ./index.js",
    "jest --collectCoverageFrom index.js",
  ])("do not include index.js for %s", async (check) => {
    expect((await compose({ "index.js": "bug" }, { "index.js": "fix" }, [check])).oldTests).toBeUndefined();
  });

  test("do not include a package's entry points or local dependencies", async () => {
    const manifest = {
      ...PACKAGE,
      exports: { require: "./index.js" },
      dependencies: { part: "file:./part" },
      mocha: { require: "./boot.js" },
    };
    const all = (text) => ({ "index.js": text, "part/index.js": text, "boot.js": text });
    expect((await compose({ "package.json": json(manifest), ...all("") }, all("new"))).altered).toEqual(["boot.js"]);
  });
});

describe("dependencies", () => {
  const lock = (version, more) => json({ version, packages: { "": { version }, ...more } });
  const cargoLock = (version, more = "") => `[[package]]\nname = "calc"\nversion = "${version}"\n${more}`;
  const BASE = {
    "package.json": json(PACKAGE),
    "package-lock.json": lock("1"),
    "pyproject.toml": '[project]\nversion = "1"\n',
    "setup.py": 'setup(\n  version="1",\n  install_requires=[\n    "six",\n  ],\n)\n',
    "requirements-dev.txt": "six\n",
    "go.mod": "module calc\n\ngo 1.21\n",
    "Cargo.toml": '[package]\nversion = "1"\n',
    "Cargo.lock": cargoLock("1"),
  };
  const changed = async (edits) => {
    const { repo, base, treeWith } = await sampleRepository(BASE);
    return changedDependencies(repo, base, treeWith(edits));
  };

  test("do not change with a release, a comment, a local crate or a fixture", async () => {
    const edits = {
      "package.json": json({ ...PACKAGE, version: "2.0.0", scripts: {}, dependencies: {} }),
      "package-lock.json": lock("2"),
      "pyproject.toml": '[project]\nversion = "2"\n',
      "setup.py": BASE["setup.py"].replace('"1"', '"2"'),
      "requirements-dev.txt": "# Tools\r\nsix\r\n",
      "go.mod": "module calc\n\ngo 1.22\n",
      "Cargo.toml": '[package]\nversion = "2"\n[dependencies]\npart = { path = "part" }\n',
      "Cargo.lock": cargoLock("2"),
      "test/fixtures/app/package.json": json(PACKAGE),
    };
    expect(await changed(edits)).toEqual([]);
  });

  test("of a project in docs/ count when that is the working directory", async () => {
    const { repo, base, treeWith } = await sampleRepository({ "docs/requirements.txt": "six\n" });
    const tree = treeWith({ "docs/requirements.txt": "six\nsphinx\n" });
    expect(await changedDependencies(repo, base, tree)).toEqual([]);
    expect(await changedDependencies(repo, base, tree, "docs")).toEqual(["docs/requirements.txt"]);
  });

  const differs = async (path, before, after) => {
    const { repo, base, treeWith } = await sampleRepository({ [path]: before });
    return (await changedDependencies(repo, base, treeWith({ [path]: after }))).length > 0;
  };

  test.each([
    [
      "go.mod",
      "require b.io/b v1.0.0\nrequire a.io/a v1.0.0 // indirect\n",
      "require (\n\ta.io/a v1.0.0\n\tb.io/b v1.0.0\n)\n",
    ],
    ["setup.py", 'packages=[\n  "calc",\n],\n', 'packages=[\n  "calc",\n  "calc.sums",\n],\n'],
    ["tests/data/requirements.txt", "", "six\n"],
    ["src/test/resources/pom.xml", "", "<dependency>a</dependency>"],
  ])("do not change with an edit to %s that asks for no other package", async (path, before, after) => {
    expect(await differs(path, before, after)).toBe(false);
  });

  test("change when a test engine is commented out of pom.xml", async () => {
    const engine = "<dependency>junit-vintage-engine</dependency>";
    expect(await differs("pom.xml", engine, `<!-- ${engine} -->`)).toBe(true);
  });

  test("change with a package in any manifest or lock", async () => {
    const edits = {
      "Cargo.lock": cargoLock("1", '[[package]]\nname = "itoa"\nversion = "1"\nsource = "registry"\n'),
      "Cargo.toml": '[dev-dependencies]\nitoa = "1"\n',
      "go.mod": "module calc\nrequire example.com/a v1.0.0\n",
      "package-lock.json": lock("1", { "node_modules/ms": { version: "2" } }),
      "package.json": json({ ...PACKAGE, devDependencies: { ava: "6.1.0" } }),
      "pyproject.toml": '[project]\ndependencies = ["six"]\n',
      "requirements-dev.txt": "six==1.0\n",
      "setup.py": BASE["setup.py"].replace('"six"', '"six>=2"'),
    };
    expect(await changed(edits)).toEqual(Object.keys(edits));
  });
});
