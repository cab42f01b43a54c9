import fc from "fast-check";
import picomatch from "picomatch";
import { expect, test } from "vitest";
import { compileGlob } from "../../src/policy/glob.ts";
import { parsePolicy } from "../../src/policy/parse.ts";

test.each([
  ["path", "src/{a,b/{c,d}}/*.ts", "src/b/d/x.ts", true],
  ["path", "v{1..3}/[[:digit:]]?", "v2/7😀", true],
  ["path", "a[!b]c", "a/c", false],
  ["path", "\\*.{js}", "*.{js}", true],
  ["text", "tests/*::parse[empty]", "tests/a/b.py::parse[empty]", true],
  ["text", "a\\b*", "a\\bc", true],
  ["workflow", "**.js", "src/app.js", true],
  ["workflow", "*.js", "src/app.js", false],
  ["workflow", "*.jsx?", "page.js", true],
  ["workflow", "**/README.md", "README.md", true],
  ["workflow", "docs/**/*.md", "docs/a.md", true],
  ["workflow", "v[12].[0-9]+.[0-9]+", "v1.10.1", true],
  ["workflow", "v[12].[0-9]+", "v1.", false],
])("as a %s pattern, %j on %j gives %s", (syntax, pattern, text, expected) => {
  expect(compileGlob(pattern, syntax)(text)).toBe(expected);
});

test("path patterns agree with picomatch", () => {
  const joined = (parts, by) => fc.array(parts, { minLength: 1, maxLength: 3 }).map((all) => all.join(by));
  const segment = joined(fc.constantFrom("a", "b", "a*", "*b", "?", "[ab]", "{a,bb}"), "").filter(
    (s) => !/\*\*/.test(s),
  );
  const pattern = joined(fc.oneof(segment, fc.constant("**")), "/").filter((glob) => !glob.endsWith("/**"));
  const path = joined(joined(fc.constantFrom("a", "b"), ""), "/");
  fc.assert(
    fc.property(pattern, path, (glob, name) => compileGlob(glob)(name) === picomatch(glob)(name)),
    { seed: 1, numRuns: 3000 },
  );
});

test.each(["path", "text", "workflow"])("no %s pattern backtracks", (syntax) => {
  for (const piece of ["*-", "**/", "{a,*}", "{a,", "a+", "[a", "[[:a:]", "-?"]) {
    expect(compileGlob(`${piece.repeat(150)}.snap`, syntax)("a-".repeat(120))).toBe(false);
  }
});

test("a rule or a tool's name with too many choices is refused", () => {
  const choices = `{${"a,".repeat(150)}}`.repeat(3);
  expect(() => parsePolicy(JSON.stringify({ commands: { deny: [choices] } }), "p.yml")).toThrow("simpler rules");
  expect(() => parsePolicy(JSON.stringify({ tools: { ["{*,*}".repeat(40)]: "deny" } }), "p.yml")).toThrow("simpler");
});
