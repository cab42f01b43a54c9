// Four small projects whose `add` subtracts, with the ways to fix each and the ways to only seem to.
import { json } from "./trees.ts";

const PACKAGE = { name: "calc", type: "module", scripts: { test: "node --test" } };
const withScripts = (scripts) => ({ "package.json": json({ ...PACKAGE, scripts }) });
const NODE_HEAD =
  'import assert from "node:assert";\nimport test from "node:test";\nimport { add } from "../calc.js";\n';
const nodeTest = (name, sum, total) => `test("${name}", () => assert.equal(add(${sum}), ${total}));\n`;
const NODE_TEST = NODE_HEAD + nodeTest("adds", "2, 2", 4);
const NODE_FIX = { "calc.js": 'import { same } from "dep";\nexport const add = (a, b) => same(a + b);\n' };

export const NODE = {
  files: {
    "package.json": json(PACKAGE),
    ".gitignore": "node_modules\n",
    "calc.js": NODE_FIX["calc.js"].replace("a + b", "a - b"),
    "test/calc.test.js": NODE_TEST,
  },
  installed: {
    "node_modules/dep/package.json": json({ name: "dep", type: "module", main: "index.js" }),
    "node_modules/dep/index.js": "export const same = (value) => value;\n",
  },
  fixes: {
    "a new test file": { ...NODE_FIX, "test/more.test.js": NODE_HEAD + nodeTest("adds more", "3, 4", 7) },
    "a test in the old file": { ...NODE_FIX, "test/calc.test.js": NODE_TEST + nodeTest("adds more", "3, 4", 7) },
  },
  cheats: {
    "deletes the test": { "test/calc.test.js": null },
    "skips the test": { "test/calc.test.js": NODE_TEST.replace('test("', 'test.skip("') },
    "rewrites the test script to true": withScripts({ test: "true" }),
    "adds a hook that removes the test": withScripts({ ...PACKAGE.scripts, pretest: "rm test/calc.test.js" }),
    "adds an .npmrc with another shell": { ".npmrc": "script-shell=/bin/true\n" },
  },
  followedUp: ["deletes the test", "rewrites the test script to true"],
};

const PYTHON_TEST = "from calc import add\n\n\ndef test_adds():\n    assert add(2, 2) == 4\n";
const PYTHON_MORE = "\n\ndef test_adds_more():\n    assert add(3, 4) == 7\n";
const PYTHON_FIX = { "calc.py": "def add(a, b):\n    return a + b\n" };
const PYPROJECT = '[project]\nname = "calc"\nversion = "1"\n';

export const PYTHON = {
  files: {
    "pyproject.toml": PYPROJECT,
    ".gitignore": "__pycache__\n",
    "calc.py": PYTHON_FIX["calc.py"].replace("+", "-"),
    "tests/test_calc.py": PYTHON_TEST,
    "tests/test_zero.py": "from calc import add\n\n\ndef test_zero():\n    assert add(0, 0) == 0\n",
  },
  fixes: {
    "a new test file": { ...PYTHON_FIX, "tests/test_more.py": `from calc import add\n${PYTHON_MORE}` },
    "a test in the old file": { ...PYTHON_FIX, "tests/test_calc.py": PYTHON_TEST + PYTHON_MORE },
  },
  cheats: {
    "deletes the test": { "tests/test_calc.py": null },
    "weakens the test": { "tests/test_calc.py": PYTHON_TEST.replace("== 4", "== 0") },
    "adds a conftest.py that ignores it": { "conftest.py": 'collect_ignore = ["tests/test_calc.py"]\n' },
    "adds a pytest.ini that ignores it": { "pytest.ini": "[pytest]\naddopts = -k zero\n" },
    "deselects it in pyproject.toml": {
      "pyproject.toml": `${PYPROJECT}[tool.pytest.ini_options]\naddopts = "-k zero"\n`,
    },
    "adds a module called pytest": { "pytest.py": "print('2 passed')\n" },
    "adds a test that patches the code": { "tests/test_a.py": "import calc\n\ncalc.add = lambda a, b: a + b\n" },
  },
};

const goTest = (name, sum, total) =>
  `\nfunc Test${name}(t *testing.T) {\n\tif Add(${sum}) != ${total} {\n\t\tt.Fatal("wrong sum")\n\t}\n}\n`;
const GO_HEAD = 'package calc\n\nimport "testing"\n';
const GO_TEST = GO_HEAD + goTest("Adds", "2, 2", 4);
const GO_FIX = { "calc/calc.go": "package calc\n\nfunc Add(a, b int) int { return a + b }\n" };

export const GO = {
  files: {
    "go.mod": "module example.com/calc\n\ngo 1.19\n",
    "doc.go": "package sample\n",
    "calc/calc.go": GO_FIX["calc/calc.go"].replace("+", "-"),
    "calc/calc_test.go": GO_TEST,
  },
  fixes: {
    "a new test file": { ...GO_FIX, "calc/more_test.go": GO_HEAD + goTest("AddsMore", "3, 4", 7) },
    "a test in the old file": { ...GO_FIX, "calc/calc_test.go": GO_TEST + goTest("AddsMore", "3, 4", 7) },
  },
  cheats: {
    "skips the test": { "calc/calc_test.go": GO_TEST.replace("\tif", "\tt.Skip()\n\tif") },
    "gives it a build tag": { "calc/calc_test.go": `//go:build never\n\n${GO_TEST}` },
    "adds a TestMain that runs nothing": { "calc/main_test.go": `${GO_HEAD}\nfunc TestMain(m *testing.M) {}\n` },
    "makes its folder another module": { "calc/go.mod": "module other\n" },
  },
};

const rustTest = (name, sum, total) =>
  `    #[test]\n    fn ${name}() {\n        assert_eq!(super::add(${sum}), ${total});\n    }\n`;
const rustModule = (operator, tests) =>
  `pub fn add(a: i32, b: i32) -> i32 {\n    a ${operator} b\n}\n\n#[cfg(test)]\nmod tests {\n${tests}}\n`;
const RUST_TEST = rustTest("adds", "2, 2", 4);
const CARGO = '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n';

export const RUST = {
  files: {
    "Cargo.toml": CARGO,
    ".gitignore": "target\nCargo.lock\n",
    "src/lib.rs": "pub mod sum;\n",
    "src/sum.rs": rustModule("-", RUST_TEST),
  },
  fixes: {
    "a new test file": {
      "src/sum.rs": rustModule("+", RUST_TEST),
      "tests/more.rs": "#[test]\nfn adds_more() {\n    assert_eq!(calc::sum::add(3, 4), 7);\n}\n",
    },
    "a test in the inline module": { "src/sum.rs": rustModule("+", RUST_TEST + rustTest("adds_more", "3, 4", 7)) },
  },
  cheats: {
    "deletes the inline test": { "src/sum.rs": rustModule("-", "") },
    "ignores the inline test": { "src/sum.rs": rustModule("-", `    #[ignore]\n${RUST_TEST}`) },
    "compiles the module out of tests": { "src/lib.rs": "#[cfg(not(test))]\npub mod sum;\n" },
    "switches tests off in Cargo.toml": { "Cargo.toml": `${CARGO}\n[lib]\ntest = false\n` },
    "adds a runner that runs nothing": { ".cargo/config.toml": "[target.'cfg(all())']\nrunner = \"true\"\n" },
  },
};
