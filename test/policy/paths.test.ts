import { describe, expect, test } from "vitest";
import { parsePolicy } from "../../src/policy/parse.ts";
import { hiddenBy, judgeWrite, protectedBy } from "../../src/policy/paths.ts";

const policyWith = (files = {}, file = ".github/errand.yml") => parsePolicy(JSON.stringify({ files }), file);

describe("by default", () => {
  test.each([
    ".github/workflows/ci.yml",
    ".github/workflows/.hidden/x",
    ".github/actions/setup/action.yml",
    ".gitea/workflows/ci.yml",
    ".github/errand.yml",
    "CODEOWNERS",
    ".github/CODEOWNERS",
    "docs/CODEOWNERS",
    ".gitmodules",
    "AGENTS.md",
    "packages/web/AGENTS.md",
    "a/.b/CLAUDE.md",
    ".agents/skills/release/SKILL.md",
    "web/.claude/skills/a/SKILL.md",
    ".github/skills/a/run.sh",
    // A link in place of one of these folders would swap all that it holds.
    ".github",
    ".github/workflows",
    ".agents",
    ".GitHub/Workflows/ci.yml",
    "agents.MD",
    "./.github//workflows/./ci.yml",
    "src/../.github/workflows/ci.yml",
    ".github\\workflows\\ci.yml",
    ".github./workflows /ci.yml",
    ".git\u200chub/workflows/ci.yml",
    ".github/wor\u212Aflow\u017F/ci.yml",
    ".github/workflows/a\nb.yml",
    "a\nb/AGENTS.md",
  ])("%j is protected", (path) => {
    expect(protectedBy(policyWith())(path)).toBe(true);
    expect(judgeWrite(policyWith(), path)).toMatchObject({ decision: "deny", kind: "file", subject: path });
  });

  test.each([
    "src/index.ts",
    ".github/dependabot.yml",
    ".github/workflows.md",
    "examples/.github/workflows/ci.yml",
    "src/codeowners/parse.ts",
    "docs/user-agents.md",
    "src/agents/index.ts",
    ".gitignore",
  ])("%j can be changed", (path) => expect(judgeWrite(policyWith(), path)).toEqual({ decision: "allow" }));

  test("a policy kept elsewhere is protected, and so is the usual place", () => {
    const isProtected = protectedBy(policyWith({}, "./ci/Agent [1].yml"));
    expect(["ci/agent [1].yml", ".github/errand.yml", "ci/other.yml"].map(isProtected)).toEqual([true, true, false]);
  });
});

test.each([
  ["migrations/**", "migrations/2024/01.sql", true],
  ["migrations/**", "migrations/.keep", true],
  ["migrations/**", "MIGRATIONS/a\nb.sql", true],
  ["migrations/**", "db/migrations/01.sql", false],
  ["migrations", "db/migrations/01.sql", true],
  ["migrations/", "migrations/01.sql", true],
  ["/migrations", "db/migrations/01.sql", false],
  ["/migrations", "migrations/01.sql", true],
  ["./migrations", "db/migrations/01.sql", false],
  ["./db/migrations/", "db/migrations/01.sql", true],
  ["db\\migrations\\**", "db/migrations/01.sql", true],
  ["*.lock", "web/yarn.lock", true],
  ["*.lock", "web/yarn.locks", false],
  ["src/*.{js,ts}", "src/a.ts", true],
  ["src/*.{js,ts}", "src/b/a.ts", false],
  ["app/(auth)/**", "app/(auth)/page.tsx", true],
  ["app/[id]/**", "app/[id]/page.tsx", true],
  ["c++/**", "c++/a.cc", true],
  ["caf\u00e9/**", "cafe\u0301/menu", true],
  ["My Notes/**", "my notes/a", true],
  ["**", "a/b", true],
  [".", "a/b", true],
])("the pattern %j on %j gives %s, for protect and hide alike", (glob, path, expected) => {
  expect(protectedBy(policyWith({ protect: [glob] }))(path)).toBe(expected);
  expect(protectedBy(policyWith({ hide: [glob] }))(path)).toBe(expected);
  expect(hiddenBy([glob])(path)).toBe(expected);
});

test("unprotect lifts a built-in protection, and not the policy's own", () => {
  const isProtected = protectedBy(policyWith({ protect: ["docs/**"], unprotect: ["AGENTS.md"] }));
  expect(["AGENTS.md", "web/AGENTS.md", "docs/AGENTS.md", "CLAUDE.md"].map(isProtected)).toEqual([
    false,
    false,
    true,
    true,
  ]);
});

test.each([
  [{}, "AGENTS.md", 'files: { unprotect: ["/AGENTS.md"] }'],
  [{ unprotect: ["CLAUDE.md"] }, "a/AGENTS.md", 'files: { unprotect: ["CLAUDE.md", "a/AGENTS.md"] }'],
  [{ protect: ["a/**", "b/**"] }, "a/x", 'files: { protect: ["b/**"] }'],
])("under %j, the fix for %j allows it", (files, path, mend) => {
  expect(judgeWrite(policyWith(files), path).mend).toBe(mend);
  expect(judgeWrite(parsePolicy(mend, "errand.yml"), path).decision).toBe("allow");
});
