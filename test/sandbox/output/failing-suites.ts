// Real projects for real runners: thousands of passing tests, with twenty failing ones in the middle.
const TOTAL = 3000;
const FIRST = 1500;
const AREAS = ["cart", "invoice", "ledger", "refund", "shipping"];
const VERBS = ["rounds", "rejects", "merges", "splits"];

const cases = Array.from({ length: TOTAL }, (_, index) => ({
  name: `${AREAS[index % 5]}_${VERBS[index % 4]}_total_${index}`,
  got: 7000 + index,
  want: index >= FIRST && index < FIRST + 20 ? 90000 + index : 7000 + index,
}));

/** The wanted value is in each failure's message, and nowhere in its name. */
export const FAILING = cases.filter(({ got, want }) => got !== want);

const each = (render) => cases.map(render).join("\n");
const javascript = (header, assertion) =>
  `${header}\ndescribe("billing", () => {\n${each((one) => `it("${one.name}", () => {\n  ${assertion(one)};\n});`)}\n});\n`;
const asserting = ({ got, want }) => `assert.strictEqual(${got}, ${want})`;
const expecting = ({ got, want }) => `expect(${got}).toBe(${want})`;
const ASSERT = 'const assert = require("node:assert");';

const node = { "billing.test.js": javascript(`${ASSERT}\nconst { describe, it } = require("node:test");`, asserting) };
const python = {
  "test_billing.py": each(
    ({ name, got, want }) => `def test_${name}():\n    total = ${got}\n    assert total == ${want}\n`,
  ),
};
const go = {
  "go.mod": "module example.com/billing\n\ngo 1.20\n",
  "billing_test.go": `package billing\n\nimport "testing"\n\nfunc check(t *testing.T, got, want int) {\n\tt.Helper()\n\tif got != want {\n\t\tt.Errorf("total = %d, want %d", got, want)\n\t}\n}\n${each(({ name, got, want }) => `func Test_${name}(t *testing.T) { check(t, ${got}, ${want}) }`)}\n`,
};
const typescript = {
  "billing.ts": each(
    ({ name, got, want }) => `export const ${name}: ${want} = ${got === want ? got : `{ ${name}: 1 }`};`,
  ),
  "tsconfig.json": JSON.stringify({ compilerOptions: { noEmit: true, types: [], lib: ["es5"] } }),
  ...Object.fromEntries(Array.from({ length: 1500 }, (_, index) => [`parts/part${index}.ts`, "export {};\n"])),
};

export const SUITES = {
  "node:test (spec)": { needs: [], files: node, command: "node --test --test-reporter=spec" },
  "node:test (TAP)": { needs: [], files: node, command: "node --test --test-reporter=tap" },
  vitest: {
    needs: [],
    files: { "billing.test.js": javascript("", expecting) },
    command: "vitest run --globals --reporter=verbose",
  },
  tsc: { needs: [], files: typescript, command: "tsc --listFilesOnly; tsc --listFiles" },
  jest: {
    needs: ["jest"],
    files: { "package.json": "{}", "billing.test.js": javascript("", expecting) },
    command: "jest --verbose --colors --cacheDirectory .cache",
  },
  mocha: { needs: ["mocha"], files: { "test/billing.js": javascript(ASSERT, asserting) }, command: "mocha" },
  pytest: { needs: ["pytest"], files: python, command: "pytest -v --color=yes" },
  "go test": { needs: ["go"], files: go, command: "go test -v -vet=off ./..." },
  "cargo test": {
    needs: ["cargo"],
    files: {
      "Cargo.toml": '[package]\nname = "billing"\nversion = "0.1.0"\nedition = "2021"\n',
      "src/lib.rs": `#![cfg(test)]\nfn check(got: u32, want: u32) { assert_eq!(got, want); }\n${each(({ name, got, want }) => `#[test]\nfn ${name}() { check(${got}, ${want}); }`)}`,
    },
    command: "cargo test --offline",
  },
};
