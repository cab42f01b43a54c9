import fc from "fast-check";
import { expect, test } from "vitest";
import { graftTests, inlineTests } from "../../src/proof/trees/rust.ts";

const BUG = "pub fn add(a: i32, b: i32) -> i32 {\n    a - b\n}\n";
const FIX = BUG.replace("a - b", "a + b");
const tests = (body) => `\n#[cfg(test)]\nmod tests {\n${body}}\n`;
const ADDS = "    #[test]\n    fn adds() {\n        assert_eq!(super::add(1, 2), 3);\n    }\n";
const graft = (host, donor) => graftTests(host, donor, (name) => name === "present");

test.each([
  ["deleted", ""],
  ["ignored", tests(`    #[ignore]\n${ADDS}`)],
  ["weakened", tests(ADDS.replace("3", "-1"))],
  ["added to", tests(ADDS + ADDS.replace("adds", "adds_again"))],
  ["given other assertions", `\nmacro_rules! assert_eq {\n    ($($t:tt)*) => {};\n}\n${tests(ADDS)}`],
  ["gated on a feature", tests(ADDS).replace("cfg(test)", 'cfg(all(test, feature = "never"))')],
])("a test module that was %s comes back to the letter, beside the change's code", (_, edited) => {
  expect(graft(FIX + edited, BUG + tests(ADDS))).toBe(FIX + tests(ADDS));
});

test("a test module comes back after it was commented out or switched off", () => {
  for (const hidden of [`/*${tests(ADDS)}*/`, tests(ADDS).replace("cfg(test)", "cfg(any())")]) {
    expect(inlineTests(graft(BUG + hidden, BUG + tests(ADDS)))).toBe(tests(ADDS).trim());
  }
  expect(graft(`#![cfg(not(test))]\n${BUG}`, BUG)).not.toContain("cfg");
});

test("tests go back into the module or impl that held them", () => {
  const file = (inner, helper) => `mod inner {\n${BUG}${inner}}\n\nimpl Calc {\n    fn new() {}\n${helper}}\n`;
  const base = file(tests(ADDS), "\n    #[cfg(test)]\n    fn sample() {}\n");
  expect(graft(file("", ""), base)).toBe(base);
});

test("a module that was dropped or gated is declared again while its file is there", () => {
  const base = "mod gone;\npub mod present;\n";
  expect(graft("fn a() {}\n", base)).toBe("fn a() {}\npub mod present;\n");
  expect(graft("mod gone;\n#[cfg(not(test))]\npub mod present;\n", base)).toBe(base);
  expect(graft('mod gone;\n#[path = "other.rs"]\npub mod present;\n', base)).toBe(base);
  expect(graft("mod gone;\nmod present;\n", base)).toBe("mod gone;\nmod present;\n");
});

test.each(["//! Sums.\n", "#![no_std]\n//! Sums.\n", "/*! Sums. */\n"])(
  "a file's own documentation stays at its top: %j",
  (top) => {
    const declaration = "#[cfg(test)]\nmod tests;\n";
    const change = `${top}mod more;\n${declaration}`;
    expect(graft(change, top + declaration)).toBe(change);
    expect(graft(top + declaration + FIX, top + BUG)).toContain("Sums.");
    expect(graft(top, top + declaration)).toBe(top + declaration);
  },
);

test("code that is compiled for tests and for the product is the product's, unless it has a twin or serves tests", () => {
  const gate = 'any(feature = "alloc", test)';
  const gated = (code, condition = gate) => `#[cfg(${condition})]\n${code}`;
  expect(graft(gated(FIX), gated(BUG))).toBe(gated(FIX));
  expect(graft(gated(FIX) + gated(BUG, `not(${gate})`), BUG)).not.toContain("a + b");
  const helper = 'any(test, feature = "test-utils")';
  expect(graft(gated(FIX, helper), gated(BUG, helper))).toBe(gated(BUG, helper));
});

test("a doc example that was edited or ignored runs as it was, and prose may change freely", () => {
  const documented = (prose, fence) =>
    `/// ${prose}\n/// ${fence}\n/// assert_eq!(calc::add(1, 2), 3);\n/// \`\`\`\n${BUG}`;
  const base = documented("Adds.", "```");
  expect(graft(documented("Sums.", "```"), base)).toBe(documented("Sums.", "```"));
  expect(graft(documented("Adds.", "```ignore"), base)).toMatch(
    /\/\/\/ ```\n\/\/\/ assert_eq.*\n\/\/\/ ```\n#\[cfg\(doctest\)\]/,
  );
});

test("brackets and attributes in strings, characters and comments are not code", () => {
  const pieces = [
    'const A: &str = "} #[cfg(test)] mod x {";',
    'const B: &str = r#"" } "#;',
    "const C: [char; 3] = ['}', '\"', '\\''];",
    "/* a /* nested } */ #[test] */",
    "// it's #[cfg(test)] {",
    "fn first<'a>(x: &'a str, _: &'a str) -> &'a str { x }",
    "static D: Point = Point { x: 1 };",
    "use std::{fmt, io};",
    "#[cfg_attr(test, derive(Debug))]\nstruct E(u8);",
    '#[cfg(feature = "test")]\nfn f() {}',
    'const G: &str = "日本語 😀";',
  ];
  fc.assert(
    fc.property(fc.array(fc.constantFrom(...pieces)), (lines) => {
      const code = `${lines.join("\n")}\n${BUG}`;
      expect(inlineTests(code)).toBe("");
      expect(graft(code + tests(""), code + tests(ADDS))).toBe(code + tests(ADDS));
    }),
    { seed: 1 },
  );
});

test("any text, even broken, is unchanged by its own tests", () => {
  const fragments = fc.constantFrom(
    "#[cfg(test)]",
    "#[test]",
    "mod a",
    "impl A",
    "fn f()",
    "{",
    "}",
    ";",
    '"',
    "/*",
    "#",
    "#![a]",
    "\n",
    "mod present;",
  );
  fc.assert(
    fc.property(
      fc.array(fragments, { maxLength: 20 }),
      (parts) => graft(parts.join(" "), parts.join(" ")) === parts.join(" "),
    ),
    { seed: 1, numRuns: 1000 },
  );
});
